package upf

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A Demonstration is what a rule does, in a policy's terms.
type Demonstration struct {
	Observations []float32 // a row of Shape's for each step
	Allowed      []bool    // likewise
	Actions      []int     // the allowed one that is nearest to the rule's answer
}

// Demonstrate adds the first steps of a random episode under a rule. Now and then
// a random move is made in the rule's place, so that it also shows how to recover.
func (s *Simulator) Demonstrate(d *Demonstration, rule Mode, steps int, rng *random.Source) {
	const nudges = 0.05
	e := s.New().(*env)
	e.Reset(rng.Uint64())
	settings := e.Pool.settings
	control := rule.Rule.Controller(settings, rule.Dial)
	observation := make([]float32, Shape.Observations)
	allowed := make([]bool, Shape.Actions)
	for range steps {
		e.Observe(observation, allowed)
		wanted := control(e.Observer.Last)
		action := slices.Index(allowed, true)
		least := math.MaxInt
		for candidate, move := range moves {
			gap := e.Observer.replicas(settings, move) - wanted
			if allowed[candidate] && gap*gap < least {
				action = candidate
				least = gap * gap
			}
		}
		d.Observations = append(d.Observations, observation...)
		d.Allowed = append(d.Allowed, allowed...)
		d.Actions = append(d.Actions, action)

		nudge := rng.IntN(len(moves) - 2)
		nudged := rng.Float64() < nudges
		if nudged && allowed[nudge] {
			action = nudge
		}
		e.Step(action)
	}
}

// Multiplier returns about the reward that a policy should give up for a unit of cost: what a tuned rule does.
func (s *Simulator) Multiplier(rule Mode) float64 {
	return Corrected{Reacting: rule}.Price(&s.Settings) * float64(s.Settings.Slots) / costScale
}
