package nn

import "github.com/troupe/troupe/internal/numeric/kernel"

// Reshape returns the numbers of x in rows of another width.
func Reshape(t *Tape, x *Value, cols int) *Value {
	return Record(t, Matrix{Cols: cols, Data: x.Data}, sameStep{x: x})
}

// A sameStep leads back from a value that has the numbers of x.
type sameStep struct{ x *Value }

func (s *sameStep) Backward(t *Tape, dy Matrix) { t.AddGrad(s.x, dy) }

// Columns returns so many columns of x, from the first given.
func Columns(t *Tape, x *Value, first, cols int) *Value {
	return Record(t, t.Columns(x.Matrix, first, cols), columnsStep{x: x, first: first})
}

type columnsStep struct {
	x     *Value
	first int
}

func (s *columnsStep) Backward(t *Tape, dy Matrix) {
	dx := t.Grad(s.x)
	for i := range dy.Rows() {
		part := dx.Row(i)[s.first : s.first+dy.Cols]
		kernel.Add(part, part, dy.Row(i))
	}
}

// Concat returns values of one height side by side.
func Concat(t *Tape, parts ...*Value) *Value {
	var cols int
	for _, part := range parts {
		cols += part.Cols
	}
	y := t.Matrix(parts[0].Rows(), cols)
	at := 0
	for i := range y.Rows() {
		for _, part := range parts {
			at += copy(y.Data[at:], part.Row(i))
		}
	}
	kept := poolOf[[]*Value](t).take() // so that the caller's list can stay on its stack
	*kept = append((*kept)[:0], parts...)
	return Record(t, y, concatStep{parts: *kept})
}

type concatStep struct{ parts []*Value }

func (s *concatStep) Backward(t *Tape, dy Matrix) {
	first := 0
	for _, part := range s.parts {
		if part.NeedsGrad() {
			t.AddGrad(part, t.Columns(dy, first, part.Cols))
		}
		first += part.Cols
	}
}
