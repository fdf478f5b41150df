package upf

import (
	"context"
	"fmt"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Simulator implements task.Environment, with the training traffic.
func (s *scenario) Simulator(context.Context) (external.Hosted, error) {
	if len(s.training.Rates) == 0 || s.training.MeanRate() == 0 {
		return external.Hosted{}, fmt.Errorf("%s has no requests to train on before its test rows", s.Trace.File.Name())
	}
	simulator := &upf.Simulator{Settings: s.Pool, Traffic: s.training}
	return external.Hosted{Simulator: simulator, Constrained: true, Setup: s.briefing()}, nil
}

// orAgent returns a controller that asks as the environment does, once the program has said that it is an agent.
func (s *scenario) orAgent(session *usermethod.Session, ask upf.Controller) upf.Controller {
	session.TakeAgents()
	agent := s.Pool.Agent(task.AskAgent(session, upf.Shape.Seen()))
	return func(r upf.Reading) (replicas int) {
		if !session.IsAgent() {
			replicas = ask(r)
		}
		if session.IsAgent() {
			replicas = agent(r)
		}
		return replicas
	}
}
