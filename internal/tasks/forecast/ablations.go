package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// ablations scores those that need training, with the model's own settings and
// fine-tuning. A site has only its own rows, and so can only train alone.
func (s *scenario) ablations(ctx context.Context, policy *saved, clients []*forecast.Client) ([]marking, error) {
	if !s.Retrain || policy.Privacy.Epsilon > 0 && !policy.AtSite { // they would differ from the model by its noise too
		return nil, nil
	}
	simulation := &bigru.Simulation{Settings: policy.Training, Seed: policy.Seed, Roster: s.roster}
	if err := simulation.Check(); err != nil {
		return nil, errors.Join(err, errors.New("--no-retrain leaves out the ablations that would train on it"))
	}
	names := []string{alone, oneWay, pooled}
	if policy.AtSite {
		names = []string{alone}
	}
	markings := make([]marking, len(names))
	return markings, calls.Each(len(names), func(i int) (err error) {
		markings[i], err = s.ablation(ctx, policy, names[i], clients)
		markings[i].name = names[i]
		return err
	})
}

func (s *scenario) ablation(ctx context.Context, policy *saved, name string, clients []*forecast.Client) (marking, error) {
	scored := s.scored()
	simulation := &bigru.Simulation{Settings: policy.Training, Seed: policy.Seed, Roster: s.roster}
	markModel := func(f *bigru.Forecaster, clients []*forecast.Client) (marking, error) {
		model := &saved{Method: policy.Method, Forecaster: f, Training: policy.Training}
		markings, err := markMethods(ctx, model, []string{model.Method}, s.steps(), clients)
		if err != nil {
			return marking{}, err
		}
		return markings[0], nil
	}
	train := func(r regime, from, to int) (marking, error) {
		f, err := retrained(ctx, simulation, r, scored[from:to])
		if err != nil {
			return marking{}, err
		}
		return markModel(f, clients[from:to])
	}

	switch {
	case name == oneWay:
		simulation.Settings.OneWay = true
		return train(regime{}, 0, len(clients))
	case !policy.AtSite && s.trainedAlone(policy):
		return markModel(policy.Forecaster, clients)
	case name == pooled:
		return train(regime{Pooled: true}, 0, len(clients))
	}
	all := marking{quantile: policy.hasQuantiles(), scores: make([][]forecast.Score, len(clients))}
	for from := 0; from < len(clients); from += tunedAtOnce {
		err := calls.Each(min(tunedAtOnce, len(clients)-from), func(i int) error {
			i += from
			one, err := train(regime{Alone: true, Client: scored[i]}, i, i+1)
			all.scores[i] = slices.Concat(one.scores...)
			return err
		})
		if err != nil {
			return marking{}, err
		}
	}
	return all, nil
}

// trainedAlone reports whether the model was trained on the one client's training rows and no others.
func (s *scenario) trainedAlone(policy *saved) bool {
	f := policy.Forecaster
	if len(f.Members) != 1 || s.roster.Len() != 1 {
		return false
	}
	c := s.roster.Client(0)
	trained := func(column forecast.Column) bool { return f.TrainedThrough(column.Values) == c.Train }
	return slices.Equal(f.Members[0].Columns, c.Names()) && slices.ContainsFunc(c.Columns, trained)
}
