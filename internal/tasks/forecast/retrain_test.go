package forecast

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// smallSimulation has five given clients, two of which take part in a round.
func smallSimulation(t *testing.T) *bigru.Simulation {
	s := &bigru.Simulation{Seed: 1}
	if err := kong.ApplyDefaults(&s.Settings); err != nil {
		t.Fatal(err)
	}
	s.Settings.Hidden = 4
	s.Settings.Horizon = 2
	s.Settings.Rounds = 5
	s.Settings.Sample = 2
	s.Settings.Aggregate = "fedadam" // whose moments must be carried too
	for i := range 5 {
		s.Roster.Given = append(s.Roster.Given, *forecast.Slices{Rows: 100, Train: 80}.Client(i))
	}
	return s
}

func TestATrainingInLegsGivesTheWeightsOfAnUnbrokenOne(t *testing.T) {
	s := smallSimulation(t)
	s.Settings.LocalWindows = legWindows / 4
	until, part := nextLeg(s, regime{}, 0)
	sent := slices.DeleteFunc(part.Roster.Given, func(c forecast.Client) bool { return c.Columns == nil })
	if until != 2 || len(sent) > 4 || sent[0].Rows() != 80 {
		t.Errorf("the first leg has %d rounds, and %d rows of %d clients", until, sent[0].Rows(), len(sent))
	}
	for _, r := range []regime{{}, {Pooled: true}, {Alone: true, Client: 3}} {
		want := bigru.NewServer(s.Settings, s.Seed)
		switch {
		case r.Pooled:
			s.RoundsPooled(t.Context(), want, 0, s.Settings.Rounds)
		case r.Alone:
			s.RoundsAlone(t.Context(), want, 0, s.Settings.Rounds, r.Client)
		default:
			s.Rounds(t.Context(), want, 0, s.Settings.Rounds)
		}
		got, err := retrained(t.Context(), s, r, []int{3})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(got.SharedWeights(), want.Weights) || !slices.Equal(got.Members[0].Weights, s.Fitter(3).Member(want.Weights, 5).Weights) {
			t.Errorf("%+v gives other weights in legs", r)
		}
	}
}

// countingRunner stands for actors, and counts the calls that they would be sent.
type countingRunner struct{ sent atomic.Int64 }

func (r *countingRunner) Run(ctx context.Context, work *calls.Work, list []calls.Call) error {
	r.sent.Add(int64(len(list)))
	return calls.RunHere(ctx, work, list)
}

func TestASitesRowsGoToNoActor(t *testing.T) {
	s := smallSimulation(t)
	s.Roster.Given = s.Roster.Given[:1]
	f, err := retrained(t.Context(), s, regime{}, s.All())
	if err != nil {
		t.Fatal(err)
	}
	for _, atSite := range []bool{false, true} {
		file, err := (&saved{Method: "fedbi-gru", Forecaster: f, Training: s.Settings, AtSite: atSite}).file()
		if err != nil {
			t.Fatal(err)
		}
		var actors countingRunner
		_, err = (&scenario{Score: 1, Retrain: true, roster: s.Roster}).Evaluate(calls.On(t.Context(), &actors, nil), file)
		if err != nil || (actors.sent.Load() == 0) != atSite {
			t.Errorf("at a site: %v; the actors got %d calls, with the error %v", atSite, actors.sent.Load(), err)
		}
		actors.sent.Store(0)
		_, err = (&scenario{Score: 1, roster: s.Roster}).Illustrate(calls.On(t.Context(), &actors, nil), file)
		if err != nil || (actors.sent.Load() == 0) != atSite {
			t.Errorf("at a site: %v; the pictures sent the actors %d calls, with the error %v", atSite, actors.sent.Load(), err)
		}
	}
}
