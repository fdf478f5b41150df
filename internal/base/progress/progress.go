// Package progress tells a person how work is going: with a bar and the time
// left on a terminal, and with plain log lines anywhere else.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	redrawEvery = 100 * time.Millisecond
	logEvery    = 5 * time.Second
	spinner     = -1 // the length of a bar that has none
)

// A Display owns a stream, so that log lines and the bar do not tear each other.
type Display struct {
	Log hclog.Logger

	mu     sync.Mutex
	stream *os.File
	bar    *progressbar.ProgressBar

	standing atomic.Pointer[Standing]
}

// New returns a display that logs what is at least of a level.
func New(stream *os.File, level hclog.Level) *Display {
	d := &Display{stream: stream}
	d.Log = NewLog(d, level)
	return d
}

// NewLog returns a log for people, for where there is no bar.
func NewLog(w io.Writer, level hclog.Level) hclog.Logger {
	return hclog.New(&hclog.LoggerOptions{Output: w, Level: level, TimeFormat: time.TimeOnly})
}

// Write puts text above the bar.
func (d *Display) Write(text []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear()
	}
	return d.stream.Write(text)
}

// A Stage is one piece of work, for one goroutine.
type Stage struct {
	display      *Display
	name         string
	unit         string // of what is done, in the log
	total, first int    // a resumed stage starts with some done, which says nothing of its speed
	start, shown time.Time
	last         *Standing
}

// Begin starts a stage of so many rounds, or of 0 if their number is not known. End must follow.
func (d *Display) Begin(name string, total int) *Stage {
	return &Stage{display: d, name: name, unit: "round", total: total}
}

// Set says how many rounds are done. The details are names and values in turn.
func (s *Stage) Set(done int, details ...any) {
	d := s.display
	now := time.Now()
	if s.start.IsZero() {
		s.first = done
		s.start = now
		s.shown = now
		if term.IsTerminal(int(d.stream.Fd())) {
			d.mu.Lock()
			d.bar = progressbar.NewOptions(cmp.Or(s.total, spinner), progressbar.OptionSetWriter(d.stream), progressbar.OptionSetWidth(20),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish(),
				progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetDescription(s.name), progressbar.OptionSetRenderBlankState(true))
			d.mu.Unlock()
		}
	}
	s.publish(done, now)
	if done == s.first || now.Sub(s.shown) < redrawEvery || d.bar == nil && now.Sub(s.shown) < logEvery {
		return
	}
	s.shown = now
	if s.total == 0 {
		s.showCount(done)
		return
	}
	done = min(done, s.total)
	left := s.left(done, now).Round(time.Second)
	if d.bar == nil {
		d.Log.Info(s.name, append([]any{s.unit, fmt.Sprintf("%d/%d", done, s.total), "left", left}, details...)...)
		return
	}
	text := fmt.Sprintf("%s, %v left", s.name, left)
	if len(details) >= 2 { // one fits in 80 columns
		text += fmt.Sprintf(", %v %v", details[0], details[1])
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bar.Describe(text)
	_ = d.bar.Set(done)
}

// showCount is for a stage whose length is not known.
func (s *Stage) showCount(done int) {
	d := s.display
	if d.bar == nil {
		d.Log.Info(s.name, "tickets_done", done)
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bar.Describe(fmt.Sprintf("%s, %d tickets done", s.name, done))
	_ = d.bar.Set(done)
}

// End takes the stage's bar away.
func (s *Stage) End() {
	s.withdraw()
	d := s.display
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear()
		d.bar = nil
	}
}
