package nn

import (
	"sync"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// A Tape is one pass through a model. It holds the weights that the layers read,
// the memory that they work in and, when learning, the steps that lead back.
//
//	t.Learn(weights, grad)
//	y := model.Forward(t, t.Input(x))
//	t.AddGrad(y, dy) // the derivative of the loss
//	t.Backward()
//
// The zero value is ready for Act or Learn, and stops allocating after a few
// passes. It is for one goroutine.
type Tape struct {
	Scratch
	weights *Weights
	grad    []float32   // of the weights; nil when only acting
	values  pool[Value] // in the order that they were computed
	pools   []interface{ reset() }
}

// A Value is a matrix on a tape. It is valid until the tape's next pass, and its
// numbers must not change before Backward, since a step may read them.
type Value struct {
	Matrix
	step      Step      // nil if nothing is learnt through it
	grad      []float32 // nil until something adds to it
	tanhOf    *Value    // if it is a tanh, which a dense layer goes back through in one kernel
	transpose *Value    // once one has been asked for
	pool      any       // that its step came from, which in the next pass is likely to be the same
}

// NeedsGrad reports whether anything is learnt from the value's gradient. A step
// may skip the work for a value that needs none.
func (v *Value) NeedsGrad() bool { return v.step != nil }

// A Step is the backward half of an operation.
type Step interface {
	// Backward is given dy, the gradient of the operation's result. It adds to the
	// gradients of its inputs, and of its weights. It owns dy, and may overwrite it.
	Backward(t *Tape, dy Matrix)
}

var tapes = sync.Pool{New: func() any { return new(Tape) }}

// Borrow returns a tape that may already have its memory.
func Borrow() *Tape { return tapes.Get().(*Tape) }

// Return gives back a borrowed tape.
func (t *Tape) Return() { tapes.Put(t) }

// Act starts a pass that records nothing. It takes back the memory of the last pass.
func (t *Tape) Act(w *Weights) { t.Learn(w, nil) }

// Learn starts a pass whose Backward adds to grad, which is laid out like the
// weights. It takes back the memory of the last pass.
func (t *Tape) Learn(w *Weights, grad []float32) {
	t.weights = w
	t.grad = grad
	t.Reset()
	t.values.reset()
	for _, p := range t.pools {
		p.reset()
	}
}

func (t *Tape) learning() bool { return t.grad != nil }

// Input puts a matrix on the tape, without copying it. It gets no gradient.
func (t *Tape) Input(m Matrix) *Value {
	v := t.values.take()
	v.Matrix = m
	v.step = nil
	v.grad = nil
	v.tanhOf = nil
	v.transpose = nil
	return v
}

// Record puts the result y of an operation on the tape, with the step that leads
// back from it. The step is a struct whose pointer is a Step. It is copied to the
// tape's own memory, and dropped if the tape is only acting.
func Record[S any, P interface {
	*S
	Step
}](t *Tape, y Matrix, step S) *Value {
	v := t.Input(y)
	if t.learning() {
		steps, ok := v.pool.(*pool[S])
		if !ok {
			steps = poolOf[S](t)
			v.pool = steps
		}
		kept := steps.take()
		*kept = step
		v.step = P(kept)
	}
	return v
}

// Backward runs the recorded steps from the last to the first, once AddGrad has
// given the results their gradients. It passes over values that got none, and
// uses up the pass.
func (t *Tape) Backward() {
	if !t.learning() {
		panic("nn: Backward on a tape that is only acting")
	}
	for i := t.values.used - 1; i >= 0; i-- {
		v := t.values.items[i]
		if v.step != nil && v.grad != nil {
			v.step.Backward(t, Matrix{Cols: v.Cols, Data: v.grad})
		}
	}
}

// AddGrad adds d to a value's gradient. It takes d over, so that a value which is
// used once costs no copy. The caller must not use d again.
func (t *Tape) AddGrad(v *Value, d Matrix) {
	switch {
	case len(d.Data) != len(v.Data):
		panic("nn: a gradient does not have the shape of its value")
	case v.grad == nil:
		v.grad = d.Data
	default:
		kernel.Add(v.grad, v.grad, d.Data)
	}
}

// Grad returns a value's gradient so far, for a step that adds to it in place.
func (t *Tape) Grad(v *Value) Matrix {
	if v.grad == nil {
		v.grad = t.Zeros(v.Rows(), v.Cols).Data
	}
	return Matrix{Cols: v.Cols, Data: v.grad}
}

// Weight returns a tensor's values in this pass.
func (t *Tape) Weight(of *Tensor) Matrix { return of.In(t.weights.Values) }

// WeightGrad returns a tensor's gradient so far, for a step to add to.
func (t *Tape) WeightGrad(of *Tensor) Matrix { return of.In(t.grad) }

// A pool hands out the same items in every pass.
type pool[T any] struct {
	items []*T
	used  int
}

func (p *pool[T]) reset() { p.used = 0 }

// take returns an item, which still holds what an earlier pass left in it.
func (p *pool[T]) take() *T {
	if p.used == len(p.items) {
		p.items = append(p.items, new(T))
	}
	p.used++
	return p.items[p.used-1]
}

// poolOf returns the tape's pool of a type.
func poolOf[T any](t *Tape) *pool[T] {
	for _, each := range t.pools {
		if p, ok := each.(*pool[T]); ok {
			return p
		}
	}
	p := new(pool[T])
	t.pools = append(t.pools, p)
	return p
}
