package nn

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/encoding/onnx"
)

// Export is Forward in an ONNX graph. The last axis of x is the layer's inputs.
func (d *Dense) Export(w *Weights, x onnx.Value) onnx.Value {
	product := x.Op("MatMul", onnx.Constant(x.Graph, d.W.Name, d.W.In(w.Values).Data, d.W.Rows, d.W.Cols))
	return d.Activation.Export(product.Add(onnx.Constant(x.Graph, d.B.Name, d.B.In(w.Values).Data, d.B.Cols)))
}

// Export is Forward in an ONNX graph.
func (a Activation) Export(x onnx.Value) onnx.Value {
	switch a {
	case Tanh:
		return x.Op("Tanh")
	case ReLU:
		return x.Op("Relu")
	}
	return x
}

// Export implements Network.
func (m MLP) Export(w *Weights, x onnx.Value) onnx.Value {
	for i := range m {
		x = m[i].Export(w, x)
	}
	return x
}

// Export is Forward in an ONNX graph, for x of shape [steps, batch, inputs]. It
// returns the final states, [batch, hidden].
func (g *GRU) Export(w *Weights, x onnx.Value) onnx.Value { return g.ExportFrom(w, x, onnx.Value{}) }

// ExportFrom is Export from given states, [1, batch, hidden]. The zero Value stands for 0.
func (g *GRU) ExportFrom(w *Weights, x, states onnx.Value) onnx.Value {
	var input, recurrent, bias []float32
	for _, gate := range []int{1, 0, 2} { // ONNX has z before r, and a row for each output
		input = append(input, w.transposed(&g.Input[gate].W).Data...)
		recurrent = append(recurrent, w.transposed(&g.Recurrent[gate]).Data...)
		bias = append(bias, g.Input[gate].B.In(w.Values).Data...)
	}
	hidden := g.Bias.Cols
	direction := "forward"
	if g.Reversed {
		direction = "reverse"
	}
	bias = slices.Concat(bias, make([]float32, 2*hidden), g.Bias.In(w.Values).Data)
	inputs := []onnx.Value{
		x, onnx.Constant(x.Graph, "gru.input", input, 1, 3*hidden, g.Input[0].W.Rows),
		onnx.Constant(x.Graph, "gru.recurrent", recurrent, 1, 3*hidden, hidden), onnx.Constant(x.Graph, "gru.bias", bias, 1, 6*hidden),
	}
	if states.Graph != nil {
		inputs = append(inputs, onnx.Value{}, states) // after the sequences' lengths, which are left out
	}
	return x.Graph.Node("GRU", []onnx.Type{onnx.Float32, onnx.Float32}, inputs,
		onnx.Attribute{Name: "hidden_size", Value: hidden}, onnx.Attribute{Name: "direction", Value: direction},
		onnx.Attribute{Name: "linear_before_reset", Value: 1})[1].Squeeze(0)
}

// ExportMask adds the input "allowed" to a graph.
func ExportMask(g *onnx.Graph, actions int) onnx.Value {
	return g.Input("allowed", onnx.Bool, onnx.Batch(actions), "Which actions may be taken.")
}

// ExportSoftmax is Scratch.Probabilities in an ONNX graph. Allowed may be the zero Value.
func ExportSoftmax(logits, allowed onnx.Value) onnx.Value {
	if allowed.Graph == nil {
		return logits.Op("Softmax")
	}
	return logits.If(allowed, -math.MaxFloat32).Op("Softmax").If(allowed, 0)
}

// ExportBest adds the output "action", which is Best of each row. Allowed may be the zero Value.
func ExportBest(scores, allowed onnx.Value) {
	if allowed.Graph == nil {
		scores.Graph.Output("action", scores.ArgMax(), onnx.Batch(), "The best action, counted from 0.")
		return
	}
	some := allowed.As(onnx.Float32).Sum(1).Squeeze(1).Greater(0)
	scores.Graph.Output("action", ExportChoice(scores, allowed).If(some, -1), onnx.Batch(),
		"The best allowed action, counted from 0, or -1 if none is allowed.")
}

// ExportChoice is Best of each row, for rows that allow something.
func ExportChoice(scores, allowed onnx.Value) onnx.Value {
	return scores.If(allowed, math.Inf(-1)).ArgMax()
}
