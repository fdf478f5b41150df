package upf

import "sort"

// ErlangB returns the share of requests that so many slots block under a steady
// load in erlangs, whatever the law of the sessions' lengths:
//
//	1/B = Σₖ slots! / ((slots − k)!·loadᵏ)
func ErlangB(slots int, load float64) float64 {
	sum := 1.0
	term := 1.0
	for k := slots; k > 0 && term > 1e-17*sum; k-- {
		term = term * float64(k) / load
		sum += term
		if sum > 1e100 {
			return 0
		}
	}
	return 1 / sum
}

// PodsNeeded returns the fewest pods that keep a steady rate within the budget,
// whatever the pool's own limits.
func (s *Settings) PodsNeeded(rate float64) int {
	load := rate * s.Session.Seconds()
	unlimited := Settings{Slots: s.Slots, MinPods: 1, MaxPods: 2*int(load)/s.Slots + 100}
	return unlimited.podsFor(load, s.MaxBlocking)
}

// podsFor returns the fewest pods that block at most a share of a steady load.
func (s *Settings) podsFor(load, blocking float64) int {
	return s.MinPods + sort.Search(s.MaxPods-s.MinPods, func(extra int) bool {
		return ErlangB((s.MinPods+extra)*s.Slots, load) <= blocking
	})
}

// loadFor returns the most load of which so many pods block at most a share.
func (s *Settings) loadFor(pods int, blocking float64) float64 {
	low := 0.0
	high := float64(pods*s.Slots) / (1 - blocking)
	for range 30 {
		if middle := float64((low + high) / 2); ErlangB(pods*s.Slots, middle) <= blocking {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// LeastBlocking returns the share of some traffic that even the largest pool blocks.
func (s *Settings) LeastBlocking(t Traffic) float64 {
	var blocked, all float64
	for _, rate := range t.Rates {
		blocked += float64(float64(rate) * ErlangB(s.MaxPods*s.Slots, float64(rate)*s.Session.Seconds()))
		all += float64(rate)
	}
	return blocked / all
}
