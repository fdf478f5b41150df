package forecast

import (
	"math"
	"strings"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/encoding/strictjson"
)

// seasonsOf returns those of a grid's calendar, if it has one.
func seasonsOf(grid *series.Table) forecast.Seasons {
	cycles := grid.Cycles()
	return forecast.SeasonsOf(cycles.Day, cycles.Week, cycles.Year)
}

// maxServedValues bounds the grid of a request whose times leave gaps.
const maxServedValues = 4_000_000

// layOut returns the grid of a request's rows, and puts the client's columns on it.
func (r *request) layOut(c *forecast.Client) (grid *series.Table, err error) {
	if r.Times == nil {
		grid, err = r.evenGrid()
	} else {
		grid, err = r.timedGrid(c)
	}
	if err != nil {
		return nil, err
	}
	c.Step = grid.Step
	c.Calendar = seasonsOf(grid)
	return grid, nil
}

func (r *request) evenGrid() (*series.Table, error) {
	switch {
	case r.StepS == nil:
		return nil, strictjson.Errorf("step_s", "is missing: give it, or the rows' times")
	case r.TimeZone != "":
		return nil, strictjson.Errorf("time_zone", "needs the rows' times, in place of step_s")
	}
	grid := &series.Table{Step: time.Duration(math.Round(*r.StepS * float64(time.Second)))}
	if r.Start == "" {
		return grid, nil
	}
	start, err := time.Parse(time.RFC3339, r.Start)
	if err != nil {
		return nil, strictjson.Errorf("start", "must be a time such as 2024-01-01T00:00:00Z, not %.40q", r.Start)
	}
	grid.Start = start.UTC()
	return grid, nil
}

// timedGrid reads the rows as a file's are read, so that they may follow a calendar.
func (r *request) timedGrid(c *forecast.Client) (*series.Table, error) {
	switch {
	case r.StepS != nil || r.Start != "":
		return nil, strictjson.Errorf("times", "cannot go with step_s or start")
	case len(r.Times) != c.Rows():
		return nil, strictjson.Errorf("times", "has %d times, but the columns have %d rows", len(r.Times), c.Rows())
	}
	if _, err := time.LoadLocation(r.TimeZone); err != nil {
		return nil, strictjson.Errorf("time_zone", "must be a zone such as Europe/Rome, not %.40q", r.TimeZone)
	}
	columns := make([]series.Column, len(c.Columns))
	for j, column := range c.Columns {
		columns[j] = series.Column{Name: column.Name, Values: column.Values}
	}
	grid, err := series.FromRows("times", r.Times, columns, r.TimeZone, maxServedValues)
	if err != nil {
		return nil, strictjson.Errorf("times", "cannot be read: %s", strings.TrimLeft(strings.TrimPrefix(err.Error(), "times"), ": "))
	}
	for j, column := range grid.Columns {
		if grid.CheckAbsent(j, series.Unknown) != nil {
			return nil, strictjson.Errorf("times", "leaves out many rows of %.100q, which may have been 0 or lost: send those rows too, with step_s, as 0 or null", column.Name)
		}
		c.Columns[j].Values = column.Values
	}
	return grid, nil
}
