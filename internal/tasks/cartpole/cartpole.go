// Package cartpole is the task of balancing a pole. Its defaults are the PPO
// workload by which Troupe's speed is measured.
package cartpole

import (
	"context"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name = "cartpole"

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Balance a pole: the yardstick for speed.",
	Defaults:     kong.Vars{"steps": "1228800"},
	Alternatives: []string{linear},
	Trainer:      func() task.Trainer { return new(trainer) },
	Evaluator:    func() task.Evaluator { return new(scenario) },
	Server:       func() task.Server { return new(server) },
	Workers:      task.Workers{name: task.Worker[task.PPOSpec[cartpole.Simulator]]},
}

type trainer struct {
	scenario
	PPO ppo.Settings `embed:"" group:"PPO"`
}

func (*trainer) Help() string {
	return `Examples:

  learner cartpole
  learner cartpole --steps 200000 --workers 4 --out my-run
  learner cartpole --dppo`
}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.First(t.PPO.Check(), t.PPO.RefuseRecurrent(name), t.scenario.Prepare(seeds, log)); err != nil {
		return err
	}
	simulator := cartpole.Simulator{}
	return t.PPO.CheckSizes(simulator.Shape(), ppo.StateBytes(simulator))
}

func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	policy, err := task.TrainPPO(ctx, run, name, cartpole.Simulator{}, t.PPO)
	if err != nil {
		return nil, err
	}
	file, err := policyfile.New(name, policy.Tensors(), struct{}{})
	if err != nil {
		return nil, err
	}
	file.Deployed, err = t.winner(file)
	return file, err
}
