package forecast

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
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
		axis, times := s.timeAxis(index, from)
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
	if policy.Forecaster.Architecture.Horizon == 1 {
		return pictures, context.Cause(ctx)
	}
	far, err := s.horizonPicture(policy, scored[0])
	if err != nil {
		return nil, err
	}
	leads, err := s.leadCard(policy.confine(ctx), policy)
	if err != nil {
		return nil, err
	}
	return slices.Concat(pictures, []report.Picture{far}, leads.pictures()), nil
}

// timeAxis returns the axis, and the times of a client's rows from one on.
func (s *scenario) timeAxis(client, from int) (report.Axis, []float64) {
	c := s.roster.Client(client)
	grid := &series.Table{Step: c.Step} // a simulated slice's dates mean nothing
	if len(s.grids) > 0 {
		grid = s.grids[client]
	}
	return task.RowAxis("time into the series", grid, from, c.Rows())
}

// horizonPicture shows one forecast of a client's first series, as far ahead as the horizon or the test rows go.
func (s *scenario) horizonPicture(policy *saved, client int) (report.Picture, error) {
	c := s.roster.Client(client)
	p, err := newPanel(policy, c, policy.Method)
	if err != nil {
		return report.Picture{}, err
	}
	from := max(c.Train, c.Rows()-policy.Forecaster.Architecture.Horizon, 1)
	q := forecast.Query{Origins: []int{from - 1}, Leads: forecast.Span(1, c.Rows()-from+1)}
	caption := fmt.Sprintf("The last %d test rows, all forecast from the row before them.", len(q.Leads))
	if policy.hasQuantiles() {
		q.Levels = bandLevels
		caption += " The band is from the 10% to the 90% quantile."
	}
	subject := p.subject(0)
	paths := subject.source(policy.Method)(q)
	axis, times := s.timeAxis(client, from)
	model := report.Series{Name: policy.Method, X: times, Y: paths.Median}
	if policy.hasQuantiles() {
		model.Low = paths.Quantiles[0]
		model.High = paths.Quantiles[1]
	}
	column := c.Columns[0].Without(subject.replay.Suspects())
	truth := report.Series{Name: "truth", X: times, Y: column.Values[from:], Backdrop: true}
	chart := &report.Chart{X: axis, Y: report.Axis{Title: column.Name}, Series: []report.Series{model, truth}}
	return report.Picture{Title: c.Name + "/" + column.Name + ", to the horizon", Caption: caption, Chart: chart}, nil
}
