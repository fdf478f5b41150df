// Package upf is the task of scaling user-plane pods: a learned correction to a tuned rule, or
// PPO, on the simulator of envs/upf, calibrated and set beside tuned baselines.
package upf

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/algo/dqn"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	forecasting "github.com/troupe/troupe/internal/tasks/forecast"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name = "upf"

var defaults = kong.Vars{
	"steps": "20971520", "envs": "256", "epochs": "2", "minibatch": "1024",
	"learning_rate": "0.003", "entropy": "0.015", "gae_lambda": "0.8",
	"discount": "0", "discount_note": " 0 chooses one that suits --boot and --session.",
}

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Scale user-plane pods within a budget of blocked requests.",
	Defaults: defaults,
	Presets: map[string]string{
		"paper": "{agent: paper, steps: 1000000, envs: 1, horizon: 32, lag: 0, hidden: 50, relu: true, learning-rate: 0.0001, anneal: false," +
			" epochs: 5, minibatch: 32, discount: 1, average-reward: 0.1, clip: 0.1, gae-lambda: 0.9, kappa: 20, entropy: 0.05, max-grad-norm: 1e9}",
		"dqn": "{agent: dqn, kappa: 20, steps: 2000000, envs: 64, horizon: 32, hidden: 50, learning-rate: 0.001, epochs: 4, minibatch: 256, discount: 0.95, max-grad-norm: 10}",
	},
	Inherited:    inherited,
	Alternatives: alternatives,
	Trainer:      func() task.Trainer { return new(trainer) },
	Evaluator:    func() task.Evaluator { return new(scenario) },
	Environment:  func() task.Environment { return new(scenario) },
	Server:       func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "scale", Help: "Answer each reading of a pool, a line of JSON, with the replicas to run.",
		New: func() task.Action { return new(scale) },
	}, {
		Name: "distil", Help: "Turn a upf policy into a linear classifier that a person can read.",
		New: func() task.Action { return new(distil) },
	}, {
		Name: "replay", Help: "Say what the last week would have cost with a upf policy, beside what ran, from Prometheus.",
		New: func() task.Action { return new(replay) },
	}, {
		Name: "promote", Help: "Replace a upf policy file by a retrained policy, if that wins on the newest traffic.",
		New: func() task.Action { return new(promote) },
	}},
	Workers:   workers(),
	Functions: []calls.Service{playing, recording, imitating},
}

// The kinds of job, beside the task's own name.
const correctionKind, paperKind, dqnKind = "upf correction", "upf as in the paper", "upf with dqn"

func workers() task.Workers {
	w := task.Workers{
		name:           task.Worker[task.PPOSpec[*upf.Simulator]],
		correctionKind: task.Worker[correctionSpec],
		paperKind:      task.Worker[task.PPOSpec[*upf.PaperSimulator]],
		dqnKind:        task.Worker[task.DQNSpec[*upf.PaperSimulator]],
	}
	maps.Copy(w, forecasting.Workers)
	return w
}

type trainer struct {
	scenario         `embed:""`
	Preset           string        `default:"default" enum:"default,paper,dqn" help:"paper is our reimplementation of the paper's agent, and dqn the one that it is compared with."`
	Agent            string        `default:"auto" enum:"auto,correction,ppo,paper,dqn" group:"The agent" help:"correction learns on top of a tuned rule, and ppo from nothing; auto is correction for a trace, unless a flag of PPO is given. paper and dqn have the paper's observations, actions and reward."`
	Start            string        `default:"scratch" enum:"rule,scratch" placeholder:"rule|scratch" group:"The agent" help:"rule starts PPO as a copy of the tuned rule, stops once it gains no more, and keeps the best policy. Default: rule, unless a flag of PPO other than --shards is given."`
	From             config.Policy `placeholder:"RUN" group:"The agent" help:"Start from the correction of this run or policy file. Flags of the pool that are left out keep its values."`
	CorrectionRounds int           `default:"200" group:"The agent" help:"Rounds that a correction learns for."`
	Kappa            float64       `default:"13" group:"The agent" help:"The paper's κ, the weight of blocking in its reward."`
	PPO              ppo.Settings  `embed:"" group:"PPO"`
	DQN              dqn.Settings  `embed:"" group:"DQN, which also takes PPO's flags for rounds, layers and steps"`

	last     *Trained         // of From, or nil
	replayed *upf.Lookahead   // of the training traffic, or nil
	pictures []report.Picture // of the policy that was evaluated, or nil
}

func (*trainer) Help() string {
	return `Examples:

  learner upf --workers 16
  learner upf --trace requests.csv --trace-kind count --boot 10s --out my-run
  learner upf --preset paper`
}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	err := validate.First(
		t.PPO.Check(),
		t.PPO.RefuseRecurrent(name),
		validate.Between("--kappa", t.Kappa, 0, 1e6),
		validate.Between("--correction-rounds", t.CorrectionRounds, 1, 1e6),
	)
	if err != nil {
		return err
	}
	if err := t.chooseAgent(log); err != nil {
		return err
	}
	if err := t.scenario.Prepare(seeds, log); err != nil {
		return err
	}
	t.PPO.Discount = cmp.Or(t.PPO.Discount, t.Pool.Discount())
	t.DQN.Shared = t.PPO
	if t.Agent == "dqn" {
		if err := t.DQN.Check(); err != nil {
			return err
		}
	}
	if len(t.training.Rates) == 0 || t.training.MeanRate() == 0 {
		return fmt.Errorf("%s has no requests to train on before its test rows", t.Trace.File.Name())
	}
	if t.last != nil && t.test.Clock != nil && t.last.saved.TrainedUntil.After(t.test.RowTime(0)) {
		log.Warn(fmt.Sprintf("--from trained on traffic until %s, which is after the test rows begin, so the table may favour the policy",
			t.last.saved.TrainedUntil.Format(time.RFC3339)))
	}
	if least := t.Pool.LeastBlocking(t.training); least > t.Pool.Aim() {
		return fmt.Errorf("even %d pods would block %.2g%% of the training traffic, whose peak needs %d: raise --max-pods, --slots or --max-blocking",
			t.Pool.MaxPods, 100*least, t.Pool.PodsNeeded(float64(slices.Max(t.training.Rates))))
	}
	return t.checkSizes()
}

func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	ctx, stop := withTickets(ctx)
	defer stop()
	s := saved{
		Agent:        t.Agent,
		Pool:         t.Pool,
		PeakRate:     float64(slices.Max(t.training.Rates)),
		TrainedUntil: t.training.End(),
		Measure:      t.Pool.Measure(),
	}
	if t.last != nil && t.last.saved.TrainedUntil.After(s.TrainedUntil) {
		s.TrainedUntil = t.last.saved.TrainedUntil
	}
	tensors, err := t.train(ctx, run, &s)
	if err != nil {
		return nil, err
	}
	lookahead := upf.NewLookahead(&t.Pool, t.training)
	if lookahead != nil && (t.Baselines || s.Correction != nil && s.Correction.Ahead != nil) {
		s.Lookahead = lookahead.After(t.training)
	}
	if !t.Baselines {
		s.Rules = nil
	} else if s.Rules == nil {
		t.replay(ctx, lookahead)
		t.tune(ctx, run, &s, nil)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	file, err := s.file(tensors)
	if err != nil || s.Paper != nil { // a paper's agent is deployed whoever wins
		return file, cmp.Or(context.Cause(ctx), err)
	}
	trained, err := load(file)
	if err == nil && t.Baselines {
		trained = trained.with(t.replayed)
		file.Deployed = t.winner(ctx, trained.networks.tickets(t.validation().Short()), trained)
	}
	return file, cmp.Or(context.Cause(ctx), err)
}

// tune finds the settings of the rules and, if they are wanted, of the other baselines.
// It calls withRules, unless that is nil, as soon as the rules have theirs.
func (t *trainer) tune(ctx context.Context, run *task.Run, s *saved, withRules func()) {
	counter := progress.Count(ctx, "tuning the baselines", upf.TuningSteps(t.replayed, t.Baselines))
	defer counter.End()
	run.Display.Log.Info("tuning the baselines, on training traffic")
	trial := networks{Lookahead: t.replayed}.tickets(t.validation())
	trial.Stepped = counter.Step
	var others sync.WaitGroup
	if t.Baselines {
		others.Go(func() { s.Baselines = new(trial.TuneBaselines(ctx)) })
	}
	s.Rules = new(trial.TuneRules(ctx, t.replayed))
	if withRules != nil && ctx.Err() == nil {
		withRules()
	}
	others.Wait()
}

// learnPPO trains our own agent, and calibrates it.
func (t *trainer) learnPPO(ctx context.Context, run *task.Run, s *saved) (_ []policyfile.Tensor, err error) {
	var policy *ppo.Policy
	if t.Start == fromRule {
		policy, err = t.guide(ctx, run, s)
	} else {
		policy, err = task.TrainPPO(ctx, run, name, &upf.Simulator{Settings: t.Pool, Traffic: t.training}, t.PPO)
	}
	if err != nil {
		return nil, err
	}
	ctx, end := calls.Show(ctx, "calibrating the policy", 0)
	defer end()
	s.Ours = new(ofPolicy(policy).tickets(t.validation()).Calibrate(ctx, policy.Chances))
	return policy.Tensors(), nil
}

// replay works out the outlooks of the training traffic, if there is a Lookahead.
func (t *trainer) replay(ctx context.Context, l *upf.Lookahead) {
	if l != nil {
		t.replayed = l.Replaying(ctx, t.training)
	}
}

func (t *trainer) train(ctx context.Context, run *task.Run, s *saved) ([]policyfile.Tensor, error) {
	if t.Agent == correction {
		return t.correct(ctx, run, s)
	}
	if t.Agent == "ppo" {
		return t.learnPPO(ctx, run, s)
	}
	simulator := &upf.PaperSimulator{Settings: t.Pool, Traffic: t.training, Kappa: t.Kappa}
	s.Paper = &paperProblem{Kappa: t.Kappa}
	if t.Agent == "dqn" {
		return task.TrainDQN(ctx, run, dqnKind, simulator, t.DQN)
	}
	s.Paper.Learning = &t.PPO
	policy, err := task.TrainPPO(ctx, run, paperKind, simulator, t.PPO)
	return policy.OnlineTensors(), err
}
