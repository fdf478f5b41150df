package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Gather returns the given rows of x, which may repeat. In a graph, it takes each
// node's state to the edges that leave it. The list must not change before Backward.
func Gather(t *Tape, x *Value, rows []int32) *Value {
	return Record(t, t.Gather(x.Matrix, rows, x.Cols), gatherStep{x: x, rows: rows})
}

type gatherStep struct {
	x    *Value
	rows []int32
}

func (s *gatherStep) Backward(t *Tape, dy Matrix) { addToRows(t.Grad(s.x), s.rows, dy) }

// Scatter returns so many rows of zeros, with row i of x added to row rows[i]. In a
// graph, it sums the messages that reach each node. The list must not change before Backward.
func Scatter(t *Tape, x *Value, rows []int32, count int) *Value {
	y := t.Zeros(count, x.Cols)
	addToRows(y, rows, x.Matrix)
	return Record(t, y, scatterStep{x: x, rows: rows})
}

type scatterStep struct {
	x    *Value
	rows []int32
}

func (s *scatterStep) Backward(t *Tape, dy Matrix) { t.AddGrad(s.x, t.Gather(dy, s.rows, dy.Cols)) }

func addToRows(dst Matrix, rows []int32, from Matrix) {
	for i, row := range rows {
		sum := dst.Row(int(row))
		kernel.Add(sum, sum, from.Row(i))
	}
}
