package onnxtest

import (
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// States are what a policy is shown, a row for each decision.
type States struct {
	envs.Shape
	Rows         int
	Observations []float32
	Allowed      []bool
}

// Draw returns made-up states. They are of all sizes up to spread, so that some
// are clipped, and any action may be masked.
func Draw(shape envs.Shape, rows int, spread float64) *States {
	s := &States{Shape: shape, Rows: rows}
	rng := random.New(1, "states")
	for range rows {
		size := rng.Uniform(0, spread)
		for range shape.Seen() {
			s.Observations = append(s.Observations, float32(rng.Uniform(-size, size)))
		}
		for i := range shape.Values() {
			length := shape.Part(i).MaskLength()
			sure := rng.IntN(max(length, 1))
			for value := range length {
				s.Allowed = append(s.Allowed, !shape.Masked || value == sure || rng.IntN(3) > 0)
			}
		}
	}
	return s
}

// Each calls a policy on a copy of each state.
func (s *States) Each(policy func(observation []float32, allowed []bool)) {
	width := len(s.Allowed) / s.Rows
	for i := range s.Rows {
		policy(append([]float32(nil), s.Observations[i*s.Seen():][:s.Seen()]...), s.Allowed[i*width:][:width])
	}
}

// Feed returns the first so many states as a policy's inputs.
func (s *States) Feed(rows int) Tensors {
	feed := Tensors{"observation": Of(s.Observations[:rows*s.Seen()], rows, s.Seen())}
	if s.Masked {
		mask := make([]int, rows*s.MaskLength())
		for i := range mask {
			if s.Allowed[i] {
				mask[i] = 1
			}
		}
		feed["allowed"] = Of(mask, rows, s.MaskLength())
	}
	return feed
}

// MatchChances requires that a policy's outputs for all the states are its probabilities and
// the likeliest action. It returns the largest difference.
func (s *States) MatchChances(t testing.TB, got Tensors, chances func(observation []float32, allowed []bool) []float32) float64 {
	t.Helper()
	var all []float32
	var actions []int
	s.Each(func(x []float32, allowed []bool) {
		p := chances(x, allowed)
		all = append(all, p...)
		actions = append(actions, nn.Best(p, allowed))
	})
	Match(t, "action", got["action"], actions, 1)
	return Match(t, "probabilities", got["probabilities"], all, 1)
}
