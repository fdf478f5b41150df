package migration

import "math"

// setToll prices a link by what a typical chain would add to its hazard.
func (m *menu) setToll(link int32) {
	u := &m.links[link]
	per := m.perLink[link]
	h := m.hazard(load{mean: u.mean + float64(m.typical.mean*per), variance: u.variance + float64(m.typical.variance*per*per)}, u.chains+1)
	m.tolls[link] = (m.stake(h) - m.stake(u.hazard)) / (m.typical.mean + slack)
}

func (m *menu) stake(h hazard) float64 {
	return float64(m.weights.Risk*h.risk) + float64(m.weights.Strain*h.strain)
}

// price is a node's part of the weighted cost, but for its idle power.
func (m *menu) price(n int, u *nodeUse) float64 {
	node := &m.Nodes[n]
	cpu := u.cpu.mean - m.means.cpu
	memory := u.memory.mean - m.means.memory
	price := float64(m.weights.Energy*m.perWatt*(node.PeakWatts-node.IdleWatts)*u.cpu.mean) +
		float64(m.bends.cpu*cpu*cpu) + float64(m.bends.memory*memory*memory) + float64(m.weights.Sway*m.sway(u))
	if z := u.cpu.headroom(); z < mostZ {
		price += float64(float64(u.chains) * m.caution * m.penalty.overload(u.cpu, z))
	}
	if z := u.memory.headroom(); z < mostZ {
		price += float64(float64(u.chains) * m.caution * m.penalty.overload(u.memory, z))
	}
	return price
}

// repriced is what a node's price gains if a VNF comes, or with a sign of −1 leaves.
func (m *menu) repriced(v, n int, sign float64) float64 {
	u := m.nodes[n]
	m.add(&u, v, n, sign)
	return m.price(n, &u) - m.prices[n]
}

// toll is the price of a hop of a chain.
func (m *menu) toll(c, from, to int) float64 { return float64(m.pathToll(from, to) * m.median[c]) }

// pathToll is the price of one more Mbit/s between two nodes.
func (m *menu) pathToll(from, to int) (sum float64) {
	for _, link := range m.paths.Edges(from, to) {
		sum += m.tolls[link]
	}
	return sum
}

// An option is a move and its estimated cost.
type option struct {
	move
	cost float64
}

var noOption = option{cost: math.Inf(1)}

// bestHost returns a VNF's cheapest move to one of some nodes within its chain's
// delay limit, or noOption if none costs less than bound.
func (m *menu) bestHost(v int, among []int, bound float64) option {
	previous, next := m.neighbours(v)
	return m.bestBetween(v, previous, next, among, m.spareMS(m.vnfs[v].chain), bound)
}

// bestBetween is bestHost between any two nodes, with some delay to spare.
func (m *menu) bestBetween(v, previous, next int, among []int, spareMS, bound float64) option {
	if m.running[v] == Lost { // sending it elsewhere would keep its chain down for longer
		return noOption
	}
	c := m.vnfs[v].chain
	from := m.hosts[v]
	now := m.legMS(v, previous, from, next)
	perMS := m.weights.Detour * m.perChain / m.Chains[c].MaxDelayMS
	best := noOption
	allowance := now + spareMS
	cpu := m.vnfs[v].CPUPerMbps * m.median[c]
	if len(m.divisions) > 1 { // the VNF may be in another district
		m.setPrice(from)
	}
	leaving := m.repriced(v, from, -1) - m.toll(c, previous, from) - m.toll(c, from, next) - float64(perMS*now)
	there := m.paths.From(previous)
	onward := m.paths.To(next)
	workMS := m.vnfs[v].DelayMS
	for _, to := range among {
		least := leaving + float64(cpu*m.slopes[to]) // since a price only steepens with the load
		if m.brisk && least >= bound {
			continue
		}
		leg := there[to] + onward[to] + workMS/m.Nodes[to].Speed // legMS, from two rows of the table
		if to == from || leg > allowance || m.brisk && least+float64(perMS*leg) >= bound {
			continue
		}
		if cost := leaving + m.repriced(v, to, 1) + float64(perMS*leg); cost < bound {
			cost += m.toll(c, previous, to) + m.toll(c, to, next)
			if m.Timing.MoveMB > 0 {
				cost += float64(m.pathToll(m.running[v], to) * m.copyMbps(v))
			}
			if cost < bound {
				best = option{move: move{vnf: v, from: from, to: to}, cost: cost}
				bound = cost
			}
		}
	}
	return best
}
