package ppo

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// Export is Chances and Chooser in the graph of observation, which is float32 of
// shape [batch, Seen] as the simulator gives it. It adds the input "allowed" if
// the simulator masks, and the outputs "probabilities", which it returns, and "action".
func (p *Policy) Export(observation onnx.Value) onnx.Value {
	var allowed onnx.Value
	if p.model.Masked {
		allowed = nn.ExportMask(observation.Graph, p.model.Actions)
	}
	chances := nn.ExportSoftmax(p.ExportScores(observation, allowed), allowed)
	observation.Graph.Output("probabilities", chances, onnx.Batch(p.model.Actions), "Each action's probability.")
	nn.ExportBest(chances, allowed)
	return chances
}

// ExportScores returns what the normaliser and the network make of observations, a row
// of scores each, before any head gives it a meaning. Allowed may be the zero Value.
// For a recurrent policy it adds the input "memory" and the output "next_memory".
func (p *Policy) ExportScores(observation, allowed onnx.Value) onnx.Value {
	m := p.model
	g := observation.Graph
	width := p.model.Seen()
	if m.Described {
		return p.exportRows(observation, allowed)
	}
	x := observation.Sub(onnx.Constant(g, "observations.mean", p.observations.Mean[:width], width)).
		Div(onnx.Constant(g, "observations.deviation", p.observations.Deviation[:width], width)).
		Op("Clip", -mostDeviations, mostDeviations)
	if m.memoryWidth > 0 {
		memory := g.Input("memory", onnx.Float32, onnx.Batch(m.memoryWidth), "Zeros at the start of an episode, and then the last next_memory.")
		next := m.policy.memory.ExportFrom(p.weights, x.Unsqueeze(0), memory.Unsqueeze(0))
		g.Output("next_memory", next, onnx.Batch(m.memoryWidth), "The memory for the episode's next step.")
		x = onnx.Concat(1, x, next)
	}
	return m.policy.Export(p.weights, x)
}

// ExportParts is Actor in the graph of observation. It returns float64 of shape [batch, Values],
// in which a part whose mask allows nothing is one below its least value. It adds the input
// "allowed" if the simulator masks, and the output "probabilities" if some part is a choice.
func (p *Policy) ExportParts(observation onnx.Value) onnx.Value {
	m := p.model
	g := observation.Graph
	var allowed onnx.Value
	if m.Masked {
		allowed = g.Input("allowed", onnx.Bool, onnx.Batch(m.maskLength), "Which values may be taken: those of the action's first masked part, then those of its second, and so on.")
	}
	scores := p.ExportScores(observation, allowed)

	var values, probabilities []onnx.Value
	places := make([]int, m.Values()) // of each part, among the values
	named := 0                        // the values of all the choices
	for _, c := range m.categoricals {
		value, chances := c.export(scores, allowed)
		values = append(values, value)
		for part := range c.parts {
			places[c.index+part] = c.choice + part
		}
		if c.Kind == envs.KindChoice {
			probabilities = append(probabilities, chances)
			named += c.width()
		}
	}
	if named > 0 {
		g.Output("probabilities", onnx.Concat(1, probabilities...), onnx.Batch(named), "The probability of each value of the action's first choice, then of its second, and so on.")
	}
	if len(m.numbers) > 0 {
		numbers := m.exportNumbers(scores.Slice(1, m.logits, m.scores()))
		values = append(values, numbers)
		next := m.choices + len(m.numbers)
		for j, n := range m.numbers {
			places[n.index] = m.choices + j
			if n.maskAt != noMask {
				values = append(values, n.exportNearest(numbers.Slice(1, j, j+1), allowed))
				places[n.index] = next
				next++
			}
		}
	}
	return onnx.Concat(1, values...).Op("Gather", g.Ints(places...), onnx.Attribute{Name: "axis", Value: 1})
}

// export returns the likeliest value of each of the run's parts, and all their probabilities.
func (c *categorical) export(scores, allowed onnx.Value) (values, chances onnx.Value) {
	logits := scores.Slice(1, c.column, c.column+c.width()).Reshape(0, c.parts, c.size)
	var own onnx.Value
	if c.maskAt != noMask {
		own = allowed.Slice(1, c.maskAt, c.maskAt+c.width()).Reshape(0, c.parts, c.size)
	}
	chances = nn.ExportSoftmax(logits, own)
	best := chances.ArgMax()
	if c.maskAt != noMask {
		best = best.If(own.As(onnx.Float32).Sum(2).Squeeze(2).Greater(0), -1)
	}
	return best.As(onnx.Float64).Add(c.Low), chances.Reshape(0, c.width())
}

// exportNumbers restates number.value for every number, up to its mask.
func (h *heads) exportNumbers(means onnx.Value) onnx.Value {
	g := means.Graph
	var middles, halves, lows, highs []float64
	var byRatio, isWhole []bool
	for _, n := range h.numbers {
		middles = append(middles, n.middle)
		halves = append(halves, n.half)
		lows = append(lows, n.Low)
		highs = append(highs, n.High)
		byRatio = append(byRatio, n.byRatio)
		isWhole = append(isWhole, n.Kind == envs.KindWhole)
	}
	count := len(h.numbers)
	x := means.Op("Clip", -1, 1).As(onnx.Float64).
		Mul(onnx.Constant(g, "action.half", halves, count)).
		Add(onnx.Constant(g, "action.middle", middles, count))
	x = x.Op("Exp").If(onnx.Constant(g, "action.by_ratio", byRatio, count), x)
	x = x.Op("Round").If(onnx.Constant(g, "action.whole", isWhole, count), x)
	return x.Max(onnx.Constant(g, "action.low", lows, count)).Min(onnx.Constant(g, "action.high", highs, count))
}

// exportNearest restates nearest, for a column of the number's values.
func (n *number) exportNearest(value, allowed onnx.Value) onnx.Value {
	own := allowed.Slice(1, n.maskAt, n.maskAt+n.Count())
	indices := value.Graph.Range(n.Count()).As(onnx.Float32)
	distances := indices.Sub(value.Sub(n.Low).As(onnx.Float32)).Abs()
	best := nn.ExportChoice(distances.Mul(-1), own).Unsqueeze(1)
	return best.If(own.As(onnx.Float32).Sum(1).Greater(0), -1).As(onnx.Float64).Add(n.Low)
}
