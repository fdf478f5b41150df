package nn

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/kernel"
)

// Adam is the state of the optimiser of Kingma and Ba. The zero value is ready.
type Adam struct {
	Steps        int
	Mean, Square codec.Floats
}

// Step moves the weights against grad, which is first shortened to maxNorm if
// it is longer. It returns the length that grad had.
func (a *Adam) Step(w *Weights, grad []float32, rate, maxNorm float64) (norm float64) {
	return a.StepAtPaces(w, grad, nil, rate, maxNorm)
}

// StepAtPaces is Step with each weight's move multiplied by its pace. Nil paces are all 1.
func (a *Adam) StepAtPaces(w *Weights, grad, paces []float32, rate, maxNorm float64) (norm float64) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-5
	if a.Steps == 0 {
		a.Mean = make([]float32, len(grad))
		a.Square = make([]float32, len(grad))
	}
	a.Steps++
	norm = math.Sqrt(kernel.Dot(grad, grad))
	// Both bias corrections fold into the step size and epsilon.
	first := 1 - detmath.Pow(beta1, float64(a.Steps))
	second := math.Sqrt(1 - detmath.Pow(beta2, float64(a.Steps)))
	moved := w.Values
	if paces != nil {
		moved = w.transposes // which Changed is about to rewrite
		clear(moved)
	}
	kernel.Adam(moved, a.Mean, a.Square, grad,
		float32(min(1, maxNorm/norm)), beta1, beta2, float32(-rate*second/first), float32(epsilon*second))
	if paces != nil {
		kernel.AddProduct(w.Values, moved, paces)
	}
	w.Changed()
	return norm
}
