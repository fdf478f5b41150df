package cartpole

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/eval/compare"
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
	own  *usermethod.Method // or nil
}

func (s *scenario) Prepare(seeds task.Seeds, _ hclog.Logger) error {
	s.seed = seeds.ScenarioSeed
	return nil
}

func (s *scenario) episodeSeed(episode int) uint64 {
	return uint64(random.New(s.seed, "evaluation", episode))
}

// entry plays each episode with the controller that it is given for it.
func (s *scenario) entry(name string, role compare.Role, controller func() cartpole.Controller) compare.Entry {
	returns := make([]float64, episodes)
	for i := range returns {
		returns[i] = cartpole.Play(controller(), s.episodeSeed(i))
	}
	return compare.Entry{Name: name, Role: role, Samples: [][]float64{returns}, Figures: []report.Estimate{report.Mean(returns)}}
}

// The methods that can be deployed.
const (
	learned = "ppo"
	linear  = "linear"
)

const atRandom = "random"

type method struct {
	name       string
	role       compare.Role
	controller cartpole.Controller
}

// deployable returns a file's policy and then the baseline that can take its place.
// Several goroutines may use them.
func deployable(file *policyfile.File) ([]method, error) {
	policy, err := ppo.LoadPolicy(file, cartpole.Simulator{}.Shape())
	if err != nil {
		return nil, err
	}
	type chooser = func(observation []float32, allowed []bool) int
	idle := sync.Pool{New: func() any { return policy.Chooser() }} // a chooser is for one goroutine
	act := func(observation []float32) int {
		choose := idle.Get().(chooser)
		defer idle.Put(choose)
		return choose(observation, nil)
	}
	return []method{{name: learned, role: compare.Learned, controller: act}, {name: linear, controller: cartpole.Linear}}, nil
}

// methods are those of the table.
func (s *scenario) methods(file *policyfile.File) ([]method, error) {
	methods, err := deployable(file)
	return append(methods, method{name: atRandom, controller: cartpole.Random(random.New(s.seed, "coin"))}), err
}

func (s *scenario) contest(methods []method) *compare.Contest {
	measure := compare.Measure{Name: "return", Higher: true, Unit: "steps", Difference: report.Column{Key: "difference", Decimals: 1}}
	contest := &compare.Contest{Measures: []compare.Measure{measure}, Glossary: glossary}
	for _, m := range methods {
		contest.Entries = append(contest.Entries, s.entry(m.name, m.role, func() cartpole.Controller { return m.controller }))
	}
	return contest
}

func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	methods, err := s.methods(file)
	if err != nil {
		return nil, err
	}
	contest := s.contest(methods)
	if s.own != nil {
		own, err := s.playOwn(ctx)
		if err != nil {
			return nil, err
		}
		contest.Entries = append(contest.Entries, own)
	}
	title := fmt.Sprintf("%d new episodes, of at most %d steps", episodes, cartpole.MaxSteps)
	table := contest.Table(title, []report.Column{{Key: "return", Title: "return", Decimals: 1, Meaning: "The steps for which the pole stays up, as a mean over the episodes. Higher is better."}})
	table.Notes = append(table.Notes, "± is a 95% interval over the episodes, for this one trained policy.")
	return table, nil
}

// winner returns the method to deploy, by episodes that are not the test's.
func (s *scenario) winner(file *policyfile.File) (string, error) {
	methods, err := deployable(file)
	if err != nil {
		return "", err
	}
	validation := scenario{seed: uint64(random.New(s.seed, "validation"))}
	return validation.contest(methods).Winner(), nil
}
