package regress

import "math"

// SolveQuickly is Solve for small equations that are solved often, and need not have every digit right.
// It is Cholesky's method in a fixed order, so its bits are the same everywhere without
// exact residuals, which cost many times as much. It reads the lower triangle, and overwrites that.
func SolveQuickly(lower, b []float64) ([]float64, error) {
	n := len(b)
	x := make([]float64, n)
	for i := range n {
		row := lower[i*n:][:i+1]
		for j := range i {
			row[j] = (row[j] - Dot(row[:j], lower[j*n:][:j])) / lower[j*n+j]
		}
		pivot := row[i] - Dot(row[:i], row[:i])
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return nil, errSingular
		}
		row[i] = math.Sqrt(pivot)
		x[i] = (b[i] - Dot(row[:i], x[:i])) / row[i]
	}
	for i := n - 1; i >= 0; i-- {
		x[i] /= lower[i*n+i]
		AddScaled(x, -x[i], lower[i*n:][:i])
	}
	return x, nil
}
