package series

import (
	"iter"
	"math"
	"slices"
	"time"
)

// Filled returns a copy of a column in which each short gap holds the value
// before it, never a later one. Longer gaps are outages and stay NaN throughout,
// as do the steps before the first sample.
func (t *Table) Filled(column int) []float64 {
	values := slices.Clone(t.Columns[column].Values)
	for from, to := range gaps(values) {
		if t.holds(from, to) {
			for i := from; i < to; i++ {
				values[i] = values[from-1]
			}
		}
	}
	return values
}

// holds reports whether Filled fills the gap [from, to).
func (t *Table) holds(from, to int) bool { return from > 0 && to-from <= t.shortGap() }

// shortGap is the most steps that Filled bridges: an hour, which covers a
// restart or a clock change, but at least 3 steps and at most 60.
func (t *Table) shortGap() int { return int(min(max(time.Hour/t.Step, 3), 60)) }

// gaps yields each run [from, to) of NaN.
func gaps(values []float64) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for i := 0; i < len(values); i++ {
			from := i
			for i < len(values) && math.IsNaN(values[i]) {
				i++
			}
			if i > from && !yield(from, i) {
				return
			}
		}
	}
}

// noteGaps tells the user what Filled fills and what it leaves.
func (t *Table) noteGaps() {
	type census struct {
		gaps, steps int
		columns     []string
	}
	var short, long census
	longest := 0
	longestAt := 0
	alike := true
	for _, c := range t.Columns {
		alike = alike && slices.EqualFunc(c.Values, t.Columns[0].Values, func(a, b float64) bool { return math.IsNaN(a) == math.IsNaN(b) })
	}
	columns := t.Columns
	if alike { // as is usual, so one column speaks for all
		columns = columns[:1]
	}
	for _, c := range columns {
		for from, to := range gaps(c.Values) {
			n := &short
			if !t.holds(from, to) {
				n = &long
				if to-from > longest {
					longest = to - from
					longestAt = from
				}
			}
			n.gaps++
			n.steps = n.steps + to - from
			if n.columns == nil || n.columns[len(n.columns)-1] != c.Name {
				n.columns = append(n.columns, c.Name)
			}
		}
	}
	describe := func(n census) string {
		text := count(n.steps, "missing step") + " in " + count(n.gaps, "gap")
		if !alike {
			text += " of " + list(n.columns)
		}
		return text
	}
	if short.gaps > 0 {
		t.notef("Filled %s with the value before, as gaps of up to %d steps are.", describe(short), t.shortGap())
		t.fillNote = t.Notes[len(t.Notes)-1]
	}
	if long.gaps > 0 {
		t.notef("Left %s unfilled, as outages or late starts; the longest is %s from %s.", describe(long), count(longest, "step"), t.when(longestAt))
		t.outageNote = t.Notes[len(t.Notes)-1]
	}
}

// UnfilledNotes returns the Notes for a caller that does not use Filled.
func (t *Table) UnfilledNotes() []string {
	return slices.DeleteFunc(slices.Clone(t.Notes), func(note string) bool { return note == t.fillNote })
}
