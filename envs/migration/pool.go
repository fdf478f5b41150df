package migration

import "math"

// A pool is a district's awake nodes taken together. Its terms are those of a load that is spread evenly
// over them, which is what many small moves tend to, and so tell what a change is worth once they have been made.
type pool struct {
	nodes, chains float64
	capacity      resources
	cpu, memory   load // in the nodes' own units
	idleWatts     float64
	workWatts     float64 // over idle, at full load
	present       terms   // the risk, strain and sway of the load as it lies now
}

// join adds a node's capacity to the pool, or with a sign of −1 takes it out.
func (p *pool) join(n *Node, sign float64) {
	p.nodes += sign
	p.capacity.cpu += float64(sign * n.CPU)
	p.capacity.memory += float64(sign * n.Memory)
	p.idleWatts += float64(sign * n.IdleWatts)
	p.workWatts += float64(sign * (n.PeakWatts - n.IdleWatts))
}

func (l *load) gather(share load, capacity float64) {
	l.mean += float64(share.mean * capacity)
	l.variance += float64(share.variance * capacity * capacity)
}

// evenly is the load of each of some nodes that share one.
func (l load) evenly(nodes, capacity float64) load {
	return load{mean: l.mean / capacity, variance: l.variance * nodes / (capacity * capacity)}
}

func (m *menu) pool() (p pool) {
	for _, n := range m.awake {
		u := &m.nodes[n]
		p.join(&m.Nodes[n], 1)
		p.chains += float64(u.chains)
		p.cpu.gather(u.cpu, m.Nodes[n].CPU)
		p.memory.gather(u.memory, m.Nodes[n].Memory)
		p.present.risk += u.risk
		p.present.strain += u.strain
		p.present.sway += float64(m.sway(u))
	}
	return p
}

func (m *menu) evenTerms(p *pool) terms {
	cpu := p.cpu.evenly(p.nodes, p.capacity.cpu)
	memory := m.hazard(p.memory.evenly(p.nodes, p.capacity.memory), 1)
	h := m.hazard(cpu, 1)
	return terms{
		energy: float64((p.idleWatts + float64(p.workWatts*cpu.mean)) * m.perWatt),
		risk:   float64((h.risk + memory.risk) * p.chains),
		strain: float64((h.strain + memory.strain) * p.chains),
		sway:   float64(math.Sqrt(math.Abs(cpu.variance)) * p.nodes * m.perServer),
	}
}

// noNode stands for the node that a change does not wake, or does not put to sleep.
const noNode = -1

// foresee notes what waking one node and emptying another would come to, and reports whether that is worth trying.
// It is not if it could not pay even once the load has settled.
func (m *menu) foresee(k kind, woken, emptied int) bool {
	if !m.brisk {
		return true
	}
	before := m.pool()
	after := before
	var once float64
	if woken != noNode {
		after.join(&m.Nodes[woken], 1)
		once += float64(m.Nodes[woken].SwitchWatts * m.perWatt)
	}
	if emptied != noNode {
		after.join(&m.Nodes[emptied], -1)
		once += float64(m.Nodes[emptied].SwitchWatts*m.perWatt) + float64(float64(m.nodes[emptied].vnfs)*m.perMove)
	}
	if after.nodes == 0 {
		return false
	}
	even := m.evenTerms(&before)
	best := m.evenTerms(&after)
	m.settled = best.minus(even)
	if !m.sparing {
		return true
	}
	before.present.energy = even.energy
	if k == wake { // which may relieve links too
		for _, link := range m.district.links {
			before.present.risk += m.links[link].risk
			before.present.strain += m.links[link].strain
		}
	}
	// Hosts that keep unsteady chains apart from the rest do better than an even spread, and may go on doing so.
	best.risk = float64(best.risk * min(before.present.risk/(even.risk+slack), 1))
	best.strain = float64(best.strain * min(before.present.strain/(even.strain+slack), 1))
	best.sway = float64(best.sway * min(before.present.sway/(even.sway+slack), 1))
	hope := change{kind: k, effect: best.minus(before.present)}
	hope.effect.once = once
	const turns = 8 // so that an estimate that is wrong keeps nothing off the menu for long
	return m.cost(&hope) < 0 || m.slot%turns == 0
}
