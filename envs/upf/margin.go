package upf

import "math"

// A margin is the share of load that is added while the budget is overspent, for
// whatever reason. It integrates the blocking beyond the aim, with a gain of one
// over the budget so far. So it is quick after a start, a change in the pool or
// an overrun, and later leaves a controller free to block more in some hours than in others.
type margin struct {
	share   float64
	budget  float64 // blocked requests that the aim has allowed, or more if more were blocked
	overrun float64 // blocked requests beyond the tolerance; in credit if negative
	anchor  float64 // the other corrections, when they last moved
}

const (
	marginTolerance = 1.2       // times the aim, which does not start a margin
	marginSeconds   = 150       // of budget: the overrun that starts one, and its shortest memory
	marginLeast     = 30        // requests more, so that chance does not start one
	marginMemory    = 24 * 3600 // seconds, at the longest
	marginGain      = 4         // folds, for blocking one budget too many
	marginFolds     = 5         // the largest margin, but for one pod more, which is much in a small pool
	burstBudgets    = 10        // the most that one reading counts, beyond chance, so that a burst is soon forgotten
	anchorMove      = 1.15      // the factor that counts as a change in the pool
)

// marginTime is marginSeconds, or longer in a pool that is so slow to answer that the margin would swing.
func (s *Settings) marginTime() float64 {
	answer := s.Boot.Seconds() + s.Session.Seconds() + s.lag()
	return max(marginSeconds, 2*marginGain*answer)
}

// add takes the mean arrivals, and the product of the other corrections.
func (m *margin) add(s *Settings, r Reading, arrivals, correction float64, atLimit bool) {
	allowed := float64(s.Aim() * float64(r.Arrivals))
	byChance := 2 * (1 + math.Sqrt(arrivals))
	blocked := min(float64(r.Blocked), max(burstBudgets*s.Aim()*arrivals, byChance))
	if atLimit { // no margin could have served those
		blocked = min(blocked, allowed)
	}
	shortest := s.Aim()*arrivals/s.share(s.marginTime()) + marginLeast
	kept := 1 - s.share(marginMemory)
	m.budget = float64(kept*m.budget) + max(allowed, blocked)
	m.overrun = min(float64(kept*m.overrun)+blocked-float64(marginTolerance*allowed), shortest)
	if correction > anchorMove*m.anchor || m.anchor > anchorMove*correction {
		m.anchor = correction
		m.budget = 0
		m.overrun = max(m.overrun, 0)
	}
	if m.overrun >= shortest {
		m.budget = min(m.budget, shortest)
	} else if m.share == 0 {
		return
	}
	load := float64(correction * s.load(Reading{Arrivals: 1}) * arrivals)
	fold := s.fold(load)
	onePod := float64(s.Slots) / max(load, 1)
	step := marginGain * fold * (blocked - allowed) / max(m.budget, shortest)
	m.share = min(max(m.share+step, 0), float64(marginFolds*fold)+onePod)
}
