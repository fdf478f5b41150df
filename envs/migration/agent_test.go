package migration

import (
	"slices"
	"testing"
)

func TestAnAgentSeesInPlayWhatItDoesInTheSimulator(t *testing.T) {
	const slots = 40
	m, traffic := generated(8, slots, 1)
	outlook, tuning := tuned(traffic)
	for c := range traffic.Row(10) { // a burst, whose violations would set off any feedback
		traffic.Row(10)[c] *= 20
		traffic.Row(11)[c] *= 20
	}
	var shown [][]float32
	choose := func(observation []float32, allowed []bool) int {
		shown = append(shown, slices.Clone(observation[:Shape.Seen()]))
		if action := len(shown) % 3; allowed[action] {
			return action
		}
		return 0
	}
	var violated float64
	for _, score := range m.Play(m.Agent(outlook, tuning, choose), traffic, 1) {
		violated += score.Violated
	}
	inPlay := shown

	shown = nil
	e := (&Simulator{Replay: Replay{Problem: m.Problem, Traffic: traffic, Outlook: *outlook}, Tuning: *tuning}).New()
	*e.State().(*episode) = episode{Slot: 1, End: slots, Scale: 1, Before: convert[int32](m.Start())}
	observation := make([]float32, Shape.Observations)
	allowed := make([]bool, Shape.Actions)
	for ended := false; !ended; {
		e.Observe(observation, allowed)
		ended = e.Step(choose(observation, allowed)).Truncated
	}
	if violated == 0 || !slices.EqualFunc(shown, inPlay, slices.Equal) {
		t.Errorf("it sees other observations, in %d steps and %d; %v are violated", len(shown), len(inPlay), violated)
	}
}
