package routing

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestExactAgreesWithTheSumOverStates(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		load := rapid.OneOf(rapid.Float64Range(0.001, 3), rapid.Float64Range(1-1e-4, 1+1e-4), rapid.Just(1.0)).Draw(t, "load")
		queue := rapid.IntRange(1, 60).Draw(t, "queue")
		var room, services float64
		for ahead := range queue {
			weight := math.Pow(load, float64(ahead))
			room += weight
			services += weight * float64(ahead+1)
		}
		full := math.Pow(load, float64(queue))
		got := Exact{}.Predict(load, queue)
		if !(math.Abs(got.Blocking*(room+full)/full-1) <= 1e-9) || !(math.Abs(got.Delay*room/services-1) <= 1e-9) {
			t.Fatalf("got %v, want %v and %v", got, full/(room+full), services/room)
		}
	})
}

func TestDrawsAreExponential(t *testing.T) {
	if top := heights[layers-1] + edges[0]*heights[1]/edges[layers-1]; !(math.Abs(top-1) <= 1e-9) {
		t.Errorf("the ziggurat ends at %v", top)
	}
	const count, scale = 4_000_000, 1 << 30
	bounds := []float64{0.002, 0.02, 0.5, 1, 3, 8, 10}
	d := draws{rng: 1}
	beyond := make([]float64, len(bounds))
	for range count {
		for i, x := 0, float64(d.ticks(scale))/scale; i < len(bounds) && x > bounds[i]; i++ {
			beyond[i]++
		}
	}
	for i, x := range bounds {
		if p := math.Exp(-x); !(math.Abs(beyond[i]-count*p) <= 4*math.Sqrt(count*p*(1-p))) {
			t.Errorf("%v draws were over %v, want %.0f", beyond[i], x, count*p)
		}
	}
}

// near requires a mean of independent figures to be within four standard errors of the truth.
func near(t *testing.T, what string, figures []float64, want float64) {
	t.Helper()
	mean, deviation := stat.MeanStdDev(figures, nil)
	z := (mean - want) / stat.StdErr(deviation, float64(len(figures)))
	t.Logf("%s: %.5g against %.5g, z = %.1f", what, mean, want, z)
	if !(math.Abs(z) < 4) {
		t.Errorf("%s is %v standard errors off", what, z)
	}
}

func TestOneLinkIsAnMM1KQueue(t *testing.T) {
	for i, c := range []Sample{{Load: 0.3, Queue: 1}, {Load: 0.5, Queue: 5}, {Load: 0.8, Queue: 20}, {Load: 0.95, Queue: 40}, {Load: 1, Queue: 10}, {Load: 1, Queue: 100}, {Load: 1.1, Queue: 40}, {Load: 5, Queue: 8}} {
		var blocking, delay []float64
		for repeat := range 30 {
			s := Simulate(c.Load, c.Queue, 200_000, random.New(1, "test", i, repeat))
			blocking = append(blocking, s.Blocking)
			delay = append(delay, s.Delay)
		}
		want := Exact{}.Predict(c.Load, c.Queue)
		near(t, "blocking", blocking, want.Blocking)
		near(t, "delay", delay, want.Delay)
	}
}

func BenchmarkLink(b *testing.B) {
	survey := Survey{Range: Wide, Packets: 1_000_000}
	i := 0
	for ; b.Loop(); i++ {
		survey.Sample(i)
	}
	b.ReportMetric(float64(i)/b.Elapsed().Seconds(), "Mpackets/s")
}
