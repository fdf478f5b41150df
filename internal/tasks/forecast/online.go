package forecast

import (
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// live is what a site gathers as the rounds go by. Online no rows are held out,
// so each is scored by the forecast that was made before it was learnt from.
type live struct {
	spent      spending
	forecaster *bigru.Forecaster

	history   forecast.Client // all the rows that the file has had; those from Train on have been forecast
	grid      *series.Table   // their times
	forecasts []bigru.Forecast
}

// catchUp forecasts the rows that are new in the file.
func (l *live) catchUp(c *forecast.Client, table *series.Table) error {
	first, continues := l.place(c, table)
	if !continues {
		l.history = *c
		l.history.Columns = slices.Clone(c.Columns)
		l.history.Train = c.Rows()
		l.grid = table
		l.forecasts = make([]bigru.Forecast, len(c.Columns))
		return nil
	}
	known := l.history.Rows()
	if first+c.Rows() == known {
		return nil
	}
	for j := range l.history.Columns {
		column := &l.history.Columns[j]
		missed := slices.Repeat([]float64{math.NaN()}, max(first-known, 0))
		column.Values = slices.Concat(column.Values[:min(first, known)], missed, c.Columns[j].Values)
	}
	fresh, err := l.forecaster.Backtest(&l.history, known, 1)
	for j, f := range fresh {
		l.forecasts[j].Median = append(l.forecasts[j].Median, f.Median...)
		l.forecasts[j].Upper = append(l.forecasts[j].Upper, f.Upper...)
	}
	return err
}

// place returns the row of the history that is now the file's first, which moves in a
// rolling export. It reports false if the file does not continue the history.
func (l *live) place(c *forecast.Client, table *series.Table) (first int, continues bool) {
	if l.forecaster == nil || l.grid == nil || !slices.Equal(l.history.Names(), c.Names()) {
		return 0, false
	}
	first, exact := l.grid.Row(table.Time(0))
	last := first + c.Rows() - 1
	onGrid := exact && first >= 0 && l.grid.Time(last).Equal(table.Time(c.Rows()-1))
	return first, onGrid && last >= l.history.Rows()-1 && first <= l.history.Rows()+c.Rows()
}

func (l *live) scorecard(name string) (*scorecard, error) {
	clients := []*forecast.Client{&l.history}
	policy := &saved{Method: name, Forecaster: l.forecaster}
	baselines, err := newPanel(policy, &l.history)
	if err != nil {
		return nil, err
	}
	markings := []marking{mark(name, clients, [][]bigru.Forecast{l.forecasts})}
	for _, method := range classicNames() {
		forecasts := parallel.Map(forecast.Span(0, len(l.history.Columns)), func(j int) bigru.Forecast {
			return baselines.subject(j).backtest(method, 1)
		})
		markings = append(markings, mark(method, clients, [][]bigru.Forecast{forecasts}))
	}
	card := newScorecard(clients, markings)
	card.nameSuspects(&l.history, l.grid)
	return card, nil
}
