package migration

import (
	"cmp"
	"math"
	"slices"
)

// A kind is a sort of change. Putting a node to sleep or waking one takes many
// moves, of which only the last pays, so each is offered whole.
type kind int

const (
	stop    kind = iota // leave the hosts as they are for this slot
	shift               // move a VNF to another awake node, or a late chain to its fastest hosts
	sleep               // empty a node into the other awake ones
	wake                // fill a sleeping node from the fullest ones
	replace             // empty a node into a sleeping one
	kinds
)

// How many changes of each kind a menu tries, and how many it offers in all.
const (
	sources  = 3 // nodes from which shifts are sought, two from each
	bypasses = 3
	sleepers = 3
	wakers   = 2
	menuSize = 12

	sparingSleepers = 2
)

// A change is some moves, and what they would do.
type change struct {
	kind
	moves  []move
	effect terms
	cost   float64 // the effect under the menu's weights
	after  state
}

// A state sums up the network.
type state struct {
	utilisation float64 // the mean CPU share of the awake nodes
	busiest     float64 // the highest share of a link
	tightest    float64 // the least headroom of the nodes that a change touches
}

// state is for a policy to see, so a brisk menu does without it.
func (m *menu) state() (s state) {
	if m.brisk {
		return s
	}
	s = state{utilisation: m.cpu.mean(), tightest: mostZ}
	for i := range m.links {
		if m.links[i].mean > s.busiest {
			s.busiest = m.links[i].mean
		}
	}
	return s
}

// A menu offers changes to a projection. To find them quickly it prices each node on
// its own, with the imbalance as a parabola about the present means. What it
// offers is then entered in the projection, measured, and taken back.
type menu struct {
	projection
	weights Weights
	penalty Tail // the weighted risk and strain
	slot    int
	taken   int  // changes in this slot
	shifted bool // whether one of them was a shift, after which no node is put to sleep
	changes []change

	brisk     bool
	sparing   bool // it leaves out the changes that are unlikely to pay
	divisions [][]district
	district  district   // in hand
	later     []district // those that are left in this slot

	worth   *Worth // or nil
	trends  [3]float64
	leaving []float64 // the share of each node's CPU that VNFs on their way elsewhere still use
	settled terms     // the effect of the change in hand, were the load spread evenly before and after it

	// The projection before any change is tried, and what is surveyed of it.
	now           terms
	saved         totals
	savedTolls    []float64
	means, bends  resources // the parabolas' centres and steepness
	typical       load      // one chain's, in Mbit/s
	awake, asleep []int

	tolls  []float64 // of each link, for one more Mbit/s
	prices []float64 // of each node
	slopes []float64 // of each node's price, for one more unit of CPU; only a brisk menu has them
	moves  []move    // of all the changes
	tried  int       // where in moves the change in hand starts

	// Kept for their memory.
	donors []donor
	ranked []int
	here   []int
}

func newMenu(m *Model, tuning *Tuning) *menu {
	u := &menu{
		projection: newProjection(m, tuning.Tail),
		weights:    tuning.Weights,
		brisk:      tuning.Brisk,
		divisions:  [][]district{{m.everywhere()}},
		leaving:    make([]float64, len(m.Nodes)),
		tolls:      make([]float64, len(m.Links)),
		prices:     make([]float64, len(m.Nodes)),
		slopes:     make([]float64, len(m.Nodes)),
	}
	u.ahead = tuning.Ahead
	if u.brisk {
		u.divisions = m.divisions()
		u.sparing = !tuning.Thorough || len(u.divisions) > 1
	}
	for i := range u.penalty {
		u.penalty[i] = (float64(tuning.Weights.Risk*u.tail[i]) + float64(tuning.Weights.Strain*u.wide[i])) * u.perChain
	}
	return u
}

func (m *menu) open(o *Outlook, slot int, scale float64, s *State) {
	m.expect(o, slot, scale, s)
	if m.worth != nil {
		m.reshape(&s.Habits)
	}
	m.enter(s)
	m.slot = slot
	m.saved.set(&m.totals)
	clear(m.leaving)
	for v, n := range m.hosts {
		m.leave(v, n, 1)
	}
	m.typical = load{}
	for c, median := range m.median {
		m.typical = load{mean: m.typical.mean + float64(median*m.perChain), variance: m.typical.variance + float64(m.spread[c]*m.spread[c]*m.perChain)}
	}
	for link := range m.links {
		m.setToll(int32(link))
	}
	m.savedTolls = append(m.savedTolls[:0], m.tolls...)
	m.later = m.divisions[slot%len(m.divisions)]
	m.nextDistrict()
}

// leave counts a VNF as leaving if a host is not where it runs, or with a sign of −1 takes that back.
func (m *menu) leave(v, host int, sign float64) {
	if n := m.running[v]; n != host && n != Lost {
		m.leaving[n] += float64(sign * m.vnfs[v].CPUPerMbps * m.median[m.vnfs[v].chain] * m.perNode[n].cpu)
	}
}

// nextDistrict offers the first changes in the next one, if one is left.
func (m *menu) nextDistrict() bool {
	if len(m.later) == 0 {
		return false
	}
	m.district = m.later[0]
	m.later = m.later[1:]
	m.taken = 0
	m.shifted = false
	m.compose()
	return true
}

// take makes one of the changes, other than stop, and offers the next ones.
func (m *menu) take(i int) {
	for _, move := range m.changes[i].moves {
		m.move(move)
		m.leave(move.vnf, move.from, -1)
		m.leave(move.vnf, move.to, 1)
	}
	m.saved.mend(&m.totals, m.changes[i].moves, m.touched)
	for _, link := range m.touched {
		m.setToll(link)
		m.savedTolls[link] = m.tolls[link]
	}
	m.touched = m.touched[:0]
	m.taken++
	m.shifted = m.shifted || m.changes[i].kind == shift
	m.compose()
}

// compose lists the changes: stop, and then the others from the cheapest.
func (m *menu) compose() {
	m.now = m.terms()
	m.moves = m.moves[:0]
	m.tried = 0
	m.changes = append(m.changes[:0], change{after: m.state()})
	if m.taken >= len(m.district.servers)+menuSize { // so that no policy can go round in circles
		return
	}
	m.survey()
	if len(m.awake) == 0 {
		return
	}
	m.offerShifts()
	if !m.shifted {
		m.offerSleeps()
	}
	if !m.shifted || !m.sparing {
		m.offerWakes()
	}
	slices.SortStableFunc(m.changes[1:], func(a, b change) int { return cmp.Compare(a.cost, b.cost) })
	m.changes = m.changes[:min(len(m.changes), menuSize)]
}

func (m *menu) survey() {
	// σ changes by about Δ(Σ(x − mean)²) / (2·count·σ).
	const leastDeviation = 0.03
	bend := m.weights.Imbalance * m.ImbalanceWeight / (4 * m.cpu.count)
	m.means.cpu = m.cpu.mean()
	m.bends.cpu = bend / max(m.cpu.deviation(), leastDeviation)
	m.means.memory = m.memory.mean()
	m.bends.memory = bend / max(m.memory.deviation(), leastDeviation)
	m.awake = m.awake[:0]
	m.asleep = m.asleep[:0]
	for _, n := range m.district.servers {
		u := &m.nodes[n]
		switch {
		case u.vnfs > 0:
			m.awake = append(m.awake, n)
			m.setPrice(n)
		case !u.wasAwake && m.Nodes[n].Outage == "":
			m.asleep = append(m.asleep, n)
		}
	}
}

// try makes a move as part of the change in hand.
func (m *menu) try(move move) {
	m.moves = append(m.moves, move)
	m.move(move)
	m.reprice(move)
	previous, next := m.neighbours(move.vnf)
	for _, links := range [...][]int32{m.paths.Edges(previous, move.to), m.paths.Edges(move.to, next)} {
		for _, link := range links {
			m.setToll(link)
		}
	}
}

func (m *menu) reprice(move move) {
	m.setPrice(move.from)
	m.setPrice(move.to)
}

func (m *menu) setPrice(n int) {
	m.prices[n] = m.price(n, &m.nodes[n])
	if m.brisk {
		const step = 0.02 // of the node's CPU, which few VNFs need less than
		u := m.nodes[n]
		u.cpu.mean += step
		m.slopes[n] = (m.price(n, &u) - m.prices[n]) * m.perNode[n].cpu / step
	}
}

// offer puts the change in hand on the menu, and takes it back.
func (m *menu) offer(k kind) {
	c := change{kind: k, moves: m.moves[m.tried:], effect: m.terms().minus(m.now), after: m.state()}
	if !m.brisk {
		for _, move := range c.moves {
			c.after.tightest = min(c.after.tightest, m.nodes[move.from].headroom(), m.nodes[move.to].headroom())
		}
	}
	c.cost = m.cost(&c)
	if len(c.moves) > 0 {
		m.changes = append(m.changes, c)
	}
	m.takeBack()
}

func (m *menu) takeBack() {
	for _, made := range slices.Backward(m.moves[m.tried:]) {
		m.reroute(move{vnf: made.vnf, from: made.to, to: made.from})
	}
	m.mend(&m.saved, m.moves[m.tried:], m.touched)
	for _, link := range m.touched {
		m.tolls[link] = m.savedTolls[link]
	}
	m.touched = m.touched[:0]
	for _, made := range m.moves[m.tried:] {
		m.reprice(made)
	}
	m.tried = len(m.moves)
}

func (u *nodeUse) headroom() float64 { return min(u.cpu.headroom(), u.memory.headroom()) }

// pick returns, until the next call, so many of some nodes: those of the highest
// merit, and as the last one whose turn it is, so that none is overlooked for long.
func (m *menu) pick(nodes []int, count int, merit func(n int) float64) []int {
	m.ranked = append(m.ranked[:0], nodes...)
	if len(nodes) <= count {
		return m.ranked
	}
	for i := range count {
		best := i + (m.slot+m.taken)%(len(nodes)-i)
		most := math.Inf(-1)
		if i < count-1 {
			for j := i; j < len(nodes); j++ {
				if x := merit(m.ranked[j]); x > most {
					best = j
					most = x
				}
			}
		}
		m.ranked[i], m.ranked[best] = m.ranked[best], m.ranked[i]
	}
	return m.ranked[:count]
}
