package ppo

import (
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A gaussian is the distribution of continuous actions about the means that the
// policy gives. Each value has a deviation σ that is learnt, and is the same in
// every state. Draws are clipped to ±1 on their way to the simulator.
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

func bounded(x float32) float32 { return min(max(x, -1), 1) }

// draw sets the actions for rows of means, and records them from the given row.
func (r *Rollout) draw(row int, actions []float32, means nn.Matrix, rng *random.Source) {
	g := r.model.gaussian(&r.tape)
	z := r.tape.Vector(means.Cols)
	draws := reshape(r.batch.Draws, means.Cols)
	for i := range means.Rows() {
		draw := draws.Row(row + i)
		mean := means.Row(i)
		for j, deviation := range g.deviations {
			draw[j] = mean[j] + float32(deviation*float32(rng.Normal()))
			actions[i*means.Cols+j] = bounded(draw[j])
		}
		r.batch.LogDensities[row+i] = g.logDensity(z, draw, mean)
	}
}

// mostLogRatio keeps ρ finite, which over many values it need not be.
const mostLogRatio = 20

// gaussianLoss is policyLoss for continuous actions, with A = (advantage − mean)·scale.
// Unless ρ is clipped,
//
//	∂L/∂μⱼ = −ρ·A·zⱼ/σⱼ      ∂L/∂ln σⱼ = −ρ·A·(zⱼ² − 1) − ξ
func (m *Model) gaussianLoss(b *Batch, mean, scale float64, clip, bonus float32) nn.Loss {
	draws := reshape(b.Draws, m.Actions)
	return func(t *nn.Tape, rows []int32) float64 {
		means := m.score(t, t.Gather(m.rows(b.Observations), rows, m.Seen()), nil)
		g := m.gaussian(t)
		d := t.Matrix(len(rows), m.Actions)
		ratios := t.Vector(len(rows))
		for i, row := range rows {
			ratios[i] = min(g.logDensity(d.Row(i), draws.Row(int(row)), means.Row(i))-b.LogDensities[row], mostLogRatio)
		}
		kernel.Exp(ratios, ratios)

		var total float32
		dLog := t.WeightGrad(&m.logDeviation).Data
		for i, row := range rows {
			objective, gain := clipped(ratios[i], float32((float64(b.Advantages[row])-mean)*scale), clip)
			total -= objective + float32(bonus*g.entropy)
			dMean := d.Row(i)
			for j, z := range dMean {
				dMean[j] = -gain * z / g.deviations[j]
				dLog[j] -= float32(gain*(float32(z*z)-1)) + bonus
			}
		}
		t.AddGrad(means, d)
		return float64(total)
	}
}

// Steerer is Chooser for continuous actions. It gives the means, within ±1, and
// they are valid until it is next called.
func (p *Policy) Steerer() func(observation []float32) []float32 {
	var t nn.Tape
	return func(observation []float32) []float32 {
		action := p.score(&t, observation, nil).Data
		for j, x := range action {
			action[j] = bounded(x)
		}
		return action
	}
}
