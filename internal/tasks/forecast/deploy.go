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
	return card.contest(), nil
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
