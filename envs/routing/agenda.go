package routing

import (
	"math"
	"slices"
)

// An agenda holds a time for each of some slots, and knows the earliest. It is a
// tournament over words with the time above the slot, so that changing one time
// takes no branch that the processor could guess wrong.
type agenda []uint64

const (
	slotBits = 22
	never    = math.MaxUint64
	lastTick = 1<<(63-slotBits) - 1
)

func (a agenda) slots() int { return len(a) / 2 }

// earliest returns never>>slotBits, which is after lastTick, if every slot is empty.
func (a agenda) earliest() (tick int64, slot int) {
	return int64(a[1] >> slotBits), int(a[1] & (1<<slotBits - 1))
}

func (a agenda) set(slot int, tick int64) {
	a.play(slot, uint64(min(tick, lastTick))<<slotBits|uint64(slot))
}

func (a agenda) clear(slot int) { a.play(slot, never) }

func (a agenda) play(slot int, word uint64) {
	for i := len(a)/2 + slot; i > 0; i >>= 1 {
		a[i] = word
		word = min(word, a[i^1])
	}
}

// doubled returns an agenda with twice the slots, or with two.
func (a agenda) doubled() agenda {
	wider := agenda(slices.Repeat([]uint64{never}, max(2*len(a), 4)))
	for slot, word := range a[a.slots():] {
		wider.play(slot, word)
	}
	return wider
}
