package bigru

import "math"

// median keeps the lower half of the values in order, and sinks each through all of it.
// On a window's few values that is several times as fast as sorting, whose branches
// cannot be predicted.
func median(values []float64) float64 {
	lowest := make([]int64, 0, 32)
	half := len(values)/2 + 1
	for _, x := range values {
		rank := ordered(int64(math.Float64bits(x)))
		for i, other := range lowest {
			lowest[i] = min(other, rank)
			rank = max(other, rank)
		}
		if len(lowest) < half {
			lowest = append(lowest, rank)
		}
	}
	at := func(i int) float64 { return math.Float64frombits(uint64(ordered(lowest[i]))) }
	return float64((at(len(values)/2) + at((len(values)-1)/2)) / 2)
}

// ordered maps the bits of a float64 to an integer of the same rank, and back.
func ordered(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
