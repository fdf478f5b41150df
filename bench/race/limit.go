package main

import (
	"slices"
	"time"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// stepFlops is the arithmetic in the matrix products of one CartPole step, with two hidden
// layers of a width. Each weight costs a multiplication and an addition in each of 13 products:
// one to act, and three in each of four epochs.
func stepFlops(width float64) float64 {
	const observations, outputs = 4, 2 + 1 // of the policy and the critic
	weights := 2*(observations*width+width*width) + outputs*width
	return 2 * 13 * weights
}

// peakFlops is the rate that one core keeps up for a fifth of a second, in a product that fits its caches.
func peakFlops() float64 {
	const rows, width, repeats = 256, 64, 100
	matrix := func(rows int) kernel.Matrix {
		return kernel.Matrix{Cols: width, Data: slices.Repeat([]float32{0.5}, rows*width)}
	}
	dst := matrix(rows)
	a := matrix(rows)
	b := matrix(width)
	var flops float64
	start := time.Now()
	for time.Since(start) < 200*time.Millisecond {
		for range repeats {
			kernel.Mul(dst, a, b)
		}
		flops += repeats * 2 * rows * width * width
	}
	return flops / time.Since(start).Seconds()
}
