package suspect

import (
	"math"
	"slices"
)

// A sample that is left out of a mean or a sum cannot be believed later, as a burst's first
// rows otherwise are. So it must be suspect, and so many times the size of every believed one.
const (
	loneTimes = 20
	// AbsurdTimes is how many times the highest believed value no burst reaches.
	AbsurdTimes = 100
)

// steadyTimes bounds the highest value of a steady series by its mean. One that is
// idle or bursty may have a real burst of any size, and loses no sample.
const steadyTimes = 10

// Glitches returns the rows from one up to another that must be left out when those rows are
// combined. The history is that of the values, and no later row has a say.
func (h History) Glitches(values []float64, from, to int) []int {
	suspects := h.At(to - 1)
	first, _ := slices.BinarySearch(suspects, from)
	if first == len(suspects) {
		return nil
	}
	var highest, total, count float64
	signed := false
	for _, x := range Without(values[:to], suspects) {
		if !math.IsNaN(x) {
			highest = max(highest, math.Abs(x))
			total += math.Abs(x)
			count++
			signed = signed || x < 0
		}
	}
	if highest == 0 || highest*count > steadyTimes*total {
		return nil
	}
	var rows []int
	for _, row := range suspects[first:] {
		// A row that is not combined with any of its own series is judged on arrival, when every burst is lone.
		lone := to-from > 1 && !slices.Contains(suspects, row-1) && !slices.Contains(suspects, row+1)
		times := float64(AbsurdTimes)
		if lone {
			times = loneTimes
		}
		if math.Abs(values[row]) > times*highest || lone && values[row] < 0 && !signed {
			rows = append(rows, row)
		}
	}
	return rows
}
