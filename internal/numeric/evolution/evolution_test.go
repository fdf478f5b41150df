package evolution

import (
	"math"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

func learn(s *Settings, play Episode) State {
	state := s.Initial()
	for round := range s.Rounds() {
		var trials []*Trial
		for shard := range Shards {
			trials = append(trials, s.Try(play, state.Weights, round, shard))
		}
		s.Update(&state, round, trials)
	}
	return state
}

// The luck of an episode is far larger than any difference that the weights make.
func TestItFindsThePeakUnderLuckThatBothSidesShare(t *testing.T) {
	peak := []float64{1, -2, 0.5}
	s := &Settings{Start: []float64{0, 0, 7}, Spreads: []float64{0.3, 0.5, 0}, Trials: 800, Seed: 1}
	state := learn(s, func(weights []float64, rng random.Source) Outcome {
		score := 1000 * rng.Normal()
		for i, w := range weights {
			score -= (w - peak[i]) * (w - peak[i])
		}
		return Outcome{Score: score, Steps: 1}
	})
	for i, want := range []float64{1, -2, 7} {
		if math.Abs(state.Weights[i]-want) > 0.05 {
			t.Errorf("weight %d is %v, want %v", i, state.Weights[i], want)
		}
	}
	if state.Steps != 1600 {
		t.Errorf("%d steps, want 1600", state.Steps)
	}
}

func TestAScoreThatNeverChangesMovesNothing(t *testing.T) {
	s := &Settings{Start: []float64{3}, Spreads: []float64{1}, Trials: 20}
	state := learn(s, func([]float64, random.Source) Outcome { return Outcome{Score: 1} })
	if state.Weights[0] != 3 {
		t.Errorf("the weight became %v", state.Weights[0])
	}
}

func TestUnsafeTrialsAreRefused(t *testing.T) {
	sound := Outcome{Figures: []float64{1}}
	if err := (&Trial{Plus: sound, Minus: sound}).Check(1); err != nil {
		t.Error(err)
	}
	for _, o := range []Outcome{{}, {Score: math.NaN(), Figures: []float64{1}}, {Figures: []float64{math.Inf(1)}}, {Steps: -1, Figures: []float64{1}}} {
		if (&Trial{Plus: sound, Minus: o}).Check(1) == nil {
			t.Errorf("%+v passed", o)
		}
	}
}
