package migration

import (
	"cmp"
	"math"
	"slices"
)

// pressure is how much a node stands to gain by shedding load.
func (m *menu) pressure(n int) float64 {
	u := &m.nodes[n]
	cpu := u.cpu.mean - m.means.cpu
	memory := u.memory.mean - m.means.memory
	return m.stake(u.hazard) + float64(m.bends.cpu*cpu*math.Abs(cpu)) + float64(m.bends.memory*memory*math.Abs(memory))
}

// offerShifts relieves the nodes under most pressure, the link most at risk, and a late chain.
func (m *menu) offerShifts() {
	bound := 2 * m.perMove
	if m.sparing {
		bound = -0.8 * m.perMove
	}
	for _, n := range m.pick(m.awake, sources, m.pressure) {
		first, second := m.bestTwo(m.hosted[n], bound)
		for _, o := range []option{first, second} {
			if o != noOption {
				m.try(o.move)
				m.offer(shift)
			}
		}
	}
	worst := -1
	most := m.perMove // less could not pay for a move
	for _, link := range m.district.links {
		if stake := m.stake(m.links[link].hazard); stake > most {
			worst = int(link)
			most = stake
		}
	}
	if worst >= 0 {
		m.offerBypasses(worst)
	}
	if m.lateChains > 0 {
		m.offerHastened()
	}
}

// chainsHere returns, until the next call, the chains that have a VNF in the district, in order.
func (m *menu) chainsHere() []int {
	m.here = m.here[:0]
	for _, n := range m.awake {
		for _, v := range m.hosted[n] {
			m.here = append(m.here, m.vnfs[v].chain)
		}
	}
	slices.Sort(m.here)
	return slices.Compact(m.here)
}

// offerHastened finds faster hosts for the late chain whose turn it is.
func (m *menu) offerHastened() {
	chains := m.chainsHere()
	turn := slices.Concat(chains[m.slot%len(chains):], chains[:m.slot%len(chains)])
	i := slices.IndexFunc(turn, m.late)
	if i < 0 {
		return
	}
	c := turn[i]
	m.offerFastest(c)
	if !m.brisk {
		return
	}
	best := noOption
	for v := m.first[c]; v < m.first[c+1]; v++ {
		previous, next := m.neighbours(v)
		if o := m.bestBetween(v, previous, next, m.awake, m.Chains[c].MaxDelayMS-m.delays[c], best.cost); o != noOption {
			best = o
		}
	}
	if best != noOption {
		m.try(best.move)
		m.offer(shift)
	}
}

// bestTwo returns the cheapest moves of two of some VNFs that are not on the move, if they cost less than bound.
func (m *menu) bestTwo(vnfs []int, bound float64) (first, second option) {
	first = noOption
	second = noOption
	for _, v := range vnfs {
		if m.hosts[v] != m.running[v] {
			continue
		}
		if o := m.bestHost(v, m.awake, min(bound, second.cost)); o.cost < first.cost {
			second = first
			first = o
		} else if o.cost < second.cost {
			second = o
		}
	}
	return first, second
}

// A stretch is some consecutive VNFs of a chain.
type stretch struct {
	first, last int
	gain        float64 // in tolls, if the chain did without them, for each VNF
}

// offerBypasses rehouses the stretches that most needlessly take chains over a link.
func (m *menu) offerBypasses(link int) {
	var found []stretch
	for _, c := range m.chainsHere() {
		if m.crossings[c*len(m.links)+link] == 0 {
			continue
		}
		for first := m.first[c]; first < m.first[c+1]; first++ {
			previous, _ := m.neighbours(first)
			tolls := m.toll(c, previous, m.hosts[first])
			for last := first; last < m.first[c+1]; last++ {
				_, next := m.neighbours(last)
				tolls += m.toll(c, m.hosts[last], next)
				if gain := (tolls - m.toll(c, previous, next)) / float64(last+1-first); gain > m.perMove {
					found = append(found, stretch{first: first, last: last, gain: gain})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b stretch) int { return cmp.Compare(b.gain, a.gain) })
	for i := range min(len(found), bypasses) {
		if i > 0 { // the best may fit nowhere, so the others take turns
			i += (m.slot + m.taken) % (len(found) - i)
		}
		m.offerRehoused(found[i])
	}
}

// offerRehoused moves a stretch, and lets each node that it comes to pass a VNF on.
func (m *menu) offerRehoused(s stretch) {
	c := m.vnfs[s.first].chain
	limit := m.delays[c] + m.spareMS(c)
	_, next := m.neighbours(s.last)
	for v := s.first; v <= s.last; v++ {
		previous, _ := m.neighbours(v)
		if o := m.bestBetween(v, previous, next, m.awake, m.spareMS(c), noOption.cost); o != noOption {
			m.try(o.move)
		}
	}
	if m.delays[c] > limit {
		m.takeBack()
		return
	}
	for _, made := range m.moves[m.tried:] {
		if o, _ := m.bestTwo(m.hosted[made.to], -m.perMove); o != noOption {
			m.try(o.move)
		}
	}
	m.offer(shift)
}

func (m *menu) offerFastest(c int) {
	hosts, delay := m.fastest(&m.Chains[c], m.awake)
	if delay > m.Chains[c].MaxDelayMS+slack {
		working := slices.DeleteFunc(slices.Clone(m.district.servers), func(n int) bool { return !m.Nodes[n].CanHost() })
		hosts, _ = m.fastest(&m.Chains[c], working)
	}
	for i, to := range hosts {
		if v := m.first[c] + i; m.hosts[v] != to {
			m.try(move{vnf: v, from: m.hosts[v], to: to})
		}
	}
	m.offer(shift)
}

// waste is the power that a node draws for each unit of its work.
func (m *menu) waste(n int) float64 {
	return m.Nodes[n].watts(m.nodes[n].cpu.mean) / (float64(m.nodes[n].cpu.mean*m.Nodes[n].CPU) + slack)
}

// offerSleeps empties the most wasteful nodes, if the rest could hold their load.
func (m *menu) offerSleeps() {
	var spare float64
	for _, n := range m.awake {
		spare += float64((1 - m.nodes[n].cpu.mean) * m.Nodes[n].CPU)
	}
	count := sleepers
	if m.sparing {
		count = sparingSleepers
	}
	for _, n := range m.pick(m.awake, count, m.waste) {
		if spare > m.Nodes[n].CPU && m.nodes[n].wasAwake && m.foresee(sleep, noNode, n) {
			m.offerEmptied(sleep, n, m.awake)
		}
	}
}

// offerEmptied moves a node's VNFs to other nodes, from the largest. It gives up
// once the risk far outweighs the power saved.
func (m *menu) offerEmptied(k kind, n int, among []int) {
	hopeless := 2 * m.weights.Energy * m.Nodes[n].IdleWatts * m.perWatt
	for _, v := range m.largestFirst(m.on(n)) {
		o := m.bestHost(v, among, noOption.cost)
		if o == noOption || m.weights.Risk*(m.sums.risk-m.now.risk) > hopeless {
			m.takeBack()
			return
		}
		m.try(o.move)
	}
	m.offer(k)
}

// offerWakes fills the most frugal sleeping nodes, and has one take over from the least frugal that is awake.
func (m *menu) offerWakes() {
	frugality := func(n int) float64 { return -m.Nodes[n].PeakWatts / m.Nodes[n].CPU }
	for i, n := range m.pick(m.asleep, wakers, frugality) {
		m.setPrice(n)
		if m.now.strain > m.perMove/4 && m.foresee(wake, n, noNode) { // or there is nothing to relieve
			m.offerFilled(n)
		}
		if old := m.awake[len(m.awake)-1-m.slot%min(len(m.awake), 2)]; i == 0 && m.taken == 0 && frugality(n) > frugality(old) && m.foresee(replace, n, old) {
			m.offerEmptied(replace, old, append(m.awake, n))
		}
	}
}

// A donor is an awake node that could give up a VNF.
type donor struct {
	node, rank int // in awake, where the first wins a tie
	pressure   float64
}

func byNeed(a, b donor) int {
	if a.pressure == b.pressure {
		return b.rank - a.rank
	}
	return cmp.Compare(a.pressure, b.pressure)
}

// offerFilled moves VNFs to a sleeping node, each from the node then under most
// pressure, until it is nearly as full as the others.
func (m *menu) offerFilled(n int) {
	m.donors = m.donors[:0]
	for rank, node := range m.awake {
		m.donors = append(m.donors, donor{node: node, rank: rank, pressure: m.pressure(node)})
	}
	slices.SortFunc(m.donors, byNeed)
	target := []int{n}
	left := m.donors
	for len(left) > 0 && m.nodes[n].cpu.mean < 0.9*m.cpu.mean() {
		d := left[len(left)-1]
		best := noOption
		left = left[:len(left)-1]
		for _, v := range m.hosted[d.node] {
			if o := m.bestHost(v, target, min(best.cost, m.perMove)); o != noOption {
				best = o
			}
		}
		if best != noOption && m.nodes[d.node].vnfs > 1 {
			m.try(best.move)
			d.pressure = m.pressure(d.node) // no other donor's has changed
			place, _ := slices.BinarySearchFunc(left, d, byNeed)
			left = slices.Insert(left, place, d)
		}
	}
	m.offer(wake)
}
