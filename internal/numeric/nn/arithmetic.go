package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Parameter puts a tensor on the tape as a value, such as a table of embeddings.
func Parameter(t *Tape, of *Tensor) *Value {
	return Record(t, t.Weight(of), parameterStep{of: of})
}

type parameterStep struct{ of *Tensor }

func (s *parameterStep) Backward(t *Tape, dy Matrix) {
	grad := t.WeightGrad(s.of).Data
	kernel.Add(grad, grad, dy.Data)
}

// Add returns a + b.
func Add(t *Tape, a, b *Value) *Value {
	y := t.Matrix(a.Rows(), b.Cols)
	kernel.Add(y.Data, a.Data, b.Data)
	return Record(t, y, addStep{a: a, b: b})
}

type addStep struct{ a, b *Value }

func (s *addStep) Backward(t *Tape, dy Matrix) {
	if s.b.NeedsGrad() {
		t.AddGrad(s.b, t.Clone(dy))
	}
	t.AddGrad(s.a, dy)
}

// Mul returns the matrix product a·b.
func Mul(t *Tape, a, b *Value) *Value {
	y := t.Matrix(a.Rows(), b.Cols)
	kernel.Mul(y, a.Matrix, b.Matrix)
	return Record(t, y, mulStep{a: a, b: b})
}

type mulStep struct{ a, b *Value }

func (s *mulStep) Backward(t *Tape, dy Matrix) {
	if s.a.NeedsGrad() {
		da := t.Matrix(dy.Rows(), s.a.Cols)
		kernel.Mul(da, dy, Transpose(t, s.b).Matrix)
		t.AddGrad(s.a, da)
	}
	if s.b.NeedsGrad() {
		kernel.TransposeMulAdd(t.Grad(s.b), s.a.Matrix, dy)
	}
}

// Transpose returns xᵀ. It is worked out once, however often it is asked for.
func Transpose(t *Tape, x *Value) *Value {
	if x.transpose == nil {
		y := t.Matrix(x.Cols, x.Rows())
		kernel.Transpose(y, x.Matrix)
		x.transpose = Record(t, y, transposeStep{x: x})
		x.transpose.transpose = x
	}
	return x.transpose
}

type transposeStep struct{ x *Value }

func (s *transposeStep) Backward(t *Tape, dy Matrix) {
	dx := t.Matrix(dy.Cols, s.x.Cols)
	kernel.Transpose(dx, dy)
	t.AddGrad(s.x, dx)
}
