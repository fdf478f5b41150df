package suspect

import (
	"math"
	"slices"
)

// A giantStep says that a sample is a giant if it is so many times the size of the latest,
// of every other but the so many largest, and of 1, since an idle series may be mere rounding.
// It holds only while the series has risen near that size in no more than so many runs.
type giantStep struct {
	times   float64
	samples int
	runs    int
}

// witnesses is how many samples other than 0 a series must exceed to have shown its size.
func (s giantStep) witnesses() int { return min(2*s.samples, mostStrays) }

// giantLadder lets one precedent vouch for a burst, asks three of one that is ten times as
// high, and never believes what no real load reaches and comes back from.
var giantLadder = [...]giantStep{
	{times: 20, samples: 12, runs: 1},
	{times: 200, samples: 24, runs: 3},
	{times: 4e5, samples: mostStrays, runs: mostStrays},
}

// precedentShare is how much of a giant's least size a run must reach to be a precedent.
const precedentShare = 0.25

// giants finds a meter that gave nonsense for long enough to make a level, and then recovered.
type giants struct {
	count      int
	sizes      greatest
	candidates []candidate // in order
}

// A candidate is a sample that may be a giant, or the precedent of one.
type candidate struct {
	row   int
	place int // among the samples, which gaps do not part
	size  float64
}

// add takes the latest sample, and adds the giants to some suspect rows, which stay in order.
func (g *giants) add(latest sample, rows []int) []int {
	g.count++
	size := math.Abs(latest.value)
	if g.sizes.add(size) {
		least := giantLadder[0].times * max(g.sizes[mostStrays], 1) * precedentShare
		g.candidates = append(g.candidates, candidate{row: latest.row, place: g.count, size: size})
		g.candidates = slices.DeleteFunc(g.candidates, func(c candidate) bool { return c.size <= least })
	}
	if len(g.candidates) == 0 {
		return rows
	}
	for _, step := range giantLadder {
		limit := step.times * max(g.sizes[step.samples], size, 1)
		if g.sizes[step.witnesses()] == 0 || g.sizes[0] <= limit || g.runsAbove(limit*precedentShare) > step.runs {
			continue
		}
		for _, c := range g.candidates {
			if c.size > limit {
				rows = append(rows, c.row)
			}
		}
		slices.Sort(rows)
		rows = slices.Compact(rows)
	}
	return rows
}

// runsAbove counts the runs of samples that are larger than a size.
func (g *giants) runsAbove(size float64) (runs int) {
	last := -1
	for _, c := range g.candidates {
		if c.size <= size {
			continue
		}
		if c.place != last+1 {
			runs++
		}
		last = c.place
	}
	return runs
}
