package migration

import (
	"iter"
	"slices"
)

// Stretch returns the first slot of the stretch that has a slot, and the slot after its last.
func (t Traffic) Stretch(slot int) (from, to int) {
	begun, _ := slices.BinarySearch(t.Starts, slot+1)
	to = t.Slots()
	if begun > 0 {
		from = t.Starts[begun-1]
	}
	if begun < len(t.Starts) {
		to = t.Starts[begun]
	}
	return from, to
}

// Stretches yields the bounds of each stretch, in order.
func (t Traffic) Stretches() iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < t.Slots(); {
			_, to := t.Stretch(from)
			if !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// startsBefore returns the Starts of the slots before one.
func (t Traffic) startsBefore(slot int) []int {
	count, _ := slices.BinarySearch(t.Starts, slot)
	if count == 0 {
		return nil
	}
	return t.Starts[:count]
}

// ByStretch joins the outlooks of some traffic's stretches, each of which is made without the
// others. Nobody knows that a gap is coming, so a stretch's first slot gets the outlook for the
// slot that should have followed the stretch before. A part therefore ends with that slot,
// and from is the number of its own first one.
func ByStretch(t Traffic, outlook func(part Traffic, from int) Outlook) Outlook {
	if len(t.Starts) == 0 {
		return outlook(t, 0)
	}
	blank := func() Traffic { return NewTraffic(t.Slots(), t.Chains) }
	whole := Outlook{Median: blank(), Spread: blank(), Later: blank()}
	for from, to := range t.Stretches() {
		end := min(to+1, t.Slots())
		part := outlook(Traffic{Chains: t.Chains, Mbps: t.Mbps[from*t.Chains : end*t.Chains]}, from)
		second := (from + 1) * t.Chains
		copy(whole.Median.Mbps[second:], part.Median.Mbps[t.Chains:])
		copy(whole.Spread.Mbps[second:], part.Spread.Mbps[t.Chains:])
		copy(whole.Later.Mbps[second:], part.Later.Mbps[t.Chains:])
	}
	return whole
}
