package forecast

import (
	"context"
	"fmt"

	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// The pictures show so many series, evenly spread over the table's, and so many rows of each.
const shownSeries, shownRows = 4, 288

// Illustrate implements task.Illustrator. The learner of a true federation has no rows to show.
func (s *scenario) Illustrate(ctx context.Context, file *policyfile.File) (pictures []report.Picture, err error) {
	policy, err := load(file)
	if err != nil || s.rowsAreAtSites(policy) {
		return nil, err
	}
	s.match(policy.Forecaster)
	scored := s.scored()
	clients := min(len(scored), shownSeries)
	for i := range clients {
		index := scored[i*len(scored)/clients]
		c := s.roster.Client(index)
		from := max(c.Train, c.Rows()-shownRows)
		forecasts, err := policy.Forecaster.Backtest(c, from, 1)
		if err != nil {
			return nil, err
		}
		grid := &series.Table{Step: c.Step} // a simulated slice's dates mean nothing
		if len(s.grids) > 0 {
			grid = s.grids[index]
		}
		axis, times := task.RowAxis("time into the series", grid, from, c.Rows())
		believed := c.Screened(c.Rows())
		columns := min(len(c.Columns), shownSeries/clients)
		for k := range columns {
			j := (i + k*len(c.Columns)/columns) % len(c.Columns) // so that clients show different columns
			f := forecasts[j]
			chart := &report.Chart{X: axis, Y: report.Axis{Title: c.Columns[j].Name}, Series: []report.Series{
				{Name: policy.Method, X: times, Y: f.Median},
				{Name: "truth", X: times, Y: believed.Columns[j].Values[from:], Backdrop: true},
			}}
			caption := fmt.Sprintf("The last %d test rows, each forecast from those before it.", len(times))
			if f.Upper != nil {
				chart.Series[0].Low = f.Median
				chart.Series[0].High = f.Upper
				caption += " The band reaches up to the 95% quantile."
			}
			pictures = append(pictures, report.Picture{Title: c.Name + "/" + c.Columns[j].Name, Caption: caption, Chart: chart})
		}
	}
	return pictures, context.Cause(ctx)
}
