// Package nntest checks backward passes, for the tests of layers and losses.
package nntest

import (
	"math"
	"testing"

	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Normal returns a matrix of standard normal values.
func Normal(rng *random.Source, rows, cols int) nn.Matrix {
	m := nn.Matrix{Cols: cols, Data: make([]float32, rows*cols)}
	for i := range m.Data {
		m.Data[i] = float32(rng.Normal())
	}
	return m
}

// CheckGradient compares grad with central differences of loss in each of the
// values, which loss must read afresh.
func CheckGradient(t testing.TB, values, grad []float32, loss func() float64) {
	t.Helper()
	const h = 1.0 / 256
	var largest float64
	for _, g := range grad {
		largest = max(largest, math.Abs(float64(g)))
	}
	if largest == 0 {
		t.Fatal("the gradient is all zeros")
	}
	for i, was := range values {
		values[i] = was + h
		above := loss()
		values[i] = was - h
		below := loss()
		values[i] = was
		if want := (above - below) / (2 * h); !(math.Abs(float64(grad[i])-want) < 2e-3*largest) {
			t.Fatalf("gradient %d is %v, but differences give %v", i, grad[i], want)
		}
	}
}
