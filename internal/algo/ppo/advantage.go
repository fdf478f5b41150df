package ppo

import "github.com/troupe/troupe/internal/numeric/nn"

// estimate fills in the returns, and the advantages by generalised advantage
// estimation (Schulman et al., 2016):
//
//	δₜ = rₜ + γ·V(sₜ₊₁) − V(sₜ)      Aₜ = δₜ + γλ·Aₜ₊₁
//
// At the end of an episode Aₜ₊₁ is 0. So is V(sₜ₊₁), unless it was truncated.
// For a step that took no time, γ and λ are 1.
func (r *Rollout) estimate() {
	b := &r.batch
	n := len(r.copies)
	last := len(r.cutOff) / r.model.Observations
	for _, number := range r.copies {
		r.keepLast(number)
	}
	values := r.values(b.Returns, b.Observations) // each is replaced by its return once it is used
	cutOff := r.values(make([]float32, last+n), r.cutOff)

	for i := range n {
		next := cutOff[last+i]
		advantage := float32(0)
		for row := len(values) - n + i; row >= 0; row -= n {
			t := r.steps[row]
			gamma := float32(r.settings.Discount)
			decay := float32(r.settings.Discount * r.settings.GAELambda)
			if t.instant {
				gamma = 1
				decay = 1
			}
			if t.ended {
				next = 0
				advantage = 0
				if t.after >= 0 {
					next = cutOff[t.after]
				}
			}
			advantage = t.reward + float32(gamma*next) - values[row] + float32(decay*advantage)
			next = values[row]
			b.Advantages[row] = advantage
			b.Returns[row] = advantage + next
		}
	}
}

// values sets dst to the critic's value of each observation.
func (r *Rollout) values(dst, observations []float32) []float32 {
	x := r.model.rows(observations)
	for from := 0; from < x.Rows(); from += nn.PassRows {
		r.tape.Act(r.critic)
		part := x.Slice(from, min(from+nn.PassRows, x.Rows()))
		for i, v := range r.model.value(&r.tape, part).Data {
			dst[from+i] = r.params.Returns.Mean[0] + float32(r.params.Returns.Deviation[0]*v)
		}
	}
	return dst
}

func (m *Model) rows(observations []float32) nn.Matrix {
	return reshape(observations, m.Observations)
}
