package ppo

import (
	"errors"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/random"
)

// State is what a Trainer carries from one round to the next.
type State struct {
	Params
	PolicyAdam, CriticAdam nn.Adam
	Imitated               bool `msgpack:",omitempty"` // the policy was fitted under its normaliser, which therefore stays
}

// A Trainer improves the parameters from each round's experience.
type Trainer struct {
	State
	model    *Model
	settings Settings
	seed     uint64
	batch    Batch
	fitters  [2]fitter
}

// Progress describes an update.
type Progress struct {
	Tally
	PolicyLoss, CriticLoss float64
}

// NewTrainer returns a trainer that holds the initial parameters.
func NewTrainer(model *Model, settings Settings, seed uint64) *Trainer {
	return &Trainer{State: State{Params: model.Initial(seed)}, model: model, settings: settings, seed: seed}
}

// Update learns from a round's batches, which must be in shard order.
func (t *Trainer) Update(round int, parts []*Batch) (Progress, error) {
	b := &t.batch
	b.join(parts, t.model.cutting)
	t.followReturns(round, b.returns())
	progress := t.improve(round, 0, b)
	return progress, t.conclude(round, b.Tally)
}

// improve runs the epochs of both networks on some experience.
func (t *Trainer) improve(round, shard int, b *Batch) Progress {
	rate := t.settings.LearningRate
	entropy := t.settings.Entropy
	if t.settings.Anneal {
		left := 1 - float64(round)/float64(t.settings.Updates())
		rate *= left
		entropy *= left
	}
	// The two networks share nothing, so they train side by side without waiting for each other.
	progress := Progress{Tally: b.Tally}
	train := func(i int) {
		f := &t.fitters[i]
		f.settings = &t.settings
		f.rate = rate
		f.gradient.Light = t.model.light()
		f.rng = random.New(t.seed, "minibatches", round, 2*shard+i)
		if i == 0 {
			f.paced, _ = t.model.policy.Network.(*partsNetwork)
			w := nn.NewWeights(&t.model.policy.Layout, t.Policy)
			progress.PolicyLoss = f.fit(w, &t.PolicyAdam, t.model.samples(b), func(samples []int32) nn.Loss {
				return t.model.policyLoss(b, samples, float32(t.settings.Clip), float32(entropy))
			})
		} else {
			w := nn.NewWeights(&t.model.critic.Layout, t.Critic)
			progress.CriticLoss = f.fit(w, &t.CriticAdam, t.model.samples(b), func(samples []int32) nn.Loss {
				return t.model.criticLoss(b, samples, t.Returns)
			})
		}
	}
	if len(b.Returns) > nn.PassRows {
		parallel.For(2, train)
	} else { // waking another core would take longer
		train(0)
		train(1)
	}
	return progress
}

// conclude moves the normaliser and the multiplier on, once the weights have learnt from a round.
func (t *Trainer) conclude(round int, tally Tally) error {
	if !t.Imitated {
		t.Observations.blend(tally.Seen, 1/float64(round+1))
	}
	t.holdBudget(tally)
	t.AverageReward = detmath.Lerp(t.AverageReward, tally.Reward/tally.Seen.Count, t.settings.AverageReward)
	if !codec.Finite(t.Policy, t.Critic) {
		return errors.New("the weights are no longer finite: lower --learning-rate")
	}
	return nil
}

// followReturns moves the critic's scale towards that of the latest returns,
// and rewrites its last layer so that its predictions stay (van Hasselt et al., 2016).
func (t *Trainer) followReturns(round int, returns Moments) {
	mean := t.Returns.Mean[0]
	deviation := t.Returns.Deviation[0]
	t.Returns.blend(returns, max(1/float64(round+1), 0.02))

	last := t.model.critic.Head()
	weights := last.W.In(t.Critic).Data
	bias := last.B.In(t.Critic).Data
	for i := range weights {
		weights[i] *= deviation / t.Returns.Deviation[0]
	}
	bias[0] = (float32(deviation*bias[0]) + mean - t.Returns.Mean[0]) / t.Returns.Deviation[0]
}

// holdBudget is dual ascent on the multiplier's logarithm. Its step follows the
// share by which the cost misses the budget, so it suits any unit of either.
func (t *Trainer) holdBudget(tally Tally) {
	const step, least, most = 0.05, 1e-6, 1e6
	if tally.Budget > 0 {
		excess := min(tally.Cost/tally.Budget-1, 2) * (tally.Seen.Count / float64(t.settings.RoundSteps()))
		t.Multiplier = min(max(t.Multiplier*detmath.Exp(step*excess), least), most)
	}
}

// A fitter runs the epochs of one network.
type fitter struct {
	settings *Settings
	rate     float64
	rng      random.Source
	order    []int32
	gradient nn.Gradient

	// These are for a network whose weights each learn at their own pace.
	paced *partsNetwork // or nil
	paces []float32
}

// fit returns the mean loss of the last epoch. Minibatches differ by at most
// one sample, so that no remainder is left to make a tiny one.
func (f *fitter) fit(w *nn.Weights, adam *nn.Adam, samples int, lossOn func(samples []int32) nn.Loss) (mean float64) {
	f.order = resize(f.order, samples)
	for i := range f.order {
		f.order[i] = int32(i)
	}
	size := f.settings.minibatchSamples()
	minibatches := (samples + size - 1) / size
	for range f.settings.Epochs {
		random.Shuffle(&f.rng, f.order)
		mean = 0
		for i := range minibatches {
			minibatch := f.order[i*samples/minibatches : (i+1)*samples/minibatches]
			grad, value := f.gradient.Sum(w, minibatch, lossOn(minibatch))
			f.step(w, adam, grad)
			mean += value / float64(minibatches)
		}
	}
	return mean
}

func (f *fitter) step(w *nn.Weights, adam *nn.Adam, grad []float32) {
	if f.paced != nil {
		f.paces = f.paced.paces(f.paces, w.Values)
	}
	adam.StepAtPaces(w, grad, f.paces, f.rate, f.settings.MaxGradNorm)
}
