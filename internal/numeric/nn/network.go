package nn

import "github.com/troupe/troupe/internal/encoding/onnx"

// A Network maps each row of its input to a row of outputs. It is all that a
// learning rule knows of the model that it trains.
type Network interface {
	Forward(t *Tape, x *Value) *Value
	// Export is Forward in an ONNX graph.
	Export(w *Weights, x onnx.Value) onnx.Value
	// Head returns the linear layer that gives the outputs, so that they can be rescaled.
	Head() *Dense
}

// An Architecture adds a network to a layout, with tensors whose names begin with
// name. Its head starts with headGain.
type Architecture func(l *Layout, name string, inputs, outputs int, headGain float64) Network
