package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Dense is the layer y = x·W + b.
type Dense struct {
	W, B      Tensor
	rectified bool // its MLP has ReLU between the layers in place of tanh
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
	y := s.Matrix(x.Rows(), d.W.Cols)
	d.apply(y, w, x)
	return y
}

func (d *Dense) apply(y Matrix, w *Weights, x Matrix) {
	if y.Cols <= narrow {
		kernel.AffineTransposed(y, x, w.transposed(&d.W), d.B.In(w.Values).Data)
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
	turned := s.Matrix(dw.Cols, dw.Rows())
	kernel.Transpose(turned, dw)
	kernel.TransposeMulAdd(turned, dy, x)
	kernel.Transpose(dw, turned)
}

// Backward returns the gradient of x.
func (d *Dense) Backward(s *Scratch, w *Weights, dy Matrix) Matrix {
	dx := s.Matrix(dy.Rows(), d.W.Rows)
	kernel.Mul(dx, dy, w.transposed(&d.W))
	return dx
}
