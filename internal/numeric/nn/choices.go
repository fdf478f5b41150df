package nn

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// Choices are the softmax of many rows of logits, with all that a policy's gradient needs.
// They are kept turned, with a column for each row, so that even a choice of two fills
// the vectors. The probabilities have the bits that Scratch.Probabilities gives.
type Choices struct {
	Entropies []float32 // H = −Σ p·ln p, of each row
	p, logP   Matrix
}

// Choices returns those of some logits. Where allowed is not empty and false, the
// probability is exactly 0. Each row must allow something.
func (s *Scratch) Choices(logits Matrix, allowed []bool) Choices {
	rows := logits.Rows()
	count := logits.Cols
	z := s.Matrix(count, rows)
	kernel.Transpose(z, s.masked(logits, allowed))
	tops := s.Clone(z.Slice(0, 1)).Data
	for j := 1; j < count; j++ {
		kernel.Max(tops, z.Row(j))
	}

	p := s.Matrix(count, rows)
	sums := s.Zeros(1, rows).Data
	for j := range count {
		kernel.SoftmaxTerm(p.Row(j), z.Row(j), sums, tops)
	}
	logSums := s.Vector(rows)
	kernel.Log(logSums, sums)
	entropies := s.Zeros(1, rows).Data
	for j := range count {
		kernel.SoftmaxShare(p.Row(j), z.Row(j), entropies, sums, logSums)
	}
	return Choices{Entropies: entropies, p: p, logP: z}
}

// masked returns the logits, with the lowest float32 for each that is not allowed.
func (s *Scratch) masked(logits Matrix, allowed []bool) Matrix {
	if len(allowed) == 0 {
		return logits
	}
	z := s.Clone(logits)
	for j, ok := range allowed {
		if !ok {
			z.Data[j] = -math.MaxFloat32
		}
	}
	return z
}

// Chance returns the probability of a choice in a row.
func (c *Choices) Chance(row int, choice int32) float32 { return c.p.Data[int(choice)*c.p.Cols+row] }

// Grad returns the derivative of Σ −gain·ln p(taken) − bonus·H by the logits,
//
//	dⱼ = gain·(pⱼ − [j = taken]) + bonus·pⱼ·(ln pⱼ + H)
func (c *Choices) Grad(s *Scratch, taken []int32, gains []float32, bonus float32) Matrix {
	count := c.p.Rows()
	turned := s.Matrix(count, len(taken))
	for j := range count {
		kernel.SoftmaxBack(turned.Row(j), c.p.Row(j), c.logP.Row(j), c.Entropies, gains, bonus)
	}
	d := s.Matrix(len(taken), count)
	kernel.Transpose(d, turned)
	for i, choice := range taken {
		d.Data[i*count+int(choice)] -= gains[i]
	}
	return d
}
