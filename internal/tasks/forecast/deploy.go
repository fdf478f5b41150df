package forecast

import (
	"context"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

const (
	mostValidated = 16 // clients
	quickDivisor  = 16 // of the rounds, for the first model that is validated
)

// forValidation returns a client's training rows, with the last of them in place of test rows.
func forValidation(roster *forecast.Roster, i int) *forecast.Client {
	c := roster.Training(i)
	c.Train = int(trainingShare * float64(c.Train))
	return c
}

// winner picks the method to deploy. The model has been fitted on every training row, so
// a second one stands in for it, which is fitted without the rows that it is validated on.
// That one is trained briefly at first, and in full only if it then fails to beat every baseline.
func winner(ctx context.Context, policy *saved, roster *forecast.Roster) (string, error) {
	var earlier forecast.Roster
	var clients []*forecast.Client
	for _, i := range evenly(mostValidated, roster.Len()) {
		c := forValidation(roster, i)
		earlier.Given = append(earlier.Given, *c)
		clients = append(clients, c)
	}
	validate := func(rounds int) (*compare.Contest, error) {
		second := &bigru.Simulation{Settings: policy.Training, Seed: policy.Seed, Roster: earlier}
		second.Settings.Rounds = rounds
		f := second.Forecaster(ctx, second.Federated(ctx), second.All())
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return contestOfDeployable(policy.Method, f, clients)
	}
	contest, err := validate(max(policy.Training.Rounds/quickDivisor, 1))
	if err == nil && !leadsEveryBaseline(contest) {
		contest, err = validate(policy.Training.Rounds)
	}
	if err != nil {
		return "", err
	}
	return contest.Winner(), nil
}

func contestOfDeployable(name string, f *bigru.Forecaster, clients []*forecast.Client) (*compare.Contest, error) {
	card, err := score(clients, slices.Concat(modelMethods(name, f), classicMethods()))
	if err != nil {
		return nil, err
	}
	contest := card.contest()
	if contest.Winner() == name {
		return contest, nil
	}
	far, err := score(clients, atHorizon(name, f))
	if err != nil {
		return nil, err
	}
	farContest := far.contest()
	for i, e := range farContest.Entries {
		if lead := farContest.Difference(i, 0); lead.Value > lead.Margin {
			contest.Entries = slices.DeleteFunc(contest.Entries, func(near compare.Entry) bool { return near.Name == e.Name })
		}
	}
	return contest, nil
}

// atHorizon returns the model and the baselines, forecasting as far ahead as the model can.
// The deployed method answers that far too, so one that loses there is not deployed.
func atHorizon(name string, f *bigru.Forecaster) []method {
	steps := f.Architecture.Horizon
	methods := []method{{name: name, predict: func(c *forecast.Client) ([]bigru.Forecast, error) { return f.Backtest(c, c.Train, steps) }}}
	for _, b := range classics {
		methods = append(methods, method{name: b.name, predict: func(c *forecast.Client) ([]bigru.Forecast, error) { return b.ahead(c, steps), nil }})
	}
	return methods
}

// leadsEveryBaseline reports whether the model is the winner, and ties with no baseline.
func leadsEveryBaseline(c *compare.Contest) bool {
	for i, e := range c.Entries {
		lead := c.Difference(i, 0)
		if e.Role == compare.Baseline && lead.Value <= lead.Margin {
			return false
		}
	}
	return c.Winner() == c.Entries[0].Name
}
