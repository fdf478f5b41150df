package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestClippedMatchesItsEquation(t *testing.T) {
	const n, low, high = 101, 0.8, 1.2
	state := randomMatrix(rand.New(rand.NewPCG(21, 22)), 2, n)
	ratios := state.Row(0)
	weights := state.Row(1)
	Scale(ratios, ratios, 0.3)
	Exp(ratios, ratios)
	got := everySet(t, func() []float32 {
		both := make([]float32, 2*n)
		Clipped(both[:n], both[n:], ratios, weights, low, high)
		return both
	})
	for i, ratio := range ratios {
		objective := min(ratio*weights[i], min(max(ratio, low), high)*weights[i])
		gain := objective
		if ratio > high && weights[i] > 0 || ratio < low && weights[i] < 0 {
			gain = 0
		}
		if got[i] != objective || got[n+i] != gain {
			t.Errorf("%v × %v gives %v and %v, want %v and %v", ratio, weights[i], got[i], got[n+i], objective, gain)
		}
	}
}
