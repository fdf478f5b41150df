package forecast

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// choices are the methods that won on validation rows: by client, by column, and for each of
// forecast.Bands that those rows were enough to judge.
type choices map[string]map[string][]string

const (
	mostValidated = 32 // clients

	// The model that is validated gets a share of the rounds, but no fewer than so many if the run has them.
	standInDivisor     = 4
	leastStandInRounds = 20
)

// forValidation returns a client's training rows, with the last of them in place of test rows.
func forValidation(roster *forecast.Roster, i int) *forecast.Client {
	c := roster.Training(i)
	c.Train = int(trainingShare * float64(c.Train))
	return c
}

// pick chooses each series' method, and deploys the commonest for series that are too short to choose on.
// The model has been fitted on every training row, so a second one stands in for it,
// which is fitted without the rows that it is validated on.
func (s *saved) pick(ctx context.Context, roster *forecast.Roster) error {
	second := &bigru.Simulation{Settings: s.Training, Seed: s.Seed}
	second.Settings.Rounds = max(s.Training.Rounds/standInDivisor, min(s.Training.Rounds, leastStandInRounds))
	for _, i := range evenly(mostValidated, roster.Len()) {
		second.Roster.Given = append(second.Roster.Given, *forValidation(roster, i))
	}
	forecaster, err := s.standIn(ctx, second)
	if err != nil {
		return err
	}
	standIn := &saved{Method: s.Method, Forecaster: forecaster, Training: s.Training}
	methods := []string{s.Method, linear}
	if standIn.tuned() {
		methods = append(methods, shared)
	}
	clients := parallel.Map(second.All(), second.Roster.Client)
	winners, err := examine(ctx, validating, exam{policy: standIn, Methods: methods}, clients)
	if err != nil {
		return err
	}
	s.Choices = choices{}
	wins := map[string]int{}
	bands := len(forecast.Bands(s.Training.Horizon))
	for i, c := range clients {
		s.Choices[c.Name] = map[string][]string{}
		for j, names := range winners[i] {
			s.Choices[c.Name][c.Columns[j].Name] = append([]string{}, names...) // which is stored as a list even if it is empty
			for _, name := range names {
				wins[name]++
			}
			wins[s.Method] += bands - len(names) // it keeps those that were not judged
		}
	}
	s.deployed = s.Method
	for _, name := range alternatives {
		if wins[name] > wins[s.deployed] {
			s.deployed = name
		}
	}
	return nil
}

// standIn returns a model like the policy's that is fitted on a simulation's clients.
func (s *saved) standIn(ctx context.Context, second *bigru.Simulation) (*bigru.Forecaster, error) {
	if s.Privacy.Epsilon == 0 {
		return retrained(ctx, second, regime{}, second.All())
	}
	// This is a site. A second training would lack the noise that may have spoilt the real
	// weights, and those can stand in for themselves, since they say little of any one site's rows.
	weights := s.Forecaster.SharedWeights()
	return bigru.NewForecaster(s.Training.Architecture, weights, second.Fitter(0).Member(weights, s.Privacy.Masked)), nil
}

// validate returns the method that wins each band on the client's test rows.
func (s *subject) validate(others []string) (names []string) {
	c := s.chooserAmong(others...)
	for _, winner := range c.Validate(s.client.Train) {
		names = append(names, c.Contenders[winner].Name)
	}
	return names
}

// canChoose reports whether training could have chosen some methods for a series.
func (s *saved) canChoose(names []string) bool {
	unknown := func(name string) bool { return name != s.Method && !slices.Contains(alternatives, name) }
	return len(names) <= len(forecast.Bands(s.Forecaster.Architecture.Horizon)) && !slices.ContainsFunc(names, unknown)
}

// checkChoices refuses those that training cannot have made.
func (s *saved) checkChoices() error {
	if s.Choices != nil && !s.canChoose([]string{s.deployed}) {
		return fmt.Errorf("the policy deploys %.100q, which is no method", s.deployed)
	}
	for client, columns := range s.Choices {
		for _, names := range columns {
			if !s.canChoose(names) {
				return fmt.Errorf("the policy's choice of methods for client %.100q is damaged", client)
			}
		}
	}
	return nil
}
