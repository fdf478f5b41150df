// Package nn builds models from layers. A model is a forward pass only: each
// operation records its backward step on a Tape, which runs them in reverse.
//
// A model's weights are one flat vector, and so is its gradient: that is what
// travels, is averaged and is stepped by Adam. A layer only records where its
// tensors lie in such a vector, so one layer serves any number of goroutines
// and versions of the weights. Activations live in the tape's Scratch, and hot
// loops allocate nothing. The package knows nothing of tasks or learning rules.
//
// A new layer is one file. If it is made of the operations here, as attention.go
// is, it needs no backward step. Otherwise it computes its result and calls Record
// with a Step of its own, as those in rows.go do. nntest.CheckModel checks either kind.
package nn

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Matrix is a row-major view with one row for each sample.
type Matrix = kernel.Matrix

// A Tensor is a named place in a flat vector.
type Tensor struct {
	Name       string
	Rows, Cols int
	offset     int
	deviation  float64 // of the initial values
}

// In returns the tensor's part of a vector of weights or gradients.
func (t *Tensor) In(vector []float32) Matrix {
	return Matrix{Cols: t.Cols, Data: vector[t.offset : t.offset+t.Rows*t.Cols]}
}

// A Layout collects the tensors of a model as its layers are made.
type Layout struct {
	Tensors []Tensor
	Size    int  // of the flat vector
	Xavier  bool // weights start uniform in ±√(6/(rows + cols)), whatever their gain
}

// Add makes room for a tensor that starts out normal with a deviation of
// gain/√rows. A gain of 0 suits a bias.
func (l *Layout) Add(name string, rows, cols int, gain float64) Tensor {
	t := Tensor{Name: name, Rows: rows, Cols: cols, offset: l.Size, deviation: gain / math.Sqrt(float64(rows))}
	l.Tensors = append(l.Tensors, t)
	l.Size += aligned(rows * cols)
	return t
}

// aligned rounds a count of float32s up to whole cache lines.
func aligned(n int) int { return (n + 15) &^ 15 }

// Initial draws the weights that training starts from.
func (l *Layout) Initial(rng random.Source) []float32 {
	values := make([]float32, l.Size)
	for _, t := range l.Tensors {
		if t.deviation == 0 {
			continue
		}
		for i := range t.Rows * t.Cols {
			if limit := math.Sqrt(6 / float64(t.Rows+t.Cols)); l.Xavier {
				values[t.offset+i] = float32(rng.Uniform(-limit, limit))
			} else {
				values[t.offset+i] = float32(t.deviation * rng.Normal())
			}
		}
	}
	return values
}

// Weights are a model's values, with their transposes, which some passes read.
type Weights struct {
	Values     []float32
	transposes []float32
	layout     *Layout
}

// NewWeights wraps values, which it keeps.
func NewWeights(layout *Layout, values []float32) *Weights {
	w := &Weights{Values: values, transposes: make([]float32, layout.Size), layout: layout}
	w.Changed()
	return w
}

// Changed must follow any change to Values.
func (w *Weights) Changed() {
	for i := range w.layout.Tensors {
		t := &w.layout.Tensors[i]
		kernel.Transpose(w.transposed(t), t.In(w.Values))
	}
}

func (w *Weights) transposed(t *Tensor) Matrix {
	return Matrix{Cols: t.Rows, Data: w.transposes[t.offset : t.offset+t.Rows*t.Cols]}
}
