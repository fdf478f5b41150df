package ppo

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// A pass is some steps of a batch on their way through the policy's loss.
type pass struct {
	batch      *Batch
	rows       []int32
	scores     *nn.Value
	allowed    []bool
	advantages []float32 // normalised, and divided by the minibatch's steps
	clip       float32
	bonus      float32 // ξ, divided likewise
}

// policyLoss is the clipped objective with an entropy bonus, summed over the heads,
//
//	L = Σ −min(ρ·A, clip(ρ, 1−ε, 1+ε)·A) − ξ·H      ρ = p(a) / p_old(a)
//
// with the advantages A normalised over the minibatch. Each head's ratio is clipped by
// itself. One ratio for the whole action has the same gradient at first, but would
// leave each of many heads only a small share of the step that ε allows.
func (m *Model) policyLoss(b *Batch, minibatch []int32, clip, entropyWeight float32) nn.Loss {
	mean, scale := m.advantageScale(b, minibatch)
	bonus := entropyWeight / float32(len(minibatch)*m.cutting.length)
	return func(t *nn.Tape, samples []int32) float64 {
		rows := m.rowsOf(&t.Scratch, b, samples)
		p := pass{batch: b, rows: rows, allowed: t.Mask(len(rows) * m.maskLength), advantages: t.Vector(len(rows)), clip: clip, bonus: bonus}
		for i, row := range rows {
			p.advantages[i] = float32((float64(b.Advantages[row]) - mean) * scale)
		}
		if m.Masked {
			for i, row := range rows {
				copy(p.allowed[i*m.maskLength:(i+1)*m.maskLength], b.Allowed[int(row)*m.maskLength:])
			}
		}
		seen := t.Gather(m.rows(b.Observations), rows, m.Seen())
		p.scores = m.score(t, seen, p.allowed, m.pastOf(t, b, b.PolicyMemories, samples, rows))

		var total float32
		for i := range m.categoricals {
			total += m.categoricalLoss(t, &m.categoricals[i], &p)
		}
		if len(m.numbers) > 0 {
			total += m.gaussianLoss(t, &p)
		}
		return float64(total)
	}
}

// advantageScale returns what normalises a minibatch's advantages and divides them by its steps: (A − mean)·scale.
func (m *Model) advantageScale(b *Batch, minibatch []int32) (mean, scale float64) {
	n := float64(len(minibatch) * m.cutting.length)
	if m.rawAdvantages {
		return 0, 1 / n
	}
	var sum, squares float64
	for _, row := range m.rowsOf(new(nn.Scratch), b, minibatch) {
		a := float64(b.Advantages[row])
		sum += a
		squares += float64(a * a)
	}
	mean = sum / n
	return mean, 1 / (n * (math.Sqrt(max(squares/n-float64(mean*mean), 0)) + 1e-8))
}

// clipped returns min(ρ·A, clip(ρ, 1−ε, 1+ε)·A) for each ratio, and its derivative by ln ρ.
func clipped(t *nn.Tape, ratios, advantages []float32, clip float32) (objectives, gains []float32) {
	objectives = t.Vector(len(ratios))
	gains = t.Vector(len(ratios))
	kernel.Clipped(objectives, gains, ratios, advantages, 1-clip, 1+clip)
	return objectives, gains
}

// criticLoss is half the squared error of the normalised return.
func (m *Model) criticLoss(b *Batch, minibatch []int32, returns Normaliser) nn.Loss {
	mean := returns.Mean[0]
	inverse := 1 / returns.Deviation[0]
	share := 1 / float32(len(minibatch)*m.cutting.length)
	return func(t *nn.Tape, samples []int32) float64 {
		rows := m.rowsOf(&t.Scratch, b, samples)
		values := m.value(t, t.Gather(m.rows(b.Observations), rows, m.Observations), m.pastOf(t, b, b.CriticMemories, samples, rows))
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
