package seq2seq

import (
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/algo/muon"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

const (
	// An answer is the best of many drafts, so not all need fit. Multipliers that forced
	// them to would drown the differences in delay.
	tolerance = 0.1 // the mean avoidable excess at which a multiplier rests
	maxRise   = 2   // the most that it grows to, as a multiple of its start
	maxNorm   = 1
)

// Params are what a ticket needs of the training so far.
type Params struct {
	Weights     []codec.Floats   // of each model
	Multipliers placement.Excess // the Lagrangian is the delay's stretch + multipliers·excess
}

// Initial returns those that training starts from.
func (m *Model) Initial(s Settings, seed uint64) Params {
	p := Params{Multipliers: placement.Excess{CPU: s.Penalty, Mbps: s.Penalty}}
	for model := range s.Models {
		p.Weights = append(p.Weights, m.Layout.Initial(random.New(seed, "weights", model)))
	}
	return p
}

// A Gradient is a shard's sum of the gradient of one model, with what it saw.
type Gradient struct {
	Sum codec.Floats
	Tally
}

// A Tally holds sums over tries.
type Tally struct {
	Tries, Steps, Fitted  float64
	DelayMS               float64 // of those that fitted
	Entropy, BaselineLoss float64
	Avoidable             placement.Excess // on requests of which some try fitted
}

func (t *Tally) figures() []*float64 {
	return []*float64{&t.Tries, &t.Steps, &t.Fitted, &t.DelayMS, &t.Entropy, &t.BaselineLoss, &t.Avoidable.CPU, &t.Avoidable.Mbps}
}

var errShape = errors.New("the weights do not have the model's shape")

// Check returns an error unless a gradient is safe to learn from.
func (m *Model) Check(g *Gradient) error {
	if len(g.Sum) != m.Layout.Size {
		return errShape
	}
	if !codec.Finite(g.Sum) || slices.ContainsFunc(g.figures(), func(x *float64) bool { return !(*x >= -1e-3 && *x < 1e100) }) {
		return errors.New("the gradient is not finite: lower --learning-rate")
	}
	return nil
}

// A Sampler does the actors' part of the paper's Algorithm 1. It keeps memory between calls, but no state.
type Sampler struct {
	Model    *Model
	Settings Settings
	Network  *placement.Model
	Mix      placement.Mix

	weights *nn.Weights
	tape    nn.Tape
	steps   []step
	drafts  placement.Drafts
}

// Sample draws a shard's requests, tries each several times, and differentiates.
func (s *Sampler) Sample(p *Params, shard int, rng random.Source) (*Gradient, error) {
	if len(p.Weights) != s.Settings.Models || len(p.Weights[shard%len(p.Weights)]) != s.Model.Layout.Size {
		return nil, errShape
	}
	values := p.Weights[shard%len(p.Weights)]
	if s.weights == nil {
		s.weights = nn.NewWeights(&s.Model.Layout, values)
	} else {
		s.weights.Values = values
		s.weights.Changed()
	}
	g := &Gradient{Sum: make([]float32, len(values))}
	whole := s.Network.Whole()
	for range s.Settings.requests(shard) {
		free := whole
		if rng.Float64() < s.Settings.Busy {
			free = s.Mix.Busy(s.Network, &rng)
		}
		if c := s.Network.Case(s.Mix.Draw(s.Network, &rng), free); c.Hopeless() == nil {
			s.try(g, p.Multipliers, c, &rng)
		}
	}
	return g, nil
}

func (s *Sampler) try(g *Gradient, multipliers placement.Excess, c *placement.Case, rng *random.Source) {
	m := s.Model
	t := &s.tape
	tries := s.Settings.Tries
	t.Learn(s.weights, g.Sum)
	s.drafts.Masked = s.Settings.Mask
	s.drafts.Start(c, tries)
	summary := t.Matrix(1, placement.SummaryFeatures)
	s.drafts.Summarise(summary.Data)
	baseline := m.baseline.Forward(t, t.Input(summary))
	s.steps = m.decode(t, s.steps[:0], &s.drafts, slices.Repeat([]float32{1}, tries), rng)

	costs := t.Vector(tries)
	fitted := g.Fitted
	n := float64(tries)
	var total float32
	var excess placement.Excess
	for i := range costs {
		score := s.drafts.Score(i)
		costs[i] = float32(score.Stretch + float64(multipliers.CPU*score.Excess.CPU) + float64(multipliers.Mbps*score.Excess.Mbps))
		total += costs[i]
		excess = placement.Excess{CPU: excess.CPU + score.Excess.CPU, Mbps: excess.Mbps + score.Excess.Mbps}
		if score.Excess == (placement.Excess{}) {
			g.Fitted++
			g.DelayMS += score.DelayMS
		}
	}
	if g.Fitted > fitted { // otherwise the request may have no placement, and no multiplier would help
		g.Avoidable = placement.Excess{CPU: g.Avoidable.CPU + excess.CPU, Mbps: g.Avoidable.Mbps + excess.Mbps}
	}
	g.Tries += n
	g.Steps += float64(n * float64(len(c.VNFs)))

	predicted := baseline.Data[0]
	judge(costs, total, predicted)
	g.Entropy += reinforce(t, s.steps, costs, float32(s.Settings.Entropy/float64(len(c.VNFs))))
	miss := predicted - total/float32(tries)
	g.BaselineLoss += float64(n * float64(miss*miss))
	t.Grad(baseline).Data[0] = miss
	t.Backward()
}

// reinforce gives the logits the gradient of Σ advantage·ln π(draft) − bonus·entropy.
// It returns the sum of the entropies.
func reinforce(t *nn.Tape, steps []step, advantages []float32, bonus float32) (entropies float64) {
	for _, now := range steps {
		dLogits := t.Matrix(len(advantages), placement.Choices)
		for i, advantage := range advantages {
			p := now.p.Row(i)
			logP := now.logP.Row(i)
			entropy := nn.Entropy(p, logP)
			nn.ChoiceGrad(dLogits.Row(i), p, logP, int(now.choices[i]), -advantage, bonus, entropy)
			entropies += float64(entropy)
		}
		t.AddGrad(now.logits, dLogits)
	}
	return entropies
}

// judge turns costs into advantages. A try is set against the mean of the others and
// of the learned baseline, so with one try against the baseline alone, as in the paper.
// Several are scaled by their spread, or a request with a dead end would drown the rest.
func judge(costs []float32, total, predicted float32) {
	const usual, least = 0.1, 0.02 // spreads
	tries := float32(len(costs))
	for i, cost := range costs {
		costs[i] = cost - (total-cost+predicted)/tries
	}
	if tries > 1 {
		kernel.Scale(costs, costs, float32(usual/(math.Sqrt(kernel.Dot(costs, costs)/float64(tries))+least)))
	}
}

// A Trainer does the learner's part. Its exported fields are its whole state.
type Trainer struct {
	Params
	Adam  []nn.Adam
	Muon  []muon.Optimiser `msgpack:",omitempty"` // in its place
	Steps int              // VNFs placed so far

	model    *Model
	settings Settings
}

// NewTrainer returns one at the start of training.
func NewTrainer(m *Model, s Settings, seed uint64) *Trainer {
	t := &Trainer{Params: m.Initial(s, seed), model: m, settings: s}
	if s.Optimiser == "muon" {
		t.Muon = make([]muon.Optimiser, s.Models)
	} else {
		t.Adam = make([]nn.Adam, s.Models)
	}
	return t
}

// Update takes a step on each model, and on the multipliers. It uses up the gradients.
func (t *Trainer) Update(round int, gradients []*Gradient) (all Tally, err error) {
	s := t.settings
	rate := s.LearningRate * float64(s.Rounds-round) / float64(s.Rounds)
	for model, weights := range t.Weights {
		sum := gradients[model].Sum
		for shard := model + s.Models; shard < len(gradients); shard += s.Models {
			kernel.Add(sum, sum, gradients[shard].Sum)
		}
		kernel.Scale(sum, sum, 1/float32(s.Batch*s.Tries))
		if s.Optimiser == "muon" {
			t.Muon[model].Step(&t.model.Layout, nn.NewWeights(&t.model.Layout, weights), sum, rate, maxNorm)
		} else {
			t.Adam[model].Step(nn.NewWeights(&t.model.Layout, weights), sum, rate, maxNorm)
		}
		if !codec.Finite(weights) {
			return all, errors.New("the weights are no longer finite: lower --learning-rate")
		}
	}
	for _, g := range gradients {
		for i, x := range g.figures() {
			*all.figures()[i] += *x
		}
	}
	t.Steps += int(all.Steps)
	ascend := func(multiplier, excess float64) float64 {
		return min(max(multiplier+float64(s.PenaltyStep*(excess/max(all.Tries, 1)-tolerance)), s.Penalty), maxRise*s.Penalty)
	}
	t.Multipliers = placement.Excess{CPU: ascend(t.Multipliers.CPU, all.Avoidable.CPU), Mbps: ascend(t.Multipliers.Mbps, all.Avoidable.Mbps)}
	return all, nil
}
