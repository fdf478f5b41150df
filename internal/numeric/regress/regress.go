// Package regress fits linear and logistic models with gonum, to the same bits on
// every machine. It knows nothing of what the features mean.
//
// gonum's factorisations round differently from one processor to another. So they
// only propose: the normal equations are summed here in a fixed order, and their
// solution is corrected against exact residuals until it is the nearest float64.
package regress

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Row is an observation.
type Row struct {
	Features []float64
	Value    float64
	Weight   float64 // 1/variance for Linear; the number of trials for Logistic
}

// A Fit is coefficients, and how far the rows are from them.
type Fit struct {
	Coefficients []float64
	Deviance     float64
}

// newEquations returns those whose A is XᵀWX.
func newEquations(rows []Row, ridge float64) (*equations, error) {
	n := len(rows[0].Features)
	upper := make([]float64, n*n)
	for _, r := range rows {
		for i, x := range r.Features {
			AddScaled(upper[i*n+i:], r.Weight*x, r.Features[i:])
		}
	}
	return factorise(upper, n, ridge)
}

// Linear minimises Σ weight·(value − c·features)² + ridge·‖c‖².
func Linear(rows []Row, ridge float64) (f Fit, err error) {
	e, err := newEquations(rows, ridge)
	if err != nil {
		return f, err
	}
	b := make([]float64, len(rows[0].Features))
	for _, r := range rows {
		AddScaled(b, r.Weight*r.Value, r.Features)
	}
	f.Coefficients = e.solve(b)
	for _, r := range rows {
		miss := r.Value - Dot(f.Coefficients, r.Features)
		f.Deviance += float64(r.Weight * miss * miss)
	}
	return f, nil
}

// Errors draws so many errors that the coefficients of a Linear fit could have. A
// row's noise is taken half from its weight and half from its own residual, and
// what the rows leave open varies as the ridge allows.
func Errors(rows []Row, ridge float64, f Fit, count int, rng random.Source) (draws [][]float64, err error) {
	e, err := newEquations(rows, ridge)
	if err != nil {
		return nil, err
	}
	noise := make([]float64, len(rows))
	for i, r := range rows {
		pull := r.Weight * (r.Value - Dot(f.Coefficients, r.Features))
		noise[i] = math.Sqrt((r.Weight + float64(pull*pull)) / 2)
	}
	sign := func() float64 { return float64(2*rng.IntN(2) - 1) }
	for range count {
		b := make([]float64, len(f.Coefficients))
		for i := range b {
			b[i] = sign() * math.Sqrt(ridge)
		}
		for i, r := range rows {
			AddScaled(b, sign()*noise[i], r.Features)
		}
		draws = append(draws, e.solve(b))
	}
	return draws, nil
}

// Sigmoid is 1/(1 + e⁻ᶻ).
func Sigmoid(z float64) float64 { return 1 / (1 + detmath.Exp(-z)) }

// softplus is ln(1 + eᶻ).
func softplus(z float64) float64 { return max(z, 0) + detmath.Log(1+detmath.Exp(-math.Abs(z))) }

// Logistic maximises the binomial likelihood of values that are shares, less
// ridge·‖c‖²/2, by Newton's method. Shares of 0 and 1 count like any other.
func Logistic(rows []Row, ridge float64) (Fit, error) {
	perfect := make([]float64, len(rows)) // a trial's log-likelihood, if its row were fitted exactly
	for i, r := range rows {
		y := r.Value
		perfect[i] = float64(y*detmath.Log(max(y, 1e-300))) + float64((1-y)*detmath.Log(max(1-y, 1e-300)))
	}
	deviance := func(c []float64) (sum float64) {
		for i, r := range rows {
			z := Dot(c, r.Features)
			sum += float64(2 * r.Weight * (softplus(z) - float64(r.Value*z) + perfect[i]))
		}
		return sum
	}
	objective := func(c []float64) float64 { return deviance(c) + float64(ridge*Dot(c, c)) }

	// The start is a line through the logits that are finite.
	working := slices.Clone(rows)
	for i, r := range rows {
		y := min(max(r.Value, 1e-15), 1-1e-15)
		working[i].Value = detmath.Log(y / (1 - y))
		working[i].Weight = r.Weight * y * (1 - y)
	}
	start, err := Linear(working, ridge)
	if err != nil {
		return Fit{}, err
	}
	c := start.Coefficients
	least := objective(start.Coefficients)
	for range 200 {
		slope := make([]float64, len(c))
		AddScaled(slope, -ridge, c)
		for i, r := range rows {
			p := Sigmoid(Dot(c, r.Features))
			working[i].Weight = r.Weight * max(p*(1-p), r.Value*(1-r.Value)/100) // so that a row far off still has a curvature
			AddScaled(slope, r.Weight*(r.Value-p), r.Features)
		}
		e, err := newEquations(working, ridge)
		if err != nil {
			return Fit{}, err
		}
		step := e.solve(slope)
		before := least
		for size := 1.0; size > 1e-9 && least == before; size /= 2 {
			next := slices.Clone(c)
			AddScaled(next, size, step)
			if value := objective(next); value < least {
				c = next
				least = value
			}
		}
		if before-least < 1e-7*before {
			break
		}
	}
	return Fit{Coefficients: c, Deviance: max(deviance(c), 0)}, nil
}
