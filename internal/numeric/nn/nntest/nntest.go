// Package nntest checks backward passes, for the tests of layers and losses.
package nntest

import (
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/numeric/kernel"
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

// CheckModel checks a forward pass at random weights. Its gradient must match
// finite differences, it must give the same result when it only acts, and it must
// stop allocating. To check the gradient of an input too, add a tensor for that to
// the layout, and read it with nn.Parameter.
func CheckModel(t testing.TB, layout *nn.Layout, forward func(*nn.Tape) *nn.Value) {
	t.Helper()
	const deviation = 0.3
	rng := random.New(1, "nntest")
	values := Normal(&rng, 1, layout.Size).Data
	kernel.Scale(values, values, deviation)
	w := nn.NewWeights(layout, values)

	tape := new(nn.Tape)
	tape.Act(w)
	acted := forward(tape).Matrix
	want := slices.Clone(acted.Data)
	dy := Normal(&rng, acted.Rows(), acted.Cols)
	CheckLoss(t, w, func(tape *nn.Tape) float64 {
		y := forward(tape)
		tape.AddGrad(y, tape.Clone(dy))
		return kernel.Dot(y.Data, dy.Data)
	})

	grad := make([]float32, layout.Size)
	allocations := testing.AllocsPerRun(10, func() {
		tape.Learn(w, grad)
		y := forward(tape)
		if !slices.Equal(y.Data, want) {
			t.Fatal("learning gives another result than acting")
		}
		tape.AddGrad(y, tape.Clone(dy))
		tape.Backward()
	})
	if allocations > 0 {
		t.Errorf("a pass allocates %v times", allocations)
	}
}

// CheckLoss compares the gradient that a loss leaves on a tape with finite
// differences of what it returns. It returns that gradient.
func CheckLoss(t testing.TB, w *nn.Weights, loss func(*nn.Tape) float64) []float32 {
	t.Helper()
	tape := new(nn.Tape)
	grad := make([]float32, len(w.Values))
	tape.Learn(w, grad)
	loss(tape)
	tape.Backward()

	unused := make([]float32, len(grad))
	CheckGradient(t, w.Values, grad, func() float64 {
		w.Changed()
		tape.Learn(w, unused)
		return loss(tape)
	})
	w.Changed()
	return grad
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
