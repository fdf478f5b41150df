package kernel

// A rowSum adds so many columns of each row of a to dst. The stride is in bytes.
type rowSum struct {
	cols int
	run  func(dst, a *float32, rows, aRow int)
}

// AddRows adds every row of a to dst, in order.
func AddRows(dst []float32, a Matrix) {
	rows := a.Rows()
	check(len(dst) == a.Cols && rows > 0)
	for _, sum := range active.rowSums {
		if a.Cols&(sum.cols-1) == 0 {
			for col := 0; col < a.Cols; col += sum.cols {
				sum.run(&dst[col], &a.Data[col], rows, 4*a.Cols)
			}
			return
		}
	}
	product(Matrix{Cols: a.Cols, Data: dst}, a, &strided{data: dst, row: 0, col: 1}, &one, 1, rows)
}
