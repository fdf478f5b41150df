package random

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

const draws = 100_000

// requireDistribution is the Kolmogorov–Smirnov test at the 0.1% level.
func requireDistribution(t *testing.T, name string, draw func() float64, cdf func(float64) float64) {
	t.Helper()
	sample := make([]float64, draws)
	for i := range sample {
		sample[i] = draw()
	}
	slices.Sort(sample)
	for i, x := range sample {
		if i+1 < draws && sample[i+1] == x {
			continue
		}
		if gap := math.Abs(float64(i+1)/draws - cdf(x)); !(gap <= 1.95/math.Sqrt(draws)) {
			t.Fatalf("%s: the distribution is off by %v at %v", name, gap, x)
		}
	}
}

func TestDistributions(t *testing.T) {
	s := New(1, "test")
	requireDistribution(t, "Uniform", func() float64 { return s.Uniform(-1, 3) }, distuv.Uniform{Min: -1, Max: 3}.CDF)
	requireDistribution(t, "IntN", func() float64 { return float64(s.IntN(7)) }, func(x float64) float64 { return (x + 1) / 7 })
	requireDistribution(t, "Exponential", s.Exponential, distuv.Exponential{Rate: 1}.CDF)
	requireDistribution(t, "Normal", s.Normal, distuv.UnitNormal.CDF)
	for _, mean := range []float64{0.02, 1, 9.9, 10, 37.5, 500, 20_000} {
		requireDistribution(t, "Poisson", func() float64 { return float64(s.Poisson(mean)) }, distuv.Poisson{Lambda: mean}.CDF)
	}
	requireDistribution(t, "Shuffle", func() float64 {
		items := []float64{0, 1, 2, 3, 4}
		Shuffle(&s, items)
		return items[1]
	}, func(x float64) float64 { return (x + 1) / 5 })
}

func TestStreamsDiffer(t *testing.T) {
	seen := map[Source]bool{}
	for seed := range uint64(20) {
		for _, purpose := range []string{"a", "b"} {
			for i := range 20 {
				for j := range 20 {
					seen[New(seed, purpose, i, j)] = true
				}
			}
		}
	}
	if len(seen) != 20*2*20*20 {
		t.Errorf("only %d distinct streams", len(seen))
	}
}
