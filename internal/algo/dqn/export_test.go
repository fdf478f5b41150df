package dqn

import (
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

func TestONNXRuntimeGivesTheSameValues(t *testing.T) {
	shape := envs.Shape{Observations: 5, Actions: 3}
	rng := random.New(1, "weights")
	m := NewModel(shape, []int{16, 8})
	g := &onnx.Graph{Doc: "Values."}
	states := onnxtest.Draw(shape, 100, 3)
	weights := make([]float32, m.Size)
	for i := range weights {
		weights[i] = float32(0.4 * rng.Normal())
	}
	g.Output("values", m.Export(weights, g.Input("observation", onnx.Float32, onnx.Batch(5), "Anything.")), onnx.Batch(3), "Values.")
	ours := m.fixedValues(new(nn.Tape), nn.NewWeights(&m.Layout, weights), m.rows(states.Observations)).Data
	onnxtest.Match(t, "values", onnxtest.Run(t, g, states.Feed(100))[0]["values"], ours, 1)
}
