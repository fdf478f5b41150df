// Package evolution is an evolution strategy with mirrored sampling. It moves a few
// dozen weights up the slope of any score that can be simulated, such as that of a
// search which the weights guide. It knows nothing of what the weights mean.
//
// A trial plays one episode twice, with the weights moved one way and then the opposite
// way. Both plays meet the same random draws, so most of the episode's luck cancels:
//
//	weights += rate · Σ (score₊ − score₋)/rms · sign · spread
//
// where rms is the usual size of that difference, and the rate falls to 0 over the run.
package evolution

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Shards is the number of trials in a round.
const Shards = 8

// Settings say where a run starts and how far it looks.
type Settings struct {
	Start   []float64 // the weights
	Spreads []float64 // how far a trial moves each weight; one with 0 stays as it is
	Trials  int       // rounded up to whole rounds
	Seed    uint64
}

// Check returns an error if the settings make no run.
func (s *Settings) Check() error {
	if len(s.Start) != len(s.Spreads) {
		return fmt.Errorf("%d weights have %d spreads", len(s.Start), len(s.Spreads))
	}
	return validate.Between("the number of trials", s.Trials, 1, 1e9)
}

// Rounds is how many rounds the run has.
func (s *Settings) Rounds() int { return (s.Trials + Shards - 1) / Shards }

// An Episode plays some weights on inputs that depend on rng alone.
type Episode func(weights []float64, rng random.Source) Outcome

// An Outcome is what came of an Episode.
type Outcome struct {
	Score   float64   // more is better
	Steps   int       // that were simulated
	Figures []float64 // for the record, and not learnt from
}

// A Trial is one episode, played on both sides of the weights.
type Trial struct{ Plus, Minus Outcome }

// Check returns an error unless the trial is safe to learn from, and has so many figures.
func (t *Trial) Check(figures int) error {
	for _, o := range []Outcome{t.Plus, t.Minus} {
		if len(o.Figures) != figures || o.Steps < 0 {
			return fmt.Errorf("an episode has %d figures and %d steps", len(o.Figures), o.Steps)
		}
		if isWild(o.Score) || slices.ContainsFunc(o.Figures, isWild) {
			return errors.New("an episode has a figure that is not finite")
		}
	}
	return nil
}

// isWild reports whether a figure's square would not be finite.
func isWild(x float64) bool { return !(math.Abs(x) < 1e150) }

// direction returns how a trial moves each weight.
func (s *Settings) direction(round, shard int) []float64 {
	rng := random.New(s.Seed, "direction", round, shard)
	direction := slices.Clone(s.Spreads)
	for i := range direction {
		if rng.IntN(2) == 0 {
			direction[i] = -direction[i]
		}
	}
	return direction
}

// Try plays the trial of a round and a shard.
func (s *Settings) Try(play Episode, weights []float64, round, shard int) *Trial {
	plus := slices.Clone(weights)
	minus := slices.Clone(weights)
	for i, move := range s.direction(round, shard) {
		plus[i] += move
		minus[i] -= move
	}
	inputs := random.New(s.Seed, "episode", round, shard)
	return &Trial{Plus: play(plus, inputs), Minus: play(minus, inputs)}
}

// State is all that learning changes.
type State struct {
	Weights []float64
	Square  float64 // a running mean of the squared difference between a trial's scores
	Steps   int
}

// Initial returns the state before the first round.
func (s *Settings) Initial() State { return State{Weights: slices.Clone(s.Start)} }

const (
	// reach sets the first rate, which is reach/√trials. Noise alone then moves a
	// weight by about reach/√3 spreads over a run of any length.
	reach = 2.5
	// maxRate keeps a short run from leaping.
	maxRate = 0.15
	// memory is about how many rounds State.Square remembers.
	memory = 8
)

// Update learns from the trials of a round, in the order of their shards.
func (s *Settings) Update(state *State, round int, trials []*Trial) {
	var square float64
	for _, trial := range trials {
		difference := trial.Plus.Score - trial.Minus.Score
		square += float64(difference*difference) / float64(len(trials))
		state.Steps += trial.Plus.Steps + trial.Minus.Steps
	}
	state.Square = detmath.Lerp(state.Square, square, 1/float64(min(round+1, memory)))
	if state.Square == 0 {
		return
	}
	left := 1 - float64(round)/float64(s.Rounds())
	rate := min(reach/math.Sqrt(float64(s.Trials)), maxRate) * left / math.Sqrt(state.Square)
	for shard, trial := range trials {
		step := rate * (trial.Plus.Score - trial.Minus.Score)
		for i, move := range s.direction(round, shard) {
			state.Weights[i] += float64(step * move)
		}
	}
}
