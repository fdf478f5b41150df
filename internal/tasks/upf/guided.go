package upf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/task"
)

// fromRule is the value of --start under which PPO begins as a copy of the tuned rule, and stops once it gains no more.
const fromRule = "rule"

const (
	mostLegs = 6 // each of which doubles the steps so far
	patience = 2 // legs in a row that may gain next to nothing
)

// An apprenticeship is the data from which a network learns to imitate a rule.
type apprenticeship struct {
	Simulator upf.Simulator
	Settings  ppo.Settings
	Seed      uint64
}

// Open checks what came from the learner.
func (a *apprenticeship) Open() error {
	return validate.First(a.Simulator.Settings.Check(), a.Settings.Check())
}

var imitating = &calls.Function[apprenticeship, upf.Mode, ppo.State]{
	Name: "upf imitation",
	Do: func(_ context.Context, a *apprenticeship, rule upf.Mode) (ppo.State, error) {
		const episodes, steps = 32, 1000
		var shown upf.Demonstration
		rng := random.New(a.Seed, "demonstration")
		for range episodes {
			a.Simulator.Demonstrate(&shown, rule, steps, &rng)
		}
		model := a.Settings.Model(upf.Shape)
		state := ppo.State{Params: model.Initial(a.Seed)}
		model.Imitate(&state, shown.Observations, shown.Allowed, shown.Actions, a.Seed)
		state.Multiplier = a.Simulator.Multiplier(rule)
		return state, nil
	},
	Check: func(a *apprenticeship, _ upf.Mode, state ppo.State) error {
		if !codec.Finite([]float64{state.Multiplier}) || state.Multiplier <= 0 {
			return errors.New("the multiplier is not a positive number")
		}
		return a.Settings.Model(upf.Shape).Check(&state.Params)
	},
}

// A guidedRun trains PPO from the tuned rule, in legs. It keeps the policy that needs the
// fewest pods at one blocking, on arrivals that neither tuning nor training has met.
type guidedRun struct {
	*trainer
	run    *task.Run
	trial  upf.Trial
	target []upf.Outcome // of the rule, at the aim
}

// A contestant is a policy, with its pods in each of the trial's plays, or nil if it cannot meet the target.
type contestant struct {
	policy *ppo.Policy
	pods   []float64
}

// guide returns the best policy, and sets what is saved of it and of the rules.
func (t *trainer) guide(ctx context.Context, run *task.Run, s *saved) (*ppo.Policy, error) {
	t.replay(ctx, upf.NewLookahead(&t.Pool, t.training))
	g := guidedRun{trainer: t, run: run, trial: upf.Validation(&t.Pool, t.training, uint64(random.New(t.seed, "held out"))).Short()}
	var start ppo.State
	var best contestant
	var err error
	t.tune(ctx, run, s, func() { start, best, err = g.imitate(ctx, s.Rules.Reactive) })
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	first := best

	simulator := &upf.Simulator{Settings: t.Pool, Traffic: t.training}
	legs := task.PPOLegs[*upf.Simulator]{Kind: name, Simulator: simulator, Settings: t.PPO, Start: start, Most: mostLegs}
	var fruitless int
	err = legs.Train(ctx, run, func(policy *ppo.Policy) (bool, error) {
		ctx, end := calls.Show(ctx, "validating the policy", 0)
		defer end()
		next := g.judge(ctx, policy)
		fruitless++
		if lead(next.pods, best.pods) > negligible {
			fruitless = 0
		}
		if next.beats(best) {
			best = next
		}
		return fruitless < patience, context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	s.Imitation = first.pods != nil && lead(best.pods, first.pods) <= negligible
	if s.Imitation {
		run.Display.Log.Info("training stopped: it saves less than 0.1% of the pods of the tuned rule that it started from", "steps", run.Steps)
	} else if first.pods != nil {
		saved := 1 - report.Mean(best.pods).Value/report.Mean(first.pods).Value
		run.Display.Log.Info("training improved on its copy of the tuned rule", "steps", run.Steps, "pods_saved", fmt.Sprintf("%.1f%%", 100*saved))
	}
	return best.policy, nil
}

// imitate returns the better of the networks that copy the rule's settings for each measure.
func (g *guidedRun) imitate(ctx context.Context, rule upf.TunedRule) (ppo.State, contestant, error) {
	teachers := slices.CompactFunc([]upf.Mode{rule.Mode(upf.WithBooting), rule.Mode(upf.Running)}, func(a, b upf.Mode) bool { return a.Rule == b.Rule })
	shared := &apprenticeship{Simulator: upf.Simulator{Settings: g.Pool, Traffic: g.training}, Settings: g.PPO, Seed: g.run.Seed}
	states, err := imitating.With(shared).Map(ctx, teachers)
	if err != nil {
		return ppo.State{}, contestant{}, err
	}
	g.target = networks{}.tickets(g.trial).AtAim(ctx, upf.Corrected{Reacting: teachers[0]})
	pupils := make([]contestant, len(states))
	var judging sync.WaitGroup
	for i := range states {
		judging.Go(func() { pupils[i] = g.judge(ctx, g.PPO.Model(upf.Shape).Policy(&states[i].Params)) })
	}
	judging.Wait()
	best := 0
	if pupils[len(pupils)-1].beats(pupils[0]) {
		best = len(pupils) - 1
	}
	return states[best], pupils[best], context.Cause(ctx)
}

// judge counts a booting pod at what it costs in training.
func (g *guidedRun) judge(ctx context.Context, policy *ppo.Policy) contestant {
	c := contestant{policy: policy}
	match := ofPolicy(policy).tickets(g.trial).Match(ctx, upf.Learned{}, 0, g.target)
	if match == nil {
		return c
	}
	for i, running := range match.Pods[upf.Running] {
		c.pods = append(c.pods, detmath.Lerp(running, match.Pods[upf.WithBooting][i], g.Pool.BootCost))
	}
	return c
}

func (c contestant) beats(best contestant) bool {
	return c.pods != nil && best.pods == nil || lead(c.pods, best.pods) > 0
}

func ofPolicy(policy *ppo.Policy) networks { return networks{Agent: "ppo", Tensors: policy.Tensors()} }
