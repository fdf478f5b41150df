package migration

import (
	"context"
	"fmt"
	"sync"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/tasks/task"
)

// olderWeight is that of the slot before the last, in the outlook that an agent is shown. That
// needs no forecaster, so an environment starts at once, and depends on the scenario alone.
const olderWeight = 0.15

// forAgents returns the simulator of the slots before the test.
func (s *scenario) forAgents(ctx context.Context) (*migration.Simulator, error) {
	if s.test < leastTest {
		return nil, fmt.Errorf("%s has %d slots before the test, and an agent needs at least %d", s.grid.Name, s.test, leastTest)
	}
	measured := s.traffic.Before(s.test)
	traffic := measured.Believed()
	outlook, err := s.model.Record(ctx, s.persistence(olderWeight), measured, 0)
	if err != nil {
		return nil, err
	}
	model := s.model.Before(s.test)
	return &migration.Simulator{Replay: model.Replay(traffic, outlook), Tuning: model.UsualTuning(ctx, traffic, outlook)}, nil
}

// Simulator implements task.Environment.
func (s *scenario) Simulator(ctx context.Context) (external.Hosted, error) {
	simulator, err := s.forAgents(ctx)
	if err != nil {
		return external.Hosted{}, err
	}
	setup, err := s.briefing()
	return external.Hosted{Simulator: simulator, Constrained: true, Setup: setup}, err
}

// agent returns the planner of a controller that IsAgent.
func (s *scenario) agent(ctx context.Context, session *usermethod.Session) (migration.Planner, error) {
	simulator, err := s.forAgents(ctx)
	if err != nil {
		return nil, err
	}
	outlook, err := s.model.Record(ctx, s.persistence(olderWeight), s.traffic, s.test)
	if err != nil {
		return nil, err
	}
	return s.model.Agent(outlook, &simulator.Tuning, task.AskAgent(session, simulator.Shape().Seen())), nil
}

// orAgent returns a planner that asks as the environment does, once the program has said that it is an agent.
func (s *scenario) orAgent(ctx context.Context, session *usermethod.Session, ask migration.Planner) migration.Planner {
	session.TakeAgents()
	agent := sync.OnceValues(func() (migration.Planner, error) { return s.agent(ctx, session) })
	return func(slot int, state *migration.State) {
		if !session.IsAgent() {
			ask(slot, state)
		}
		if !session.IsAgent() {
			return
		}
		plan, err := agent()
		if session.Reject(err) == nil {
			plan(slot, state)
		}
	}
}
