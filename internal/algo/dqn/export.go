package dqn

import (
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// Export returns each action's value in an ONNX graph, for float32 observations of shape [batch, Observations].
func (m *Model) Export(weights []float32, observation onnx.Value) onnx.Value {
	return m.net.Export(nn.NewWeights(&m.Layout, weights), observation)
}
