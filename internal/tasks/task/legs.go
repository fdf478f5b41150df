package task

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/learner"
)

// PPOLegs is PPO that may stop early. It is one job, which each leg makes twice as long and anneals
// to its new end. The last leg ends at the settings' steps. Task.Workers must have Worker[PPOSpec[S]] under Kind.
type PPOLegs[S envs.Simulator] struct {
	Kind      string
	Simulator S
	Settings  ppo.Settings
	Start     ppo.State
	Most      int // legs
}

// legsState is the checkpoint. A run that is resumed asks about each leg again, so it has them all.
type legsState struct {
	Current *ppo.State
	Ends    []ppo.Params
}

// Train shows the policy at the end of each leg to goOn, whose answer must depend on nothing but the policies.
func (l PPOLegs[S]) Train(ctx context.Context, run *Run, goOn func(*ppo.Policy) (bool, error)) error {
	var ends []int
	for leg := range l.Most {
		ends = append(ends, max(l.Settings.Rounds()>>(l.Most-1-leg), 1))
	}
	before := *run
	for leg, rounds := range slices.Compact(ends) {
		settings := l.Settings
		settings.Steps = rounds * settings.RoundSteps()
		run.Steps = before.Steps + settings.Steps
		run.Trained = before.Trained // the job's time includes its earlier legs'
		state, err := l.leg(ctx, run, settings)
		if err != nil {
			return err
		}
		if leg >= len(state.Ends) {
			return errors.New("the checkpoint lacks a leg of the training")
		}
		more, err := goOn(settings.Model(l.Simulator.Shape()).Policy(&state.Ends[leg]))
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// leg trains from the checkpoint, or else from the start, up to some settings' steps.
func (l PPOLegs[S]) leg(ctx context.Context, run *Run, settings ppo.Settings) (*legsState, error) {
	method := learner.NewPPO(l.Simulator.Shape(), settings, run.Seed)
	state := &legsState{Current: method.State().(*ppo.State)}
	if err := codec.Unmarshal(codec.Marshal(&l.Start), state.Current); err != nil {
		return nil, err
	}
	job := Job{Kind: l.Kind, Spec: &PPOSpec[S]{Simulator: l.Simulator, Settings: settings, Seed: run.Seed}, Plan: method.Plan(), Show: ppoShown}
	job.Plan.Extensible = true
	if settings.DPPO {
		return state, Train(ctx, run, job, legMethod[*ppo.Change]{Method: learner.DPPO{PPO: method}, state: state, rounds: job.Plan.Rounds})
	}
	return state, Train(ctx, run, job, legMethod[*ppo.Batch]{Method: method, state: state, rounds: job.Plan.Rounds})
}

// A legMethod keeps the parameters that its last round ends with.
type legMethod[T any] struct {
	learner.Method[T]
	state  *legsState
	rounds int
}

func (m legMethod[T]) State() any { return m.state }

func (m legMethod[T]) Update(round int, results []T) ([]learner.Metric, error) {
	metrics, err := m.Method.Update(round, results)
	if err != nil || round+1 < m.rounds {
		return metrics, err
	}
	var end ppo.Params
	err = codec.Unmarshal(m.Params(), &end)
	m.state.Ends = append(m.state.Ends, end)
	return metrics, err
}
