package routing

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Shape is how the lengths of a flow's bursts vary.
type Shape string

// The shapes. Models learn from the first alone, so the others test them.
const (
	Geometric Shape = "geometric" // any packet may be the last: an interrupted Poisson process
	Fixed     Shape = "fixed"     // all bursts are as long, as a video's frames are
	Heavy     Shape = "heavy"     // Pareto, with an exponent of 1.5, as files' sizes are
)

// A source times a flow's packets, which come in bursts with pauses between them.
type source struct {
	gap, pause float64 // mean ticks: within a burst, and between two
	packets    float64 // in a burst, on average
	shape      Shape
	left       float64 // packets of this burst, unless the shape is Geometric
	rng        random.Source
}

func newSource(meanGap float64, b Burst, rng random.Source) source {
	s := source{gap: meanGap, packets: b.Packets, rng: rng}
	if b.PeakToMean > 1 {
		s.gap = meanGap / b.PeakToMean
		s.pause = min(b.Packets*(meanGap-s.gap), 1<<56)
	}
	return s
}

// wait returns the ticks from one packet to the next.
func (s *source) wait(d *draws) int64 {
	ticks := d.ticks(s.gap)
	if s.pause > 0 && s.burstEnds() {
		ticks += d.ticks(s.pause)
	}
	return ticks
}

// first returns the ticks to the first packet from a moment taken at random, so that sources do not all start with a burst.
func (s *source) first(d *draws) int64 {
	ticks := d.ticks(s.gap)
	if s.rng.Float64()*(s.pause+float64(s.packets*s.gap)) < s.pause {
		ticks += d.ticks(s.pause)
	}
	return ticks
}

func (s *source) burstEnds() bool {
	if s.shape != Fixed && s.shape != Heavy {
		return s.rng.Float64()*s.packets < 1
	}
	s.left--
	if s.left > 0 {
		return false
	}
	length := s.packets
	if s.shape == Heavy {
		const exponent = 1.5
		length = float64(length * (exponent - 1) / exponent * detmath.Exp(s.rng.Exponential()/exponent))
	}
	s.left += math.Max(length, 1)
	return true
}
