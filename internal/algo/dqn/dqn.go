// Package dqn is deep Q-learning (Mnih et al., 2015) with double targets: the
// model, how experience is gathered, and the update. Actors and the learner both
// call it; it knows nothing of them.
package dqn

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// Settings are DQN's own flags, beside those that it shares with PPO: the sizes
// of rounds and layers, the epochs, minibatch, learning rate and discount.
type Settings struct {
	Replay      int     `default:"200000" help:"Steps that the replay buffer holds."`
	TargetEvery int     `default:"2" help:"Rounds between updates of the target network."`
	Epsilon     float64 `default:"0.05" help:"Share of random actions. It starts at 1, and reaches this a fifth of the way through."`

	Shared ppo.Settings `kong:"-"`
}

// Check returns an error that names the first setting out of its range.
func (s Settings) Check() error {
	if s.Shared.DPPO {
		return errors.New("--dppo does not apply to DQN")
	}
	if s.Shared.Attention {
		return errors.New("--attention does not apply to DQN")
	}
	return validate.First(s.Shared.Check(),
		validate.Between("--replay", s.Replay, s.Shared.RoundSteps(), 1<<22),
		validate.Between("--target-every", s.TargetEvery, 1, 1e6),
		validate.Between("--epsilon", s.Epsilon, 0, 1),
		validate.Between("--discount", s.Shared.Discount, 0, 0.9999))
}

// CheckSizes is that of ppo.Settings, for DQN.
func (s Settings) CheckSizes(shape envs.Shape, stateBytes int) error {
	sizes := ppo.Sizes{
		ModelBytes:   4 * NewModel(shape, s.Shared.Hidden).Size,
		StepBytes:    8*shape.Observations + shape.Actions + 8, // with the action and the reward
		StateBytes:   stateBytes,
		GradientRows: s.Shared.Minibatch,
	}
	return sizes.Check(s.Shared)
}

// A Model is the form of the network that gives each action's value. It does not
// normalise, so the simulator's observations must be of a modest size.
type Model struct {
	envs.Shape
	nn.Layout
	net nn.Network
}

// headGain is small, so that at first all actions have about the same value.
const headGain = 0.01

// NewModel returns the model for a simulator.
func NewModel(shape envs.Shape, hidden []int) *Model {
	m := &Model{Shape: shape}
	m.net = nn.NewMLP(&m.Layout, "q", shape.Observations, hidden, nn.ReLU, shape.Actions, headGain)
	return m
}

// Load reads the weights of policyfile.Views.
func Load(file *policyfile.File, shape envs.Shape) (*Model, []float32, error) {
	m := NewModel(shape, file.HiddenWidths("q"))
	if err := file.Covers(&m.Layout); err != nil {
		return nil, nil, err
	}
	weights := make([]float32, m.Size)
	return m, weights, file.Fill(policyfile.Views(&m.Layout, weights))
}

// Greedy returns a function, for one goroutine, that takes the allowed action of the highest value.
func (m *Model) Greedy(weights []float32) func(observation []float32, allowed []bool) int {
	t := new(nn.Tape)
	w := nn.NewWeights(&m.Layout, weights)
	return func(observation []float32, allowed []bool) int {
		t.Act(w)
		return nn.Best(m.values(t, m.rows(observation)).Data, allowed)
	}
}

// values returns each action's value, for rows of observations.
func (m *Model) values(t *nn.Tape, observations nn.Matrix) *nn.Value {
	return m.net.Forward(t, t.Input(observations))
}

func (m *Model) rows(observations []float32) nn.Matrix {
	return nn.Matrix{Cols: m.Observations, Data: observations}
}

// Steps are transitions. Each vector has a row for each.
type Steps struct {
	Before, After codec.Floats
	Actions       codec.Vector[int32]
	Rewards       codec.Floats
	Next          codec.Vector[bool] // the actions allowed after it: none if the episode was terminated
}

// add appends other steps, and drops the oldest beyond a count.
func (s *Steps) add(m *Model, other *Steps, most int) {
	extra := max(len(s.Actions)+len(other.Actions)-most, 0)
	s.Before = append(s.Before[extra*m.Observations:], other.Before...)
	s.After = append(s.After[extra*m.Observations:], other.After...)
	s.Actions = append(s.Actions[extra:], other.Actions...)
	s.Rewards = append(s.Rewards[extra:], other.Rewards...)
	s.Next = append(s.Next[extra*m.Actions:], other.Next...)
}

// Check returns an error unless s is so many steps that are safe to learn from.
func (m *Model) Check(s *Steps, count int) error {
	if len(s.Before) != count*m.Observations || len(s.After) != len(s.Before) || len(s.Actions) != count || len(s.Rewards) != count ||
		len(s.Next) != count*m.Actions || slices.ContainsFunc(s.Actions, func(a int32) bool { return a < 0 || int(a) >= m.Actions }) {
		return errors.New("the experience has the wrong shape")
	}
	if !codec.Finite(s.Before, s.After, s.Rewards) {
		return errors.New("an observation or reward is not finite")
	}
	return nil
}
