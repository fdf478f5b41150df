package series

import (
	"math"
	"slices"
	"time"

	"github.com/troupe/troupe/internal/data/suspect"
)

// allowsWorkingWeek reports whether absent rows may mark times that are no steps at all.
func (o Options) allowsWorkingWeek() bool { return o.Gaps == "" || o.Gaps == GapsHold }

// fillsBeforeResampling reports whether absent rows of the file's own step would
// count in a longer one. Zeros add nothing to a sum.
func (o Options) fillsBeforeResampling(own time.Duration) bool {
	return own != 0 && o.Interval > own && (o.Gaps == GapsHold || o.Gaps == GapsZero && o.Combine != "sum")
}

// fillThenResample fills the gaps at the file's own step, and resamples the result.
func (t *Table) fillThenResample(picks []pick, found contents, o Options) error {
	fine := *t
	own := o
	own.Interval = 0
	if err := fine.fill(picks, found, own); err != nil {
		return err
	}
	rows := &track{times: make([]int64, fine.Len())}
	for i := range rows.times {
		if found.dated {
			rows.times[i] = fine.Time(i).UnixNano()
		} else {
			rows.times[i] = int64(i) * int64(fine.Step)
		}
	}
	picks = nil
	for _, c := range fine.Columns {
		filled := signalOf(c.Name, rows, c.Values)
		filled.unit = func() (string, time.Duration) { return c.Unit, c.Per }
		picks = append(picks, pick{name: c.Name, parts: []*signal{filled}})
	}
	t.Notes = fine.Notes
	o.Gaps = ""
	return t.fill(picks, found, o)
}

// fillZeros returns the number of values that were missing. It leaves a series
// that has no sample at all.
func fillZeros(values []float64) (filled int) {
	for from, to := range gaps(values) {
		if to-from < len(values) {
			clear(values[from:to])
			filled += to - from
		}
	}
	return filled
}

// fillGaps finishes what --gaps asks for. Zeros are in place by now, since sums need them.
func (t *Table) fillGaps(g *grid, meaning string) {
	if g.filled > 0 {
		t.notef("Took %s as 0, as --gaps says.", count(g.filled, "missing step"))
	}
	if meaning != GapsHold {
		return
	}
	held := 0
	for j, c := range t.Columns {
		t.Columns[j].sampled = slices.Clone(c.Values)
		held += hold(c.Values)
		t.Columns[j].Mean = mean(c.Values)
	}
	if held > 0 {
		t.notef("Filled %s with the value before, as --gaps says.", count(held, "missing step"))
	}
}

// hold fills each gap with the sample before it, and returns the number of steps filled.
// It passes over a sample that was suspect then, which would otherwise become a level.
func hold(values []float64) (held int) {
	if !slices.ContainsFunc(values, math.IsNaN) {
		return 0
	}
	sampled := slices.Clone(values)
	history := suspect.Review(sampled)
	for from, to := range gaps(sampled) {
		if from == 0 {
			continue
		}
		source := from - 1
		suspects := history.At(source)
		for source > 0 && slices.Contains(suspects, source) && !math.IsNaN(values[source-1]) {
			source--
		}
		for i := from; i < to; i++ {
			values[i] = values[source]
		}
		held += to - from
	}
	return held
}

// A Measure is what a caller knows of a column's values.
type Measure int

const (
	// Unknown values are taken for counts under --combine sum, and suspected of it if they are all whole.
	Unknown Measure = iota
	// Counts are of events in each row.
	Counts
	// Levels are rates or amounts in use, which some queries leave out when they are 0.
	Levels
)

// The share of a column's steps that may be absent before the user must say what
// that means, and the number that always may.
const (
	absentCounts  = 0.05
	absentLevels  = 0.25
	absentUnknown = 0.5
	fewAbsent     = 4
)

// LooksLikeCounts reports whether a column has only whole numbers from 0 up.
func (t *Table) LooksLikeCounts(column int) bool {
	return !slices.ContainsFunc(t.Columns[column].Values, func(v float64) bool { return v < 0 || v > math.Floor(v) })
}

// smallCount is the greatest count from which a series that varies may well fall to 0.
const smallCount = 5

// nearZero reports whether some whole numbers come so near to 0 that its absence is telling.
func nearZero(values []float64) bool {
	samples := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	least := slices.Min(samples)
	return least == 1 || least <= smallCount && slices.Max(samples) > least
}

// CheckAbsent refuses a column that lacks so many rows that it matters whether
// they were lost or were 0, unless --gaps has said which.
func (t *Table) CheckAbsent(column int, measure Measure) error {
	if t.gapsStated {
		return nil
	}
	c := t.Columns[column]
	if measure == Counts && t.stepInDoubt && !t.summed {
		return t.errorf("many rows come sooner than the usual %v after the last, so the others may be absent rows of a shorter step; "+
			"say what an absent row means with --gaps zero|hold, or add up the rows of each step with --interval", t.Step)
	}
	closedCounts := measure == Counts && t.closedInDoubt
	if measure == Unknown && t.summed {
		measure = Counts
	}
	// An exporter that writes some zeros does not leave out the others.
	writesZeros := slices.Contains(c.Values, 0)
	limit := absentCounts
	switch {
	case measure == Counts:
	case writesZeros, measure == Unknown && !t.LooksLikeCounts(column):
		return nil
	case t.LooksLikeCounts(column) && nearZero(c.Values):
	case measure == Levels:
		limit = absentLevels
	default:
		limit = absentUnknown
	}
	absent, steps := t.absent(c, writesZeros)
	if closedCounts && !writesZeros {
		closed := t.calendar.stepOf(t.Len()-1) + 1 - t.Len()
		absent += closed
		steps += closed
	}
	if absent <= fewAbsent && c.madeUp < 1 || float64(absent) <= limit*float64(steps) {
		return nil
	}
	return t.errorf("%s has no sample in %d of %d steps of %v, which may have been 0 or may have been lost; say which with --gaps zero|hold|lost: "+
		"zero if the exporter writes no row for a 0, hold to repeat the value before, or lost to bridge short gaps and leave out long ones",
		quote(c.Name), absent, steps, t.Step)
}

// outageEvery is how often a real outage is to be expected.
const outageEvery = 2 * week

// absent counts the steps without a sample between a column's first and its last.
// The longest few outages are taken for real ones, and so are all if zeros are written.
func (t *Table) absent(c Column, writesZeros bool) (absent, steps int) {
	steps = len(c.Values)
	absent = int(math.Round(c.madeUp))
	var outages []int
	for from, to := range gaps(c.Values) {
		outage := !t.holds(from, to)
		if from == 0 || to == len(c.Values) || outage && writesZeros {
			steps -= to - from
			continue
		}
		absent += to - from
		if outage {
			outages = append(outages, to-from)
		}
	}
	slices.Sort(outages)
	expected := 1 + int(time.Duration(steps)*min(t.Step, time.Hour)/outageEvery)
	for _, length := range outages[max(len(outages)-expected, 0):] {
		absent -= length
		steps -= length
	}
	return absent, steps
}
