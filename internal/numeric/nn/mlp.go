package nn

import (
	"fmt"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// An MLP is dense layers with tanh between them.
type MLP []Dense

// NewMLP adds a perceptron to a layout. The last layer starts with lastGain.
func NewMLP(l *Layout, name string, inputs int, hidden []int, outputs int, lastGain float64) MLP {
	var m MLP
	for i, width := range hidden {
		m = append(m, NewDense(l, fmt.Sprintf("%s.%d", name, i), inputs, width, 1))
		inputs = width
	}
	return append(m, NewDense(l, fmt.Sprintf("%s.%d", name, len(hidden)), inputs, outputs, lastGain))
}

// Rectify puts ReLU between the layers in place of tanh.
func (m MLP) Rectify() {
	for i := range m {
		m[i].rectified = true
	}
}

// Forward returns each layer's input, and then the output.
func (m MLP) Forward(s *Scratch, w *Weights, x Matrix) Tape {
	tape := s.Tape(len(m) + 1)
	for i := range m {
		tape[i] = x
		if i < len(m)-1 {
			x = m[i].activate(s, w, x)
		} else {
			x = m[i].Forward(s, w, x)
		}
	}
	tape[len(m)] = x
	return tape
}

// Accumulate adds the gradient of the weights to grad. It returns the gradient
// of the first layer's output, which m[0].Backward turns into that of the input.
func (m MLP) Accumulate(s *Scratch, w *Weights, grad []float32, tape Tape, dy Matrix) Matrix {
	for i := len(m) - 1; i > 0; i-- {
		m[i].Accumulate(s, grad, tape[i], dy)
		dy = m[i].backwardThrough(s, w, dy, tape[i])
	}
	m[0].Accumulate(s, grad, tape[0], dy)
	return dy
}

// activate is Forward, and then the activation.
func (d *Dense) activate(s *Scratch, w *Weights, x Matrix) Matrix {
	y := s.Matrix(x.Rows(), d.W.Cols)
	switch {
	case d.rectified:
		d.apply(y, w, x)
		kernel.ReLU(y.Data, y.Data)
	case y.Cols <= narrow:
		d.apply(y, w, x)
		kernel.Tanh(y.Data, y.Data)
	default:
		kernel.AffineTanh(y, x, d.W.In(w.Values), d.B.In(w.Values).Data)
	}
	return y
}

// backwardThrough is Backward, and then back through the activation that gave x.
func (d *Dense) backwardThrough(s *Scratch, w *Weights, dy, x Matrix) Matrix {
	if d.rectified {
		dx := d.Backward(s, w, dy)
		kernel.ReLUBack(dx.Data, x.Data)
		return dx
	}
	dx := s.Matrix(dy.Rows(), d.W.Rows)
	kernel.MulTanhBack(dx, dy, w.transposed(&d.W), x.Data)
	return dx
}
