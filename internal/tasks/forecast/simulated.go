package forecast

import (
	"context"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/learner"
	"github.com/troupe/troupe/protocol"
)

// simulated is the Spec of a simulated federation. Each of a round's clients is a
// shard. An actor generates a slice for itself, and any other client is its ticket's input.
type simulated struct {
	Settings bigru.Settings
	Seed     uint64
	Slices   forecast.Slices
}

// Worker implements task.Spec.
func (s *simulated) Worker() (actor.Worker, error) {
	if err := s.Settings.Check(); err != nil {
		return nil, err
	}
	slices := &bigru.Simulation{Settings: s.Settings, Seed: s.Seed, Roster: forecast.Roster{Slices: s.Slices}}
	given := new(bigru.Fitters)
	return newWorker(s.Settings, func(ticket *protocol.Ticket, shared []float32) (any, error) {
		if ticket.Input == protocol.NoInput {
			return slices.Fitter(slices.Clients(ticket.Round)[ticket.Shard]).Round(ticket.Round, shared), nil
		}
		fitter, err := s.fitter(given, ticket)
		if err != nil {
			return nil, err
		}
		return fitter.Round(ticket.Round, shared), nil
	}), nil
}

// fitter returns that of the client which is a ticket's input.
func (s *simulated) fitter(kept *bigru.Fitters, ticket *protocol.Ticket) (*bigru.Fitter, error) {
	if fitter := kept.Get(ticket.Input); fitter != nil {
		return fitter, nil
	}
	client := new(forecast.Client)
	if err := codec.Unmarshal(ticket.InputData, client); err != nil {
		return nil, err
	}
	if err := validate.First(client.Check(), s.Settings.Accepts(client)); err != nil {
		return nil, err
	}
	fitter := bigru.NewFitter(s.Settings, s.Seed, client)
	kept.Offer(ticket.Input, fitter)
	return fitter, nil
}

// clientInputs are the learner.Inputs of given clients: input n is the training rows of client n − 1.
type clientInputs struct{ *bigru.Simulation }

// Of implements learner.Inputs.
func (c clientInputs) Of(round, shard int) int { return c.Clients(round)[shard] + 1 }

// Data implements learner.Inputs.
func (c clientInputs) Data(input int) []byte { return codec.Marshal(c.Roster.Training(input - 1)) }

func simulate(ctx context.Context, run *task.Run, stage string, s *bigru.Simulation) (*averaging, error) {
	job := task.Job{
		Kind:  name,
		Spec:  &simulated{Settings: s.Settings, Seed: s.Seed, Slices: s.Roster.Slices},
		Plan:  learner.Plan{Rounds: s.Settings.Rounds, Shards: len(s.Clients(0))},
		Stage: stage,
		Show:  []string{"loss"},
	}
	if len(s.Roster.Given) > 0 {
		job.Plan.Inputs = clientInputs{Simulation: s}
	}
	method := newAveraging(s.Settings, s.Seed)
	return method, task.Train(ctx, run, job, method)
}
