package upf

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

const (
	fittedShare = 0.75 // of a trace's training rows; the later ones judge what was learnt from those

	roundsPerForecasterRound = 2
)

// shares are those of a correction that may be made.
var shares = []float64{0, 0.5, 1}

// A correctionRun learns corrections to tuned rules: one that only reacts and, if
// the trace has dates, one that also looks ahead.
type correctionRun struct {
	*trainer
	run   *task.Run
	judge judge // on rows that are not fitted

	// What the networks learn from. If the policy can look ahead, the traffic ends with made-up holidays.
	fitted   upf.Traffic
	outlooks *upf.Lookahead

	tensors []policyfile.Tensor // of the networks that have been learnt
}

// correct fills in what is saved of the policy and the rules, and returns the tensors.
func (t *trainer) correct(ctx context.Context, run *task.Run, s *saved) ([]policyfile.Tensor, error) {
	run.Learner.Widen = "" // --shards is a flag of PPO, so to advise it would be to advise another agent
	c := correctionRun{trainer: t, run: run, fitted: t.training}
	heldOut := t.training
	if rows := len(t.training.Rates); t.Trace.File.Path != "" {
		split := int(fittedShare * float64(rows))
		if split > 0 && slices.Max(t.training.Rates[:split]) > 0 && slices.Max(t.training.Rates[split:]) > 0 {
			c.fitted = t.training.Part(0, split)
			heldOut = t.training.Part(split, rows)
		}
	}

	lookahead := upf.NewLookahead(&t.Pool, t.training)
	if lookahead != nil {
		var err error
		s.Forecaster, err = trainForecaster(ctx, run, lookahead, c.fitted, 1+t.CorrectionRounds/roundsPerForecasterRound)
		if err != nil {
			return nil, err
		}
		forecasting := withForecaster(lookahead, s.Forecaster)
		t.replay(ctx, forecasting)
		c.fitted = c.fitted.WithHolidays(run.Seed)
		c.outlooks = forecasting.Replaying(ctx, c.fitted)
	}
	t.tune(ctx, run, s, nil)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	rules := s.Rules

	policy := upf.Corrected{Reacting: rules.Reactive.Mode(s.Measure)}
	c.judge = newJudge(ctx, upf.Validation(&t.Pool, heldOut, uint64(random.New(t.seed, "held out"))), policy)
	stage := ""
	if lookahead != nil {
		stage = reactingNetwork
	}
	reacting, err := c.learn(ctx, stage, reactingNetwork, policy)
	if err != nil {
		return nil, err
	}
	if lookahead == nil {
		s.Correction = &reacting.controller
		return reacting.tensors, nil
	}

	c.tensors = reacting.tensors
	policy = reacting.controller
	policy.Lookahead = t.replayed
	policy.Ahead = new(rules.Reactive.Mode(s.Measure))
	if rules.DailyRise.Pods < rules.Reactive.Pods {
		policy.Ahead = new(rules.DailyRise.Mode(s.Measure))
	}
	ahead, err := c.learn(ctx, "", aheadNetwork, policy)
	if err != nil {
		return nil, err
	}
	if lead(reacting.pods, ahead.pods) > negligible {
		run.Display.Log.Info("looking ahead costs pods on the held-out rows, so the policy only reacts")
		s.Correction = &reacting.controller
		s.Forecaster = nil
		return reacting.tensors, nil
	}
	s.Correction = &ahead.controller
	tensors := slices.Concat(reacting.tensors, ahead.tensors)
	if ahead.controller.Ahead.Share == 0 { // a rule reads no forecasts
		s.Forecaster = nil
	}
	if s.Forecaster != nil {
		tensors = append(tensors, s.Forecaster.Tensors()...)
	}
	return tensors, nil
}

// A corrected is a controller whose last mode has been corrected.
type corrected struct {
	controller upf.Corrected
	tensors    []policyfile.Tensor
	pods       []float64 // as the judge finds them
}

// learn corrects a controller's last mode. It keeps the share of the correction that does best
// on the held-out rows, which may be none, and then sets the dial on all the training traffic.
func (c *correctionRun) learn(ctx context.Context, stage, name string, controller upf.Corrected) (corrected, error) {
	network := newNetwork(name)
	weights, err := c.descend(ctx, stage, name, controller)
	if err != nil {
		return corrected{}, err
	}
	mode := &controller.Reacting
	if controller.Ahead != nil {
		mode = controller.Ahead
	}
	mode.NewCorrection = network.corrections(weights)
	tensors := policyfile.Views(&network.Layout, weights)
	learnt := networks{Tensors: slices.Concat(c.tensors, tensors), Lookahead: c.replayed}

	ctx, end := calls.Show(ctx, "validating the correction", 0)
	defer end()
	pods := make([][]float64, len(shares))
	var judging sync.WaitGroup
	for i, share := range shares {
		mode.Share = share
		candidate := controller
		if controller.Ahead != nil {
			candidate.Ahead = new(*controller.Ahead)
		}
		judging.Go(func() { pods[i] = c.judge.pods(ctx, learnt, candidate) })
	}
	judging.Wait()
	var best int
	for i := range shares {
		if lead(pods[i], pods[0]) > max(lead(pods[best], pods[0]), negligible) {
			best = i
		}
	}
	mode.Share = shares[best]
	details := []any{"mode", name, "share_kept", mode.Share}
	if pods[0] != nil {
		saved := 1 - report.Mean(pods[best]).Value/report.Mean(pods[0]).Value
		details = append(details, "pods_saved", fmt.Sprintf("%.1f%%", 100*saved))
	}
	c.run.Display.Log.Info("judged the correction against its rule, on held-out rows", details...)
	return corrected{
		controller: learnt.tickets(c.validation()).Settle(ctx, controller),
		tensors:    tensors,
		pods:       pods[best],
	}, context.Cause(ctx)
}

// descend runs the job that learns a network's weights, from the last policy's or else from the rule.
func (c *correctionRun) descend(ctx context.Context, stage, name string, controller upf.Corrected) ([]float32, error) {
	weights := newNetwork(name).Initial(random.New(c.run.Seed, "correction"))
	if c.last != nil && c.last.weights[name] != nil {
		weights = slices.Clone(c.last.weights[name])
	}
	method := newDescent(weights, controller.Price(&c.Pool), c.CorrectionRounds)
	if controller.Ahead != nil {
		controller.Lookahead = c.outlooks
	}
	spec := &correctionSpec{Pool: c.Pool, Traffic: c.fitted, Controller: controller, Seed: c.run.Seed}
	job := task.Job{Kind: correctionKind, Spec: spec, Plan: method.plan(), Stage: stage, Show: []string{"pods_over_rule"}}
	err := task.Train(ctx, c.run, job, method)
	c.run.Steps += int(method.state.Steps)
	return method.state.Params.Weights, err
}
