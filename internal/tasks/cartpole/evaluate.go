package cartpole

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

const episodes = 100

// A scenario is the episodes of the test.
type scenario struct {
	seed uint64
	own  *usermethod.Rival // or nil
}

func (s *scenario) Prepare(seeds task.Seeds, _ hclog.Logger) error {
	s.seed = seeds.ScenarioSeed
	return nil
}

func (s *scenario) episodeSeed(episode int) uint64 {
	return uint64(random.New(s.seed, "evaluation", episode))
}

// row plays each episode with the controller that it is given for it.
func (s *scenario) row(method string, controller func() cartpole.Controller) report.Row {
	returns := make([]float64, episodes)
	for i := range returns {
		returns[i] = cartpole.Play(controller(), s.episodeSeed(i))
	}
	return report.Row{Method: method, Figures: []report.Estimate{report.Mean(returns)}}
}

type method struct {
	name       string
	controller cartpole.Controller
}

// methods returns a file's policy and then its baselines, each for one goroutine.
func (s *scenario) methods(file *policyfile.File) ([]method, error) {
	policy, err := ppo.LoadPolicy(file, cartpole.Simulator{}.Shape())
	if err != nil {
		return nil, err
	}
	choose := policy.Chooser()
	return []method{
		{name: "ppo", controller: func(observation []float32) int { return choose(observation, nil) }},
		{name: "linear", controller: cartpole.Linear},
		{name: "random", controller: cartpole.Random(random.New(s.seed, "coin"))},
	}, nil
}

func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	methods, err := s.methods(file)
	if err != nil {
		return nil, err
	}
	table := &report.Table{
		Title:   fmt.Sprintf("%d new episodes, of at most %d steps", episodes, cartpole.MaxSteps),
		Columns: []report.Column{{Key: "return", Title: "return", Decimals: 1}},
	}
	for _, m := range methods {
		table.Rows = append(table.Rows, s.row(m.name, func() cartpole.Controller { return m.controller }))
	}
	if s.own != nil {
		own, err := s.playOwn(ctx)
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
