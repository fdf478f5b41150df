package ppo

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/nn"
)

// policyLoss is the clipped objective with an entropy bonus,
//
//	L = −min(ρ·A, clip(ρ, 1−ε, 1+ε)·A) − ξ·H      ρ = p(a) / p_old(a)
//
// with the advantages A normalised over the minibatch. For the logit of action j,
//
//	∂L/∂zⱼ = ρ·A·(pⱼ − [j = a]), unless clipped, + ξ·pⱼ·(ln pⱼ + H)
func (m *Model) policyLoss(b *Batch, minibatch []int32, clip, entropyWeight float32) nn.Loss {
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
		return m.gaussianLoss(b, mean, scale, clip, bonus)
	}

	return func(t *nn.Tape, rows []int32) float64 {
		width := m.maskWidth()
		allowed := t.Mask(len(rows) * width)
		if m.Masked {
			for i, row := range rows {
				copy(allowed[i*width:(i+1)*width], b.Allowed[int(row)*width:])
			}
		}
		logits := m.score(t, t.Gather(m.rows(b.Observations), rows, m.Seen()), allowed)
		chances, logChances := t.LogProbabilities(logits.Matrix, allowed)

		var total float32
		dz := t.Matrix(len(rows), m.Actions)
		for i, row := range rows {
			from := i * dz.Cols
			to := (i + 1) * dz.Cols
			p := chances.Data[from:to]
			logP := logChances.Data[from:to]
			entropy := nn.Entropy(p, logP)
			action := b.Actions[row]
			advantage := float32((float64(b.Advantages[row]) - mean) * scale)
			objective, gain := clipped(p[action]/b.Chances[row], advantage, clip)
			total -= objective + float32(bonus*entropy)
			nn.ChoiceGrad(dz.Data[from:to], p, logP, int(action), gain, bonus, entropy)
		}
		t.AddGrad(logits, dz)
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
func (m *Model) criticLoss(b *Batch, minibatch []int32, returns Normaliser) nn.Loss {
	mean := returns.Mean[0]
	inverse := 1 / returns.Deviation[0]
	share := 1 / float32(len(minibatch))
	return func(t *nn.Tape, rows []int32) float64 {
		values := m.value(t, t.Gather(m.rows(b.Observations), rows, m.Observations))
		var total float32
		dv := t.Matrix(len(rows), 1)
		for i, value := range values.Data {
			miss := value - float32((b.Returns[rows[i]]-mean)*inverse)
			dv.Data[i] = miss * share
			total += float32(miss * miss)
		}
		t.AddGrad(values, dv)
		return float64(total * share / 2)
	}
}
