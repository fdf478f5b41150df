package ppo

import (
	"math"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A number is a part whose value follows from a gaussian's draw u, clipped to ±1:
//
//	x = middle + half·u        or, on a scale of ratios,  x = exp(middle + half·u)
//
// A whole number is then rounded, and moved to the nearest that its mask allows. To the
// gradient, all of that is the simulator's doing, so the cost does not grow with the range.
type number struct {
	envs.Part
	index, maskAt int // where it is in an action, and in a mask
	middle, half  float64
	byRatio       bool
}

// leastRatio is how many times its lowest value a whole number's highest must be, for a
// scale of ratios. From 15 to 1,023, the step from 15 to 31 then counts as much as that
// from 511 to 1,023. Stored policies depend on it.
const leastRatio = 16

func newNumber(part envs.Part, index, maskAt int) number {
	n := number{Part: part, index: index, maskAt: maskAt}
	low := part.Low
	high := part.High
	if part.Kind == envs.KindWhole {
		n.byRatio = low > 0 && high >= leastRatio*low
		low -= 0.5 // so that the ends are rounded to as often as the others
		high += 0.5
	}
	if n.byRatio {
		low = detmath.Log(low)
		high = detmath.Log(high)
	}
	n.middle = (low + high) / 2
	n.half = (high - low) / 2
	return n
}

// value returns what a draw stands for, under a step's mask.
func (n *number) value(draw float32, allowed []bool) float32 {
	x := n.middle + float64(n.half*float64(min(max(draw, -1), 1)))
	if n.byRatio {
		x = detmath.Exp(x)
	}
	if n.Kind == envs.KindWhole {
		x = math.RoundToEven(x)
	}
	x = min(max(x, n.Low), n.High)
	if n.maskAt != noMask {
		x = n.Low + float64(nearest(allowed[n.maskAt:][:n.Count()], int(x-n.Low)))
	}
	return float32(x + 0) // which turns −0 into 0
}

// nearest returns the allowed index that is nearest to one, or the lower of two.
func nearest(allowed []bool, index int) int {
	for distance := range allowed {
		below := index - distance
		if below >= 0 && below < len(allowed) && allowed[below] {
			return below
		}
		above := index + distance
		if above >= 0 && above < len(allowed) && allowed[above] {
			return above
		}
	}
	return index
}

// setNumbers sets the parts of an action that are numbers, from a draw for each.
func (h *heads) setNumbers(action, draws []float32, allowed []bool) {
	for j := range h.numbers {
		n := &h.numbers[j]
		action[n.index] = n.value(draws[j], allowed)
	}
}
