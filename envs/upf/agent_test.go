package upf

import (
	"slices"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/numeric/random"
)

func TestAnAgentSeesInATrialWhatItDoesInTheSimulator(t *testing.T) {
	s := paperPool()
	s.Scrape = 3 * time.Second
	var shown [][]float32
	choose := func(observation []float32, allowed []bool) int {
		shown = append(shown, slices.Clone(observation[:Shape.Seen()]))
		if action := len(shown) % 5; allowed[action] {
			return action
		}
		return slices.Index(allowed, true)
	}

	e := (&Simulator{Settings: *s, Traffic: PaperTraining()}).New().(*env)
	e.Reset(7)
	p := pool{settings: s, traffic: e.Pool.traffic}
	rng := random.Source(7)
	p.reset(rng.Uniform(0, p.traffic.Seconds()), rng.Uint64())
	p.play(t.Context(), s.Agent(choose), p.Serving, 500)
	inTrial := shown

	shown = nil
	observation := make([]float32, Shape.Observations)
	allowed := make([]bool, Shape.Actions)
	for range 500 {
		e.Observe(observation, allowed)
		e.Step(choose(observation, allowed))
	}
	if !slices.EqualFunc(shown, inTrial, slices.Equal) {
		t.Error("it sees other observations")
	}
}
