package dqn

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Explore takes a shard's copies of a simulator from a snapshot, or from fresh
// episodes if that is empty, through one round of ε-greedy actions. It returns
// the steps and the next snapshot.
func (m *Model) Explore(s Settings, simulator envs.Simulator, weights []float32, round, shard int, snapshot []byte, rng random.Source) (*Steps, []byte, error) {
	copies := make([]envs.Env, s.Shared.ShardEnvs(shard))
	states := make([]any, len(copies))
	for i := range copies {
		copies[i] = simulator.New()
		if len(snapshot) == 0 {
			copies[i].Reset(rng.Uint64())
		}
		states[i] = copies[i].State()
	}
	if len(snapshot) > 0 {
		if err := codec.Unmarshal(snapshot, states...); err != nil {
			return nil, nil, err
		}
	}

	epsilon := detmath.Lerp(1, s.Epsilon, min(5*float64(round)/float64(s.Shared.Rounds()), 1))
	greedy := m.Greedy(weights)
	steps := new(Steps)
	draws := make([]float32, m.Actions)
	x := make([]float32, m.Observations)
	allowed := slices.Repeat([]bool{true}, m.Actions)
	for _, env := range copies {
		env.Observe(x, allowed)
		for range s.Shared.Horizon {
			action := greedy(x, allowed)
			if action < 0 {
				return nil, nil, errors.New("the simulator allows no action")
			}
			if rng.Float64() < epsilon {
				for i := range draws {
					draws[i] = float32(rng.Float64())
				}
				action = nn.Best(draws, allowed)
			}
			step := env.Step(action)
			steps.Before = append(steps.Before, x...)
			steps.Actions = append(steps.Actions, int32(action))
			steps.Rewards = append(steps.Rewards, float32(step.Reward))
			env.Observe(x, allowed)
			steps.After = append(steps.After, x...)
			steps.Next = append(steps.Next, allowed...)
			if step.Terminated {
				clear(steps.Next[len(steps.Next)-m.Actions:])
			}
			if step.Terminated || step.Truncated {
				env.Reset(rng.Uint64())
				env.Observe(x, allowed)
			}
		}
	}
	return steps, codec.Marshal(states...), nil
}
