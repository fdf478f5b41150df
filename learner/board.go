package learner

import (
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/learner/internal/tensorboard"
)

// A board is the record again, as TensorBoard's events. It is made anew from the record
// whenever a job starts, so it has each round once, whatever a crash left. The
// job does not depend on it, and so goes on without it if it cannot be written.
type board struct {
	events *tensorboard.Writer // nil after a failure
	log    hclog.Logger
}

func openBoard(dir string, trained time.Duration, log hclog.Logger) *board {
	b := &board{log: log}
	var err error
	if b.events, err = tensorboard.Create(dir); err == nil {
		began := time.Now().Add(-trained) // as if there had been no break
		_, err = ReadLines(dir, 0, func(line Line) { b.add(line, began.Add(time.Duration(line.Seconds*float64(time.Second)))) })
	}
	b.check(err)
	b.flush()
	return b
}

func (b *board) add(line Line, at time.Time) {
	if b.events == nil {
		return
	}
	for _, m := range line.Metrics {
		if !ofOneClient(m.Name) {
			b.events.Add("learning/"+m.Name, m.Value)
		}
	}
	b.events.Add("run/actors", float64(line.Actors))
	b.events.Add("run/seconds", line.Seconds)
	b.events.Step(line.Round, at)
}

func (b *board) flush() {
	if b.events != nil {
		b.check(b.events.Flush())
	}
}

func (b *board) check(err error) {
	if err != nil {
		b.log.Warn("TensorBoard's events stop here, until the run is resumed", "cause", err)
		b.drop()
	}
}

func (b *board) drop() {
	if b.events != nil {
		_ = b.events.Close() // a job that ends well has flushed it
		b.events = nil
	}
}
