package upf

import (
	"context"
	"fmt"
	"math"
)

// A Policy gives the probability of each allowed action. It may overwrite the observation.
type Policy = func(observation []float32, allowed []bool) []float32

// ExpectedMove returns the mean change in replicas under a policy's probabilities.
func ExpectedMove(chances []float32) (move float64) {
	for action, chance := range chances {
		move += float64(float64(chance) * float64(moves[action]))
	}
	return move
}

// Learned is the Family of a trained policy. Its dial is the headroom.
//
// It acts deterministically, but not by the likeliest action: a policy may say
// "soon" with a small chance at every decision. The expected moves add up
// instead, and are made once they round to a whole one.
//
// Traffic is never quite what a policy was calibrated on, so the controller also
// keeps an account of the requests it has blocked beyond its aim, and adds
// headroom while that is in debt and gives some back while it is in credit.
type Learned struct {
	NewPolicy func() Policy `json:"-" msgpack:"-"`
	Gain      float64       `json:"gain"`  // headroom for each request of debt
	Reach     float64       `json:"reach"` // the most headroom that debt can add
}

const (
	settleSeconds = 8 * 3600 // over which the account corrects a steady error
	reachFolds    = 6        // how many times Reach divides blocking by e

	// Credit is capped lower than debt: a quiet week must not license a bad hour.
	reachPerCredit = 12

	// With an hourly budget a second account acts within minutes, and aims well under that.
	hourlySeconds = 300
	hourlyShare   = 0.7
)

// Calibrate sets a policy's headroom so that it meets the aim in the trial, and
// its gain by how strongly blocking answers to headroom there.
func (t Trial) Calibrate(ctx context.Context, newPolicy func() Policy) Tuned[Learned] {
	learned := Learned{NewPolicy: newPolicy}
	rough := t.Short().Meet(ctx, learned, 0, Goal{Blocking: t.Settings.Aim(), Tolerance: toRank})
	point := t.refine(ctx, learned, rough, Goal{Blocking: t.Settings.Aim(), Tolerance: toSet})
	if !point.Reached && point.Dial < 0 { // the smallest pool keeps the budget, so leave the policy as it was trained
		point.Dial = 0
	}
	perFold := point.Fold()
	learned.Gain = perFold / (t.Settings.Aim() * t.Traffic.MeanRate() * settleSeconds)
	learned.Reach = reachFolds * perFold
	if t.Settings.HourlyBlocking > 0 { // raise it further, for what the hourly account cannot hold
		quick := Learned{NewPolicy: newPolicy, Reach: learned.Reach}
		if hourly := t.Meet(ctx, quick, point.Dial, t.Settings.goal(ToCompare)); hourly.Reached {
			point.Dial = max(point.Dial, hourly.Dial)
		}
	}
	return Tuned[Learned]{Family: learned, Dial: point.Dial}
}

// Controller implements Family.
func (l Learned) Controller(s *Settings, dial float64) Controller {
	return s.striding(func(coarse *Settings) Controller { return l.controller(coarse, dial) })
}

// striding returns a controller that asks another only as often as a policy acts.
func (s *Settings) striding(open func(coarse *Settings) Controller) Controller {
	coarse, stride := s.strided()
	act := open(coarse)
	waited := 0
	var arrivals, blocked int
	return func(r Reading) int {
		arrivals += r.Arrivals
		blocked += r.Blocked
		waited++
		if waited < stride {
			return s.clamp(r.Replicas())
		}
		r.Arrivals = arrivals
		r.Blocked = blocked
		arrivals = 0
		blocked = 0
		waited = 0
		return act(r)
	}
}

func (l Learned) controller(s *Settings, dial float64) Controller {
	var o observer
	var debt, hourlyDebt float64 // in headroom
	var urge float64             // in moves
	policy := l.NewPolicy()
	observation := make([]float32, Shape.Observations)
	allowed := make([]bool, Shape.Actions)
	return func(r Reading) int {
		if r.Serving < s.MaxPods { // what the largest pool blocks, no headroom could have served
			debt += float64(l.Gain * (float64(r.Blocked) - float64(s.Aim()*float64(r.Arrivals))))
		}
		debt = min(max(debt, -l.Reach/reachPerCredit), l.Reach)
		o.add(s, r)
		if aim := float64(hourlyShare * s.HourlyBlocking); aim > 0 && r.Serving < s.MaxPods {
			allowance := float64(aim*o.Loads[usualLoad]*hourlySeconds/s.Session.Seconds()) + 1 // requests, in the time that it acts over
			hourlyDebt += l.Reach / reachFolds * (float64(r.Blocked) - float64(aim*float64(r.Arrivals))) / allowance
			hourlyDebt = min(max(hourlyDebt, 0), l.Reach)
			debt = max(debt, 0)
		}
		o.observe(s, dial+debt+hourlyDebt, observation, allowed)
		urge += ExpectedMove(policy(observation, allowed))
		move := int(math.Round(urge))
		if move != 0 || !allowed[0] {
			urge = 0
		}
		return o.replicas(s, move)
	}
}

// Describe implements Family.
func (Learned) Describe(_ *Settings, dial float64) string { return fmt.Sprintf("headroom %.2f", dial) }
