package nn

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/kernel"
)

// Softmax is Scratch.Probabilities as an operation on the tape.
func Softmax(t *Tape, logits *Value, allowed []bool) *Value {
	p := t.Probabilities(logits.Matrix, allowed)
	return Record(t, p, softmaxStep{logits: logits, p: p})
}

type softmaxStep struct {
	logits *Value
	p      Matrix
}

func (s *softmaxStep) Backward(t *Tape, dy Matrix) {
	softmaxBack(dy, s.p)
	t.AddGrad(s.logits, dy)
}

// softmaxBack replaces dy with ∂L/∂zⱼ = pⱼ·(dyⱼ − Σ p·dy).
func softmaxBack(dy, chances Matrix) {
	for i := range dy.Rows() {
		var mean float32
		row := dy.Row(i)
		for j, p := range chances.Row(i) {
			mean += float32(p * row[j])
		}
		for j, p := range chances.Row(i) {
			row[j] = p * (row[j] - mean)
		}
	}
}

// manyRows is the fewest for which it pays to turn the logits, as Choices does.
const manyRows = 16

// Probabilities is the softmax of each row of logits. Where allowed is not empty and
// false, the probability is exactly 0. Each row must allow something.
func (s *Scratch) Probabilities(logits Matrix, allowed []bool) Matrix {
	if rows := logits.Rows(); rows >= manyRows && logits.Cols < rows {
		p := s.Matrix(rows, logits.Cols)
		kernel.Transpose(p, s.Choices(logits, allowed).p)
		return p
	}
	p, _, _ := s.softmax(logits, allowed)
	return Matrix{Cols: logits.Cols, Data: p}
}

// LogProbabilities is Probabilities with their logarithms. That of a choice which
// is not allowed is finite but meaningless.
func (s *Scratch) LogProbabilities(logits Matrix, allowed []bool) (p, logP Matrix) {
	chances, logs, sums := s.softmax(logits, allowed)
	kernel.Log(sums, sums)
	n := logits.Cols
	for i, logSum := range sums {
		for j := i * n; j < i*n+n; j++ {
			logs[j] -= logSum
		}
	}
	return Matrix{Cols: n, Data: chances}, Matrix{Cols: n, Data: logs}
}

// softmax also returns the logits less the highest of their row, and each row's sum of the exponentials of those.
func (s *Scratch) softmax(logits Matrix, allowed []bool) (p, shifted, sums []float32) {
	n := logits.Cols
	z := s.masked(logits, allowed).Data
	p = s.Vector(len(z))
	shifted = s.Vector(len(z))
	for at := 0; at < len(z); at += n {
		highest := int32(math.MinInt32) // integers compare much faster than floats
		for _, x := range z[at : at+n] {
			highest = max(highest, ordered(int32(math.Float32bits(x))))
		}
		top := math.Float32frombits(uint32(ordered(highest)))
		for j := at; j < at+n; j++ {
			shifted[j] = z[j] - top
		}
	}
	kernel.Exp(p, shifted)
	for j, x := range z {
		if x < -math.MaxFloat32/2 { // as kernel.SoftmaxTerm finds those that are masked
			p[j] = 0
			shifted[j] = 0
		}
	}

	sums = s.Vector(logits.Rows())
	for i := range sums {
		row := p[i*n : i*n+n]
		var sum float32
		for _, x := range row {
			sum += x
		}
		sums[i] = sum
		inverse := 1 / sum
		for j := range row {
			row[j] *= inverse
		}
	}
	return p, shifted, sums
}

// ordered maps the bits of a float32 to an integer of the same rank, and back.
func ordered(bits int32) int32 { return bits ^ int32(uint32(bits>>31)>>1) }

// Entropy returns H = −Σ p·ln p, for a row of what Scratch.LogProbabilities gives.
func Entropy(p, logP []float32) (entropy float32) {
	for j, chance := range p {
		entropy -= float32(chance * logP[j])
	}
	return entropy
}

// ChoiceGrad sets d to the derivative of −gain·ln p(choice) − bonus·H by a row of logits,
//
//	dⱼ = gain·(pⱼ − [j = choice]) + bonus·pⱼ·(ln pⱼ + H)
func ChoiceGrad(d, p, logP []float32, choice int, gain, bonus, entropy float32) {
	for j, chance := range p {
		d[j] = chance * (gain + float32(bonus*(logP[j]+entropy)))
	}
	d[choice] -= gain
}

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
