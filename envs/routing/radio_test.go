package routing

import (
	"math"
	"testing"
)

func TestSNRFallsWithDistanceAndQuality(t *testing.T) {
	for _, c := range [][2]float64{{SNRAt(250), 20}, {SNRAt(25), 50}, {SNRAt(0), BestSNRdB}, {SNROf(1 / math.E), 20}, {SNROf(math.Exp(-0.1)), 30}, {SNROf(1), BestSNRdB}} {
		if !(math.Abs(c[0]-c[1]) <= 1e-9) {
			t.Errorf("got %v dB, want %v", c[0], c[1])
		}
	}
}
