package compare

import (
	"math"

	"github.com/troupe/troupe/internal/eval/report"
)

// An outcome is how one entry does against another, from worst to best.
type outcome int

const (
	unmatched outcome = iota // they have no sample in common
	lost
	tied
	won
)

// A match is one entry set against another.
type match struct {
	outcome outcome
	ahead   bool // even if it is a tie
	byLimit bool // the limit settled it, whatever the measures say

	// Of the first measure in which they differ, or else the last that they share.
	measure    Measure
	difference report.Estimate
	base       float64 // the other's mean
}

// negligible is the share that would be printed as 0.0%. It is a tie however narrow the interval.
const negligible = 0.0005

func (c *Contest) match(e, other *Entry) match {
	m := c.matchMeasures(e, other)
	switch {
	case !e.hasSamples() || !other.hasSamples():
		return match{}
	case other.misses() && !e.misses():
		return match{outcome: won, ahead: true, byLimit: true}
	case e.misses() && !other.misses():
		return match{outcome: lost, byLimit: true}
	case m.outcome == won && e.misses() && e.Excess > other.Excess, m.outcome == lost && other.misses() && other.Excess > e.Excess:
		m.outcome = tied // a lead does not count if it comes with a wider miss
		m.byLimit = true
	}
	return m
}

func (c *Contest) matchMeasures(e, other *Entry) match {
	var m match
	for i, measure := range c.Measures {
		difference, base := paired(e, other, i)
		if math.IsNaN(difference.Value) {
			continue
		}
		m = match{outcome: tied, measure: measure, difference: difference, base: base}
		m.ahead = difference.Value != 0 && (difference.Value > 0) == measure.Higher
		size := math.Abs(difference.Value)
		if size <= difference.Margin || size <= negligible*math.Abs(base) {
			continue
		}
		m.outcome = lost
		if m.ahead {
			m.outcome = won
		}
		break
	}
	return m
}

// paired returns the mean of one entry's samples less another's, and the mean of the
// other's, over those that both have.
func paired(e, other *Entry, measure int) (difference report.Estimate, base float64) {
	if len(e.Samples) == 0 || len(other.Samples) == 0 {
		return report.Missing, math.NaN()
	}
	ours := e.Samples[measure]
	theirs := other.Samples[measure]
	var differences, bases []float64
	for i := range min(len(ours), len(theirs)) {
		if d := ours[i] - theirs[i]; !math.IsNaN(d) {
			differences = append(differences, d)
			bases = append(bases, theirs[i])
		}
	}
	return report.Mean(differences), report.Mean(bases).Value
}
