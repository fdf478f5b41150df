package ppo

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// A Policy is what is left of the parameters once training is over.
type Policy struct {
	model        *Model
	weights      *nn.Weights
	observations Normaliser
	params       *Params
}

// Policy returns the policy in some parameters, whose memory it shares.
func (m *Model) Policy(p *Params) *Policy {
	return &Policy{model: m, weights: nn.NewWeights(&m.policy.Layout, p.Policy), observations: p.Observations, params: p}
}

// Tensors returns views of all that the policy needs in order to act.
func (p *Policy) Tensors() []policyfile.Tensor {
	views := policyfile.Views(&p.model.policy.Layout, p.weights.Values)
	width := p.model.Seen()
	if p.model.rectified {
		views = append(views, policyfile.Tensor{Name: reluMark, Shape: []int{1}, Data: []float32{1}})
	}
	if p.model.Described {
		return views
	}
	return append(views,
		policyfile.Tensor{Name: "observations.mean", Shape: []int{width}, Data: p.observations.Mean[:width]},
		policyfile.Tensor{Name: "observations.deviation", Shape: []int{width}, Data: p.observations.Deviation[:width]})
}

// reluMark is a tensor that is there only if the layers have ReLU between them.
const reluMark = "policy.relu"

// LoadPolicy reads the tensors of a policy for the given simulator.
func LoadPolicy(file *policyfile.File, shape envs.Shape) (*Policy, error) {
	s := Settings{
		Hidden:    file.HiddenWidths("policy"),
		ReLU:      file.Tensor(reluMark) != nil,
		Attention: Attends(file),
		Recurrent: file.Tensor("policy"+memoryName+".new.weight") != nil,
	}
	if err := s.checkRecurrent(shape); err != nil {
		return nil, err
	}
	m := s.Model(shape)
	if err := file.Covers(&m.policy.Layout); err != nil {
		return nil, err
	}
	p := m.Policy(&Params{Policy: make([]float32, m.policy.Size), Observations: newNormaliser(m.Observations)})
	defer p.weights.Changed()
	return p, file.Fill(p.Tensors())
}

// MemoryLength is how many numbers the policy remembers of an episode, which is 0 unless it is recurrent.
func (p *Policy) MemoryLength() int { return p.model.memoryWidth }

// Actor returns a function, for one goroutine, that appends the likeliest action to dst, with
// a value for each part. It normalises the observation in place, and moves the memory on,
// which is MemoryLength zeros at the start of an episode.
func (p *Policy) Actor() func(dst, observation []float32, allowed []bool, memory []float32) []float32 {
	var t nn.Tape
	return func(dst, observation []float32, allowed []bool, memory []float32) []float32 {
		scores := p.score(&t, observation, allowed, memory)
		action := t.Vector(p.model.Values())
		p.model.best(&t, action, scores, allowed)
		return append(dst, action...)
	}
}

// Chances is Actor for the probabilities of a lone discrete action, which are valid
// until the next call. A recurrent policy takes all the calls for one episode.
func (p *Policy) Chances() func(observation []float32, allowed []bool) []float32 {
	var t nn.Tape
	memory := make([]float32, p.MemoryLength())
	return func(observation []float32, allowed []bool) []float32 {
		return t.Probabilities(p.score(&t, observation, allowed, memory), allowed).Data
	}
}

func (p *Policy) score(t *nn.Tape, observation []float32, allowed []bool, memory []float32) nn.Matrix {
	t.Act(p.weights)
	seen := observation[:p.model.Seen()]
	p.observations.apply(seen[p.model.described:])
	return p.model.score(t, reshape(seen, len(seen)), allowed, past{memory: reshape(memory, len(memory))}).Matrix
}

// Chooser is Chances for taking the most probable action.
func (p *Policy) Chooser() func(observation []float32, allowed []bool) int {
	chances := p.Chances()
	return func(observation []float32, allowed []bool) int {
		return nn.Best(chances(observation, allowed), allowed)
	}
}
