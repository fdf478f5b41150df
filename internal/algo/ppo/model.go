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
	heads
	policy, critic network
	logDeviation   nn.Tensor     // of an action's numbers, among the policy's weights
	rectified      bool          // its layers have ReLU between them
	rawAdvantages  bool          // are not normalised
	described      int           // the observations that describe actions, which are neither normalised nor shown to the critic
	rowWidth       int           // of each action's part of those
	attention      *rowAttention // or nil
	memoryWidth    int           // of each network, or 0 unless they are recurrent
	cutting        cutting

	// clocked means that Shape has one hint more than the simulator's: the steps so far in the episode.
	// Without it, an end at a fixed step takes the critic by surprise, and drowns what each of many parts did.
	clocked bool
}

type network struct {
	nn.Layout
	nn.Network
	memory *nn.GRU // or nil
}

// build adds the network's layers to its layout, with a memory if that has a width.
func (n *network) build(architecture nn.Architecture, name string, inputs, memoryWidth, outputs int, headGain float64) {
	n.Network = architecture(&n.Layout, name, inputs+memoryWidth, outputs, headGain)
	if memoryWidth > 0 {
		n.memory = new(nn.NewGRU(&n.Layout, name+memoryName, inputs, memoryWidth, false))
	}
}

// The policy's head starts small, so that at first all actions are about as likely.
const (
	policyHeadGain = 0.01
	criticHeadGain = 1
)

// NewModel returns the model for a simulator, with tanh perceptrons.
func NewModel(shape envs.Shape, hidden []int) *Model { return Settings{Hidden: hidden}.Model(shape) }

// Model returns the one that the settings describe.
func (s Settings) Model(shape envs.Shape) *Model {
	between := nn.Tanh
	if s.ReLU {
		between = nn.ReLU
	}
	m := s.modelOf(shape, nn.Perceptron(s.Hidden, between))
	m.rawAdvantages = s.AverageReward > 0
	m.rectified = s.ReLU
	m.policy.Xavier = s.ReLU
	m.critic.Xavier = s.ReLU
	return m
}

// modelOf returns a model whose two networks have an architecture.
func (s Settings) modelOf(shape envs.Shape, architecture nn.Architecture) *Model {
	clocked := hasSeveralParts(shape)
	if clocked {
		shape.Observations++
		shape.Hints++
	}
	m := &Model{Shape: shape, clocked: clocked, heads: newHeads(shape), memoryWidth: s.memoryWidth(), cutting: s.cutting()}
	switch {
	case shape.Described:
		m.addRowPolicy(architecture, s.attentionWidth())
	case hasSeveralParts(shape):
		m.policy.build(m.forParts(architecture), "policy", shape.Seen(), m.memoryWidth, m.scores(), policyHeadGain)
	default:
		m.policy.build(architecture, "policy", shape.Seen(), m.memoryWidth, m.scores(), policyHeadGain)
	}
	if len(m.numbers) > 0 {
		m.logDeviation = m.policy.Add("policy.log_deviation", 1, len(m.numbers), 0)
	}
	m.critic.build(architecture, "critic", shape.Observations-m.described, m.memoryWidth, 1, criticHeadGain)
	return m
}

// light reports whether a sample is one row through two perceptrons, of which many fit in the L2 cache.
func (m *Model) light() bool {
	const mostWeights = 1 << 16
	return m.memoryWidth == 0 && !m.Described && !hasSeveralParts(m.Shape) && m.critic.Size+m.policy.Size <= mostWeights
}

// score runs the policy on rows of what it sees, and returns a row of scores for each.
func (m *Model) score(t *nn.Tape, seen nn.Matrix, allowed []bool, p past) *nn.Value {
	if m.Described {
		return m.scoreRows(t, seen, allowed)
	}
	return m.policy.run(t, seen, p)
}

// value runs the critic on rows of observations.
func (m *Model) value(t *nn.Tape, x nn.Matrix, p past) *nn.Value {
	if m.Described {
		x = t.Columns(x, m.described, m.Hints)
	}
	return m.critic.run(t, x, p)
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
