// Package cartpole is the task of balancing a pole. Its defaults are the PPO
// workload by which Troupe's speed is measured.
package cartpole

import (
	"context"
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/check"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/ppo"
	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/rival"
	"github.com/troupe/troupe/internal/task"
)

const (
	name     = "cartpole"
	episodes = 100
)

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Balance a pole: the yardstick for speed.",
	Defaults:  kong.Vars{"steps": "1228800"},
	Trainer:   func() task.Trainer { return new(trainer) },
	Evaluator: func() task.Evaluator { return new(evaluator) },
	Server:    func() task.Server { return new(server) },
	Workers:   task.Workers{name: task.Worker[task.PPOSpec[cartpole.Simulator]]},
}

type trainer struct {
	evaluator
	PPO ppo.Settings `embed:"" group:"PPO"`
}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	return check.First(t.PPO.Check(), t.evaluator.Prepare(seeds, log))
}

func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	policy, err := task.TrainPPO(ctx, run, name, cartpole.Simulator{}, t.PPO)
	if err != nil {
		return nil, err
	}
	return policyfile.New(name, policy.Tensors(), struct{}{})
}

type evaluator struct {
	seed uint64
	own  *rival.Rival // or nil
}

func (e *evaluator) Prepare(seeds task.Seeds, _ hclog.Logger) error {
	e.seed = seeds.ScenarioSeed
	return nil
}

func (e *evaluator) episodeSeed(episode int) uint64 {
	return uint64(random.New(e.seed, "evaluation", episode))
}

// row plays each episode with the controller that it is given for it.
func (e *evaluator) row(method string, controller func() cartpole.Controller) report.Row {
	returns := make([]float64, episodes)
	for i := range returns {
		returns[i] = cartpole.Play(controller(), e.episodeSeed(i))
	}
	return report.Row{Method: method, Figures: []report.Estimate{report.Mean(returns)}}
}

func (e *evaluator) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	policy, err := ppo.LoadPolicy(file, cartpole.Simulator{}.Shape())
	if err != nil {
		return nil, err
	}
	row := func(method string, controller cartpole.Controller) report.Row {
		return e.row(method, func() cartpole.Controller { return controller })
	}
	choose := policy.Chooser()
	table := &report.Table{
		Title:   fmt.Sprintf("%d new episodes, of at most %d steps", episodes, cartpole.MaxSteps),
		Columns: []report.Column{{Key: "return", Title: "return", Decimals: 1}},
		Rows: []report.Row{
			row("ppo", func(observation []float32) int { return choose(observation, nil) }),
			row("linear", cartpole.Linear),
			row("random", cartpole.Random(random.New(e.seed, "coin"))),
		},
	}
	if e.own != nil {
		own, err := e.playOwn(ctx)
		if err != nil {
			return nil, err
		}
		table.Rows = append(table.Rows, own)
	}
	table.Notes = []string{
		table.Verdict(report.Contest{Key: "return", Measure: "return", Higher: true}),
		"± is a 95% interval over the episodes, for this one trained policy.",
	}
	return table, nil
}
