package nn

import "slices"

// A Scratch hands out the memory of one pass through a model, and takes it all
// back at once. Its methods work on plain matrices, and record nothing. The zero
// value is ready, and soon stops allocating.
type Scratch struct {
	memory  []float32
	used    int
	indices []int32
	mask    []bool
}

// Reset takes back everything that was handed out.
func (s *Scratch) Reset() {
	s.used = 0
	s.indices = s.indices[:0]
	s.mask = s.mask[:0]
}

// Matrix returns a matrix with arbitrary contents.
func (s *Scratch) Matrix(rows, cols int) Matrix {
	return Matrix{Cols: cols, Data: s.Vector(rows * cols)}
}

// Zeros returns a matrix of zeros.
func (s *Scratch) Zeros(rows, cols int) Matrix {
	m := s.Matrix(rows, cols)
	clear(m.Data)
	return m
}

// Clone returns a copy of a matrix.
func (s *Scratch) Clone(m Matrix) Matrix {
	return Matrix{Cols: m.Cols, Data: append(s.Vector(len(m.Data))[:0], m.Data...)}
}

// Vector returns n arbitrary values.
func (s *Scratch) Vector(n int) []float32 {
	from := s.used
	s.used += aligned(n)
	if s.used > len(s.memory) {
		s.memory = make([]float32, max(2*s.used, 1<<13)) // what was handed out keeps the old memory
	}
	return s.memory[from : from+n : from+n]
}

// Indices returns n arbitrary row numbers.
func (s *Scratch) Indices(n int) []int32 { return extend(&s.indices, n) }

// Mask returns n arbitrary truth values.
func (s *Scratch) Mask(n int) []bool { return extend(&s.mask, n) }

func extend[T any](list *[]T, n int) []T {
	from := len(*list)
	*list = slices.Grow(*list, n)[:from+n]
	return (*list)[from:]
}

// Left returns the first columns of a matrix, which may be the matrix itself.
func (s *Scratch) Left(from Matrix, cols int) Matrix {
	if cols == from.Cols {
		return from
	}
	return s.Columns(from, 0, cols)
}

// Columns returns a copy of so many columns of a matrix, from the first given.
func (s *Scratch) Columns(from Matrix, first, cols int) Matrix {
	m := s.Matrix(from.Rows(), cols)
	for i := range m.Rows() {
		copy(m.Row(i), from.Row(i)[first:])
	}
	return m
}

// Gather returns the first columns of the given rows of a matrix.
func (s *Scratch) Gather(from Matrix, rows []int32, cols int) Matrix {
	m := s.Matrix(len(rows), cols)
	if cols < 4 || cols > 16 {
		for i, row := range rows {
			copy(m.Row(i), from.Row(int(row)))
		}
		return m
	}
	// These rows are too short to be worth a call each, so they move in fours, of which the last may overlap.
	for j := 0; j < cols; j += 4 {
		j := min(j, cols-4)
		for i, row := range rows {
			to := i*cols + j
			at := int(row)*from.Cols + j
			four := [4]float32(from.Data[at : at+4])
			*(*[4]float32)(m.Data[to : to+4]) = four
		}
	}
	return m
}
