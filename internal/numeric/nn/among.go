package nn

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/kernel"
)

// Among is self-attention within sets: x is a run of sets of one size, and each row reads from
// the allowed rows of its own set. The others have no effect on it at all. Allowed is empty,
// or has a value for each row and allows one of each set. It must not change before Backward.
func (a *Attention) Among(t *Tape, x *Value, size int, allowed []bool) *Value {
	step := amongStep{queries: a.Query.Forward(t, x), x: x, size: size, allowed: allowed, work: poolOf[Scratch](t).take()}
	y := t.Matrix(x.Rows(), x.Cols)
	for first := 0; first < y.Rows(); first += size {
		_, memory, shares := step.attend(first)
		kernel.Mul(y.Slice(first, first+size), shares, memory)
	}
	return Record(t, y, step)
}

// An amongStep works out each set's shares again on the way back. They grow as
// the square of a set, so it keeps only one set's at a time.
type amongStep struct {
	queries, x *Value
	size       int
	allowed    []bool
	work       *Scratch
}

// attend returns the allowed rows of the set that begins at a row, their values M, and the
// shares P = softmax(Q·Mᵀ). They are valid until the next call.
func (s *amongStep) attend(first int) (rows []int32, memory, shares Matrix) {
	s.work.Reset()
	rows = s.work.Indices(s.size)[:0]
	for row := first; row < first+s.size; row++ {
		if len(s.allowed) == 0 || s.allowed[row] {
			rows = append(rows, int32(row))
		}
	}
	memory = s.work.Gather(s.x.Matrix, rows, s.x.Cols)
	scores := s.againstRows(s.queries.Slice(first, first+s.size), memory)
	return rows, memory, s.work.Probabilities(scores, nil)
}

// againstRows returns a·bᵀ.
func (s *amongStep) againstRows(a, b Matrix) Matrix {
	turned := s.work.Matrix(b.Cols, b.Rows())
	kernel.Transpose(turned, b)
	product := s.work.Matrix(a.Rows(), b.Rows())
	kernel.Mul(product, a, turned)
	return product
}

// Backward uses dQ = dS·M and dM = Pᵀ·dy + dSᵀ·Q, where dS leads back through the softmax from dy·Mᵀ.
func (s *amongStep) Backward(t *Tape, dy Matrix) {
	dQueries := t.Matrix(dy.Rows(), dy.Cols)
	for first := 0; first < dy.Rows(); first += s.size {
		end := first + s.size
		rows, memory, shares := s.attend(first)
		dScores := s.againstRows(dy.Slice(first, end), memory)
		softmaxBack(dScores, shares)
		kernel.Mul(dQueries.Slice(first, end), dScores, memory)

		dMemory := s.work.Zeros(len(rows), dy.Cols)
		kernel.TransposeMulAdd(dMemory, shares, dy.Slice(first, end))
		kernel.TransposeMulAdd(dMemory, dScores, s.queries.Slice(first, end))
		addToRows(t.Grad(s.x), rows, dMemory)
	}
	t.AddGrad(s.queries, dQueries)
}

// ExportAmong is Among in an ONNX graph, for x of shape [sets, size, width].
// Allowed is [sets, size], or the zero Value.
func (a *Attention) ExportAmong(w *Weights, x, allowed onnx.Value) onnx.Value {
	if allowed.Graph != nil {
		x = x.If(allowed.Unsqueeze(2), 0) // since a share of 0 would not cancel an infinite value
	}
	scores := a.Query.Export(w, x).Op("MatMul", x.Transpose(0, 2, 1))
	if allowed.Graph != nil {
		scores = scores.If(allowed.Unsqueeze(1), -math.MaxFloat32)
	}
	return scores.Op("Softmax").Op("MatMul", x)
}
