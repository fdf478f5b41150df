package upf

import (
	"math"
	"math/bits"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A sampler draws positive numbers exactly, and nearly always without a logarithm.
// Upright strips of equal area cover its density. A draw is a random point of a
// random strip, and is made again if that lies above the density.
type sampler struct {
	formula func(x float64) float64
	strips  []strip
}

const stripArea = 1.0 / 1024

type strip struct {
	// It stands on x from edge to edge + width, and the density falls along it.
	// The last has no width: it is the curve stripArea·edge/x², from edge on.
	edge, width float64
	sure        float64 // the share of its height that is under the density all along
	stretch     float64 // width / sure
}

// newSampler takes a density with one mode, whose tail falls faster than 1/x².
func newSampler(mode float64, formula func(x float64) float64) *sampler {
	s := &sampler{formula: formula}
	add := func(edge, direction float64) (next float64) {
		width := direction * stripArea / s.density(edge)
		sure := s.density(edge+width) / s.density(edge)
		s.strips = append(s.strips, strip{edge: edge, width: width, sure: sure, stretch: width / sure})
		return edge + width
	}
	for x := mode; x > 0; {
		x = add(x, -1)
	}
	x := mode
	for x < 1 || x*s.density(x) > stripArea {
		x = add(x, 1)
	}
	s.strips = append(s.strips, strip{edge: x})
	return s
}

func (s *sampler) density(x float64) float64 {
	if x < 0 {
		return 0
	}
	return s.formula(x)
}

// fill makes a draw for each element.
func (s *sampler) fill(draws []float64, rng *random.Source) {
	strips := s.strips
	for i := 0; i < len(draws); {
		index, rest := bits.Mul64(rng.Uint64(), uint64(len(strips)))
		chosen := &strips[index]
		height := float64(float64(int64(rest>>11)) * 0x1p-53)
		if height < chosen.sure { // any x will do, and the height is as random as a new number
			draws[i] = chosen.edge + float64(height*chosen.stretch)
			i++
		} else if x, under := s.try(chosen, height, rng.Float64()); under {
			draws[i] = x
			i++
		}
	}
}

// try takes a point by its shares of a strip's height and of its area, and says whether it is under the density.
func (s *sampler) try(chosen *strip, height, along float64) (x float64, under bool) {
	if chosen.width == 0 {
		x = chosen.edge / along
		return x, height*stripArea*chosen.edge/(x*x) < s.density(x)
	}
	x = chosen.edge + float64(along*chosen.width)
	return x, height*stripArea/math.Abs(chosen.width) < s.density(x)
}
