package upf

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// The bins have equal probabilities, and then halve towards each tail.
func TestDrawsFollowTheirLaws(t *testing.T) {
	edges := []float64{0, 1}
	for i := 1; i < 4096; i++ {
		edges = append(edges, float64(i)/4096)
	}
	for tail := 0x1p-13; tail >= 0x1p-17; tail /= 2 {
		edges = append(edges, tail, 1-tail)
	}
	slices.Sort(edges)
	for name, c := range map[string]struct {
		sampler *sampler
		cdf     func(float64) float64
	}{
		"gaps":    {gapSampler(), distuv.Exponential{Rate: 1}.CDF},
		"lengths": {lognormalSampler(), distuv.LogNormal{Mu: -0.5, Sigma: 1}.CDF},
	} {
		draws := make([]float64, 4e6)
		counts := make([]float64, len(edges)-1)
		rng := random.New(1, name)
		c.sampler.fill(draws, &rng)
		for _, x := range draws {
			bin, _ := slices.BinarySearch(edges, c.cdf(x))
			counts[bin-1]++
		}
		var squares float64
		for bin, count := range counts {
			want := float64(len(draws)) * (edges[bin+1] - edges[bin])
			z := (count - want) / math.Sqrt(want)
			squares += z * z
			if !(math.Abs(z) <= 5) {
				t.Errorf("%s: %v draws between the quantiles %v and %v, want %v", name, count, edges[bin], edges[bin+1], want)
			}
		}
		if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(squares); p < 0.001 {
			t.Errorf("%s: χ² is %v over %d bins", name, squares, len(counts))
		}
	}
}

func TestSweepingEqualsServingInTurn(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		s := paperPool()
		s.SessionLaw = rapid.SampledFrom(laws[1:]).Draw(t, "law")
		s.Session = time.Duration(rapid.IntRange(1, 16_000).Draw(t, "session")) * time.Millisecond
		pods := rapid.IntRange(1, 20).Draw(t, "pods")
		rng := random.Source(rapid.Uint64().Draw(t, "seed"))
		swept := pool{settings: s, Serving: pods}
		inTurn := pool{settings: s, Serving: pods}
		var b batch
		for second, arrivals := range rapid.SliceOfN(rapid.IntRange(0, 400), 1, 20).Draw(t, "arrivals") {
			b.draw(s, arrivals, float64(second), float64(second+1), &rng)
			if got, want := swept.sweep(&b), inTurn.serveInTurn(&b); got != want {
				t.Fatalf("%d are blocked, not %d", got, want)
			}
			if !slices.Equal(slices.Sorted(slices.Values(swept.Ends)), slices.Sorted(slices.Values(inTurn.Ends))) {
				t.Fatalf("the sessions end at %v, not %v", swept.Ends, inTurn.Ends)
			}
		}
	})
}

// Unlike blocking, filling depends on the law: a mean length after an empty start,
// a pool without a limit holds rate·E[min(length, 1)] sessions.
func TestAnEmptyPoolFillsAsItsLawSays(t *testing.T) {
	for law, share := range map[string]float64{"exponential": 1 - 1/math.E, "constant": 1, "lognormal": 2 * distuv.UnitNormal.CDF(-0.5)} {
		for _, decisions := range []int{1, 20} {
			s := paperPool()
			sessions := make([]float64, 2000)
			s.SessionLaw = law
			s.DecideEvery = time.Second / time.Duration(decisions)
			p := pool{settings: s, traffic: steadyRate(200), Serving: 100, Requests: 1, Chance: 2}
			for i := range sessions {
				p.Sessions = 0
				p.Ends = nil
				for range decisions {
					p.step(100)
				}
				sessions[i] = float64(p.Sessions)
			}
			if got := report.Mean(sessions); !(math.Abs(got.Value-200*share) <= 1.5*got.Margin) {
				t.Errorf("%s in %d decisions: %+v, want %v", law, decisions, got, 200*share)
			}
		}
	}
}
