package regress

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/troupe/troupe/internal/numeric/random"
)

func TestSolveQuicklyFindsAKnownSolution(t *testing.T) {
	const n = 28
	rng := random.New(1, "equations")
	draw := func() (values []float64) {
		for range n {
			values = append(values, rng.Normal())
		}
		return values
	}
	a := make([]float64, n*n)
	for range 2 * n {
		features := draw()
		for i, x := range features {
			AddScaled(a[i*n:], x, features)
		}
	}
	want := draw()
	var b []float64
	for row := range slices.Chunk(a, n) {
		b = append(b, Dot(row, want))
	}
	got, err := SolveQuickly(a, b)
	if err != nil || !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestSolveQuicklyRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, last := range []float64{1, 0, math.NaN(), math.Inf(1)} {
		if x, err := SolveQuickly([]float64{1, 0, 1, last}, []float64{1, 1}); err == nil {
			t.Errorf("with %v last, got %v", last, x)
		}
	}
}
