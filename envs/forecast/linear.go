package forecast

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

const (
	lags       = 24
	terms      = lags + 4 // and the three rows around a day before, and a constant
	linearRows = 20_000   // the most that are fitted, which are the latest
)

// Linear is autoregression on 24 lags and the day before, fitted to the least
// absolute error by iteratively reweighted least squares. It looks further than
// one step by taking each forecast for the next row.
func Linear(c *Client, column Column) Rule {
	x, first := column.Held()
	var rows []int
	var mean, scale float64                                             // of the values, and of their changes
	warm := first + 1 + min(max(lags, c.Season()+1), (c.Train-first)/2) // rows before this lack some of their terms
	for t := max(warm, first+1, c.Train-linearRows); t < c.Train; t++ {
		if !math.IsNaN(column.Values[t]) {
			rows = append(rows, t)
			mean += x[t]
			scale += math.Abs(x[t] - x[t-1])
		}
	}
	if scale == 0 || len(rows) < terms {
		return Persistence(c, column)
	}
	mean /= float64(len(rows))
	scale /= float64(len(rows))
	// Measured from the last value, the terms span the same models and are far better conditioned.
	season := max(c.Season(), 2)
	fill := func(row []float32, x []float64, first, t int) {
		for i := range lags - 1 {
			row[i] = float32((before(x, first, t, i+2) - x[t-1]) / scale)
		}
		for i := range 3 {
			row[lags-1+i] = float32((before(x, first, t, season-1+i) - x[t-1]) / scale)
		}
		row[lags+2] = float32((x[t-1] - mean) / scale)
		row[lags+3] = 1
	}
	design := kernel.Matrix{Cols: terms + 1, Data: make([]float32, len(rows)*(terms+1))}
	for i, t := range rows {
		fill(design.Row(i), x, first, t)
		design.Row(i)[terms] = float32((x[t] - x[t-1]) / scale)
	}

	coefficients := leastAbsolute(design)
	row := make([]float32, terms)
	var path []float64 // the rows that the terms reach back to, and then the forecasts
	return func(known Known, leads []int, forecasts []float64) {
		dropped := max(len(known.Values)-max(lags, season+1), 0)
		path = append(path[:0], known.Values[dropped:]...)
		origin := len(path) - 1
		for i, lead := range leads {
			for t := len(path); t <= origin+lead; t++ {
				fill(row, path, known.First-dropped, t)
				next := path[t-1] + float64(scale*kernel.Dot(row, coefficients))
				if !(math.Abs(next) <= MaxValue) { // an unstable fit has run away
					next = path[t-1]
				}
				path = append(path, max(next, known.Floor))
			}
			forecasts[i] = path[origin+lead]
		}
	}
}

// before returns the value so many rows before row t, or the last one if the
// series does not go back that far.
func before(x []float64, first, t, lag int) float64 {
	if t-lag < first {
		return x[t-1]
	}
	return x[t-lag]
}

// leastAbsolute fits the last column of design from the others.
func leastAbsolute(design kernel.Matrix) []float32 {
	like := func(rows, cols int) kernel.Matrix {
		return kernel.Matrix{Cols: cols, Data: make([]float32, rows*cols)}
	}
	fit := like(1, terms+1)
	misses := like(design.Rows(), 1)
	weighted := like(design.Rows(), terms+1)
	gram := like(terms+1, terms+1)
	fit.Data[terms] = -1
	normal := mat.NewSymDense(terms, nil)
	target := mat.NewVecDense(terms, nil)
	solution := new(mat.VecDense)
	for pass := range 30 {
		kernel.AffineTransposed(misses, design, fit, []float32{0})
		floor := max(math.Ldexp(1, -pass/2), 0.005) // on a miss, so that no weight is infinite
		for i, miss := range misses.Data {
			kernel.Scale(weighted.Row(i), design.Row(i), float32(1/max(math.Abs(float64(miss)), floor)))
		}
		clear(gram.Data)
		kernel.TransposeMulAdd(gram, weighted, design)
		for i := range terms {
			for j := range i {
				normal.SetSym(i, j, float64(gram.Row(i)[j]))
			}
			normal.SetSym(i, i, float64(float64(gram.Row(i)[i])*(1+1e-5))+1e-3) // a ridge, for terms that repeat others
			target.SetVec(i, float64(gram.Row(i)[terms]))
		}
		var cholesky mat.Cholesky
		if !cholesky.Factorize(normal) || cholesky.SolveVecTo(solution, target) != nil {
			break
		}
		for i := range terms {
			fit.Data[i] = float32(solution.AtVec(i))
		}
	}
	return fit.Data[:terms]
}
