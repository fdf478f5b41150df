package usersim

import (
	"context"
	"errors"
	"fmt"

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
	cut                  bool // by --episode-limit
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
			allowed = make([]bool, shape.Actions)
		}
		set.Observe(i, observation, allowed)
		if !codec.Finite(observation) {
			return nil, errors.New("the simulator gave an observation that is not finite")
		}
		from := len(actions)
		if actions, err = controllers[i](actions, observation, allowed); err == nil {
			err = admit(actions[from:], shape, allowed)
		}
		if err != nil {
			return nil, err
		}
	}
	steps, err := set.Step(copies, actions)
	for j, step := range steps {
		o := &outcomes[copies[j]]
		o.reward += step.Reward
		o.cost += step.Cost
		o.budget += step.Budget
		o.steps++
		if step.Terminated || step.Truncated {
			continue
		}
		o.cut = o.steps == e.EpisodeLimit
		if !o.cut {
			left = append(left, copies[j])
		}
	}
	return left, err
}

// admit holds every method to what the policy may do. A continuous action is clipped, as the policy's is.
func admit(action []float32, shape envs.Shape, allowed []bool) error {
	if shape.Continuous {
		if len(action) != shape.Actions || !codec.Finite(action) {
			return fmt.Errorf("the action %.6g is not %d finite numbers", action, shape.Actions)
		}
		for j, x := range action {
			action[j] = min(max(x, -1), 1)
		}
		return nil
	}
	switch a := float64(action[0]); {
	case a < 0 || a >= float64(shape.Actions):
		return fmt.Errorf("the action %.0f is not from 0 to %d", a, shape.Actions-1)
	case shape.Masked && !allowed[int(a)]:
		return fmt.Errorf("the action %.0f is not allowed", a)
	}
	return nil
}
