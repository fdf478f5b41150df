package upf

import (
	"context"
	"fmt"
	"math"
)

// A Correction answers the Inputs with two numbers, in their unit: what to add to the rule's
// capacity, and what to add to its band, which is how much more may run before a pod is stopped. Zeros leave the rule as it is.
type Correction = func(inputs []float32) (shift, band float64)

// A Mode is a tuned rule and what has been learnt on top of it.
type Mode struct {
	Rule  Rule    `json:"rule"`
	Dial  float64 `json:"dial"`
	Fold  float64 `json:"fold"`  // the turn of the dial that divides blocking by e
	Share float64 `json:"share"` // of the correction that is made

	NewCorrection func() Correction `json:"-" msgpack:"-"`
}

// Corrected is the Family of rules as they are deployed, with or without a learned correction.
// Its dial is in folds, on top of the modes' own. Beside the rule, it never runs fewer pods
// than a surge needs, and it keeps an account of the requests blocked beyond the aim.
type Corrected struct {
	Reacting Mode  `json:"reacting"`
	Ahead    *Mode `json:"ahead,omitempty"` // which acts while there is an outlook

	Lookahead *Lookahead `json:"-"`
	NoAccount bool       `json:"-"` // as in calibration
}

// A demand is what a Corrected controller wants at a decision, in pods and before the correction.
type demand struct {
	mode   *Mode
	rule   float64
	band   float64 // of the rule
	unit   float64 // of the correction
	floor  float64
	inputs []float32
}

// bounds returns the fewest and the most pods to run, given a correction.
func (d *demand) bounds(shift, band float64) (fewest, most float64) {
	fewest = max(d.rule+float64(d.unit*shift), d.floor)
	return fewest, fewest + math.Abs(d.band+float64(d.unit*band))
}

// demands returns the function that turns each of a pool's readings into a demand, which is valid until the next.
func (c Corrected) demands(s *Settings, dial float64) func(Reading) *demand {
	ahead := lookout{}
	reactingPeak := c.Reacting.Rule.newPeak(s)
	var aheadPeak peak
	if c.Ahead != nil {
		ahead.lookahead = c.Lookahead
		aheadPeak = c.Ahead.Rule.newPeak(s)
	}
	signals := newSignals(s, c.Reacting.Rule.Spread)
	var spent account
	perPod := s.podLoad()
	d := &demand{inputs: make([]float32, len(Inputs))}
	return func(r Reading) *demand {
		outlook := ahead.see(s, r)
		signals.add(s, r)
		reactingPeak.add(s, r, nil)
		if c.Ahead != nil {
			aheadPeak.add(s, r, outlook)
		}
		d.mode = &c.Reacting
		peak := &reactingPeak
		if outlook != nil {
			d.mode = c.Ahead
			peak = &aheadPeak
		}
		folds := dial
		if !c.NoAccount {
			folds += spent.add(s, r, &signals)
		}
		turns := d.mode.Dial + float64(folds*d.mode.Fold)
		margin := d.mode.Rule.margin(peak.held)
		d.rule = (peak.held + float64(turns*margin)) / perPod
		d.band = d.mode.Rule.Band * margin / perPod
		d.floor = signals.surge(s) / perPod
		d.unit = 0
		if d.mode.Share > 0 {
			d.unit = d.mode.Share * signals.observe(s, r, peak, outlook, d.inputs) / perPod
		}
		return d
	}
}

// Controller implements Family.
func (c Corrected) Controller(s *Settings, dial float64) Controller {
	next := c.demands(s, dial)
	reacting := c.Reacting.correction()
	ahead := c.Ahead.correction()
	return func(r Reading) int {
		d := next(r)
		correct := reacting
		if d.mode == c.Ahead {
			correct = ahead
		}
		fewest, most := d.bounds(correct(d.inputs))
		return s.between(r, fewest, most)
	}
}

func (m *Mode) correction() Correction {
	if m == nil || m.Share == 0 {
		return func([]float32) (float64, float64) { return 0, 0 }
	}
	return m.NewCorrection()
}

// Settle returns the controller with the dial that meets the aim in a trial, in the mode that acts there.
func (t Trial) Settle(ctx context.Context, c Corrected) Corrected {
	unaided := c
	unaided.NoAccount = true
	point := t.Meet(ctx, unaided, 0, t.Settings.goal(toSet))
	if !point.Reached && point.Dial < 0 { // the smallest pool keeps the budget
		return c
	}
	mode := &c.Reacting
	if c.Ahead != nil {
		mode = new(*c.Ahead)
		c.Ahead = mode
	}
	mode.Dial += float64(point.Dial * mode.Fold)
	mode.Fold *= point.Fold()
	return c
}

// AtAim returns a controller's plays of a trial, without its account and with the dial that meets the aim.
func (t Trial) AtAim(ctx context.Context, c Corrected) []Outcome {
	c.NoAccount = true
	return t.Meet(ctx, c, 0, t.Settings.goal(toRank)).outcomes
}

// Describe implements Family.
func (c Corrected) Describe(*Settings, float64) string {
	if c.Ahead == nil {
		return fmt.Sprintf("%g%% of the correction, reacting", 100*c.Reacting.Share)
	}
	return fmt.Sprintf("%g%% of the correction, looking ahead; %g%% without a clock", 100*c.Ahead.Share, 100*c.Reacting.Share)
}
