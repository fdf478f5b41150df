package ppo

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// heads give a meaning to the policy's scores, part by part of an action. A row of
// scores has the logits of every categorical part, and then the mean of every other.
// The parts are drawn independently. A lone discrete action is one categorical
// part, and a continuous one has only means.
type heads struct {
	categoricals []categorical
	numbers      []number
	choices      int // the categorical parts, and so the length of a row of Batch.Actions
	logits       int // of all those together
	maskLength   int
}

// mostUnordered is the most values for which a whole number is drawn as a choice.
// Stored policies depend on it.
const mostUnordered = 8

// noMask is the place in the mask of a part that has none.
const noMask = -1

func newHeads(shape envs.Shape) heads {
	var h heads
	for index := range shape.Values() {
		part := shape.Part(index)
		maskAt := noMask
		if shape.Masked && part.MaskLength() > 0 {
			maskAt = h.maskLength
			h.maskLength += part.MaskLength()
		}
		if part.Kind == envs.KindReal || part.Kind == envs.KindWhole && part.Count() > mostUnordered {
			h.numbers = append(h.numbers, newNumber(part, index, maskAt))
			continue
		}
		if index == 0 || part != shape.Part(index-1) {
			h.categoricals = append(h.categoricals, categorical{Part: part, size: part.Count(), index: index, choice: h.choices, column: h.logits, maskAt: maskAt})
		}
		h.categoricals[len(h.categoricals)-1].parts++
		h.choices++
		h.logits += part.Count()
	}
	return h
}

// scores is the length of a row of them.
func (h *heads) scores() int { return h.logits + len(h.numbers) }

// draw sets a row of actions for each row of scores, and records them in a batch from the given row.
func (m *Model) draw(t *nn.Tape, actions, scores nn.Matrix, allowed []bool, b *Batch, row int, rng *random.Source) {
	for i := range m.categoricals {
		c := &m.categoricals[i]
		chances := c.chances(t, scores, m.maskOf(t, c, allowed))
		for j := range actions.Rows() {
			for part := range c.parts {
				choice := b.choose((row+j)*m.choices+c.choice+part, chances.Row(j*c.parts+part), rng)
				actions.Row(j)[c.index+part] = c.value(choice)
			}
		}
	}
	if len(m.numbers) == 0 {
		return
	}
	g := m.gaussian(t)
	z := t.Vector(len(m.numbers))
	draws := reshape(b.Draws, len(m.numbers))
	for j := range actions.Rows() {
		draw := draws.Row(row + j)
		mean := scores.Row(j)[m.logits:]
		g.draw(draw, mean, rng)
		b.LogDensities[row+j] = g.logDensity(z, draw, mean)
		m.setNumbers(actions.Row(j), draw, allowed[j*m.maskLength:])
	}
}

// best sets an action to the likeliest for one row of scores.
func (h *heads) best(t *nn.Tape, action []float32, scores nn.Matrix, allowed []bool) {
	for i := range h.categoricals {
		c := &h.categoricals[i]
		own := h.maskOf(t, c, allowed)
		chances := c.chances(t, scores, own)
		for part := range c.parts {
			action[c.index+part] = c.value(nn.Best(chances.Row(part), own[min(part*c.size, len(own)):]))
		}
	}
	h.setNumbers(action, scores.Data[h.logits:], allowed)
}

// columns is nn.Columns, without the copy if that would be all of x.
func columns(t *nn.Tape, x *nn.Value, first, cols int) *nn.Value {
	if cols == x.Cols {
		return x
	}
	return nn.Columns(t, x, first, cols)
}
