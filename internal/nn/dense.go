package nn

import (
	"fmt"

	"github.com/troupe/troupe/internal/kernel"
)

// Dense is the layer y = x·W + b.
type Dense struct {
	W, B      Tensor
	rectified bool // in an MLP, ReLU follows it in place of tanh
}

// narrow is the most outputs for which a layer works with Wᵀ, whose rows fill
// the vectors better.
const narrow = 4

// NewDense adds a dense layer to a layout.
func NewDense(l *Layout, name string, inputs, outputs int, gain float64) Dense {
	return Dense{W: l.Add(name+".weight", inputs, outputs, gain), B: l.Add(name+".bias", 1, outputs, 0)}
}

// Forward returns y.
func (d *Dense) Forward(s *Scratch, w *Weights, x Matrix) Matrix {
	y := s.Matrix(x.Rows, d.W.Cols)
	d.apply(y, w, x)
	return y
}

func (d *Dense) apply(y Matrix, w *Weights, x Matrix) {
	if y.Cols <= narrow {
		kernel.AffineTransposed(y, x, w.Transposed(&d.W), d.B.In(w.Values).Data)
	} else {
		kernel.Affine(y, x, d.W.In(w.Values), d.B.In(w.Values).Data)
	}
}

// Accumulate adds the layer's part of the gradient to grad.
func (d *Dense) Accumulate(s *Scratch, grad []float32, x, dy Matrix) {
	kernel.AddRows(d.B.In(grad).Data, dy)
	dw := d.W.In(grad)
	if dw.Cols > narrow {
		kernel.TransposeMulAdd(dw, x, dy)
		return
	}
	turned := s.Matrix(dw.Cols, dw.Rows)
	kernel.Transpose(turned, dw)
	kernel.TransposeMulAdd(turned, dy, x)
	kernel.Transpose(dw, turned)
}

// Backward returns the gradient of x.
func (d *Dense) Backward(s *Scratch, w *Weights, dy Matrix) Matrix {
	dx := s.Matrix(dy.Rows, d.W.Rows)
	kernel.Mul(dx, dy, w.Transposed(&d.W))
	return dx
}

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
		switch x = m[i].Forward(s, w, x); {
		case i == len(m)-1:
		case m[i].rectified:
			kernel.ReLU(x.Data, x.Data)
		default:
			kernel.Tanh(x.Data, x.Data)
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
		if dy = m[i].Backward(s, w, dy); m[i-1].rectified {
			kernel.ReLUBack(dy.Data, tape[i].Data)
		} else {
			kernel.TanhBack(dy.Data, tape[i].Data)
		}
	}
	m[0].Accumulate(s, grad, tape[0], dy)
	return dy
}
