package kernel

// A strided is a matrix whose element (i, j) is data[i·row + j·col]. A stride
// of 0 repeats a row or a value.
type strided struct {
	data     []float32
	row, col int
}

var zero, one = strided{data: make([]float32, 64)}, strided{data: []float32{1}}

// Mul sets dst = a·b.
func Mul(dst, a, b Matrix) {
	product(dst, b, &zero, &strided{data: a.Data, row: a.Cols, col: 1}, a.Rows(), a.Cols)
}

// MulAdd adds a·b to dst.
func MulAdd(dst, a, b Matrix) {
	product(dst, b, &strided{data: dst.Data, row: dst.Cols, col: 1}, &strided{data: a.Data, row: a.Cols, col: 1}, a.Rows(), a.Cols)
}

// Affine sets each row of dst to bias plus that row of a·b.
func Affine(dst, a, b Matrix, bias []float32) {
	check(len(bias) == dst.Cols)
	product(dst, b, &strided{data: bias, row: 0, col: 1}, &strided{data: a.Data, row: a.Cols, col: 1}, a.Rows(), a.Cols)
}

// TransposeMulAdd adds aᵀ·b to dst.
func TransposeMulAdd(dst, a, b Matrix) {
	product(dst, b, &strided{data: dst.Data, row: dst.Cols, col: 1}, &strided{data: a.Data, row: 1, col: a.Cols}, a.Cols, a.Rows())
}

func check(shapesMatch bool) {
	if !shapesMatch {
		panic(badShape)
	}
}

// A panel computes a few vectors' worth of a product's columns. Strides are in
// bytes, and lanes is how much of the last vector a masked panel uses.
type panel func(dst, start, a, b *float32, rows, depth, lanes, dstRow, startRow, aRow, aCol, bRow int)

type panels struct{ whole, masked panel }

// product sets dst = start + a·b, where a has so many rows and depth columns.
func product(dst, b Matrix, start, a *strided, rows, depth int) {
	check(b.Cols == dst.Cols && depth > 0 && len(b.Data) == depth*b.Cols && len(dst.Data) == rows*dst.Cols)
	if rows == 0 {
		return
	}
	if active.panels == nil {
		productGo(dst, b, start, a, rows, depth)
		return
	}
	for col := 0; col < dst.Cols; {
		set := &active
		if set.half != nil && dst.Cols-col <= set.half.lanes {
			set = set.half
		}
		lanes := set.lanes
		width := min(dst.Cols-col, lanes*len(set.panels))
		vectors := 1
		for vectors*lanes < width {
			vectors++
		}
		run := set.panels[vectors-1].whole
		last := width - (vectors-1)*lanes
		if last < lanes {
			run = set.panels[vectors-1].masked
		}
		run(&dst.Data[col], &start.data[col*start.col], &a.data[0], &b.Data[col],
			rows, depth, last, 4*dst.Cols, 4*start.row, 4*a.row, 4*a.col, 4*b.Cols)
		col += width
	}
}

func productGo(dst, b Matrix, start, a *strided, rows, depth int) {
	for i := range rows {
		sums := dst.Row(i)
		for j := range sums {
			sums[j] = start.data[i*start.row+j*start.col]
		}
		for k := range depth {
			x := a.data[i*a.row+k*a.col]
			for j, y := range b.Row(k) {
				sums[j] = fma(x, y, sums[j])
			}
		}
	}
}
