package upf

import (
	"math"
	"math/bits"
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// serveMemoryless plays arrivals against exponential sessions, and returns how
// many were blocked. It is exact, yet needs no event times (uniformisation):
// every slot has a Poisson clock, a tick ends the slot's session if it has one,
// and given their numbers, ticks and arrivals come in a uniformly random order.
//
// Its chance is seeded with the arrivals. So controllers that run about as many pods
// meet about the same bursts, and the difference between them is measured in few plays.
func (p *pool) serveMemoryless(arrivals int, seconds float64) (blocked int) {
	slots := p.Serving * p.settings.Slots
	rng := random.Source(p.Requests.Uint64())
	forOrder := random.Source(rng.Uint64())
	forSlots := rng.Uint64()
	ticks := rng.Poisson(float64(slots) * seconds / p.settings.Session.Seconds())
	p.order = shuffled(p.order, forOrder, arrivals+ticks, ticks)
	free, blocked := interleave(p.order, forSlots, arrivals, slots-p.Sessions, slots)
	p.Sessions = slots - free
	return blocked
}

// shuffled returns so many bits, of which so many are ones, in a uniformly random order. It draws
// each bit with about the right chance, and then flips random ones of the kind that there are too many of.
func shuffled(words []uint64, rng random.Source, length, ones int) []uint64 {
	const digits = 5 // of the chance, in binary
	if ones == 0 {
		return words[:0]
	}
	count := (length + 63) / 64
	words = slices.Grow(words[:0], count)[:count]
	chance := min((ones<<digits+length/2)/length, 1<<digits-1)
	excess := -ones
	for i := range words {
		var word uint64
		for digit := range digits { // a 1 halves the chance of a zero, and a 0 that of a one
			coins := rng.Uint64()
			word = word&coins | (word|coins)&-uint64(chance>>digit&1)
		}
		if i == count-1 {
			word &= math.MaxUint64 >> (-length & 63)
		}
		words[i] = word
		excess += bits.OnesCount64(word)
	}
	var scarce uint64
	if excess < 0 {
		scarce = 1
		excess = -excess
	}
	for excess > 0 {
		at := uint(rng.IntN(length))
		flip := (words[at/64]>>(at%64) ^ scarce) & 1
		words[at/64] ^= flip << (at % 64)
		excess -= int(flip)
	}
	return words
}

// slotMultiplier is that of a multiplicative generator, whose top bits are good enough to pick slots, and the quickest.
const slotMultiplier = 0xf1357aea2e62a9c5

// interleave is the simulator's inner loop. It goes from tick to tick, which are the ones
// of an order, and has no branch to mispredict but at the end of a word.
//
//go:noinline
func interleave(order []uint64, seed uint64, arrivals, free, slots int) (_, blocked int) {
	draw := seed | 1
	room := uint64(free) // the arrivals, since the start, that leave no slot free
	var ended uint64     // sessions
	var base uint64      // the events before the word, less the ticks so far
	for _, word := range order {
		for ; word != 0; word &= word - 1 {
			arrived := base + uint64(bits.TrailingZeros64(word))
			base--
			draw *= slotMultiplier
			slot := draw >> 32 * uint64(slots) >> 32
			// The free slots are counted first, so a tick ends a session if its slot is past them.
			_, found := bits.Sub64(room, arrived+slot+1, 0)
			room = max(room, arrived) + found
			ended += found
		}
		base += 64
	}
	left := max(int(room)-arrivals, 0)
	return left, left + arrivals - free - int(ended)
}
