package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// This file trains the models that are not the run's own: the ablations, and the stand-in of validation.
// Each is a chain of calls of some rounds, so that they all run at once, and none waits for a message each round.

// A regime is who fits the rows.
type regime struct {
	Pooled bool // one client that has all the rows
	Alone  bool // the Client by itself
	Client int
}

// clients returns those whose rows a round needs.
func (r regime) clients(s *bigru.Simulation, round int) []int {
	if r.Alone {
		return []int{r.Client}
	}
	return s.Clients(round)
}

// A leg is some rounds of a training.
type leg struct {
	Regime      regime
	From, Until int
	Server      fedavg.Server // before them
}

var training = &calls.Function[bigru.Simulation, leg, fedavg.Server]{
	Name: "forecast: rounds",
	Do: func(ctx context.Context, s *bigru.Simulation, l leg) (fedavg.Server, error) {
		switch {
		case l.Until == 0: // the known call
			l.Server = *bigru.NewServer(s.Settings, s.Seed)
			l.Server.Apply(s.Settings.Rule(0), []fedavg.Update{knownUpdate(s.Settings, l.Server.Weights)})
		case l.Regime.Alone:
			s.RoundsAlone(ctx, &l.Server, l.From, l.Until, l.Regime.Client)
		case l.Regime.Pooled:
			s.RoundsPooled(ctx, &l.Server, l.From, l.Until)
		default:
			s.Rounds(ctx, &l.Server, l.From, l.Until)
		}
		return l.Server, nil
	},
	Check: func(_ *bigru.Simulation, l leg, after fedavg.Server) error {
		misshapen := func(values codec.Floats) bool { return len(values) != len(l.Server.Weights) }
		if slices.ContainsFunc([]codec.Floats{after.Weights, after.Mean, after.Square}, misshapen) {
			return errors.New("the weights do not have the model's shape")
		}
		return nil
	},
	Known: func(*bigru.Simulation) leg { return leg{} },
}

// A leg ends once it has fitted so many windows, or if it would need the rows of more clients than have so many values.
const legWindows, legValues = 1 << 18, 1 << 22

// nextLeg returns the round at which a leg ends, and the simulation with only the training rows that it needs.
func nextLeg(s *bigru.Simulation, r regime, from int) (until int, part *bigru.Simulation) {
	part = &bigru.Simulation{Settings: s.Settings, Seed: s.Seed, Roster: forecast.Roster{Slices: s.Roster.Slices}}
	part.Roster.Given = make([]forecast.Client, len(s.Roster.Given))
	var windows, values int
	for until = from; until < s.Settings.Rounds && windows < legWindows; until++ {
		clients := r.clients(s, until)
		windows += len(clients) * s.Settings.LocalWindows
		if len(s.Roster.Given) == 0 {
			continue
		}
		fresh := slices.DeleteFunc(slices.Clone(clients), func(i int) bool { return part.Roster.Given[i].Columns != nil })
		if len(fresh) > 0 && values > legValues {
			break
		}
		for _, i := range fresh {
			c := s.Roster.Training(i)
			part.Roster.Given[i] = *c
			values += c.Train * len(c.Columns)
		}
	}
	return until, part
}

// retrained trains a model from the start, and fine-tunes it for some of the clients.
func retrained(ctx context.Context, s *bigru.Simulation, r regime, clients []int) (*bigru.Forecaster, error) {
	server := *bigru.NewServer(s.Settings, s.Seed)
	for from := 0; from < s.Settings.Rounds; {
		until, part := nextLeg(s, r, from)
		var err error
		server, err = training.With(part).Call(ctx, leg{Regime: r, From: from, Until: until, Server: server})
		if err != nil {
			return nil, err
		}
		from = until
	}
	return fineTune(ctx, s, server.Weights, clients)
}
