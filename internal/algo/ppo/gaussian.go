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

func (m *Model) gaussian(s *nn.Scratch, w *nn.Weights) gaussian {
	logs := m.logDeviation.In(w.Values).Data
	g := gaussian{deviations: s.Vector(len(logs))}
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
	g := r.model.gaussian(&r.scratch, r.policy)
	z := r.scratch.Vector(means.Cols)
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
func (m *Model) gaussianLoss(w *nn.Weights, b *Batch, mean, scale float64, clip, bonus float32) loss {
	draws := reshape(b.Draws, m.Actions)
	return func(s *nn.Scratch, grad []float32, rows []int32) float64 {
		tape, means := m.score(s, w, s.Gather(m.rows(b.Observations), rows, m.Seen()))
		g := m.gaussian(s, w)
		d := s.Matrix(len(rows), m.Actions)
		ratios := s.Vector(len(rows))
		for i, row := range rows {
			ratios[i] = min(g.logDensity(d.Row(i), draws.Row(int(row)), means.Row(i))-b.LogDensities[row], mostLogRatio)
		}
		kernel.Exp(ratios, ratios)

		var total float32
		dLog := m.logDeviation.In(grad).Data
		for i, row := range rows {
			objective, gain := clipped(ratios[i], float32((float64(b.Advantages[row])-mean)*scale), clip)
			total -= objective + float32(bonus*g.entropy)
			dMean := d.Row(i)
			for j, z := range dMean {
				dMean[j] = -gain * z / g.deviations[j]
				dLog[j] -= float32(gain*(float32(z*z)-1)) + bonus
			}
		}
		m.policy.Accumulate(s, w, grad, tape, d)
		return float64(total)
	}
}

// Steerer is Chooser for continuous actions. It gives the means, within ±1, and
// they are valid until it is next called.
func (p *Policy) Steerer() func(observation []float32) []float32 {
	var s nn.Scratch
	return func(observation []float32) []float32 {
		action := p.score(&s, observation).Data
		for j, x := range action {
			action[j] = bounded(x)
		}
		return action
	}
}
