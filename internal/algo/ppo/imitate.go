package ppo

import (
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Imitate fits the policy in a state to another controller's discrete actions, by cross-entropy, so
// that training can start from it. The observations become those of the normaliser, and are normalised in place.
func (m *Model) Imitate(p *State, observations []float32, allowed []bool, actions []int, seed uint64) {
	const epochs, minibatch, rate, maxGradNorm = 6, 128, 0.01, 1
	p.Imitated = true
	x := m.rows(observations)
	seen := newMoments(m.Observations - m.described)
	for row := range actions {
		seen.add(x.Row(row)[m.described:])
	}
	p.Observations.blend(seen, 1)
	for row := range actions {
		p.Observations.apply(x.Row(row)[m.described:])
	}

	f := fitter{settings: &Settings{Epochs: 1, Minibatch: minibatch, MaxGradNorm: maxGradNorm}, rng: random.New(seed, "imitation")}
	weights := nn.NewWeights(&m.policy.Layout, p.Policy)
	var adam nn.Adam
	for epoch := range epochs {
		f.rate = rate * float64(epochs-epoch) / epochs
		f.fit(weights, &adam, len(actions), func(rows []int32) nn.Loss {
			return m.imitationLoss(x, allowed, actions, 1/float32(len(rows)))
		})
	}
}

// imitationLoss is −ln p(a), times each row's share.
func (m *Model) imitationLoss(x nn.Matrix, masks []bool, actions []int, share float32) nn.Loss {
	return func(t *nn.Tape, rows []int32) float64 {
		width := m.maskLength
		allowed := t.Mask(len(rows) * width)
		for i, row := range rows {
			copy(allowed[i*width:(i+1)*width], masks[int(row)*width:])
		}
		logits := m.score(t, t.Gather(x, rows, m.Seen()), allowed, past{})
		chances, logChances := t.LogProbabilities(logits.Matrix, allowed)
		var total float32
		dz := t.Matrix(len(rows), m.Actions)
		for i, row := range rows {
			total -= logChances.Row(i)[actions[row]]
			nn.ChoiceGrad(dz.Row(i), chances.Row(i), logChances.Row(i), actions[row], share, 0, 0)
		}
		t.AddGrad(logits, dz)
		return float64(total * share)
	}
}
