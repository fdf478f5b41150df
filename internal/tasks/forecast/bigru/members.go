package bigru

import (
	"context"
	"errors"

	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
)

type federation struct {
	Simulation *Simulation
	Shared     codec.Floats
}

// A fittedMember is a Member as it travels, with its weights.
type fittedMember struct {
	Member  Member
	Weights codec.Floats
}

var fineTuning = &calls.Function[federation, int, fittedMember]{
	Name: "forecast: fine-tune a client",
	Do: func(_ context.Context, f *federation, client int) (fittedMember, error) {
		m := f.Simulation.Fitter(client).Member(f.Shared, f.Simulation.Roster.Len())
		return fittedMember{Member: m, Weights: m.weights}, nil
	},
	Check: func(f *federation, _ int, m fittedMember) error {
		if m.Member.Tuned && len(m.Weights) != len(f.Shared) || !codec.Finite(m.Weights) {
			return errors.New("a client's fine-tuned weights do not fit the model")
		}
		return nil
	},
}

// FineTuning is the function that FineTuned calls, for actors to serve.
var FineTuning calls.Service = fineTuning

// FineTuned is Forecaster for every client, with each one's fine-tuning as a call.
func (s *Simulation) FineTuned(ctx context.Context, shared []float32) (*Forecaster, error) {
	fitted, err := fineTuning.With(&federation{Simulation: s, Shared: shared}).Map(ctx, s.All())
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(fitted))
	for i, m := range fitted {
		members[i] = m.Member
		members[i].weights = m.Weights
	}
	return NewForecaster(s.Settings.Architecture, shared, members...), nil
}
