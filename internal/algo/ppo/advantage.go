package ppo

import "github.com/troupe/troupe/internal/numeric/nn"

// estimate fills in the returns, and the advantages by generalised advantage
// estimation (Schulman et al., 2016):
//
//	δₜ = rₜ + γ·V(sₜ₊₁) − V(sₜ)      Aₜ = δₜ + γλ·Aₜ₊₁
//
// At the end of an episode Aₜ₊₁ is 0. So is V(sₜ₊₁), unless it was truncated.
//
// An action of several parts is judged by δₜ + c·γλ·Aₜ₊₁, where c is --parts-tail. Most of the noise
// is in that tail. A lower λ would cut the noise too, but also hide a reward that comes late.
// For a step that took no time, γ, λ and c are 1.
func (p *play) estimate() {
	b := &p.batch
	n := len(p.copies)
	last := len(p.cutOff) / p.model.Observations
	for i := range n {
		p.keepLast(i)
	}
	values := b.Returns // each is replaced by its return once it is used
	cutOff := make([]float32, last+n)
	if p.model.memoryWidth > 0 {
		p.valuesInTurn(values, cutOff)
	} else {
		p.values(values, b.Observations, nn.Matrix{})
		p.values(cutOff, p.cutOff, nn.Matrix{})
	}

	usualTail := float32(1)
	if hasSeveralParts(p.model.Shape) {
		usualTail = float32(p.settings.PartsTail)
	}
	for i := range n {
		next := cutOff[last+i]
		advantage := float32(0)
		for row := len(values) - n + i; row >= 0; row -= n {
			t := p.steps[row]
			if t.void { // its return stays its value, on which an episode that it breaks off is truncated
				next = values[row]
				advantage = 0
				b.Advantages[row] = 0
				continue
			}
			tail := usualTail
			gamma := float32(p.settings.Discount)
			decay := float32(p.settings.Discount * p.settings.GAELambda)
			if t.instant {
				gamma = 1
				decay = 1
				tail = 1
			}
			if t.ended {
				next = 0
				advantage = 0
				if t.after >= 0 {
					next = cutOff[t.after]
				}
			}
			surprise := t.reward + float32(gamma*next) - values[row]
			later := float32(decay * advantage)
			advantage = surprise + later
			next = values[row]
			b.Advantages[row] = surprise + float32(tail*later)
			b.Returns[row] = advantage + next
		}
	}
}

// values sets dst to the critic's value of each observation. A recurrent critic has
// a row of memory for each, which it moves on.
func (r *Rollout) values(dst, observations []float32, memory nn.Matrix) []float32 {
	x := r.model.rows(observations)
	for from := 0; from < x.Rows(); from += nn.PassRows {
		to := min(from+nn.PassRows, x.Rows())
		r.tape.Act(r.critic)
		for i, v := range r.model.value(&r.tape, x.Slice(from, to), past{memory: memory.Slice(from, to)}).Data {
			dst[from+i] = r.params.Returns.Mean[0] + float32(r.params.Returns.Deviation[0]*v)
		}
	}
	return dst
}

// valuesInTurn has a recurrent critic value the batch's steps in their order, and then
// the observations in cutOff, each with the memory that led up to it.
func (p *play) valuesInTurn(values, cutOff []float32) {
	b := &p.batch
	n := len(p.copies)
	width := p.model.memoryWidth
	memory := reshape(p.criticMemory, width)
	beforeCutOff := reshape(make([]float32, len(cutOff)*width), width)
	for row := 0; row < len(values); row += n {
		p.model.cutting.keep(b.CriticMemories, memory, row/n)
		p.values(values[row:], p.model.rows(b.Observations).Slice(row, row+n).Data, memory)
		for i, t := range p.steps[row : row+n] {
			b.Ended[row+i] = t.ended
			if t.after >= 0 {
				copy(beforeCutOff.Row(t.after), memory.Row(i))
			}
			if t.ended {
				clear(memory.Row(i))
			}
		}
	}
	copy(beforeCutOff.Slice(len(cutOff)-n, len(cutOff)).Data, memory.Data)
	p.values(cutOff, p.cutOff, beforeCutOff)
}

func (m *Model) rows(observations []float32) nn.Matrix {
	return reshape(observations, m.Observations)
}
