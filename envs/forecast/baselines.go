package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// A Baseline fits a Rule to a column's training rows.
type Baseline func(c *Client, column Column) Rule

// A Rule predicts row t of some Held values from the rows before it. The first that is known is before t.
type Rule func(x []float64, first, t int) float64

// Predict predicts each test row of a column from the rows so many steps before it,
// by taking each prediction for the next row. It is NaN where none of those is known.
func (b Baseline) Predict(c *Client, column Column, steps int) []float64 {
	known := *c
	known.Train = max(c.Train-steps+1, 0)
	rule := b(&known, column)
	held, first := column.Held()
	x := slices.Clone(held)
	firstNegative := column.FirstNegative()
	predictions := slices.Repeat([]float64{math.NaN()}, len(x)-c.Train)
	for row := max(c.Train, first+steps); row < len(x); row++ {
		unknown := row - steps + 1
		for t := unknown; t <= row; t++ {
			x[t] = rule(x, first, t)
			if unknown <= firstNegative {
				x[t] = max(x[t], 0)
			}
		}
		predictions[row-c.Train] = x[row]
		copy(x[unknown:row+1], held[unknown:])
	}
	return predictions
}

// Ahead predicts so many rows after a column's last, by taking each prediction for
// the next row. It stops short if the context ends.
func (b Baseline) Ahead(ctx context.Context, c Client, column Column, steps int) []float64 {
	rows := len(column.Values)
	column.Values = slices.Clip(column.Values)
	for range steps {
		if ctx.Err() != nil {
			break
		}
		c.Train = len(column.Values)
		column.Values = append(column.Values, math.NaN())
		column.Values[c.Train] = b.Predict(&c, column, 1)[0]
	}
	return column.Values[rows:]
}

// Persistence says that nothing will change.
func Persistence(*Client, Column) Rule { return repeat(1) }

// Seasonal says that it will be as it was a season before.
func Seasonal(c *Client, _ Column) Rule { return repeat(max(c.Season(), 1)) }

func repeat(lag int) Rule {
	return func(x []float64, first, t int) float64 { return before(x, first, t, lag) }
}

// before returns the value so many rows before row t, or the last one if the
// series does not go back that far.
func before(x []float64, first, t, lag int) float64 {
	if t-lag < first {
		return x[t-1]
	}
	return x[t-lag]
}

const (
	lags       = 24
	terms      = lags + 4 // and the three rows around a day before, and a constant
	linearRows = 20_000   // the most that are fitted, which are the latest
)

// Linear is autoregression on 24 lags and the day before, fitted to the least
// absolute error by iteratively reweighted least squares.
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
	fill := func(row []float32, x []float64, t int) {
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
		fill(design.Row(i), x, t)
		design.Row(i)[terms] = float32((x[t] - x[t-1]) / scale)
	}

	coefficients := leastAbsolute(design)
	row := make([]float32, terms)
	return func(x []float64, _, t int) float64 {
		fill(row, x, t)
		return x[t-1] + float64(scale*kernel.Dot(row, coefficients))
	}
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
