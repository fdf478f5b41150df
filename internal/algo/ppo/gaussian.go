package ppo

import (
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A gaussian is the distribution of an action's numbers about the means that the
// policy gives. Each has a deviation σ that is learnt, and is the same in every state.
type gaussian struct {
	deviations []float32
	entropy    float32 // Σ ln σ, which leaves out a constant
}

func (m *Model) gaussian(t *nn.Tape) gaussian {
	logs := t.Weight(&m.logDeviation).Data
	g := gaussian{deviations: t.Vector(len(logs))}
	kernel.Exp(g.deviations, logs)
	for _, x := range logs {
		g.entropy += x
	}
	return g
}

// logDensity sets z = (draw − mean)/σ and returns −Σ (z²/2 + ln σ), which leaves out a constant.
func (g gaussian) logDensity(z, draw, mean []float32) float32 {
	sum := -g.entropy
	for j, deviation := range g.deviations {
		z[j] = (draw[j] - mean[j]) / deviation
		sum -= float32(z[j] * z[j] / 2)
	}
	return sum
}

// draw sets dst to a draw about some means.
func (g gaussian) draw(dst, mean []float32, rng *random.Source) {
	for j, deviation := range g.deviations {
		dst[j] = mean[j] + float32(deviation*float32(rng.Normal()))
	}
}

// mostLogRatio keeps ρ finite, which over many values it need not be.
const mostLogRatio = 20

// gaussianLoss is the numbers' share of policyLoss. They have one ratio ρ together, and unless it is clipped,
//
//	∂L/∂μⱼ = −ρ·A·zⱼ/σⱼ      ∂L/∂ln σⱼ = −ρ·A·(zⱼ² − 1) − ξ
func (m *Model) gaussianLoss(t *nn.Tape, p *pass) (total float32) {
	means := columns(t, p.scores, m.logits, len(m.numbers))
	draws := reshape(p.batch.Draws, means.Cols)
	g := m.gaussian(t)
	d := t.Matrix(len(p.rows), means.Cols)
	ratios := t.Vector(len(p.rows))
	for i, row := range p.rows {
		ratios[i] = min(g.logDensity(d.Row(i), draws.Row(int(row)), means.Row(i))-p.batch.LogDensities[row], mostLogRatio)
	}
	kernel.Exp(ratios, ratios)

	dLog := t.WeightGrad(&m.logDeviation).Data
	objectives, gains := clipped(t, ratios, p.advantages, p.clip)
	for i, gain := range gains {
		total -= objectives[i] + float32(p.bonus*g.entropy)
		dMean := d.Row(i)
		for j, z := range dMean {
			dMean[j] = -gain * z / g.deviations[j]
			dLog[j] -= float32(gain*(float32(z*z)-1)) + p.bonus
		}
	}
	t.AddGrad(means, d)
	return total
}
