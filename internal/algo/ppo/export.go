package ppo

import (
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

// ExportScores returns what the normaliser and the network make of observations,
// [batch, Actions], before any head gives it a meaning. Allowed may be the zero Value.
func (p *Policy) ExportScores(observation, allowed onnx.Value) onnx.Value {
	m := p.model
	g := observation.Graph
	width := p.model.Seen()
	if m.Described {
		return p.exportRows(observation, allowed)
	}
	x := observation.Sub(onnx.Constant(g, "observations.mean", p.observations.Mean[:width], width)).
		Div(onnx.Constant(g, "observations.deviation", p.observations.Deviation[:width], width))
	return m.policy.Export(p.weights, x.Op("Clip", -mostDeviations, mostDeviations))
}
