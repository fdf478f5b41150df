package migration

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Terms are the parts of the cost that a projection expects, each in the units of the cost.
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

// A Tuning is what has been learnt from the training traffic without a policy.
type Tuning struct {
	Tail    Tail    `json:"tail"`
	Weights Weights `json:"weights"`
	Borne   float64 `json:"borne"` // the share violated under Search, over the risk that it expected

	// Ahead is the weight of an outlook's Later in the traffic that is planned for.
	Ahead float64 `json:"ahead,omitempty" msgpack:",omitempty"`
	// Brisk has the menu leave out what could not pay, and go through a large network by districts.
	// A policy that PPO has trained chooses from the full menu.
	Brisk bool `json:"brisk,omitempty" msgpack:",omitempty"`
	// Thorough has a brisk menu try as many changes as a full one, if the network is a single district.
	Thorough bool `json:"thorough,omitempty" msgpack:",omitempty"`
}

// A projection is the cost to be expected of a slot, kept up to date as VNFs move.
// Chains' errors are taken as independent, and the chances of overloads as adding up.
type projection struct {
	*Model // of the network without what is down
	whole  *Model
	down   Down
	totals
	tail, wide        Tail
	caution           float64 // what the chances of overloads are multiplied by
	ahead             float64 // as in a Tuning
	median, spread    []float64
	before, hosts     []int
	running           []int   // as the State has it
	hosted            [][]int // by node: the VNFs that it hosts, in order
	listed            []int   // what on returned last
	crossings         []int16 // by chain and link
	crossed           []int32 // where crossings may not be 0
	touched           []int32 // the links that moves have changed
	delays            []float64
	lateChains        int
	perChain, perMove float64
	perServer         float64
	perNode           []resources // the inverse of each capacity
	perLink           []float64
}

type resources struct{ cpu, memory float64 }

// Totals are the part of a projection that is quicker to copy than to undo.
type totals struct {
	nodes       []nodeUse
	links       []linkUse
	cpu, memory scatter // over awake nodes
	sums        terms   // but for imbalance
}

func (t *totals) set(from *totals) {
	*t = totals{
		nodes:  append(t.nodes[:0], from.nodes...),
		links:  append(t.links[:0], from.links...),
		cpu:    from.cpu,
		memory: from.memory,
		sums:   from.sums,
	}
}

// mend is set for totals that differ only by some moves, which have touched some links.
func (t *totals) mend(from *totals, moves []move, links []int32) {
	for _, m := range moves {
		t.nodes[m.from] = from.nodes[m.from]
		t.nodes[m.to] = from.nodes[m.to]
	}
	for _, link := range links {
		t.links[link] = from.links[link]
	}
	t.cpu = from.cpu
	t.memory = from.memory
	t.sums = from.sums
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
func (p *projection) hazard(x load, chains int) hazard {
	z := x.headroom()
	share := float64(chains) * p.perChain * p.caution
	if z >= mostZ {
		return hazard{}
	}
	return hazard{risk: float64(share * p.tail.overload(x, z)), strain: float64(share * p.wide.overload(x, z))}
}

func newProjection(m *Model, tail Tail) projection {
	chains := len(m.Chains)
	p := projection{
		Model: m, whole: m, totals: totals{nodes: make([]nodeUse, len(m.Nodes)), links: make([]linkUse, len(m.Links))},
		tail: tail, wide: tail.widened(), caution: 1, median: make([]float64, chains), spread: make([]float64, chains),
		running: m.Start(), before: m.Start(), hosts: m.Start(), hosted: make([][]int, len(m.Nodes)),
		crossings: make([]int16, chains*len(m.Links)), delays: make([]float64, chains),
		perChain: 1 / float64(chains), perServer: 1 / float64(len(m.servers)), perMove: m.MoveWeight / float64(len(m.vnfs)),
	}
	for _, n := range m.Nodes {
		p.perNode = append(p.perNode, resources{cpu: 1 / n.CPU, memory: 1 / n.Memory})
	}
	for _, link := range m.Links {
		p.perLink = append(p.perLink, 1/link.Mbps)
	}
	return p
}

// open starts a slot on the hosts of the one before, with its outlook multiplied by scale.
func (p *projection) open(o *Outlook, slot int, scale float64, s *State) {
	p.expect(o, slot, scale, s)
	p.enter(s)
}

// expect is the part of open that sets the network and the traffic.
func (p *projection) expect(o *Outlook, slot int, scale float64, s *State) {
	if !s.Down.equal(p.down) {
		p.Model = p.whole.under(s.Down)
		p.down = s.Down
	}
	median := o.Median.Row(slot)
	for c := range p.median {
		served := scale * flag(!p.Chains[c].suspended)
		p.median[c] = served * median[c]
		if p.ahead != 0 {
			p.median[c] = served * max(detmath.Lerp(median[c], o.Later.Row(slot)[c], p.ahead), 0)
		}
		p.spread[c] = served * o.Spread.Row(slot)[c]
	}
}

// enter is the part of open that puts the VNFs on their hosts.
func (p *projection) enter(s *State) {
	copy(p.before, s.Hosts)
	copy(p.running, s.Running)
	p.rescue()
	clear(p.nodes)
	clear(p.links)
	for _, i := range p.crossed {
		p.crossings[i] = 0
	}
	p.crossed = p.crossed[:0]
	p.lateChains = 0
	p.cpu = scatter{}
	p.memory = scatter{}
	p.sums = terms{}
	for v := range p.hosts {
		p.hosts[v] = -1
	}
	for n := range p.hosted {
		p.hosted[n] = p.hosted[n][:0]
	}
	for v, n := range p.before {
		p.add(&p.nodes[n], v, n, 1)
		p.hosts[v] = n
		p.hosted[n] = append(p.hosted[n], v)
	}
	for n := range p.nodes {
		u := p.nodes[n]
		u.wasAwake = u.vnfs > 0
		p.nodes[n] = nodeUse{}
		p.setNode(n, &u)
	}
	for c := range p.Chains {
		p.hops(&p.Chains[c], p.Of(c, p.hosts), func(links []int32) { p.carry(c, links, 1) })
		p.delays[c] = 0
		p.setDelay(c)
	}
	for v, n := range p.hosts {
		p.ship(v, n, 1)
	}
	for link := range p.links {
		p.assess(int32(link))
	}
	p.touched = p.touched[:0]
}

func (p *projection) terms() terms {
	t := p.sums
	t.imbalance = p.ImbalanceWeight * (p.cpu.deviation() + p.memory.deviation()) / 2
	return t
}

// add enters a VNF in a node's use, or with a sign of −1 takes it out.
func (p *projection) add(u *nodeUse, v, n int, sign float64) {
	f := &p.vnfs[v]
	per := p.perNode[n]
	// The VNFs of one chain rise and fall together: (a + b)² = a² + b·(2a + b).
	cpu := f.CPUPerMbps
	memory := f.MemoryPerMbps
	chains := int(sign)
	end := p.first[f.chain+1]
	for other := p.first[f.chain]; other < end; other++ {
		if p.hosts[other] == n && other != v {
			cpu += float64(2 * p.vnfs[other].CPUPerMbps)
			memory += float64(2 * p.vnfs[other].MemoryPerMbps)
			chains = 0
		}
	}
	median := p.median[f.chain]
	variance := sign * p.spread[f.chain] * p.spread[f.chain]
	u.cpu.mean += float64(sign * f.CPUPerMbps * median * per.cpu)
	u.cpu.variance += float64(variance * f.CPUPerMbps * cpu * per.cpu * per.cpu)
	u.memory.mean += float64(sign * f.memory(median) * per.memory)
	u.memory.variance += float64(variance * f.MemoryPerMbps * memory * per.memory * per.memory)
	u.vnfs += int(sign)
	u.chains += chains
}

func (p *projection) setNode(n int, u *nodeUse) {
	cpu := p.hazard(u.cpu, u.chains)
	memory := p.hazard(u.memory, u.chains)
	u.hazard = hazard{risk: cpu.risk + memory.risk, strain: cpu.strain + memory.strain}
	p.count(&p.Nodes[n], &p.nodes[n], -1)
	p.count(&p.Nodes[n], u, 1)
	p.nodes[n] = *u
}

func (p *projection) sway(u *nodeUse) float64 {
	return math.Sqrt(math.Abs(u.cpu.variance)) * p.perServer
}

// count adds a node to the sums, or with a sign of −1 takes it out.
func (p *projection) count(node *Node, u *nodeUse, sign float64) {
	if u.wasAwake != (u.vnfs > 0) {
		p.sums.once += float64(sign * node.SwitchWatts * p.perWatt)
		if p.Timing.WakeS > 0 && !u.wasAwake { // it idles while it wakes
			p.sums.once += float64(sign * node.IdleWatts * p.perWatt * (p.Timing.WakeS / p.Timing.SlotS))
		}
	}
	if u.vnfs > 0 {
		p.cpu.add(u.cpu.mean, sign)
		p.sums.sway += float64(sign * p.sway(u))
		p.memory.add(u.memory.mean, sign)
		p.sums.energy += float64(sign * node.watts(u.cpu.mean) * p.perWatt)
		p.sums.risk += float64(sign * u.risk)
		p.sums.strain += float64(sign * u.strain)
	}
}

// carry has a chain cross some links one more time, or with a sign of −1 one fewer.
func (p *projection) carry(c int, links []int32, sign int16) {
	for _, link := range links {
		u := &p.links[link]
		at := int32(c*len(p.links)) + link
		times := &p.crossings[at]
		if *times == 0 {
			p.crossed = append(p.crossed, at)
		}
		spread := p.spread[c] * p.perLink[link]
		u.mean += float64(float64(sign) * p.median[c] * p.perLink[link])
		u.variance += float64(float64(2**times*sign+1) * spread * spread)
		if *times == 0 || *times+sign == 0 {
			u.chains += int(sign)
		}
		*times += sign
	}
}

// copyMbps is what a VNF's move is expected to put on its path.
func (p *projection) copyMbps(v int) float64 {
	f := &p.vnfs[v]
	return p.Timing.copyMbps(0, p.Timing.copyS(&f.VNF, p.median[f.chain]))
}

// ship enters the copying of a VNF to a host in the links' loads, or with a sign of −1 takes it out. It returns those links.
func (p *projection) ship(v, to int, sign float64) []int32 {
	if p.Timing.MoveMB == 0 || p.running[v] == to || p.running[v] == Lost {
		return nil
	}
	links := p.paths.Edges(p.running[v], to)
	mbps := sign * p.copyMbps(v)
	for _, link := range links {
		p.links[link].mean += float64(mbps * p.perLink[link])
	}
	return links
}

// assess brings a link's hazard up to date.
func (p *projection) assess(link int32) {
	u := &p.links[link]
	h := p.hazard(u.load, u.chains)
	p.sums.risk += h.risk - u.risk
	p.sums.strain += h.strain - u.strain
	u.hazard = h
	p.touched = append(p.touched, link)
}

func (p *projection) late(c int) bool { return p.delays[c] > p.Chains[c].MaxDelayMS+slack }

func (p *projection) setDelay(c int) {
	chain := &p.Chains[c]
	if p.late(c) {
		p.sums.risk -= p.perChain
		p.lateChains--
	}
	delay := p.delayMS(chain, p.Of(c, p.hosts))
	p.sums.detour += (delay - p.delays[c]) * p.perChain / chain.MaxDelayMS
	p.delays[c] = delay
	if p.late(c) {
		p.sums.risk += p.perChain
		p.lateChains++
	}
}

// on returns a copy of a node's VNFs, which moves leave alone, until the next call.
func (p *projection) on(n int) []int {
	p.listed = append(p.listed[:0], p.hosted[n]...)
	return p.listed
}

// neighbours returns where a VNF's traffic comes from and goes to.
func (p *projection) neighbours(v int) (previous, next int) {
	c := p.vnfs[v].chain
	previous = p.Chains[c].Ingress
	next = p.Chains[c].Egress
	if v > p.first[c] {
		previous = p.hosts[v-1]
	}
	if v+1 < p.first[c+1] {
		next = p.hosts[v+1]
	}
	return previous, next
}

// legMS is the part of its chain's delay that depends on a VNF's host.
func (p *projection) legMS(v, previous, host, next int) float64 {
	return p.paths.From(previous)[host] + p.paths.To(next)[host] + p.vnfs[v].DelayMS/p.Nodes[host].Speed
}

// spareMS is how much slower a chain may get, which for a late one is not at all.
func (p *projection) spareMS(c int) float64 { return max(p.Chains[c].MaxDelayMS-p.delays[c], 0) }

type move struct{ vnf, from, to int }

func (p *projection) move(m move) {
	from := p.nodes[m.from]
	to := p.nodes[m.to]
	p.add(&from, m.vnf, m.from, -1)
	p.add(&to, m.vnf, m.to, 1)
	p.setNode(m.from, &from)
	p.setNode(m.to, &to)
	recalled := p.ship(m.vnf, m.from, -1)
	sent := p.ship(m.vnf, m.to, 1)
	hops := p.reroute(m)
	for _, links := range [...][]int32{hops[0], hops[1], hops[2], hops[3], recalled, sent} {
		for _, link := range links {
			p.assess(link)
		}
	}
	if m.from == p.before[m.vnf] {
		p.sums.once += p.perMove
	}
	if m.to == p.before[m.vnf] {
		p.sums.once -= p.perMove
	}
}

// reroute is the part of a move that restoring the totals does not undo. It
// returns the links of the two hops given up, and then of the two taken.
func (p *projection) reroute(m move) [4][]int32 {
	c := p.vnfs[m.vnf].chain
	previous, next := p.neighbours(m.vnf)
	hops := [...][]int32{p.paths.Edges(previous, m.from), p.paths.Edges(m.from, next), p.paths.Edges(previous, m.to), p.paths.Edges(m.to, next)}
	for i, sign := range [...]int16{-1, -1, 1, 1} {
		p.carry(c, hops[i], sign)
	}
	left, _ := slices.BinarySearch(p.hosted[m.from], m.vnf)
	p.hosted[m.from] = slices.Delete(p.hosted[m.from], left, left+1)
	place, _ := slices.BinarySearch(p.hosted[m.to], m.vnf)
	p.hosted[m.to] = slices.Insert(p.hosted[m.to], place, m.vnf)
	p.hosts[m.vnf] = m.to
	p.setDelay(c)
	return hops
}
