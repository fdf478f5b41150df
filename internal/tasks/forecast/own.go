package forecast

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// Admit implements task.Referee.
func (s *scenario) Admit(own *usermethod.Method) error {
	s.own = own
	return nil
}

// prepareOwn reads any file of answers, once the clients are known.
func (s *scenario) prepareOwn(log hclog.Logger) (err error) {
	if s.own == nil || !s.own.IsFile() {
		return nil
	}
	if s.answers, err = readAnswers(s.own, s.grid(0), len(s.scored())); err != nil {
		return fmt.Errorf("--answers: %w", err)
	}
	logNotes(log, s.answers.Name, s.answers.UnfilledNotes()) // a gap in a sheet is a missing forecast
	return nil
}

// playOwn scores all the user's forecasts at once, so that a fault in them is found
// before any baseline is trained. The clients are those of the roster at some indices.
func (s *scenario) playOwn(ctx context.Context, clients []*forecast.Client, indices []int) (m marking, err error) {
	own := map[*forecast.Client][]bigru.Forecast{}
	for i, c := range clients {
		if s.answers != nil {
			own[c], err = s.answers.forecasts(c, s.grid(indices[i]), s.steps())
		} else {
			own[c], err = s.askOwn(ctx, c, s.grid(indices[i]))
		}
		if err != nil {
			return m, err
		}
	}
	if err := settleQuantiles(own, s.steps()); err != nil {
		return m, fmt.Errorf("%s: %w", s.own.Name, err)
	}
	var forecasts [][]bigru.Forecast
	for _, c := range clients {
		forecasts = append(forecasts, own[c])
	}
	return mark(report.Own, clients, forecasts), nil
}

// settleQuantiles drops the quantiles if all are NaN, and otherwise requires each that is scored.
func settleQuantiles(own map[*forecast.Client][]bigru.Forecast, steps int) error {
	var given, needed int
	for c, forecasts := range own {
		for j, f := range forecasts {
			for i, scored := range scoredRows(c, c.Columns[j], steps) {
				if scored {
					needed++
				}
				if scored && !math.IsNaN(f.Upper[i]) {
					given++
				}
			}
		}
	}
	if given > 0 && given < needed {
		return fmt.Errorf("%d of the %d forecasts have a quantile: give NAME%s with all of them, or with none", given, needed, upperSuffix)
	}
	if given > 0 {
		return nil
	}
	for _, forecasts := range own {
		for j := range forecasts {
			forecasts[j].Upper = nil
		}
	}
	return nil
}

// scoredRows marks the test rows of a column that every method must forecast, since a
// score leaves out those that are not: those that are Scored and have a measured one so many steps before them or earlier.
func scoredRows(c *forecast.Client, column forecast.Column, steps int) (scored []bool) {
	truth := column.Scored()
	for i, last := range forecast.Baseline(forecast.Persistence).Backtest(c, column, steps) {
		scored = append(scored, !math.IsNaN(last+truth.Values[c.Train+i]))
	}
	return scored
}

// briefing is what a controller is told at its start.
type briefing struct {
	Task    string   `json:"task"`
	Client  string   `json:"client"`
	StepS   float64  `json:"step_s"`
	Start   string   `json:"start,omitzero"`
	Columns []string `json:"columns"`
	Steps   int      `json:"steps,omitzero"` // ahead, if over 1
}

// A question asks for a row. Its columns have the earlier rows that have not been
// told yet: all of them at first, and then one at a time.
type question struct {
	Row     int       `json:"row"`
	Time    string    `json:"time,omitzero"` // of that row, if start and step_s do not give it
	Columns []samples `json:"columns"`
}

// askOwn starts the user's program afresh for a client, so that one client's test
// rows tell it nothing of the same hours at the next.
func (s *scenario) askOwn(ctx context.Context, c *forecast.Client, grid *series.Table) ([]bigru.Forecast, error) {
	setup := briefing{Task: name, Client: c.Name, StepS: c.Step.Seconds(), Columns: c.Names()}
	forecasts := make([]bigru.Forecast, len(c.Columns))
	if !grid.Start.IsZero() {
		setup.Start = stamp(grid, 0)
	}
	if s.steps() > 1 {
		setup.Steps = s.steps()
	}
	var scored [][]bool
	for _, column := range c.Columns {
		scored = append(scored, scoredRows(c, column, s.steps()))
	}
	return forecasts, s.own.Play(ctx, setup, func(_ context.Context, session *usermethod.Session) error {
		told := 0
		for row := c.Train; row < c.Rows(); row++ {
			q := question{Row: row}
			answer := record(nil)
			if !grid.Even() {
				q.Time = stamp(grid, row)
			}
			known := max(row+1-s.steps(), 0)
			for _, column := range c.Columns {
				q.Columns = append(q.Columns, samplesOf(column.Name, column.Values[told:known]))
			}
			told = known
			if err := session.Ask(q, &answer); err != nil {
				return err
			}
			for j, column := range c.Columns {
				median, err := answer.number(column.Name, scored[j][row-c.Train])
				upper, upperErr := answer.number(column.Name+upperSuffix, false)
				if err := validate.First(err, upperErr); err != nil {
					return err
				}
				forecasts[j] = bigru.Forecast{Median: append(forecasts[j].Median, median), Upper: append(forecasts[j].Upper, upper)}
			}
		}
		return nil
	})
}

// number returns NaN for one that is left out or null, unless it is needed.
func (r record) number(name string, needed bool) (float64, error) {
	text, given := r[name]
	x, err := strconv.ParseFloat(string(text), 64)
	switch {
	case !needed && (!given || string(text) == "null"):
		return math.NaN(), nil
	case !given:
		return 0, strictjson.Errorf(name, "is missing")
	case err != nil || math.Abs(x) > forecast.MaxValue:
		return 0, strictjson.Errorf(name, "must be a number within ±%g, not %.40s", forecast.MaxValue, text)
	}
	return x, nil
}
