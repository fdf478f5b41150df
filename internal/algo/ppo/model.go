package ppo

import (
	"errors"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Model is the form of two separate networks: the policy, which scores the
// actions, and the critic, which predicts the normalised return.
type Model struct {
	envs.Shape
	policy, critic network
	logDeviation   nn.Tensor // of continuous actions, among the policy's weights
	rawAdvantages  bool      // are not normalised
	described      int       // the observations that describe actions, which are neither normalised nor shown to the critic
}

type network struct {
	nn.Layout
	nn.MLP
}

// NewModel returns the model for a simulator.
func NewModel(shape envs.Shape, hidden []int) *Model {
	m := &Model{Shape: shape}
	inputs := shape.Seen()
	outputs := shape.Actions
	if shape.Described {
		inputs, outputs, m.described = inputs/outputs, 1, inputs
	}
	m.policy.MLP = nn.NewMLP(&m.policy.Layout, "policy", inputs, hidden, outputs, 0.01)
	if shape.Continuous {
		m.logDeviation = m.policy.Add("policy.log_deviation", 1, outputs, 0)
	}
	m.critic.MLP = nn.NewMLP(&m.critic.Layout, "critic", shape.Observations-m.described, hidden, 1, 1)
	return m
}

// Model returns the one that the settings describe.
func (s Settings) Model(shape envs.Shape) *Model {
	m := NewModel(shape, s.Hidden)
	m.rawAdvantages = s.AverageReward > 0
	for _, n := range []*network{&m.policy, &m.critic} {
		n.Xavier = s.ReLU
		if s.ReLU {
			n.Rectify()
		}
	}
	return m
}

// score runs the policy on rows of what it sees, and returns a row for each: of
// logits, or of the means of continuous actions.
func (m *Model) score(s *nn.Scratch, w *nn.Weights, seen nn.Matrix) (nn.Tape, nn.Matrix) {
	x := reshape(seen.Data, m.policy.MLP[0].W.Rows)
	tape := m.policy.Forward(s, w, x)
	logits := tape.Output().Data
	for i := 0; i < len(logits) && m.Described; i++ {
		logits[i] += x.Data[i*x.Cols]
	}
	return tape, reshape(logits, m.Actions)
}

// value runs the critic on rows of observations.
func (m *Model) value(s *nn.Scratch, w *nn.Weights, x nn.Matrix) nn.Tape {
	if m.Described {
		x = s.Columns(x, m.described, m.Hints)
	}
	return m.critic.Forward(s, w, x)
}

func reshape(data []float32, cols int) nn.Matrix { return nn.Matrix{Cols: cols, Data: data} }

// Params are everything that an actor's work depends on, and so everything
// that is versioned and broadcast.
type Params struct {
	Policy, Critic        codec.Floats
	Observations, Returns Normaliser
	Multiplier            float64 // the reward lost for each unit of cost
	AverageReward         float64 // which is taken from every reward
}

// Initial returns the parameters that a seed starts from.
func (m *Model) Initial(seed uint64) Params {
	return Params{
		Policy:       m.policy.Initial(random.New(seed, "policy")),
		Critic:       m.critic.Initial(random.New(seed, "critic")),
		Observations: newNormaliser(m.Observations - m.described),
		Returns:      newNormaliser(1),
		Multiplier:   1,
	}
}

// Check returns an error unless the parameters are finite and fit the model.
func (m *Model) Check(p *Params) error {
	if len(p.Policy) != m.policy.Size || len(p.Critic) != m.critic.Size || !p.Observations.fits(m.Observations-m.described) || !p.Returns.fits(1) {
		return errors.New("the parameters do not fit the model")
	}
	if !codec.Finite(p.Policy, p.Critic) {
		return errors.New("the weights are not finite")
	}
	return nil
}
