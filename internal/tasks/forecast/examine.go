package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// This file has the calls that try some of a policy's methods on one client's rows.

// An exam is a policy, and what is asked of it. It travels to the actors.
type exam struct {
	Policy  []byte // its file
	Methods []string
	Steps   int // ahead, for scoring

	policy *saved
}

// Open is called in each process that examines.
func (e *exam) Open() error {
	file, err := policyfile.Decode(e.Policy)
	if err != nil {
		return err
	}
	e.policy, err = load(file)
	return err
}

// examining returns the function that gives a result for each column of a client.
func examining[R any](name string, do func(*exam, *subject) R, sound func(*exam, R) bool) *calls.Function[exam, *forecast.Client, []R] {
	return &calls.Function[exam, *forecast.Client, []R]{
		Name: name,
		Do: func(_ context.Context, e *exam, c *forecast.Client) ([]R, error) {
			p, err := newPanel(e.policy, c, e.Methods...)
			if err != nil {
				return nil, err
			}
			return parallel.Map(forecast.Span(0, len(c.Columns)), func(j int) R { return do(e, p.subject(j)) }), nil
		},
		Check: func(e *exam, c *forecast.Client, results []R) error {
			if len(results) != len(c.Columns) || slices.ContainsFunc(results, func(r R) bool { return !sound(e, r) }) {
				return errors.New("the results are not those of the client's columns")
			}
			return nil
		},
	}
}

// examine returns a function's result for each column of each client.
func examine[R any](ctx context.Context, f *calls.Function[exam, *forecast.Client, []R], e exam, clients []*forecast.Client) ([][]R, error) {
	names := map[string]bool{}
	for _, c := range clients {
		if err := e.policy.Forecaster.Takes(c); err != nil { // which would otherwise be told as a failure of the actors
			return nil, err
		}
		names[c.Name] = true
	}
	slim := *e.policy
	slim.Forecaster = e.policy.Forecaster.TunedFor(names)
	file, err := slim.file()
	if err != nil {
		return nil, err
	}
	e.Policy = file.Encode()
	return f.With(&e).Map(ctx, clients)
}

// scoring gives each method's score on the test rows.
var scoring = examining("forecast: scores",
	func(e *exam, s *subject) (scores []forecast.Score) {
		truth := s.client.Columns[s.index].Scored()
		for _, method := range e.Methods {
			f := s.backtest(method, e.Steps)
			scores = append(scores, forecast.NewScore(s.client, truth, f.Median, f.Upper))
		}
		return scores
	},
	func(e *exam, scores []forecast.Score) bool { return len(scores) == len(e.Methods) },
)

// tallying gives each method's tally in each band of leads.
var tallying = examining("forecast: scores by lead",
	func(e *exam, s *subject) (tallies [][]forecast.Tally) {
		truth := s.client.Columns[s.index].Scored()
		card := newLeadCard(e.policy)
		for _, method := range e.Methods {
			var levels []float64
			if slices.Contains(card.banded, method) {
				levels = bandLevels
			}
			tallies = append(tallies, forecast.TallyLeads(s.source(method), truth, s.client.Train, card.bands, levels))
		}
		return tallies
	},
	func(e *exam, tallies [][]forecast.Tally) bool {
		bands := len(newLeadCard(e.policy).bands)
		return len(tallies) == len(e.Methods) && !slices.ContainsFunc(tallies, func(t []forecast.Tally) bool { return len(t) != bands })
	},
)

// validating gives the winner of each band, among the methods and those that always contend.
var validating = examining("forecast: validation",
	func(e *exam, s *subject) []string { return s.validate(e.Methods) },
	func(e *exam, winners []string) bool { return e.policy.canChoose(winners) },
)
