package task

import (
	"context"
	"path/filepath"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/learner"
)

// PPOSpec is the Spec of a PPO job on a simulator of type S, whose exported
// fields are all that it needs.
type PPOSpec[S envs.Simulator] struct {
	Simulator S
	Settings  ppo.Settings
	Seed      uint64
}

// Worker implements Spec.
func (s *PPOSpec[S]) Worker() (actor.Worker, error) {
	if err := s.Settings.Check(); err != nil {
		return nil, err
	}
	return actor.NewRollout(s.Simulator, s.Settings, s.Seed), nil
}

// ppoShown are the metrics that a person wants to watch.
var ppoShown = []string{"return", "budget_used"}

// TrainPPO trains a policy for a simulator. Task.Workers must have
// Worker[PPOSpec[S]] under kind.
func TrainPPO[S envs.Simulator](ctx context.Context, run *Run, kind string, simulator S, settings ppo.Settings) (*ppo.Policy, error) {
	return TrainPPOStage(ctx, run, "", kind, simulator, settings)
}

// TrainPPOStage is TrainPPO for a Job with a Stage.
func TrainPPOStage[S envs.Simulator](ctx context.Context, run *Run, stage, kind string, simulator S, settings ppo.Settings) (*ppo.Policy, error) {
	return TrainPPOJob(ctx, run, Job{Kind: kind, Spec: &PPOSpec[S]{Simulator: simulator, Settings: settings, Seed: run.Seed}, Stage: stage}, simulator.Shape(), settings)
}

// CheckPPOStage refuses a checkpoint that TrainPPOStage would, for a run that has other work to write before that.
func CheckPPOStage(run *Run, stage string, shape envs.Shape, settings ppo.Settings) error {
	method := learner.NewPPO(shape, settings, run.Seed)
	return learner.CheckSuits(filepath.Join(run.Folder.Dir, stage), method.Plan(), method.State())
}

// TrainPPOJob is TrainPPO for a Spec of the caller's own, whose workers are
// rollouts. It fills in the job's Plan and Show.
func TrainPPOJob(ctx context.Context, run *Run, job Job, shape envs.Shape, settings ppo.Settings) (_ *ppo.Policy, err error) {
	method := learner.NewPPO(shape, settings, run.Seed)
	job.Plan = method.Plan()
	job.Show = ppoShown
	run.Steps += settings.Rounds() * settings.RoundSteps()
	if settings.DPPO {
		err = Train(ctx, run, job, learner.DPPO{PPO: method})
	} else {
		err = Train(ctx, run, job, method)
	}
	return method.Policy(), err
}
