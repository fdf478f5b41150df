package kernel

// fused are an instruction set's widest panel, with an activation that is applied
// before the sums leave the registers. They are nil in a set that has too few.
type fused struct{ thenTanh, thenTanhBack panel }

// AffineTanh is Affine, and then Tanh of dst.
func AffineTanh(dst, a, b Matrix, bias []float32) {
	check(len(bias) == dst.Cols)
	if !fuse(active.thenTanh, dst, a, b, bias, 0) {
		Affine(dst, a, b, bias)
		Tanh(dst.Data, dst.Data)
	}
}

// MulTanhBack is Mul, and then TanhBack of dst.
func MulTanhBack(dst, a, b Matrix, y []float32) {
	check(len(y) == len(dst.Data))
	if !fuse(active.thenTanhBack, dst, a, b, y, dst.Cols) {
		Mul(dst, a, b)
		TanhBack(dst.Data, y)
	}
}

// fuse runs a fused panel across dst, and reports whether there is one that fits.
func fuse(run panel, dst, a, b Matrix, start []float32, startRow int) bool {
	width := active.lanes * len(active.panels)
	rows := a.Rows()
	if run == nil || dst.Cols&(width-1) != 0 || rows == 0 {
		return false
	}
	check(b.Cols == dst.Cols && len(b.Data) == a.Cols*b.Cols && len(dst.Data) == rows*dst.Cols)
	for col := 0; col < dst.Cols; col += width {
		run(&dst.Data[col], &start[col], &a.Data[0], &b.Data[col], rows, a.Cols, active.lanes, 4*dst.Cols, 4*startRow, 4*a.Cols, 4, 4*b.Cols)
	}
	return true
}
