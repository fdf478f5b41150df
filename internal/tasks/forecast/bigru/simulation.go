package bigru

import (
	"cmp"
	"context"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// A Simulation is a federation whose clients' rows are all at hand. Its exported
// fields are everything that its weights depend on.
type Simulation struct {
	Settings Settings
	Seed     uint64
	Roster   forecast.Roster

	fitters Fitters
}

// Check returns an error for a setting or a client that cannot be trained.
func (s *Simulation) Check() error {
	if err := s.Settings.Check(); err != nil {
		return err
	}
	for i := range s.Roster.Given {
		c := &s.Roster.Given[i]
		if err := cmp.Or(c.Check(), s.Settings.Accepts(c)); err != nil {
			return err
		}
	}
	return nil
}

// Fitter returns that of client i.
func (s *Simulation) Fitter(i int) *Fitter {
	f := s.fitters.Get(i)
	if f == nil {
		f = NewFitter(s.Settings, s.Seed, s.Roster.Training(i))
		s.fitters.Offer(i, f)
	}
	return f
}

// All returns the index of every client.
func (s *Simulation) All() []int {
	all := make([]int, s.Roster.Len())
	for i := range all {
		all[i] = i
	}
	return all
}

// Clients returns the indices of those that take part in a round.
func (s *Simulation) Clients(round int) []int {
	return fedavg.Draw(s.Settings.Sample, s.Seed, round, s.All())
}

// Rounds trains a federation in this process, from one round until another, and arrives at the weights
// that a learner and actors would. It stops short if the context ends.
func (s *Simulation) Rounds(ctx context.Context, server *fedavg.Server, from, until int) {
	s.train(ctx, server, from, until, func(round int) []fedavg.Update {
		return parallel.Map(s.Clients(round), func(i int) fedavg.Update { return s.Fitter(i).Round(round, server.Weights) })
	})
}

// RoundsAlone is Rounds for a client that takes part in every round by itself.
func (s *Simulation) RoundsAlone(ctx context.Context, server *fedavg.Server, from, until, client int) {
	f := s.Fitter(client)
	s.train(ctx, server, from, until, func(round int) []fedavg.Update { return []fedavg.Update{f.Round(round, server.Weights)} })
}

// RoundsPooled is Rounds for a single client that has the rows of all those in
// each round, and fits as many windows as they would together.
func (s *Simulation) RoundsPooled(ctx context.Context, server *fedavg.Server, from, until int) {
	settings := s.Settings
	settings.LocalWindows *= len(s.Clients(0))
	var f *Fitter
	s.train(ctx, server, from, until, func(round int) []fedavg.Update {
		if f == nil || s.Roster.Len() > settings.Sample {
			f = NewFitter(settings, s.Seed, parallel.Map(s.Clients(round), s.Roster.Training)...)
		}
		return []fedavg.Update{f.Round(round, server.Weights)}
	})
}

func (s *Simulation) train(ctx context.Context, server *fedavg.Server, from, until int, fit func(round int) []fedavg.Update) {
	for round := from; round < until && ctx.Err() == nil; round++ {
		server.Apply(s.Settings.Rule(round), fit(round))
	}
}
