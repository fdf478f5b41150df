package migration

import (
	"math"
	"slices"
)

// Terms are the parts of the cost that a ledger expects, each in the units of the cost.
type terms struct {
	energy, imbalance float64
	risk              float64 // the share of chains violated
	strain            float64 // the same under errors twice as large: a sign of moves to come
	detour            float64 // the share of their delay limits that chains use
	sway              float64 // the mean spread of the nodes' CPU shares, which falls as unsteady chains are pooled
	once              float64 // of this slot's moves and switches
}

func (t terms) minus(u terms) terms {
	return terms{
		energy:    t.energy - u.energy,
		imbalance: t.imbalance - u.imbalance,
		risk:      t.risk - u.risk,
		strain:    t.strain - u.strain,
		detour:    t.detour - u.detour,
		sway:      t.sway - u.sway,
		once:      t.once - u.once,
	}
}

// Weights say how many times each term counts beside the cost of moving, which
// is paid once while the others recur.
type Weights struct {
	Energy    float64 `json:"energy"`
	Imbalance float64 `json:"imbalance"`
	Risk      float64 `json:"risk"`
	Strain    float64 `json:"strain"`
	Detour    float64 `json:"detour"`
	Sway      float64 `json:"sway"`
}

func (w *Weights) of(t terms) float64 {
	return float64(w.Energy*t.energy) + float64(w.Imbalance*t.imbalance) + float64(w.Risk*t.risk) +
		float64(w.Strain*t.strain) + float64(w.Detour*t.detour) + float64(w.Sway*t.sway) + t.once
}

// A Judgement is what has been learnt from the training traffic without a policy.
type Judgement struct {
	Tail    Tail    `json:"tail"`
	Weights Weights `json:"weights"`
	Borne   float64 `json:"borne"` // the share violated under Search, over the risk that it expected
}

// A ledger is the cost to be expected of a slot, kept up to date as VNFs move.
// Chains' errors are taken as independent, and the chances of overloads as adding up.
type ledger struct {
	*Model
	books
	tail, wide        Tail
	caution           float64 // what the chances of overloads are multiplied by
	median, spread    []float64
	before, hosts     []int
	guests            [][]int // by node: the VNFs that it hosts, in order
	listed            []int   // what on returned last
	crossings         []int16 // by chain and link
	delays            []float64
	perChain, perMove float64
	perServer         float64
	perNode           []resources // the inverse of each capacity
	perLink           []float64
}

type resources struct{ cpu, memory float64 }

// Books are the part of a ledger that is quicker to copy than to undo.
type books struct {
	nodes       []nodeUse
	links       []linkUse
	cpu, memory scatter // over awake nodes
	sums        terms   // but for imbalance
}

func (b *books) set(from *books) {
	*b = books{
		nodes:  append(b.nodes[:0], from.nodes...),
		links:  append(b.links[:0], from.links...),
		cpu:    from.cpu,
		memory: from.memory,
		sums:   from.sums,
	}
}

type nodeUse struct {
	cpu, memory  load
	vnfs, chains int
	wasAwake     bool
	hazard
}

type linkUse struct {
	load
	chains int
	hazard
}

// A hazard is one node's or link's part of the risk and the strain.
type hazard struct{ risk, strain float64 }

// hazard is that of a load on which so many chains depend.
func (l *ledger) hazard(x load, chains int) hazard {
	z := x.headroom()
	share := float64(chains) * l.perChain * l.caution
	if z >= mostZ {
		return hazard{}
	}
	return hazard{risk: float64(share * l.tail.overload(x, z)), strain: float64(share * l.wide.overload(x, z))}
}

func newLedger(m *Model, tail Tail) ledger {
	chains := len(m.Chains)
	l := ledger{
		Model: m, books: books{nodes: make([]nodeUse, len(m.Nodes)), links: make([]linkUse, len(m.Links))},
		tail: tail, wide: tail.widened(), caution: 1, median: make([]float64, chains), spread: make([]float64, chains),
		before: m.Start(), hosts: m.Start(), guests: make([][]int, len(m.Nodes)),
		crossings: make([]int16, chains*len(m.Links)), delays: make([]float64, chains),
		perChain: 1 / float64(chains), perServer: 1 / float64(len(m.servers)), perMove: m.MoveWeight / float64(len(m.vnfs)),
	}
	for _, n := range m.Nodes {
		l.perNode = append(l.perNode, resources{cpu: 1 / n.CPU, memory: 1 / n.Memory})
	}
	for _, link := range m.Links {
		l.perLink = append(l.perLink, 1/link.Mbps)
	}
	return l
}

// open starts a slot on the hosts of the one before, with its outlook multiplied by scale.
func (l *ledger) open(o *Outlook, slot int, scale float64, hosts []int) {
	for c := range l.median {
		l.median[c], l.spread[c] = scale*o.Median.Row(slot)[c], scale*o.Spread.Row(slot)[c]
	}
	copy(l.before, hosts)
	clear(l.nodes)
	clear(l.links)
	clear(l.crossings)
	l.cpu = scatter{}
	l.memory = scatter{}
	l.sums = terms{}
	for v := range l.hosts {
		l.hosts[v] = -1
	}
	for n := range l.guests {
		l.guests[n] = l.guests[n][:0]
	}
	for v, n := range l.before {
		l.add(&l.nodes[n], v, n, 1)
		l.hosts[v] = n
		l.guests[n] = append(l.guests[n], v)
	}
	for n := range l.nodes {
		u := l.nodes[n]
		u.wasAwake = u.vnfs > 0
		l.nodes[n] = nodeUse{}
		l.setNode(n, &u)
	}
	for c := range l.Chains {
		l.hops(&l.Chains[c], l.Of(c, l.hosts), func(links []int32) { l.carry(c, links, 1) })
		l.delays[c] = 0
		l.setDelay(c)
	}
	for link := range l.links {
		l.assess(int32(link))
	}
}

func (l *ledger) terms() terms {
	t := l.sums
	t.imbalance = l.ImbalanceWeight * (l.cpu.deviation() + l.memory.deviation()) / 2
	return t
}

// add enters a VNF in a node's use, or with a sign of −1 takes it out.
func (l *ledger) add(u *nodeUse, v, n int, sign float64) {
	f := &l.vnfs[v]
	per := l.perNode[n]
	// The VNFs of one chain rise and fall together: (a + b)² = a² + b·(2a + b).
	cpu := f.CPUPerMbps
	memory := f.MemoryPerMbps
	chains := int(sign)
	for other, end := l.first[f.chain], l.first[f.chain+1]; other < end; other++ {
		if l.hosts[other] == n && other != v {
			cpu += float64(2 * l.vnfs[other].CPUPerMbps)
			memory += float64(2 * l.vnfs[other].MemoryPerMbps)
			chains = 0
		}
	}
	median := l.median[f.chain]
	variance := sign * l.spread[f.chain] * l.spread[f.chain]
	u.cpu.mean += float64(sign * f.CPUPerMbps * median * per.cpu)
	u.cpu.variance += float64(variance * f.CPUPerMbps * cpu * per.cpu * per.cpu)
	u.memory.mean += float64(sign * (f.Memory + float64(f.MemoryPerMbps*median)) * per.memory)
	u.memory.variance += float64(variance * f.MemoryPerMbps * memory * per.memory * per.memory)
	u.vnfs += int(sign)
	u.chains += chains
}

func (l *ledger) setNode(n int, u *nodeUse) {
	cpu := l.hazard(u.cpu, u.chains)
	memory := l.hazard(u.memory, u.chains)
	u.hazard = hazard{risk: cpu.risk + memory.risk, strain: cpu.strain + memory.strain}
	l.count(&l.Nodes[n], &l.nodes[n], -1)
	l.count(&l.Nodes[n], u, 1)
	l.nodes[n] = *u
}

func (l *ledger) sway(u *nodeUse) float64 { return math.Sqrt(math.Abs(u.cpu.variance)) * l.perServer }

// count adds a node to the sums, or with a sign of −1 takes it out.
func (l *ledger) count(node *Node, u *nodeUse, sign float64) {
	if u.wasAwake != (u.vnfs > 0) {
		l.sums.once += float64(sign * node.SwitchWatts * l.perWatt)
	}
	if u.vnfs > 0 {
		l.cpu.add(u.cpu.mean, sign)
		l.sums.sway += float64(sign * l.sway(u))
		l.memory.add(u.memory.mean, sign)
		l.sums.energy += float64(sign * node.watts(u.cpu.mean) * l.perWatt)
		l.sums.risk += float64(sign * u.risk)
		l.sums.strain += float64(sign * u.strain)
	}
}

// carry has a chain cross some links one more time, or with a sign of −1 one fewer.
func (l *ledger) carry(c int, links []int32, sign int16) {
	for _, link := range links {
		u := &l.links[link]
		times := &l.crossings[c*len(l.links)+int(link)]
		spread := l.spread[c] * l.perLink[link]
		u.mean += float64(float64(sign) * l.median[c] * l.perLink[link])
		u.variance += float64(float64(2**times*sign+1) * spread * spread)
		if *times == 0 || *times+sign == 0 {
			u.chains += int(sign)
		}
		*times += sign
	}
}

// assess brings a link's hazard up to date.
func (l *ledger) assess(link int32) {
	u := &l.links[link]
	h := l.hazard(u.load, u.chains)
	l.sums.risk += h.risk - u.risk
	l.sums.strain += h.strain - u.strain
	u.hazard = h
}

func (l *ledger) late(c int) bool { return l.delays[c] > l.Chains[c].MaxDelayMS+slack }

func (l *ledger) setDelay(c int) {
	chain := &l.Chains[c]
	if l.late(c) {
		l.sums.risk -= l.perChain
	}
	delay := l.delayMS(chain, l.Of(c, l.hosts))
	l.sums.detour += (delay - l.delays[c]) * l.perChain / chain.MaxDelayMS
	l.delays[c] = delay
	if l.late(c) {
		l.sums.risk += l.perChain
	}
}

// on returns a copy of a node's guests, which moves leave alone, until the next call.
func (l *ledger) on(n int) []int {
	l.listed = append(l.listed[:0], l.guests[n]...)
	return l.listed
}

// neighbours returns where a VNF's traffic comes from and goes to.
func (l *ledger) neighbours(v int) (previous, next int) {
	c := l.vnfs[v].chain
	previous = l.Chains[c].Ingress
	next = l.Chains[c].Egress
	if v > l.first[c] {
		previous = l.hosts[v-1]
	}
	if v+1 < l.first[c+1] {
		next = l.hosts[v+1]
	}
	return previous, next
}

// legMS is the part of its chain's delay that depends on a VNF's host.
func (l *ledger) legMS(v, previous, host, next int) float64 {
	return l.paths.From(previous)[host] + l.paths.To(next)[host] + l.vnfs[v].DelayMS/l.Nodes[host].Speed
}

// spareMS is how much slower a chain may get, which for a late one is not at all.
func (l *ledger) spareMS(c int) float64 { return max(l.Chains[c].MaxDelayMS-l.delays[c], 0) }

type move struct{ vnf, from, to int }

func (l *ledger) move(m move) {
	from := l.nodes[m.from]
	to := l.nodes[m.to]
	l.add(&from, m.vnf, m.from, -1)
	l.add(&to, m.vnf, m.to, 1)
	l.setNode(m.from, &from)
	l.setNode(m.to, &to)
	for _, links := range l.reroute(m) {
		for _, link := range links {
			l.assess(link)
		}
	}
	if m.from == l.before[m.vnf] {
		l.sums.once += l.perMove
	}
	if m.to == l.before[m.vnf] {
		l.sums.once -= l.perMove
	}
}

// reroute is the part of a move that restoring the books does not undo. It
// returns the links of the two hops given up, and then of the two taken.
func (l *ledger) reroute(m move) [4][]int32 {
	c := l.vnfs[m.vnf].chain
	previous, next := l.neighbours(m.vnf)
	hops := [...][]int32{l.paths.Edges(previous, m.from), l.paths.Edges(m.from, next), l.paths.Edges(previous, m.to), l.paths.Edges(m.to, next)}
	for i, sign := range [...]int16{-1, -1, 1, 1} {
		l.carry(c, hops[i], sign)
	}
	left, _ := slices.BinarySearch(l.guests[m.from], m.vnf)
	l.guests[m.from] = slices.Delete(l.guests[m.from], left, left+1)
	place, _ := slices.BinarySearch(l.guests[m.to], m.vnf)
	l.guests[m.to] = slices.Insert(l.guests[m.to], place, m.vnf)
	l.hosts[m.vnf] = m.to
	l.setDelay(c)
	return hops
}
