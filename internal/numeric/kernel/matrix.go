package kernel

// A Matrix is a row-major view of memory that the caller owns.
//
// It has no field for its rows, since Go keeps at most four words in registers.
// A fifth would send every copy through memory, where it waits for the stores of
// the kernel before it.
type Matrix struct {
	Cols int
	Data []float32
}

// Rows returns how many rows there are: none, if they have no columns.
func (m Matrix) Rows() int { return int(uint32(len(m.Data)) / uint32(max(m.Cols, 1))) }

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// Slice returns the rows from one index up to another.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{Cols: m.Cols, Data: m.Data[from*m.Cols : to*m.Cols]}
}

// Transpose sets dst = aᵀ.
func Transpose(dst, a Matrix) {
	rows := dst.Cols
	cols := a.Cols
	check(len(a.Data) == rows*cols && len(dst.Data) == rows*cols)
	if rows == 1 || cols == 1 {
		copy(dst.Data, a.Data)
		return
	}
	var tall, wide int // the part of a that is whole squares
	if active.turn != nil && min(rows, cols) >= square {
		tall = rows / square * square
		wide = cols / square * square
	}
	for i := 0; i < tall; i += square {
		active.turn(&dst.Data[i], &a.Data[i*cols], wide/square, 4*rows, 4*cols)
	}
	transposeGo(dst, a, 0, tall, wide)
	transposeGo(dst, a, tall, rows, 0)
}

// square is the side of the blocks that an instruction set may transpose in registers.
const square = 8

// transposeGo does some of a's rows, from a column on. Its inner loop runs along the longer side.
func transposeGo(dst, a Matrix, from, to, left int) {
	if to-from > a.Cols-left {
		for j := left; j < a.Cols; j++ {
			row := dst.Row(j)[from:to]
			at := from*a.Cols + j
			for i := range row {
				row[i] = a.Data[at]
				at += a.Cols
			}
		}
		return
	}
	for i := from; i < to; i++ {
		at := left*dst.Cols + i
		for _, x := range a.Row(i)[left:] {
			dst.Data[at] = x
			at += dst.Cols
		}
	}
}
