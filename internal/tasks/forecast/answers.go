package forecast

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/fedgru"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/rival"
	"github.com/troupe/troupe/internal/series"
)

// An answerSheet is a user's forecasts, as "policy forecast --backtest" prints them.
type answerSheet struct {
	*series.Table
	first   time.Duration // of a sheet without dates: the time of its first row
	clients int           // in the table
}

// readAnswers reads the forecasts for some clients, of which one has the given grid.
func readAnswers(own *rival.Rival, grid *series.Table, clients int) (*answerSheet, error) {
	table, err := series.Parse(own.Name, own.Text, series.Options{})
	if err != nil {
		return nil, fmt.Errorf("--answers: %w", err)
	}
	switch dated, wanted := !table.Start.IsZero(), !grid.Start.IsZero(); {
	case dated && wanted:
		return &answerSheet{table, 0, clients}, nil
	case wanted:
		return nil, fmt.Errorf("%s has no dates, but the series has: give each forecast the time of its row, such as %s", own.Name, stamp(grid, 0))
	case dated:
		return nil, fmt.Errorf("%s has dates, but the series has none: give each forecast's time in seconds from the series' first row", own.Name)
	}
	// A series without dates starts wherever its first row is, so that row's time is read as a value.
	times, err := series.Parse(own.Name, own.Text, series.Options{TimeColumn: "none", Interval: table.Step, Columns: []string{"time"}})
	if err != nil {
		return nil, fmt.Errorf("--answers needs a column named time, in seconds from the series' first row: %w", err)
	}
	first := slices.Min(slices.DeleteFunc(times.Columns[0].Values, math.IsNaN))
	return &answerSheet{table, time.Duration(math.Round(first * float64(time.Second))), clients}, nil
}

// forecasts returns those of a client's test rows. A quantile that is not given is NaN.
func (a *answerSheet) forecasts(c *forecast.Client, grid *series.Table) (forecasts []fedgru.Forecast, err error) {
	late := a.Start.Sub(grid.Start) + a.first
	if a.Step != c.Step || late%c.Step != 0 {
		return nil, fmt.Errorf("%s must have its times among those of client %q, which are every %v from %s", a.Name, c.Name, c.Step, stamp(grid, 0))
	}
	testRows := func(name string) (values []float64, found bool) {
		names := []string{c.Name + "/" + name}
		if a.clients == 1 {
			names = append(names, name)
		}
		j := slices.IndexFunc(a.Columns, func(column series.Column) bool {
			return slices.ContainsFunc(names, func(name string) bool { return column.Name == name || column.Name == report.Cell(name) })
		})
		values = slices.Repeat([]float64{math.NaN()}, c.Rows()-c.Train)
		for i := range values {
			if at := c.Train + i - int(late/c.Step); j >= 0 && at >= 0 && at < a.Len() {
				values[i] = a.Columns[j].Values[at]
			}
		}
		return values, j >= 0
	}
	for _, column := range c.Columns {
		median, found := testRows(column.Name)
		upper, _ := testRows(column.Name + upperSuffix)
		if !found && a.clients > 1 {
			return nil, fmt.Errorf("%s has no column %q: with %d clients, name each column CLIENT/NAME, or score one client with --data", a.Name, c.Name+"/"+column.Name, a.clients)
		} else if !found {
			return nil, fmt.Errorf("%s has no column of numbers named %q", a.Name, column.Name)
		}
		for i, scored := range scoredRows(c, column) {
			if scored && !(math.Abs(median[i]) <= forecast.MaxValue) {
				return nil, fmt.Errorf("%s has no forecast of %q, within ±%g, for the test row at time %s", a.Name, c.Name+"/"+column.Name, forecast.MaxValue, stamp(grid, c.Train+i))
			}
		}
		forecasts = append(forecasts, fedgru.Forecast{Median: median, Upper: upper})
	}
	return forecasts, nil
}
