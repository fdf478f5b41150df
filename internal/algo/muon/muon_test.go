package muon

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

func dense(m nn.Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows(), m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.Row(i)[j]) }, d)
	return d
}

func TestOrthogonalisingKeepsTheSingularVectors(t *testing.T) {
	for _, shape := range [][2]int{{8, 32}, {22, 64}, {96, 64}} {
		var layout nn.Layout
		tensor := layout.Add("x", shape[0], shape[1], 1)
		x := tensor.In(layout.Initial(random.New(1, "x")))
		var svd mat.SVD
		if !svd.Factorize(dense(x), mat.SVDThin) {
			t.Fatal("no SVD")
		}
		var u, v, inBasis mat.Dense
		svd.UTo(&u)
		svd.VTo(&v)
		inBasis.Product(u.T(), dense(orthogonalise(new(nn.Scratch), x)), &v)
		for i := range min(shape[0], shape[1]) {
			for j, got := range inBasis.RawRowView(i) {
				if i == j && (got < 0.65 || got > 1.25) || i != j && got*got > 1e-6 {
					t.Errorf("%v: element %d, %d is %g", shape, i, j, got)
				}
			}
		}
	}
}

func TestStepsFindTheLeastOfABowl(t *testing.T) {
	var layout nn.Layout
	layout.Add("matrix", 16, 32, 1)
	layout.Add("bias", 1, 32, 1)
	target := layout.Initial(random.New(1, "target"))
	w := nn.NewWeights(&layout, make([]float32, layout.Size))
	var optimiser Optimiser
	optimiser.Step(&layout, w, make([]float32, layout.Size), 0.1, 1)
	if slices.Max(w.Values) != 0 || slices.Min(w.Values) != 0 {
		t.Fatal("a gradient of 0 moved the weights")
	}
	const steps = 400
	misses := make([]float32, layout.Size)
	for step := range steps {
		for i := range misses {
			misses[i] = w.Values[i] - target[i]
		}
		optimiser.Step(&layout, w, slices.Clone(misses), 0.05*(1-float64(step)/steps), 1)
	}
	if worst := max(slices.Max(misses), -slices.Min(misses)); !(worst < 0.01) {
		t.Errorf("a weight is %g from the least", worst)
	}
}
