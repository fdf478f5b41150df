package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// A lineage is all that fine-tuning depends on, but for the client's rows.
type lineage struct {
	Settings bigru.Settings
	Seed     uint64
	Slices   forecast.Slices
	Clients  int // that share the weights
	Shared   codec.Floats
}

// A tunee is a client to fine-tune for: a slice, unless its training rows are given.
type tunee struct {
	Slice int
	Given *forecast.Client
}

// knownSlice marks the known call.
const knownSlice = -1

var tuning = &calls.Function[lineage, tunee, bigru.Member]{
	Name: "forecast: fine-tuning",
	Do: func(_ context.Context, l *lineage, t tunee) (bigru.Member, error) {
		if t.Slice == knownSlice {
			return bigru.Member{Weights: knownUpdate(l.Settings, l.Shared).Change}, nil
		}
		if t.Given == nil {
			t.Given = (&forecast.Roster{Slices: l.Slices}).Training(t.Slice)
		}
		return bigru.NewFitter(l.Settings, l.Seed, t.Given).Member(l.Shared, l.Clients), nil
	},
	Check: func(l *lineage, t tunee, m bigru.Member) error {
		if m.Tuned && len(m.Weights) != len(l.Shared) || !codec.Finite(m.Weights) {
			return errors.New("a client's fine-tuned weights do not fit the model")
		}
		if t.Given != nil && (m.Name != t.Given.Name || !slices.Equal(m.Columns, t.Given.Names())) {
			return errors.New("the result is not that of the client")
		}
		return nil
	},
	Known: func(*lineage) tunee { return tunee{Slice: knownSlice} },
}

// tunedAtOnce bounds how many clients' rows are on their way to the actors.
const tunedAtOnce = 256

// fineTune returns the forecaster of a simulation's shared weights, with some of its clients as members.
func fineTune(ctx context.Context, s *bigru.Simulation, shared []float32, clients []int) (*bigru.Forecaster, error) {
	if !s.Settings.Personal || s.Roster.Len() == 1 { // there is nothing to fit, and so nothing worth sending
		ctx = calls.On(ctx, nil, nil)
	}
	tune := tuning.With(&lineage{Settings: s.Settings, Seed: s.Seed, Slices: s.Roster.Slices, Clients: s.Roster.Len(), Shared: shared})
	var members []bigru.Member
	for some := range slices.Chunk(clients, tunedAtOnce) {
		tunees := make([]tunee, len(some))
		for i, client := range some {
			tunees[i].Slice = client
			if len(s.Roster.Given) > 0 {
				tunees[i].Given = s.Roster.Training(client)
			}
		}
		tuned, err := tune.Map(ctx, tunees)
		if err != nil {
			return nil, err
		}
		members = append(members, tuned...)
	}
	return bigru.NewForecaster(s.Settings.Architecture, shared, members...), nil
}
