package regress

import (
	"errors"
	"math/big"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// Dot is the inner product, summed in order.
func Dot[T float32 | float64](coefficients []T, features []float64) (sum float64) {
	for i, x := range features {
		sum += float64(float64(coefficients[i]) * x)
	}
	return sum
}

// AddScaled adds a·x to the start of dst.
func AddScaled(dst []float64, a float64, x []float64) {
	for i, v := range x {
		dst[i] += float64(a * v)
	}
}

var errSingular = errors.New("the samples do not determine a fit")

// equations are (A + ridge·I)·x = b, for any b.
type equations struct {
	matrix *mat.SymDense
	solver interface {
		SolveVecTo(dst *mat.VecDense, b mat.Vector) error
	}
}

// Solve returns x in A·x = b, for a positive definite A whose upper triangle is
// given in a square, row by row. It overwrites that.
func Solve(upper, b []float64) ([]float64, error) {
	e, err := factorise(upper, len(b), 0)
	if err != nil {
		return nil, err
	}
	return e.solve(b), nil
}

func factorise(upper []float64, n int, ridge float64) (*equations, error) {
	for i := range n {
		upper[i*n+i] = float64(upper[i*n+i]*(1+1e-11)) + ridge // which bounds the condition, whatever the weights
	}
	matrix := mat.NewSymDense(n, upper)
	cholesky := new(mat.Cholesky)
	if !codec.Finite(upper) || !cholesky.Factorize(matrix) {
		return nil, errSingular
	}
	return &equations{matrix: matrix, solver: cholesky}, nil
}

func (e *equations) solve(b []float64) []float64 {
	x := make([]float64, len(b))
	residual := slices.Clone(b)
	var sum, term, factor big.Float
	sum.SetPrec(256)
	term.SetPrec(256)
	for range 20 {
		var step mat.VecDense
		_ = e.solver.SolveVecTo(&step, mat.NewVecDense(len(b), residual)) // it warns of the rounding that this loop removes
		before := slices.Clone(x)
		AddScaled(x, 1, step.RawVector().Data)
		if slices.Equal(x, before) || !codec.Finite(x) {
			break
		}
		for i := range b {
			sum.SetFloat64(b[i])
			for j := range x {
				sum.Sub(&sum, term.Mul(term.SetFloat64(x[j]), factor.SetFloat64(e.matrix.At(i, j))))
			}
			residual[i], _ = sum.Float64()
		}
	}
	return x
}
