package routing

import (
	"cmp"
	"slices"
)

// Settled flows can still be stuck: one would gain by a detour only if those in its way moved over.
const (
	worstArcs = 16    // that are relieved in a round
	evicted   = 4     // flows that are tried on each, the largest first
	displaced = 12    // flows that may then move over
	squeezed  = 12    // refused flows for which room is sought in a round, the largest first
	overLimit = 0.25  // the share of the limit by which flows may be late meanwhile
	leastGain = 0.005 // the share of Φ that such moves must save together
)

// relieve seeks room for refused flows, and sends flows round the arcs that lose most, one
// at a time. The flows that they meet may move over. It reports whether any of that paid.
func (s *settlement) relieve(aim Aim) (relieved bool) {
	var refused []int32
	for f, arcs := range s.routes {
		if arcs == nil {
			refused = append(refused, int32(f))
		}
	}
	for _, f := range s.largest(refused, squeezed) {
		if s.squeeze(int(f), aim) {
			relieved = true
		}
	}

	lost := make([]float64, len(s.carried))
	arcs := make([]int32, len(s.carried))
	for a := range arcs {
		arcs[a] = int32(a)
		lost[a] = s.crossings[a].Loss.sum(&s.carried[a].Mix)
	}
	slices.SortStableFunc(arcs, func(a, b int32) int { return cmp.Compare(lost[b], lost[a]) })
	for _, a := range arcs[:min(len(arcs), worstArcs)] {
		for _, f := range s.largest(slices.Clone(s.users[a]), evicted) {
			if slices.Contains(s.routes[f], a) && s.evict(int(f), a, aim) {
				relieved = true
			}
		}
	}
	return relieved
}

// largest returns up to so many of some flows, each once.
func (s *settlement) largest(flows []int32, count int) []int32 {
	slices.SortFunc(flows, func(f, g int32) int {
		return cmp.Or(cmp.Compare(s.flows[g].PacketsPerS, s.flows[f].PacketsPerS), cmp.Compare(f, g))
	})
	flows = slices.Compact(flows)
	return flows[:min(len(flows), count)]
}

// evict takes a flow off an arc, and reports whether that paid once others had moved. If not, it puts all back.
func (s *settlement) evict(f int, a int32, aim Aim) bool {
	before := slices.Clone(s.routes)
	potential := s.potential(aim)
	if !s.reroute(f, aim, a) {
		return false
	}
	var met []int32
	for _, taken := range s.routes[f] {
		if !slices.Contains(before[f], taken) {
			met = append(met, s.users[taken]...)
		}
	}
	met = slices.DeleteFunc(met, func(other int32) bool { return int(other) == f })
	for _, other := range s.largest(met, displaced) {
		s.improve(int(other), aim)
	}
	if s.potential(aim) < potential*(1-leastGain) {
		return true
	}
	s.restore(before)
	return false
}

// squeeze lets a refused flow in though that makes some late, and lets their risk move the flows in
// their way. It reports whether all were then in time, at less cost than the refusal. If not, it puts all back.
func (s *settlement) squeeze(f int, aim Aim) bool {
	before := slices.Clone(s.routes)
	_, _, perRefusal := s.tariff(aim)
	toBeat := s.potential(aim) + float64(perRefusal*s.flows[f].PacketsPerS)
	limit := s.MaxDelay
	s.MaxDelay = limit * (1 + overLimit)
	if !s.improve(f, LeastDelay) {
		s.MaxDelay = limit
		return false
	}
	lateArcs := func() (arcs []int32) {
		for other, route := range s.routes {
			if s.delay(other) > limit {
				arcs = append(arcs, route...)
			}
		}
		return arcs
	}
	const passes = 3
	for range passes {
		var met []int32
		for _, a := range lateArcs() {
			met = append(met, s.users[a]...)
		}
		moved := false
		for _, other := range s.largest(met, 2*displaced) {
			moved = s.improve(int(other), aim) || moved
		}
		if !moved {
			break
		}
	}
	s.MaxDelay = limit
	if lateArcs() == nil && s.potential(aim) < toBeat {
		return true
	}
	s.restore(before)
	return false
}

func (s *settlement) restore(routes [][]int32) {
	for f, arcs := range routes {
		if !slices.Equal(arcs, s.routes[f]) {
			s.put(f, arcs)
		}
	}
}
