package dqn

import (
	"github.com/troupe/troupe/internal/nn"
	"github.com/troupe/troupe/internal/onnx"
)

// Export is Greedy in the graph of observation, which is float32 of shape [batch,
// Observations]. It adds the input "allowed", and the outputs "values" and "action".
func (m *Model) Export(weights []float32, observation onnx.Value) {
	values := m.net.Export(nn.NewWeights(&m.Layout, weights), observation)
	observation.Graph.Output("values", values, onnx.Batch(m.Actions), "Each action's value, allowed or not.")
	nn.ExportBest(values, nn.ExportMask(observation.Graph, m.Actions))
}
