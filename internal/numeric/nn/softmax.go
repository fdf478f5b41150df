package nn

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// Softmax turns each row of logits into probabilities and their logarithms.
// Where allowed is not empty and false, the probability is exactly 0 and the
// logarithm is finite but meaningless. Each row must allow something.
func Softmax(s *Scratch, logits Matrix, allowed []bool) (p, logP Matrix) {
	p = s.Matrix(logits.Rows(), logits.Cols)
	logP = s.Matrix(logits.Rows(), logits.Cols)
	n := logits.Cols
	z := logits.Data
	shifted := logP.Data[:len(logits.Data)]
	if len(allowed) > 0 {
		for j, ok := range allowed {
			shifted[j] = z[j]
			if !ok {
				shifted[j] = -math.MaxFloat32
			}
		}
		z = shifted
	}
	for at := 0; at < len(z); at += n {
		highest := int32(math.MinInt32) // integers compare much faster than floats
		for _, x := range z[at : at+n] {
			highest = max(highest, ordered(int32(math.Float32bits(x))))
		}
		for j, top := at, math.Float32frombits(uint32(ordered(highest))); j < at+n; j++ {
			shifted[j] = z[j] - top
		}
	}
	kernel.Exp(p.Data, shifted)
	for j, ok := range allowed {
		if !ok {
			p.Data[j] = 0
			shifted[j] = 0
		}
	}

	sums := s.Vector(logits.Rows())
	logSums := s.Vector(logits.Rows())
	chances := p.Data[:len(shifted)]
	for i := range sums {
		var sum float32
		for _, x := range chances[i*n : i*n+n] {
			sum += x
		}
		sums[i] = sum
	}
	kernel.Log(logSums, sums)
	for i, sum := range sums {
		inverse := 1 / sum
		logSum := logSums[i]
		for j := i * n; j < i*n+n; j++ {
			chances[j] *= inverse
			shifted[j] -= logSum
		}
	}
	return p, logP
}

// ordered maps the bits of a float32 to an integer of the same rank, and back.
func ordered(bits int32) int32 { return bits ^ int32(uint32(bits>>31)>>1) }

// Sample returns the index that a uniform draw u selects from probabilities p.
// It is never one of probability 0, however the sum was rounded.
func Sample(p []float32, u float64) int {
	var chosen int
	for i, x := range p {
		if x > 0 {
			chosen = i
			u -= float64(x)
			if u < 0 {
				break
			}
		}
	}
	return chosen
}

// Best returns the allowed index with the highest score, or -1 if there is none.
func Best(scores []float32, allowed []bool) int {
	best := -1
	for i, x := range scores {
		if (len(allowed) == 0 || allowed[i]) && (best < 0 || x > scores[best]) {
			best = i
		}
	}
	return best
}
