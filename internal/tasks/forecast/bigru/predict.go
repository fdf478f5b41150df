package bigru

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// A Predictor is a forecaster set up for one client. It is safe for concurrent use.
type Predictor struct {
	*Network
	client  *Client
	weights *nn.Weights
	member  *Member

	histories []suspect.History // of each column
	arrived   *Client           // with each row as it was first judged
	relative  func() *relativeFraming
	companies func() []company
	memory    farMemory
}

// Takes returns an error if the model cannot take a client's columns.
func (f *Forecaster) Takes(c *Client) error {
	if !f.Architecture.plain() {
		return nil
	}
	m := f.Member(c.Name)
	if m == nil {
		return fmt.Errorf("the %s framing serves only the clients that it was trained for, not %q", f.Architecture.Framing, c.Name)
	}
	if !slices.Equal(m.Columns, c.Names()) {
		return fmt.Errorf("the %s framing needs the columns %q of client %q, in that order", f.Architecture.Framing, m.Columns, c.Name)
	}
	return nil
}

// Predictor returns an error unless the model Takes the client.
func (f *Forecaster) Predictor(c *Client) (*Predictor, error) {
	if err := f.Takes(c); err != nil {
		return nil, err
	}
	n := NewNetwork(f.Architecture)
	m := cmp.Or(f.Member(c.Name), new(Member))
	p := &Predictor{Network: n, client: c, weights: f.weightsOf(m, n), member: m}
	p.histories = parallel.Map(c.Columns, func(column forecast.Column) suspect.History {
		if f.trusting {
			return suspect.History{Eras: []suspect.Era{{To: len(column.Values)}}}
		}
		return suspect.Review(column.Values)
	})
	p.arrived = p.believed(func(j int) []int { return p.histories[j].OnArrival })
	p.relative = sync.OnceValue(p.relativeOnArrival)
	p.companies = sync.OnceValue(func() []company { return companies(p.arrived) })
	return p, nil
}

func (f *Forecaster) weightsOf(m *Member, n *Network) *nn.Weights {
	if m.Tuned {
		return nn.NewWeights(&n.Layout, m.Weights)
	}
	return nn.NewWeights(&n.Layout, f.shared)
}

// Paths forecasts a column from each origin, without the values that were suspect then. The leads must be
// within the horizon. Quantiles never cross, and are NaN if the model has none. That at 0.5 is the median.
func (p *Predictor) Paths(column int, q forecast.Query) forecast.Paths {
	paths := q.Unknown()
	if len(paths.Median) == 0 {
		return paths
	}
	for v := range p.views(column, q.Origins) {
		from, _ := slices.BinarySearch(q.Origins, max(v.from, v.first))
		to, _ := slices.BinarySearch(q.Origins, v.to)
		if from >= to {
			continue
		}
		part := q
		part.Origins = q.Origins[from:to]
		out := partOf(paths, from*len(q.Leads), to*len(q.Leads))
		if p.far == nil {
			p.nearPaths(v, part, out)
		} else {
			p.farPaths(v, part, out)
		}
		if !p.plain() {
			floorAtZero(v.values, part, out)
		}
	}
	return paths
}

// partOf returns a view of the figures from one index up to another.
func partOf(paths forecast.Paths, from, to int) forecast.Paths {
	part := forecast.Paths{Median: paths.Median[from:to]}
	for _, values := range paths.Quantiles {
		part.Quantiles = append(part.Quantiles, values[from:to])
	}
	return part
}

// floorAtZero raises the negative forecasts of a series that had never been negative.
func floorAtZero(values []float64, q forecast.Query, paths forecast.Paths) {
	unsigned, _ := slices.BinarySearch(q.Origins, forecast.Column{Values: values}.FirstNegative())
	for _, figures := range append([][]float64{paths.Median}, paths.Quantiles...) {
		for i := range unsigned * len(q.Leads) {
			figures[i] = max(figures[i], 0)
		}
	}
}

// Reaches returns an error unless the model forecasts so many steps ahead.
func (a Architecture) Reaches(steps int) error {
	if steps < 1 || steps > a.Horizon {
		return fmt.Errorf("the model forecasts 1 to %d steps ahead, not %d: train with a longer --horizon", a.Horizon, steps)
	}
	return nil
}

// A Forecast is a column's median and upper Quantile for some rows. Both are NaN
// where nothing was known yet, and Upper is nil if the model has no quantile.
type Forecast struct {
	Median, Upper []float64
	Quantiles     [][]float64 // for each level that was asked for
}

// Backtest forecasts each of a client's rows, from the given one on, as it would have
// been forecast so many steps before. It returns a Forecast for each column.
func (f *Forecaster) Backtest(c *Client, from, steps int, levels ...float64) ([]Forecast, error) {
	return f.BacktestContext(context.Background(), c, from, steps, levels...)
}

// BacktestContext is a Backtest that gives up when a context ends.
func (f *Forecaster) BacktestContext(ctx context.Context, c *Client, from, steps int, levels ...float64) ([]Forecast, error) {
	if err := f.Architecture.Reaches(steps); err != nil {
		return nil, err
	}
	return f.forecasts(ctx, c, forecast.Span(from-steps, c.Rows()-steps), []int{steps}, levels)
}

// Ahead forecasts so many rows after a client's last.
func (f *Forecaster) Ahead(c *Client, steps int, levels ...float64) ([]Forecast, error) {
	if err := f.Architecture.Reaches(steps); err != nil {
		return nil, err
	}
	return f.forecasts(context.Background(), c, []int{c.Rows() - 1}, forecast.Span(1, steps+1), levels)
}

func (f *Forecaster) forecasts(ctx context.Context, c *Client, origins, leads []int, levels []float64) ([]Forecast, error) {
	p, err := f.Predictor(c)
	if err := cmp.Or(err, f.Architecture.Gives(levels)); err != nil {
		return nil, err
	}
	q := forecast.Query{Origins: origins, Leads: leads}
	if !p.plain() {
		q.Levels = append(slices.Clone(levels), Quantile)
	}
	forecasts := parallel.Map(forecast.Span(0, len(c.Columns)), func(column int) Forecast {
		paths := p.pathsInParts(ctx, column, q)
		result := Forecast{Median: paths.Median}
		if !p.plain() {
			result.Upper = paths.Quantiles[len(levels)]
			result.Quantiles = append(result.Quantiles, paths.Quantiles[:len(levels)]...)
		}
		return result
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return forecasts, nil
}

// originsAtOnce take about a tenth of a second.
const originsAtOnce = 1 << 14

// pathsInParts is Paths, but stops short if the context ends.
func (p *Predictor) pathsInParts(ctx context.Context, column int, q forecast.Query) forecast.Paths {
	all := forecast.Paths{Quantiles: make([][]float64, len(q.Levels))}
	for origins := range slices.Chunk(q.Origins, originsAtOnce) {
		if ctx.Err() != nil {
			break
		}
		part := p.Paths(column, forecast.Query{Origins: origins, Leads: q.Leads, Levels: q.Levels})
		all.Median = append(all.Median, part.Median...)
		for i, values := range part.Quantiles {
			all.Quantiles[i] = append(all.Quantiles[i], values...)
		}
	}
	return all
}
