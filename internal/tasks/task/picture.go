package task

import (
	"context"

	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// An Illustrator is an Evaluator that can show a policy at work, in report.html.
type Illustrator interface {
	// Illustrate is called after Evaluate, on the same value and with the same
	// policy, so it may use what that worked out. It is part of every run, and
	// should take a small part of the time that Evaluate does. If it fails, the
	// report says so in place of the pictures, and the run loses nothing else.
	Illustrate(ctx context.Context, policy *policyfile.File) ([]report.Picture, error)
}

// RowAxis returns an axis and the times on it of rows [from, to) of a series. They are dates,
// or else, under the title, the time since row 0.
func RowAxis(title string, grid *series.Table, from, to int) (axis report.Axis, times []float64) {
	if grid.Start.IsZero() {
		for row := from; row < to; row++ {
			times = append(times, float64(row)*grid.Step.Seconds())
		}
		return report.Axis{Title: title, Scale: report.Elapsed}, times
	}
	for row := from; row < to; row++ {
		times = append(times, float64(grid.Time(row).UnixMilli())/1000)
	}
	return report.Axis{Scale: report.Clock}, times
}
