// Package suspect finds the samples of a series that cannot be believed, such as
// a wrapped counter or a sentinel, and tells when a series has ended or is stuck.
// It must not know what the values measure, their step, or who uses them.
//
// A sample is suspect if it is far from the level of the samples around it, and
// the series has hardly ever strayed so far. The level is a median, so four
// samples in a row make a new one. A burst that lasts, and a spike that keeps
// coming back, are therefore believed, and so in hindsight are their first rows.
// But a short run of a wholly new size is suspect once the series has come back from it.
//
// A series is a []float64 with NaN for a gap. Gaps are skipped, and never suspect.
package suspect

import (
	"math"
	"slices"
)

// Rows returns the suspect rows of a series, in order, as judged from all of it.
func Rows(values []float64) []int { return Review(values).Rows() }

// Without returns a series with gaps at some rows, or the series itself if there are none.
func Without(values []float64, rows []int) []float64 {
	if len(rows) == 0 {
		return values
	}
	values = slices.Clone(values)
	for _, row := range rows {
		values[row] = math.NaN()
	}
	return values
}

// Replaced returns a series in which each of some rows, given in order, repeats the
// row before it. Those at the very start take the value of the first row that is left.
func Replaced(values []float64, rows []int) []float64 {
	values = Without(values, rows)
	opening := 0
	for opening < len(rows) && rows[opening] == opening {
		opening++
	}
	for i, row := range rows {
		if i >= opening {
			values[row] = values[row-1]
		} else if opening < len(values) {
			values[row] = values[opening]
		}
	}
	return values
}

// A History is what was suspect as each row of a series arrived. Whoever replays a
// series needs it, since later rows can clear an earlier one, or expose it.
type History struct {
	Eras      []Era // they cover the series in order, and there is at least one
	OnArrival []int // the rows that were suspect while they were the latest
}

// An Era is a stretch of rows during which no verdict on an earlier row changed.
// For each row t in it, Rows(values[:t+1]) is those of its Rows up to t.
type Era struct {
	From, To int // To is the first row after it
	Rows     []int
}

// Rows returns the rows that are suspect at the end.
func (h History) Rows() []int { return h.Eras[len(h.Eras)-1].Rows }

// At returns the rows that were suspect when a given one was the latest.
func (h History) At(latest int) []int {
	for _, era := range h.Eras {
		if latest < era.To {
			count, _ := slices.BinarySearch(era.Rows, latest+1)
			return era.Rows[:count]
		}
	}
	return h.Rows()
}

// Review judges a series row by row, in one pass.
func Review(values []float64) History {
	var history History
	var era Era
	if !narrow(values) {
		var r reviewer
		for row, x := range values {
			if math.IsNaN(x) {
				continue
			}
			r.add(row, x)
			count, arrived := slices.BinarySearch(r.suspects, row)
			earlier := r.suspects[:count]
			if !slices.Equal(earlier, era.Rows) {
				era.To = row
				history.Eras = append(history.Eras, era)
				era = Era{From: row, Rows: slices.Clone(earlier)}
			}
			if arrived {
				era.Rows = append(era.Rows, row)
				history.OnArrival = append(history.OnArrival, row)
			}
		}
	}
	era.To = len(values)
	history.Eras = append(history.Eras, era)
	return history
}

// narrow reports whether the values are too close together for any to be suspect, as most series' are.
func narrow(values []float64) bool {
	least := math.Inf(1)
	most := math.Inf(-1)
	for _, x := range values {
		if x < least {
			least = x
		}
		if x > most {
			most = x
		}
	}
	return most-least <= leastTimes*max(least, 0)
}

// A reviewer keeps the verdicts on a series up to date as its samples arrive.
type reviewer struct {
	record
	latest   [levelSamples]sample // oldest first
	settled  []sample             // whose level is final, and which are suspect or may yet become so
	giants   giants
	suspects []int
}

func (r *reviewer) add(row int, x float64) {
	copy(r.latest[:], r.latest[1:])
	r.latest[levelSamples-1] = sample{row: row, value: x}
	window := r.latest[max(levelSamples-1-r.count, 0):]
	level := median(window)
	changed := r.note(sample{value: x, level: level})

	// A level is final once the sample is in the middle of the window, or the first window is full.
	open := window
	if r.count > levelSamples {
		open = window[levelSamples/2:]
	}
	if changed {
		r.settled = slices.DeleteFunc(r.settled, r.cleared)
		for i := range r.settled {
			r.settled[i].suspect = r.doubts(r.settled[i])
		}
	}
	r.suspects = r.suspects[:0]
	for _, s := range r.settled {
		if s.suspect {
			r.suspects = append(r.suspects, s.row)
		}
	}
	for i, s := range open {
		s.level = level
		if !s.far() {
			continue
		}
		s.suspect = r.doubts(s)
		if s.suspect {
			r.suspects = append(r.suspects, s.row)
		}
		final := r.count >= levelSamples && len(open)-i > levelSamples/2
		if final && !r.cleared(s) {
			r.settled = append(r.settled, s)
		}
	}
	r.suspects = r.giants.add(sample{row: row, value: x}, r.suspects)
}

// median is the middle value, or of two the one nearer to 0, since a glitch is seldom that.
func median(window []sample) float64 {
	var sorted [levelSamples]float64
	for i, s := range window {
		at := i
		for at > 0 && sorted[at-1] > s.value {
			sorted[at] = sorted[at-1]
			at--
		}
		sorted[at] = s.value
	}
	lower := sorted[(len(window)-1)/2]
	upper := sorted[len(window)/2]
	if math.Abs(upper) < math.Abs(lower) {
		return upper
	}
	return lower
}
