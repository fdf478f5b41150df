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
	measure     Measure
	difference  report.Estimate
	base        float64 // the other's mean
	ratioMargin float64 // of the interval of one mean over the other

	tiedIn []string // the measures before that one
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
	var tiedIn []string
	for i, measure := range c.Measures {
		differences, bases := paired(e, other, i)
		difference := report.Mean(differences)
		base := report.Mean(bases).Value
		if math.IsNaN(difference.Value) {
			continue
		}
		m = match{outcome: tied, measure: measure, difference: difference, base: base, ratioMargin: ratioMargin(differences, bases), tiedIn: tiedIn}
		m.ahead = difference.Value != 0 && (difference.Value > 0) == measure.Higher
		size := math.Abs(difference.Value)
		if size <= difference.Margin || size <= negligible*math.Abs(base) {
			tiedIn = append(tiedIn, measure.Name)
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

// ratioMargin is that of the mean difference as a share of the mean base, by the delta method.
// The difference's own margin would not do: 99% ± 9 less is more than there is to save.
func ratioMargin(differences, bases []float64) float64 {
	base := report.Mean(bases).Value
	share := report.Mean(differences).Value / base
	residuals := make([]float64, len(bases))
	for i := range residuals {
		residuals[i] = differences[i] - float64(share*bases[i])
	}
	return report.Mean(residuals).Margin / base
}

// paired returns one entry's samples less another's, and the other's, of those that both have.
func paired(e, other *Entry, measure int) (differences, bases []float64) {
	if len(e.Samples) == 0 || len(other.Samples) == 0 {
		return nil, nil
	}
	ours := e.Samples[measure]
	theirs := other.Samples[measure]
	for i := range min(len(ours), len(theirs)) {
		if d := ours[i] - theirs[i]; !math.IsNaN(d) {
			differences = append(differences, d)
			bases = append(bases, theirs[i])
		}
	}
	return differences, bases
}
