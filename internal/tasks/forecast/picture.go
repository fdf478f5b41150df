package forecast

import (
	"context"
	"fmt"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/report"
)

// The pictures show so many series, evenly spread over the table's, and so many rows of each.
const shownSeries, shownRows = 4, 288

// Illustrate implements task.Illustrator. The learner of a true federation has no rows to show.
func (s *scenario) Illustrate(ctx context.Context, file *policyfile.File) (pictures []report.Picture, err error) {
	policy, err := load(file)
	if err != nil || len(policy.Forecaster.Members) == 0 && len(s.Files.Data) == 0 {
		return nil, err
	}
	if members := policy.Forecaster.Members; len(members) == 1 && s.roster.Len() == 1 {
		members[0].Name = s.roster.Client(0).Name // as in the table
	}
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
		axis, times := s.times(index, c, from)
		columns := min(len(c.Columns), shownSeries/clients)
		for k := range columns {
			j := (i + k*len(c.Columns)/columns) % len(c.Columns) // so that clients show different columns
			f := forecasts[j]
			chart := &report.Chart{X: axis, Y: report.Axis{Title: c.Columns[j].Name}, Series: []report.Series{
				{Name: policy.Method, X: times, Y: f.Median},
				{Name: "truth", X: times, Y: c.Columns[j].Values[from:], Backdrop: true},
			}}
			caption := fmt.Sprintf("The last %d test rows, each forecast from those before it.", len(times))
			if f.Upper != nil {
				chart.Series[0].Low, chart.Series[0].High = f.Median, f.Upper
				caption += " The band reaches up to the 95% quantile."
			}
			pictures = append(pictures, report.Picture{Title: c.Name + "/" + c.Columns[j].Name, Caption: caption, Chart: chart})
		}
	}
	return pictures, context.Cause(ctx)
}

// times returns those of a client's rows from one on, as dates if its file has them.
func (s *scenario) times(index int, c *forecast.Client, from int) (axis report.Axis, times []float64) {
	axis = report.Axis{Title: "time into the series", Scale: report.Elapsed}
	var start float64
	if len(s.grids) > 0 && !s.grids[index].Start.IsZero() {
		axis, start = report.Axis{Scale: report.Clock}, float64(s.grids[index].Start.UnixMilli())/1000
	}
	for row := from; row < c.Rows(); row++ {
		times = append(times, start+float64(float64(row)*c.Step.Seconds()))
	}
	return axis, times
}
