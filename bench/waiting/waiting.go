// Package waiting is CartPole with a pause in every step. It stands for a slow
// simulator, so that hundreds of actors fit on one small machine.
package waiting

import (
	"context"
	"os"
	"strconv"
	"time"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name = "waiting"

// Slowdown is the environment variable by which a process's pauses are multiplied.
const Slowdown = "WAITING_SLOWDOWN"

func slowdown() time.Duration {
	times, _ := strconv.Atoi(os.Getenv(Slowdown))
	return time.Duration(max(times, 1))
}

// Task trains with PPO, and evaluates nothing.
var Task = task.Task{
	Name: name, Help: "Balance a pole, slowly.",
	Defaults: kong.Vars{"steps": "4096", "horizon": "4", "hidden": "16", "epochs": "1"},
	Trainer:  func() task.Trainer { return new(trainer) },
	Workers:  task.Workers{name: task.Worker[task.PPOSpec[Simulator]]},
}

// Simulator is cartpole.Simulator, slowed.
type Simulator struct {
	Pause time.Duration `default:"25ms" help:"Time that a step takes."`
}

// Shape implements envs.Simulator.
func (Simulator) Shape() envs.Shape { return cartpole.Simulator{}.Shape() }

// New implements envs.Simulator.
func (s Simulator) New() envs.Env {
	return &env{Env: cartpole.Simulator{}.New(), pause: s.Pause * slowdown()}
}

type env struct {
	envs.Env
	pause time.Duration
}

func (e *env) Step(action int) envs.Step {
	time.Sleep(e.pause)
	return e.Env.Step(action)
}

type trainer struct {
	Simulator `embed:""`
	PPO       ppo.Settings `embed:""`
}

func (t *trainer) Prepare(task.Seeds, hclog.Logger) error { return t.PPO.Check() }

func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	policy, err := task.TrainPPO(ctx, run, name, t.Simulator, t.PPO)
	if err != nil {
		return nil, err
	}
	return policyfile.New(name, policy.Tensors(), struct{}{})
}

func (*trainer) Evaluate(context.Context, *policyfile.File) (*report.Table, error) {
	return new(report.Table), nil
}
