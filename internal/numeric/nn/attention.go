package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Attention lets each row of x read from a memory M that all of them share, in
// Luong's general form: y = softmax((x·W + b)·Mᵀ)·M.
type Attention struct{ Query Dense }

// NewAttention adds attention over rows of a width to a layout.
func NewAttention(l *Layout, name string, inputs, width int) Attention {
	return Attention{Query: NewDense(l, name+".query", inputs, width, 1)}
}

// A Memory is the rows that Attention reads, and their gradient so far.
type Memory struct {
	Values, Grad Matrix
	turned       Matrix
}

// NewMemory wraps rows, which it keeps.
func NewMemory(s *Scratch, rows Matrix) Memory {
	m := Memory{Values: rows, Grad: s.Zeros(rows.Rows(), rows.Cols), turned: s.Matrix(rows.Cols, rows.Rows())}
	kernel.Transpose(m.turned, rows)
	return m
}

// Forward returns x, the queries, the shares of each row of the memory, and y.
func (a *Attention) Forward(s *Scratch, w *Weights, x Matrix, m *Memory) Tape {
	query := a.Query.Forward(s, w, x)
	scores := s.Matrix(x.Rows(), m.Values.Rows())
	y := s.Matrix(x.Rows(), m.Values.Cols)
	kernel.Mul(scores, query, m.turned)
	shares, _ := Softmax(s, scores, nil)
	kernel.Mul(y, shares, m.Values)
	return append(s.Tape(4)[:0], x, query, shares, y)
}

// Accumulate adds to the gradients of the weights and of the memory, and returns that of x.
func (a *Attention) Accumulate(s *Scratch, w *Weights, grad []float32, tape Tape, m *Memory, dy Matrix) Matrix {
	x := tape[0]
	query := tape[1]
	shares := tape[2]
	dScores := s.Matrix(shares.Rows(), shares.Cols)
	dQuery := s.Matrix(query.Rows(), query.Cols)
	kernel.Mul(dScores, dy, m.turned)
	for i := range shares.Rows() {
		var mean float32
		row := dScores.Row(i)
		for j, share := range shares.Row(i) {
			mean += float32(share * row[j])
		}
		for j, share := range shares.Row(i) {
			row[j] = share * (row[j] - mean)
		}
	}
	kernel.TransposeMulAdd(m.Grad, shares, dy)
	kernel.TransposeMulAdd(m.Grad, dScores, query)
	kernel.Mul(dQuery, dScores, m.Values)
	a.Query.Accumulate(s, grad, x, dQuery)
	return a.Query.Backward(s, w, dQuery)
}
