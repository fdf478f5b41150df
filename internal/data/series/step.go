package series

import (
	"math"
	"slices"
	"time"
)

// densest sorts positive numbers and returns the longest run of them whose
// largest is under 1.5 times its smallest. Jitter stays within such a run, and
// gaps, which at least double an interval, fall outside it.
func densest(numbers []float64) []float64 {
	slices.Sort(numbers)
	best := numbers[:1]
	from := 0
	for to, n := range numbers {
		for from < to && n >= 1.5*numbers[from] {
			from++
		}
		if to+1-from > len(best) {
			best = numbers[from : to+1]
		}
	}
	return best
}

// sampleIntervals is how many intervals of each series set the step. Later rows
// have no say, so that appending them cannot move the grid under earlier ones.
const sampleIntervals = 1000

// usualStep returns the commonest interval between the first times of a series,
// or 0 if no series has two. Under jitter it is the roundest duration that the
// intervals allow.
func usualStep(placements []*placement) time.Duration {
	intervals := firstIntervals(placements)
	if intervals == nil {
		return 0
	}
	usual := densest(intervals)
	median := usual[len(usual)/2]
	spread := usual[len(usual)*9/10] - usual[len(usual)/10]
	if spread == 0 && len(usual) > 2 {
		return time.Duration(median)
	}
	// The run may cut off one tail of the jitter, so average around its middle.
	sum := 0.0
	n := 0.0
	for _, d := range intervals {
		if median/2 < d && d < 1.5*median {
			sum += d
			n++
		}
	}
	mean := sum / n
	tolerance := mean/100 + spread/math.Sqrt(n)
	for _, unit := range []time.Duration{
		24 * time.Hour, time.Hour, 5 * time.Minute, time.Minute, 5 * time.Second, time.Second,
		50 * time.Millisecond, time.Millisecond, time.Microsecond,
	} {
		if step := time.Duration(mean).Round(unit); step > 0 && math.Abs(float64(step)-mean) <= tolerance {
			return step
		}
	}
	return time.Duration(median)
}

// sparseStep returns the step of a regular series from which an exporter has left
// out most rows, or 0. All its intervals are multiples of the shortest. Unless the user
// has said that rows of 0 are left out, no interval may be usual, and since any times
// in whole seconds are multiples of one, a second does not count.
func sparseStep(placements []*placement, zerosLeftOut bool) time.Duration {
	intervals := firstIntervals(placements)
	if intervals == nil {
		return 0
	}
	noneUsual := 2*len(densest(intervals)) < len(intervals)
	shortest := intervals[0]
	if slices.ContainsFunc(intervals, func(d float64) bool { return math.Mod(d, shortest) != 0 }) {
		return 0
	}
	recurs := intervals[len(intervals)/50] == shortest // and so is not one stray row's
	if noneUsual && shortest > float64(time.Second) || zerosLeftOut && (noneUsual || recurs) {
		return time.Duration(shortest)
	}
	return 0
}

// firstIntervals returns the times between the first rows of each series.
func firstIntervals(placements []*placement) []float64 {
	var intervals []float64
	for _, p := range placements {
		enough := len(intervals) + sampleIntervals
		for i := 1; i < len(p.sorted) && len(intervals) < enough; i++ {
			if d := p.sorted[i] - p.sorted[i-1]; d > 0 {
				intervals = append(intervals, float64(d))
			}
		}
	}
	return intervals
}
