package linkfit

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/numeric/random"
)

func survey(s routing.Survey) (samples []routing.Sample) {
	for i := range 1020 {
		samples = append(samples, s.Sample(i))
	}
	return samples
}

func fitted(t *testing.T, samples []routing.Sample, span routing.Range, settings Settings) *Model {
	t.Helper()
	m, err := Fit(samples, span, settings, 1)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// wide has a tenth of the default's packets.
var wide = sync.OnceValue(func() []routing.Sample {
	return survey(routing.Survey{Range: routing.Wide, Packets: 100_000, Seed: 1})
})

func TestTheFitHoldsForAnyLoadAndQueue(t *testing.T) {
	m := fitted(t, wide(), routing.Wide, Settings{AnyQueue: true, Margin: 0.002})
	if q := m.HeldOut; q.Samples != 204 || q.BlockingR2 < 0.999 || q.Improper > 0 || q.DelayError > 0.03 {
		t.Errorf("held out: %+v", q)
	}
	for _, queue := range []int{1, 2, 3, 5, 17, 40, 256, 1000, 100_000} {
		loads := []float64{0, 1e-9, 1e3, 1e6}
		for x := -8.0; x < 5; x += 0.05 {
			loads = append(loads, math.Exp(x), math.Exp(4*x/float64(queue)), (x+8)/10)
		}
		for _, load := range loads {
			got := m.Predict(load, queue)
			want := routing.Exact{}.Predict(load, queue)
			if !(got.Blocking >= 0 && got.Blocking <= 1 && math.Abs(got.Blocking-want.Blocking) < 0.1*want.Blocking+1e-4) ||
				!(got.Bound >= want.Delay && math.Abs(got.Delay/want.Delay-1) < 0.04) {
				t.Fatalf("load %v, queue %d: got %+v, want %+v", load, queue, got, want)
			}
		}
	}
}

func TestHeldOutSamplesHaveNoSay(t *testing.T) {
	_, heldOut := split(wide(), 1)
	spoilt := slices.Clone(wide())
	for i, s := range spoilt {
		if slices.Contains(heldOut, s) && s.Load > routing.Wide.LeastLoad && s.Load < routing.Wide.MostLoad { // others may tie, and change places
			spoilt[i].Delay *= 2
		}
	}
	slices.Reverse(spoilt)
	clean := fitted(t, wide(), routing.Wide, Settings{AnyQueue: true})
	m := fitted(t, spoilt, routing.Wide, Settings{AnyQueue: true})
	if !slices.Equal(m.delay, clean.delay) || m.HeldOut.DelayError < 0.4 {
		t.Errorf("held out: %+v", m.HeldOut)
	}
}

// fixedLength simulates M/D/1/K, whose blocking and delay are far from M/M/1/K's.
func fixedLength(load float64, queue, packets int, rng *random.Source) routing.Sample {
	s := routing.Sample{Load: load, Queue: queue, Packets: float64(packets)}
	var work, admitted float64
	for range packets {
		work = max(0, work-rng.Exponential()/load)
		if work <= float64(queue-1) {
			work++
			s.Delay += work
			admitted++
		}
	}
	s.Delay /= admitted
	s.Blocking = 1 - admitted/s.Packets
	return s
}

func TestMeasurementsOfAnotherQueueAreFollowed(t *testing.T) {
	var rng random.Source
	var samples []routing.Sample
	for range 500 {
		samples = append(samples, fixedLength(rng.Uniform(0.1, 1.3), 2+rng.IntN(19), 30_000, &rng))
	}
	m := fitted(t, samples, Span(samples), Settings{Margin: 0.002})
	for _, queue := range []int{3, 8, 18} {
		for _, load := range []float64{0.3, 0.8, 1, 1.2} {
			got := m.Predict(load, queue)
			want := fixedLength(load, queue, 1_000_000, &rng)
			if !(math.Abs(got.Delay/want.Delay-1) <= 0.02) || got.Bound < want.Delay || !(math.Abs(got.Blocking-want.Blocking) <= 0.1*want.Blocking+1e-4) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
	if m.Covers(1, 20) != nil || m.Covers(1, 21) == nil || m.Covers(1, 1) == nil || m.Covers(1.31, 10) == nil {
		t.Errorf("the fit covers other than %+v", m.Range)
	}
}

func TestAGapInTheSamplesWidensTheBound(t *testing.T) {
	var samples []routing.Sample
	for i := range 200 {
		samples = append(samples, routing.Simulate([]float64{0.2, 1.5}[i%2], []int{5, 50}[i/2%2], 10_000, random.New(1, "test", i)))
	}
	m := fitted(t, samples, Span(samples), Settings{})
	for _, load := range []float64{0.5, 0.9, 1, 1.1} {
		if got, want := m.Predict(load, 20), (routing.Exact{}).Predict(load, 20); got.Bound < want.Delay {
			t.Errorf("at %v: got %+v, want %+v", load, got, want)
		}
	}
}

func TestThePlainPolynomialLeavesTheUnitInterval(t *testing.T) {
	span := routing.Range{LeastLoad: 0.05, MostLoad: 1.2, LeastQueue: 5, MostQueue: 50}
	m := fitted(t, survey(routing.Survey{Range: span, Even: true, Packets: 20_000}), span, Settings{Plain: true})
	if q := m.HeldOut; len(m.blocking) != 21 || q.BlockingR2 < 0.97 || q.Improper < 0.1 {
		t.Errorf("%d coefficients, held out: %+v", len(m.blocking), q)
	}
}
