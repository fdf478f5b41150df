package task

import (
	"context"
	"time"

	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/report"
)

// An Illustrator is an Evaluator that can show a policy at work, in report.html.
type Illustrator interface {
	// Illustrate is called after Evaluate, on the same value and with the same
	// policy, so it may use what that worked out. It is part of every run, and
	// should take a small part of the time that Evaluate does. If it fails, the
	// report says so in place of the pictures, and the run loses nothing else.
	Illustrate(ctx context.Context, policy *policyfile.File) ([]report.Picture, error)
}

// TimeAxis returns an axis and the times on it of rows [from, to) of a series. They are dates,
// unless the start is zero: then they are the time since row 0, and the axis has the title.
func TimeAxis(title string, start time.Time, step time.Duration, from, to int) (axis report.Axis, times []float64) {
	axis = report.Axis{Title: title, Scale: report.Elapsed}
	var startS float64
	if !start.IsZero() {
		axis, startS = report.Axis{Scale: report.Clock}, float64(start.UnixMilli())/1000
	}
	for row := from; row < to; row++ {
		times = append(times, startS+float64(float64(row)*step.Seconds()))
	}
	return axis, times
}
