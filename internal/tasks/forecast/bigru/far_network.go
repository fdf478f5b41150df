package bigru

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// Where each part of the far decoder's outputs starts. Those for the spreads and gaps are logarithms.
const (
	nudgeOutputs = bases
	sideOutputs  = nudgeOutputs + nudges
	farOutputs   = sideOutputs + 2*(spreads+gaps)
)

// What the outputs are multiplied by, so that Adam's steps suit them, and outputs of 0 are a fair forecast.
const (
	mixGain      = 2
	nudgeWeight  = 0.1
	spreadWeight = 1.0 / (2 * spreads)
)

// A farNetwork forecasts any lead directly. Its GRUs read ever longer spans of the history, once for
// each origin. A small head then sets their summary beside the simple forecasts of each lead.
type farNetwork struct {
	grus    []nn.GRU
	summary nn.Dense
	first   nn.Dense
	head    nn.MLP
	byRung  nn.Dense // what is added to the outputs at each rung's lead
}

func newFarNetwork(l *nn.Layout, a Architecture) *farNetwork {
	const narrowest = 16 // unless the near decoder is narrower still
	hidden := max((a.Hidden+1)/2, min(a.Hidden, narrowest))
	const width = 64
	n := &farNetwork{grus: newGRUs(l, "far.", spanInputs, hidden, a.OneWay)}
	n.summary = nn.NewDense(l, "far.summary", len(n.grus)*hidden+originFacts, width, 0.5)
	n.first = nn.NewDense(l, "far.lead", leadInputs, width, 0.7)
	n.first.Activation = nn.Tanh
	n.head = nn.NewMLP(l, "far.head", width, []int{width}, nn.Tanh, farOutputs, 0.02)
	n.byRung = nn.NewDense(l, "far.rung", rungs, farOutputs, 0)
	return n
}

// summarise returns a row for each origin.
func (n *farNetwork) summarise(t *nn.Tape, origins []origin) *nn.Value {
	x := t.Matrix(spans*len(origins), spanInputs)
	facts := t.Matrix(len(origins), originFacts)
	for i := range origins {
		origins[i].facts(facts.Row(i))
		for step := range spans {
			origins[i].step(x.Row(step*len(origins)+i), spans-1-step)
		}
	}
	soften(x.Data)
	soften(facts.Data)
	return n.summary.Forward(t, readBothWays(t, n.grus, x, facts, len(origins)))
}

// forward fills in the leads, of which each origin has as many, and returns a row of outputs for each.
func (n *farNetwork) forward(t *nn.Tape, p *farPass, summary *nn.Value) *nn.Value {
	x := t.Matrix(len(p.aheads), leadInputs)
	nearness := t.Zeros(len(p.aheads), rungs)
	each := len(p.aheads) / len(p.origins)
	for i, ahead := range p.aheads {
		p.origins[i/each].lead(&p.leads[i], x.Row(i), ahead)
		rung, share := between(ahead)
		nearness.Row(i)[rung] = float32(1 - share)
		nearness.Row(i)[rung+1] = float32(share)
	}
	soften(x.Data)
	hidden := n.first.Conditioned(t, t.Input(x), summary)
	return nn.Add(t, n.head.Forward(t, hidden), n.byRung.Forward(t, t.Input(nearness)))
}

// A reading is what one row of outputs says, in the origin's unit and from its value.
type reading struct {
	shares  [bases]float32
	mixture float32
	sides   [2][spreads + gaps]float32 // the exponentials of their outputs
	width   [2]float32
	median  float64
	offsets fan // of the knots from the median
}

// mostLog bounds an output that is a logarithm.
const mostLog = 20

func (r *reading) read(l *lead, out []float32) {
	var powers [farOutputs]float32
	for i, value := range out {
		powers[i] = max(min(value, mostLog), -mostLog)
	}
	kernel.Scale(powers[:bases], powers[:bases], mixGain)
	kernel.Exp(powers[:], powers[:])
	var total float32
	for i := range r.shares {
		if l.absent[i] {
			powers[i] = 0
		}
		total += powers[i]
	}
	r.mixture = 0
	for i, base := range l.bases {
		r.shares[i] = powers[i] / total
		r.mixture += float32(r.shares[i] * base)
	}
	var nudged float32
	for i, nudge := range l.nudges {
		nudged += float32(nudge * out[nudgeOutputs+i])
	}
	r.median = float64(r.mixture + float32(nudgeWeight*nudged))
	for side := range r.sides {
		own := r.sides[side][:]
		copy(own, powers[sideOutputs+side*len(own):])
		var width float32
		for i, spread := range l.spreads[side] {
			width += float32(spread * own[i])
		}
		r.width[side] = spreadWeight * width
		for gap, factor := range own[spreads:] {
			r.offsets[knotAt(side, gap+1)] = r.offsets[knotAt(side, gap)] + float64(float32(2*side-1)*r.width[side]*factor)
		}
	}
}

// knotWeights say how much each knot's pinball loss counts.
var knotWeights = fan{0.5, 0.5, 0.5, 0.5, 1.5, 0.5, 0.5, 0.5, 0.5}

// leastBand, in usual errors, bounds how fast a narrow band learns.
const leastBand = 0.01

// spreadPace takes the place of the loss's weight for the spreads and gaps. It lies between
// that weight and one by which calm and restless rows count alike, as they do in coverage.
func (r *reading) spreadPace(weight float64) float64 {
	band := r.offsets[knotAt(1, bandGaps)] - r.offsets[knotAt(0, bandGaps)]
	return weight / math.Sqrt(float64(weight*band)+leastBand)
}

// gradient replaces the outputs by that of the knots' pinball loss, times a weight, and returns the loss.
func (r *reading) gradient(l *lead, out []float32, truth, weight float64) (loss float64) {
	var slopes fan
	for i, level := range knotLevels {
		slopes[i] = float64(-level * knotWeights[i])
		if truth < r.median+r.offsets[i] {
			slopes[i] += knotWeights[i]
		}
		loss += float64(slopes[i] * (r.median + r.offsets[i] - truth))
	}
	pace := r.spreadPace(weight)
	shift := slopes[gaps]
	for side := range r.sides {
		own := out[sideOutputs+side*(spreads+gaps):]
		var outer, widen float64
		for gap := gaps; gap > 0; gap-- {
			outer += slopes[knotAt(side, gap)]
			byWidth := float64(pace * outer * float64(2*side-1) * float64(r.sides[side][spreads+gap-1]))
			own[spreads+gap-1] = float32(byWidth) * r.width[side]
			widen += byWidth
		}
		for i, spread := range l.spreads[side] {
			own[i] = float32(widen) * spreadWeight * spread * r.sides[side][i]
		}
		shift += outer
	}
	byMedian := float32(weight * shift)
	for i, base := range l.bases {
		out[i] = byMedian * mixGain * r.shares[i] * (base - r.mixture)
	}
	kernel.Scale(out[nudgeOutputs:sideOutputs], l.nudges[:], byMedian*nudgeWeight)
	return weight * loss
}
