package nn_test

import (
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// An actor may take a row through a softmax alone or among many, so the bits must not differ.
func TestChoicesHaveTheBitsOfEachRowAlone(t *testing.T) {
	rng := random.New(1, "choices")
	var s nn.Scratch
	for trial := range 200 {
		s.Reset()
		rows := 1 + rng.IntN(70)
		count := 1 + rng.IntN(20)
		logits := s.Matrix(rows, count)
		for i := range logits.Data {
			logits.Data[i] = float32(rng.Normal() * float64(1+trial%50))
		}
		taken := make([]int32, rows)
		gains := make([]float32, rows)
		allowed := make([]bool, trial%2*rows*count)
		for i := range rows {
			taken[i] = int32(rng.IntN(count))
			gains[i] = float32(rng.Normal())
		}
		for i := range allowed {
			allowed[i] = rng.IntN(2) == 0 || i%count == int(taken[i/count])
		}

		const bonus = 0.1
		choices := s.Choices(logits, allowed)
		together := s.Probabilities(logits, allowed)
		grad := choices.Grad(&s, taken, gains, bonus)
		masks := len(allowed) / rows
		for i := range rows {
			p, logP := s.LogProbabilities(logits.Slice(i, i+1), allowed[i*masks:(i+1)*masks])
			entropy := nn.Entropy(p.Data, logP.Data)
			d := make([]float32, count)
			nn.ChoiceGrad(d, p.Data, logP.Data, int(taken[i]), gains[i], bonus, entropy)
			if !slices.Equal(together.Row(i), p.Data) || choices.Chance(i, taken[i]) != p.Data[taken[i]] {
				t.Fatalf("trial %d, row %d: probabilities %v, but alone %v", trial, i, together.Row(i), p.Data)
			}
			if choices.Entropies[i] != entropy || !slices.Equal(grad.Row(i), d) {
				t.Fatalf("trial %d, row %d: entropy %v and gradient %v, but alone %v and %v", trial, i, choices.Entropies[i], grad.Row(i), entropy, d)
			}
		}
	}
}
