package linear

import (
	"fmt"
	"hash/crc32"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/troupe/troupe/internal/numeric/random"
)

// With x = ±1 for the two classes the intercept is 0, and w²/2 + 2C·(1 − w)² is least at w = 4C / (1 + 4C).
func TestSVMMatchesAClosedForm(t *testing.T) {
	for _, c := range []float64{0.1, 10} {
		got := SVM([]Sample{{[]float64{1, 1}, 0}, {[]float64{-1, 1}, 1}}, 2, c)
		if w := 4 * c / (1 + 4*c); !floats.EqualApprox(append(got[0], got[1]...), []float64{w, 0, -w, 0}, 1e-9) {
			t.Errorf("C %v: %v", c, got)
		}
	}
}

func TestLogisticRecoversTheTrueWeights(t *testing.T) {
	truth := Classifier{{0, 0, 0}, {2, -0.01, 1}, {-1, 0.02, -0.5}}
	rng := random.New(1, "test")
	samples := make([]Sample, 40_000)
	for i := range samples {
		s := Sample{Features: []float64{rng.Normal(), 100 * rng.Normal(), 1}}
		best := math.Inf(-1)
		for class, w := range truth { // the highest score with Gumbel noise is a draw from the softmax
			if score := floats.Dot(w, s.Features) - math.Log(rng.Exponential()); score > best {
				s.Class = class
				best = score
			}
		}
		samples[i] = s
	}
	got := Logistic(samples, 3, 1)
	for class := 1; class < 3; class++ {
		for i, want := range truth[class] {
			if w := got[class][i] - got[0][i]; !(math.Abs(w/want-1) <= 0.1) {
				t.Errorf("weight %d of class %d is %v, want %v", i, class, w, want)
			}
		}
	}
	if got.Accuracy(samples) < truth.Accuracy(samples)-0.005 {
		t.Errorf("the accuracy is %v", got.Accuracy(samples))
	}
}

func TestTheWeightsHaveTheSameBitsEverywhere(t *testing.T) {
	samples := make([]Sample, 500)
	rng := random.New(1, "test")
	for i := range samples {
		class := rng.IntN(3)
		samples[i] = Sample{[]float64{rng.Normal() + float64(class), 40 * rng.Float64(), rng.Normal() - float64(class%2), 1}, class}
	}
	sum := crc32.ChecksumIEEE(fmt.Append(nil, SVM(samples, 3, 10), Logistic(samples, 3, 1)))
	if want := uint32(0xa5b58ae0); sum != want {
		t.Errorf("the weights' checksum is %#x, want %#x", sum, want)
	}
}
