package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Dense is the layer y = activation(x·W + b).
type Dense struct {
	W, B       Tensor
	Activation Activation
}

// narrow is the most outputs for which a layer works with Wᵀ, whose rows fill
// the vectors better.
const narrow = 4

// NewDense adds a dense layer to a layout. Its activation is Linear.
func NewDense(l *Layout, name string, inputs, outputs int, gain float64) Dense {
	return Dense{W: l.Add(name+".weight", inputs, outputs, gain), B: l.Add(name+".bias", 1, outputs, 0)}
}

// Forward returns y.
func (d *Dense) Forward(t *Tape, x *Value) *Value {
	y := t.Matrix(x.Rows(), d.W.Cols)
	if d.Activation == Tanh && y.Cols > narrow {
		kernel.AffineTanh(y, x.Matrix, t.Weight(&d.W), t.Weight(&d.B).Data)
	} else {
		d.affine(t, y, x.Matrix)
		d.Activation.apply(y.Data)
	}
	if !t.learning() {
		return t.Input(y)
	}
	return d.Activation.record(t, Record(t, y, denseStep{layer: d, x: x}))
}

// affine sets y = x·W + b.
func (d *Dense) affine(t *Tape, y, x Matrix) {
	if y.Cols <= narrow {
		kernel.AffineTransposed(y, x, t.weights.transposed(&d.W), t.Weight(&d.B).Data)
	} else {
		kernel.Affine(y, x, t.Weight(&d.W), t.Weight(&d.B).Data)
	}
}

// A denseStep leads back from x·W + b.
type denseStep struct {
	layer *Dense
	x     *Value
}

func (s *denseStep) Backward(t *Tape, dy Matrix) {
	x := s.x
	s.layer.addWeightGrads(t, x.Matrix, dy)
	if !x.NeedsGrad() {
		return
	}
	dx := t.Matrix(dy.Rows(), x.Cols)
	turned := t.weights.transposed(&s.layer.W)
	if x.tanhOf != nil {
		kernel.MulTanhBack(dx, dy, turned, x.Data)
		t.AddGrad(x.tanhOf, dx)
		return
	}
	kernel.Mul(dx, dy, turned)
	t.AddGrad(x, dx)
}

// addWeightGrads adds xᵀ·dy to the gradient of W, and the rows of dy to that of b.
func (d *Dense) addWeightGrads(t *Tape, x, dy Matrix) {
	kernel.AddRows(t.WeightGrad(&d.B).Data, dy)
	dw := t.WeightGrad(&d.W)
	if dw.Cols > narrow {
		kernel.TransposeMulAdd(dw, x, dy)
		return
	}
	turned := t.Matrix(d.W.Cols, d.W.Rows)
	kernel.Transpose(turned, dw)
	kernel.TransposeMulAdd(turned, dy, x)
	kernel.Transpose(dw, turned)
}
