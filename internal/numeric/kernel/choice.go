package kernel

import (
	"math"
	"time"
)

// Some processors, such as AMD's Zen 4, run AVX-512 as two halves, and may be faster in AVX2.
// So a process times both when it starts, which takes about 0.2 ms. The sets give the same
// bits, and so the choice changes only the speed.
func init() {
	if active.half != nil {
		active = faster(active, *active.half, layerTimer())
	}
}

// faster returns the set whose best time is shorter. The best of many short times is
// free of interruptions, and of the wait for a processor to wake its wide units.
func faster(wide, narrow instructionSet, timeOf func(instructionSet) time.Duration) instructionSet {
	const trials = 24
	wideBest := time.Duration(math.MaxInt64)
	narrowBest := wideBest
	for range trials {
		wideBest = min(wideBest, timeOf(wide))
		narrowBest = min(narrowBest, timeOf(narrow))
	}
	if narrowBest < wideBest {
		return narrow
	}
	return wide
}

// layerTimer returns a function that makes a set the active one, and times a dense layer
// in it, forward and back.
func layerTimer() func(instructionSet) time.Duration {
	const rows, width = 24, 64
	matrix := func(rows int) Matrix { return Matrix{Cols: width, Data: make([]float32, rows*width)} }
	x := matrix(rows)
	y := matrix(rows)
	dx := matrix(rows)
	weights := matrix(width)
	return func(set instructionSet) time.Duration {
		active = set
		start := time.Now()
		AffineTanh(y, x, weights, x.Row(0))
		MulTanhBack(dx, y, weights, x.Data)
		TransposeMulAdd(weights, x, y)
		return time.Since(start)
	}
}
