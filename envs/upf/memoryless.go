package upf

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/random"
)

// serveMemoryless plays arrivals against exponential sessions, and returns how
// many were blocked. It is exact, yet needs no event times (uniformisation):
// every slot has a Poisson clock, a tick ends the slot's session if it has one,
// and given their numbers, ticks and arrivals come in a uniformly random order.
func (p *pool) serveMemoryless(arrivals int, seconds float64) (blocked int) {
	slots := p.Serving * p.settings.Slots
	ticks := p.Chance.Poisson(float64(slots) * seconds / p.settings.Session.Seconds())
	rng := random.Source(p.Chance.Uint64())
	p.Sessions, blocked = interleave(rng, arrivals, ticks, p.Sessions, slots)
	return blocked
}

// interleave is the simulator's inner loop. It has no branch to mispredict:
// x>>63 is -1 where x is negative, and otherwise 0. Inlined, it would not fit in the registers.
//
//go:noinline
func interleave(rng random.Source, arrivals, ticks, sessions, slots int) (_, blocked int) {
	for events := uint64(arrivals + ticks); events > 0; events-- {
		bits := rng.Uint64()
		arrives := (int(bits>>32*events>>32) - arrivals) >> 63
		arrivals += arrives
		// A tick finds a session if a random slot is in use. An arrival is blocked if the last is.
		slot := int((bits | uint64(arrives)) & math.MaxUint32 * uint64(slots) >> 32)
		inUse := (slot - sessions) >> 63
		sessions += inUse - arrives
		blocked -= inUse & arrives
	}
	return sessions, blocked
}
