package ppo

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/nn"
)

// A loss takes some of a minibatch's rows. It adds their part of the gradient
// of the minibatch's mean loss to grad, and returns their part of that loss.
type loss = func(s *nn.Scratch, grad []float32, rows []int32) float64

// policyLoss is the clipped objective with an entropy bonus,
//
//	L = −min(ρ·A, clip(ρ, 1−ε, 1+ε)·A) − ξ·H      ρ = p(a) / p_old(a)
//
// with the advantages A normalised over the minibatch. For the logit of action j,
//
//	∂L/∂zⱼ = ρ·A·(pⱼ − [j = a]), unless clipped, + ξ·pⱼ·(ln pⱼ + H)
func (m *Model) policyLoss(w *nn.Weights, b *Batch, minibatch []int32, clip, entropyWeight float32) loss {
	var sum, squares float64
	for _, row := range minibatch {
		a := float64(b.Advantages[row])
		sum += a
		squares += float64(a * a)
	}
	n := float64(len(minibatch))
	mean := sum / n
	scale := 1 / (n * (math.Sqrt(max(squares/n-float64(mean*mean), 0)) + 1e-8))
	if m.rawAdvantages {
		mean = 0
		scale = 1 / n
	}
	bonus := entropyWeight / float32(n)
	if m.Continuous {
		return m.gaussianLoss(w, b, mean, scale, clip, bonus)
	}

	return func(s *nn.Scratch, grad []float32, rows []int32) float64 {
		width := m.maskWidth()
		allowed := s.Mask(len(rows) * width)
		for i := 0; i < len(rows) && width > 0; i++ {
			copy(allowed[i*width:(i+1)*width], b.Allowed[int(rows[i])*width:])
		}
		tape, logits := m.score(s, w, s.Gather(m.rows(b.Observations), rows, m.Seen()))
		chances, logChances := nn.Softmax(s, logits, allowed)

		var total float32
		dz := s.Matrix(len(rows), m.Actions)
		for i, row := range rows {
			from := i * dz.Cols
			to := (i + 1) * dz.Cols
			p := chances.Data[from:to]
			logP := logChances.Data[from:to]
			d := dz.Data[from:to]
			var entropy float32
			for j := range p {
				entropy -= float32(p[j] * logP[j])
			}
			action := b.Actions[row]
			advantage := float32((float64(b.Advantages[row]) - mean) * scale)
			objective, gain := clipped(p[action]/b.Chances[row], advantage, clip)
			total -= objective + float32(bonus*entropy)
			for j := range p {
				d[j] = p[j] * (gain + float32(bonus*(logP[j]+entropy)))
			}
			d[action] -= gain
		}
		m.policy.Accumulate(s, w, grad, tape, reshape(dz.Data, tape.Output().Cols))
		return float64(total)
	}
}

// clipped returns min(ρ·A, clip(ρ, 1−ε, 1+ε)·A), and its derivative by ln ρ.
func clipped(ratio, advantage, clip float32) (objective, gain float32) {
	if ratio > 1+clip && advantage > 0 {
		return float32((1 + clip) * advantage), 0
	} else if ratio < 1-clip && advantage < 0 {
		return float32((1 - clip) * advantage), 0
	}
	gain = float32(ratio * advantage)
	return gain, gain
}

// criticLoss is half the squared error of the normalised return.
func (m *Model) criticLoss(w *nn.Weights, b *Batch, minibatch []int32, returns Normaliser) loss {
	mean := returns.Mean[0]
	inverse := 1 / returns.Deviation[0]
	share := 1 / float32(len(minibatch))
	return func(s *nn.Scratch, grad []float32, rows []int32) float64 {
		tape := m.value(s, w, s.Gather(m.rows(b.Observations), rows, m.Observations))
		var total float32
		dv := s.Matrix(len(rows), 1)
		for i, value := range tape.Output().Data {
			miss := value - float32((b.Returns[rows[i]]-mean)*inverse)
			dv.Data[i] = miss * share
			total += float32(miss * miss)
		}
		m.critic.Accumulate(s, w, grad, tape, dv)
		return float64(total * share / 2)
	}
}
