package ppo

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A categorical is a run of like parts, each drawn from the softmax of its own logits.
// They lie side by side, so a batch of them is one matrix, with a row for each part of each step.
type categorical struct {
	envs.Part
	parts, size int // how many there are, and the values of each

	// Where the first part is in an action, in a row of Batch.Actions, in a row of scores and in a mask.
	index, choice, column, maskAt int
}

// width is how many logits the run has.
func (c *categorical) width() int { return c.parts * c.size }

// value returns what a choice, counted from 0, is in an action.
func (c *categorical) value(choice int) float32 { return float32(c.Low + float64(choice)) }

// maskOf returns a run's own truth values, out of some steps' masks.
func (h *heads) maskOf(t *nn.Tape, c *categorical, allowed []bool) []bool {
	width := c.width()
	if c.maskAt == noMask {
		return nil
	}
	if h.maskLength == width {
		return allowed
	}
	steps := len(allowed) / h.maskLength
	own := t.Mask(steps * width)
	for i := range steps {
		copy(own[i*width:(i+1)*width], allowed[i*h.maskLength+c.maskAt:])
	}
	return own
}

// chances returns a run's probabilities, given some steps' scores, and its own masks for them.
func (c *categorical) chances(t *nn.Tape, scores nn.Matrix, own []bool) nn.Matrix {
	logits := columns(t, t.Input(scores), c.column, c.width())
	return t.Probabilities(reshape(logits.Data, c.size), own)
}

// choose draws a choice, and records it at a place in Actions and Chances.
func (b *Batch) choose(at int, chances []float32, rng *random.Source) int {
	choice := nn.Sample(chances, rng.Float64())
	b.Actions[at] = int32(choice)
	b.Chances[at] = chances[choice]
	return choice
}

// categoricalLoss is a run's share of policyLoss. For the logit of value j of a part that took a,
//
//	∂L/∂zⱼ = ρ·A·(pⱼ − [j = a]), unless clipped, + ξ·pⱼ·(ln pⱼ + H)
func (h *heads) categoricalLoss(t *nn.Tape, c *categorical, p *pass) (total float32) {
	logits := columns(t, p.scores, c.column, c.width())
	choices := t.Choices(reshape(logits.Data, c.size), h.maskOf(t, c, p.allowed))
	taken := t.Indices(len(p.rows) * c.parts)
	ratios := t.Vector(len(taken))
	advantages := t.Vector(len(taken))
	actions := p.batch.Actions
	before := p.batch.Chances
	for part := range c.parts {
		for i, row := range p.rows {
			at := int(row)*h.choices + c.choice + part
			k := i*c.parts + part
			taken[k] = actions[at]
			ratios[k] = choices.Chance(k, actions[at]) / before[at]
			advantages[k] = p.advantages[i]
		}
	}
	objectives, gains := clipped(t, ratios, advantages, p.clip)
	for k, objective := range objectives {
		total -= objective + float32(p.bonus*choices.Entropies[k])
	}
	t.AddGrad(logits, choices.Grad(&t.Scratch, taken, gains, p.bonus))
	return total
}

// allows reports whether every choice in a batch is one that its step could take.
func (h *heads) allows(b *Batch) bool {
	for i := range h.categoricals {
		c := &h.categoricals[i]
		for row := range b.Returns {
			for part := range c.parts {
				choice := int(b.Actions[row*h.choices+c.choice+part])
				if choice < 0 || choice >= c.size {
					return false
				}
				if c.maskAt != noMask && !b.Allowed[row*h.maskLength+c.maskAt+part*c.size+choice] {
					return false
				}
			}
		}
	}
	return true
}
