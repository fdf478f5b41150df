package task

import (
	"context"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/dqn"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/learner"
)

// DQNSpec is PPOSpec for DQN.
type DQNSpec[S envs.Simulator] struct {
	Simulator S
	Settings  dqn.Settings
	Seed      uint64
}

// Worker implements Spec.
func (s *DQNSpec[S]) Worker() (actor.Worker, error) {
	if err := s.Settings.Check(); err != nil {
		return nil, err
	}
	return actor.NewExplore(s.Simulator, s.Settings, s.Seed), nil
}

// TrainDQN returns the tensors that dqn.Load reads. Task.Workers must have
// Worker[DQNSpec[S]] under kind.
func TrainDQN[S envs.Simulator](ctx context.Context, run *Run, kind string, simulator S, settings dqn.Settings) ([]policyfile.Tensor, error) {
	method := learner.NewDQN(simulator.Shape(), settings, run.Seed)
	run.Steps += settings.Shared.Rounds() * settings.Shared.RoundSteps()
	err := Train(ctx, run, Job{Kind: kind, Spec: &DQNSpec[S]{Simulator: simulator, Settings: settings, Seed: run.Seed}, Plan: method.Plan(), Show: []string{"reward"}}, method)
	return method.Tensors(), err
}
