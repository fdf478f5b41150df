package burstfit

import (
	"math"

	"github.com/troupe/troupe/envs/routing"
)

const features = 16

// describe sets the frame of a situation, and the perceptron's inputs. These are
// bounded, so that a link beyond the survey is taken for the nearest within it.
func (f *frame) describe(s *routing.Situation, x []float32) {
	const tiny = 1e-30
	perErlang := 1 / s.Link.PacketsPerS
	queue := float64(s.Link.Queue)
	load := max(s.Load(), tiny)
	mix := &s.Mix
	perBursty := 1 / max(mix.Bursty, tiny)

	// In erlangs and packets.
	burstyLoad := float64(mix.Bursty * perErlang)
	extra := float64(mix.Exposure[routing.ExtraRate] * perBursty * perErlang)
	clump := float64(mix.Exposure[routing.Clump] * perBursty)
	between := float64(mix.Exposure[routing.Between] * perBursty * math.Sqrt(perErlang))
	largest := float64(mix.Skew / max(mix.Exposure[routing.ExtraRate], tiny) * perErlang)
	deviation := math.Sqrt(burstyLoad * extra) // of the load
	dispersion := burstyLoad * clump / load    // by which the counts vary more than Poisson's

	f.loss = s.Loss
	f.delay = s.Delay
	f.reach = 1 / (1/queue + 1/(s.Delay*(1+clump)))
	f.gate = burstyLoad * between / (float64(burstyLoad*between) + 0.05)
	ownGate := between / (between + 0.5)
	for k, sum := range mix.Exposure {
		f.per[k] = ownGate * mix.Bursty / (sum + tiny)
	}

	spare := 1 - load
	drift := spare * queue / (1 + load)
	x = x[:features]
	x[0] = float32(3*min(load, 1.5)) - 2
	x[1] = loads.of(load)
	x[2] = queues.of(queue)
	x[3] = squash(drift, 3)
	x[4] = squash(drift, 3+float64(1.5*dispersion))
	x[5] = float32(3*min(s.Delay/queue, 1)) - 1
	x[6] = dispersions.of(dispersion)
	x[7] = deviations.of(deviation)
	x[8] = extras.of(extra)
	x[9] = clumps.of(clump)
	x[10] = clumpShares.of(clump / queue)
	x[11] = extras.of(largest)
	x[12] = float32(4*between*between/max(extra*clump, tiny)) - 3
	x[13] = squash(spare, deviation)
	x[14] = squash(spare-largest, 0.3)
	x[15] = float32(3*burstyLoad/load) - 1
}

// squash maps x to between −2 and 2, and ±scale to ±1.
func squash(x, scale float64) float32 { return float32(2 * x / (math.Abs(x) + scale + 1e-30)) }

// A logScale maps a range to [−2, 2] by ratio, and what is outside it to the ends.
// Pricing one flow takes thousands, so a float's bits stand for its logarithm.
type logScale struct {
	low, high int64
	slope     float32
}

func newLogScale(low, high float64) logScale {
	s := logScale{low: int64(math.Float64bits(low)), high: int64(math.Float64bits(high))}
	s.slope = 4 / float32(s.high-s.low)
	return s
}

func (s *logScale) of(x float64) float32 {
	bits := min(max(int64(math.Float64bits(x)), s.low), s.high)
	return float32(float32(bits-s.low)*s.slope) - 2
}

// The ranges of the survey.
var (
	loads       = newLogScale(0.01, 4)
	queues      = newLogScale(1, routing.SurveyedQueue)
	dispersions = newLogScale(0.02, 500)
	deviations  = newLogScale(0.005, 5)
	extras      = newLogScale(0.005, 20)
	clumps      = newLogScale(0.2, 1000)
	clumpShares = newLogScale(0.005, 200)
)
