package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// An Activation is a function that is applied to each number of a matrix.
type Activation int

// These are the activations that a dense layer can apply as it goes.
const (
	Linear Activation = iota
	Tanh
	ReLU
)

// Forward returns the activation of x.
func (a Activation) Forward(t *Tape, x *Value) *Value {
	y := t.Clone(x.Matrix)
	a.apply(y.Data)
	return a.record(t, Record(t, y, sameStep{x: x}))
}

func (a Activation) apply(x []float32) {
	switch a {
	case Tanh:
		kernel.Tanh(x, x)
	case ReLU:
		kernel.ReLU(x, x)
	}
}

// record notes that apply has replaced the numbers of x, which nothing else may read.
func (a Activation) record(t *Tape, x *Value) *Value {
	switch a {
	case Tanh:
		y := Record(t, x.Matrix, tanhStep{x: x})
		y.tanhOf = x
		return y
	case ReLU:
		return Record(t, x.Matrix, reluStep{x: x})
	}
	return x
}

// Both slopes follow from the result, which is what x now holds.
type (
	tanhStep struct{ x *Value }
	reluStep struct{ x *Value }
)

func (s *tanhStep) Backward(t *Tape, dy Matrix) {
	kernel.TanhBack(dy.Data, s.x.Data)
	t.AddGrad(s.x, dy)
}

func (s *reluStep) Backward(t *Tape, dy Matrix) {
	kernel.ReLUBack(dy.Data, s.x.Data)
	t.AddGrad(s.x, dy)
}
