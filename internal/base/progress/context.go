package progress

import (
	"context"
	"sync"
)

type displayKey struct{}

// With returns a context in which Count shows its work on a display.
func With(ctx context.Context, d *Display) context.Context {
	return context.WithValue(ctx, displayKey{}, d)
}

// A Counter is a Stage that any goroutine may advance.
type Counter struct {
	mu    sync.Mutex
	stage *Stage // nil without a display
	done  int
}

// Count starts a stage of so many steps on the context's display, if it has one. End must follow.
func Count(ctx context.Context, name string, total int) *Counter {
	d, shown := ctx.Value(displayKey{}).(*Display)
	if !shown {
		return &Counter{}
	}
	stage := d.Begin(name, total)
	stage.unit = "done"
	stage.Set(0)
	return &Counter{stage: stage}
}

// Step counts one as done.
func (c *Counter) Step() {
	if c.stage == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done++
	c.stage.Set(c.done)
}

// End takes the stage away.
func (c *Counter) End() {
	if c.stage != nil {
		c.stage.End()
	}
}
