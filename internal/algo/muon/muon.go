// Package muon is the optimiser of Jordan et al. (2024). It moves each matrix along its momentum with
// all the singular values made about equal, so that a weak direction is learnt as fast as a strong one.
// It knows nothing of what a model is for.
package muon

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// An Optimiser is the state between steps. The zero value is ready.
type Optimiser struct {
	Adam     nn.Adam // of biases and thin matrices
	Momentum codec.Floats
}

const (
	thinnest = 8   // the fewest rows and columns of a matrix that does not take Adam's steps
	beta     = 0.9 // the share of the momentum that a step keeps
	adamMove = 0.2 // the root mean square of a move of Adam's, as a share of the rate
)

// Step is as Adam's, and its moves are about as long. It uses up grad.
func (m *Optimiser) Step(layout *nn.Layout, w *nn.Weights, grad []float32, rate, maxNorm float64) {
	if m.Momentum == nil {
		m.Momentum = make([]float32, len(grad))
	}
	kernel.Scale(grad, grad, float32(min(1, maxNorm/math.Sqrt(kernel.Dot(grad, grad)))))
	tape := nn.Borrow()
	defer tape.Return()
	for _, t := range layout.Tensors {
		if min(t.Rows, t.Cols) < thinnest {
			continue
		}
		tape.Reset()
		own := t.In(grad)
		momentum := t.In(m.Momentum)
		kernel.Blend(momentum.Data, own.Data, 1-beta)
		kernel.Blend(own.Data, momentum.Data, beta) // Nesterov's look ahead
		direction := orthogonalise(&tape.Scratch, own)
		kernel.AddScaled(t.In(w.Values).Data, direction.Data, float32(-rate*adamMove*math.Sqrt(float64(max(t.Rows, t.Cols)))))
		clear(own.Data) // so that Adam leaves it alone
	}
	m.Adam.Step(w, grad, rate, maxNorm)
}

// orthogonalise returns x with its singular values brought near 1, by Newton–Schulz steps x ← x·(a + b·xᵀx + c·(xᵀx)²).
func orthogonalise(s *nn.Scratch, x nn.Matrix) nn.Matrix {
	const steps, a, b, c = 5, 3.4445, -4.7750, 2.0315
	if x.Rows() < x.Cols { // xᵀx is then the smaller square
		return turned(s, orthogonalise(s, turned(s, x)))
	}
	x = s.Clone(x)
	kernel.Scale(x.Data, x.Data, float32(1/(math.Sqrt(kernel.Dot(x.Data, x.Data))+1e-12)))
	next := s.Matrix(x.Rows(), x.Cols)
	gram := s.Matrix(x.Cols, x.Cols)
	factor := s.Matrix(x.Cols, x.Cols)
	for range steps {
		clear(gram.Data)
		kernel.TransposeMulAdd(gram, x, x)
		kernel.Mul(factor, gram, gram)
		kernel.Scale(factor.Data, factor.Data, c)
		kernel.AddScaled(factor.Data, gram.Data, b)
		for i := range x.Cols {
			factor.Row(i)[i] += a
		}
		kernel.Mul(next, x, factor)
		x, next = next, x
	}
	return x
}

func turned(s *nn.Scratch, x nn.Matrix) nn.Matrix {
	y := s.Matrix(x.Cols, x.Rows())
	kernel.Transpose(y, x)
	return y
}
