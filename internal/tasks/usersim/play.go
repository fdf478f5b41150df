package usersim

import (
	"context"
	"errors"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/base/panics"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// An outcome is that of one episode.
type outcome struct {
	reward, cost, budget float64
	steps                int
	cut                  bool          // by --episode-limit
	metrics              []envs.Metric // the simulator's own
}

// play gives a method every episode, so many at a time. Their seeds depend on
// neither the method nor how many that is.
func (e *Evaluation) play(ctx context.Context, set vecenv.Set, together int, begin func(episode int) Controller) (_ []outcome, err error) {
	defer panics.Recover(&err)
	outcomes := make([]outcome, e.Episodes)
	for first := 0; first < len(outcomes); first += together {
		part := outcomes[first:min(first+together, len(outcomes))]
		copies := make([]int, len(part))
		seeds := make([]uint64, len(part))
		controllers := make([]Controller, len(part))
		for i := range part {
			copies[i] = i
			seeds[i] = vecenv.EvaluationSeed(uint64(random.New(e.seed, "evaluation", first+i)))
			controllers[i] = begin(first + i)
		}
		err := set.Reset(copies, seeds)
		for len(copies) > 0 && err == nil {
			if copies, err = e.step(set, copies, controllers, part); ctx.Err() != nil {
				err = context.Cause(ctx)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// step moves some copies on, and returns those whose episodes have not ended.
func (e *Evaluation) step(set vecenv.Set, copies []int, controllers []Controller, outcomes []outcome) (left []int, err error) {
	shape := set.Shape()
	var actions []float32
	for _, i := range copies {
		observation := make([]float32, shape.Observations)
		allowed := []bool(nil)
		if shape.Masked {
			allowed = make([]bool, shape.MaskLength())
		}
		set.Observe(i, observation, allowed)
		if !codec.Finite(observation) {
			return nil, errors.New("the simulator gave an observation that is not finite")
		}
		from := len(actions)
		if actions, err = controllers[i](actions, observation, allowed); err == nil {
			err = vecenv.Admit(actions[from:], shape, allowed)
		}
		if err != nil {
			return nil, err
		}
	}
	steps, err := set.Step(copies, actions)
	if err != nil {
		return nil, err
	}
	for j, step := range steps {
		o := &outcomes[copies[j]]
		o.reward += step.Reward
		o.cost += step.Cost
		o.budget += step.Budget
		o.steps++
		ended := step.Terminated || step.Truncated
		o.cut = !ended && o.steps == e.EpisodeLimit
		if !ended && !o.cut {
			left = append(left, copies[j])
			continue
		}
		o.metrics, err = readMetrics(set, copies[j])
		if err != nil {
			return nil, err
		}
	}
	return left, nil
}
