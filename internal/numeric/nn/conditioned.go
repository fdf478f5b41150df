package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Conditioned returns activation(x·W + b + context), where the rows of x come in
// groups of one size, and context has a row for each group. That is how a model
// scores each of several candidates in the light of one state.
func (d *Dense) Conditioned(t *Tape, x, context *Value) *Value {
	y := t.Matrix(x.Rows(), d.W.Cols)
	d.affine(t, y, x.Matrix)
	sum := Record(t, y, denseStep{layer: d, x: x})

	size := y.Rows() / context.Rows()
	if size*context.Rows() != y.Rows() {
		panic("nn: the rows do not come in groups of one size")
	}
	ones := t.Matrix(size, 1) // whose product with a row repeats it, in one kernel
	for i := range ones.Data {
		ones.Data[i] = 1
	}
	for group := range context.Rows() {
		kernel.MulAdd(y.Slice(group*size, (group+1)*size), ones, context.Slice(group, group+1))
	}
	d.Activation.apply(y.Data)
	return d.Activation.record(t, Record(t, y, conditionedStep{sum: sum, context: context, size: size}))
}

type conditionedStep struct {
	sum, context *Value
	size         int // of a group
}

func (s *conditionedStep) Backward(t *Tape, dy Matrix) {
	dContext := t.Grad(s.context)
	for group := range dContext.Rows() {
		kernel.AddRows(dContext.Row(group), dy.Slice(group*s.size, (group+1)*s.size))
	}
	t.AddGrad(s.sum, dy)
}
