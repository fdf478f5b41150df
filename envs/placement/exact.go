package placement

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// The errors of a search that has tried everything.
var (
	errNoRoom = errors.New("every placement would break the capacity of a link or a host")
	errNoLink = errors.New("its traffic cannot pass: every placement needs a link that lacks the bandwidth")
)

// Exact finds the placement of least delay by branch and bound. It stops after about
// so many units of effort, each some nanoseconds, and then its answer is not Proven.
func (c *Case) Exact(effort int) ([]int, error) {
	if err := c.shutIn(); err != nil {
		c.Proven = true
		return nil, err
	}
	e := &exact{Case: c, effort: effort, record: math.Inf(1)}
	// A good first answer rules out most hosts, which matters more as there are more.
	if hosts, err := usualTabu.run(c, len(c.hosts)*len(c.VNFs)/24); err == nil {
		e.best = hosts
		e.record = c.Delay(&c.Request, hosts)
	}
	e.prepare()
	bound := e.relax()
	if math.IsInf(bound, 1) && e.best == nil {
		c.Proven = true
		return nil, c.cause()
	}
	e.price(bound)
	e.effort = max(e.effort, effort/2) // among many hosts the bound alone takes it all, and finds no placement
	e.left.set(c.Free)
	e.branch(0, len(e.pool), 0, e.worth())
	c.Proven = e.effort > 0
	switch {
	case e.best != nil:
		return e.best, nil
	case c.Proven:
		return nil, errNoRoom
	}
	return usualTabu.run(c, effort/5000) // which is better than branching at finding any placement
}

// Backed returns a method that gives the solver's answer where that is Proven. Where
// its effort ran out, it asks the other method too, and gives the better of the two.
func Backed(solver, other Method) Method {
	return func(c *Case) ([]int, error) {
		hosts, err := solver(c)
		if c.Proven {
			return hosts, err
		}
		others, otherErr := c.Place(other)
		if others != nil && (hosts == nil || c.Delay(&c.Request, others) < c.Delay(&c.Request, hosts)) {
			return others, otherErr
		}
		return hosts, err
	}
}

// cause says why not even the relaxed problem has an answer. It is the links' fault
// only if there would be one without any traffic, and then the two roomiest hosts would give one.
func (c *Case) cause() error {
	c.impassable = true
	idle := c.among(c.roomiest(2))
	idle.Mbps = 0
	idle.VNFs = slices.Clone(c.VNFs)
	for i := range idle.VNFs {
		idle.VNFs[i].OutMbps = 0
	}
	e := &exact{Case: idle, record: math.Inf(1)}
	e.prepare()
	if math.IsInf(e.relax(), 1) {
		return errNoRoom
	}
	return errNoLink
}

// exact builds a placement from runs: VNFs that follow each other on one host.
//
// Its bound relaxes the capacities, so that each run and each hop need only fit by
// itself, and the rest of a chain is a shortest path. A chain could then bounce between
// two fast hosts, so CPU has a price, and what is free is credited at that price.
// Any prices give a true bound. Subgradient steps look for those that give the highest.
type exact struct {
	*Case
	effort int
	best   []int
	record float64

	pool   []int     // the hosts that could be in a better placement; other indices are into this
	hopMS  []float64 // by (from, to), where the index after the pool's is the ingress
	mbps   []float64 // likewise: what the hop has free
	prices []float64
	// By (VNF, host): the least priced delay from a run that starts there, and from
	// one that ended there just before; and what gives each.
	enter, leave []float64
	end, next    []int

	left    Capacity
	hosts   [MaxVNFs]int
	options []option
	saved   []float64 // what links had free before each hop, since adding a rate back would round
}

func (e *exact) prepare() {
	var work float64
	fastest := slices.MinFunc(e.Case.hosts, func(a, b int) int { return cmp.Compare(e.slowness[a], e.slowness[b]) })
	for i := range e.VNFs {
		work += e.work(&e.VNFs[i], fastest)
	}
	for _, host := range e.Case.hosts {
		if e.via(e.Ingress, host)+work <= e.record*(1+1e-9) {
			e.pool = append(e.pool, host)
		}
	}
	n := len(e.pool)
	e.hopMS = make([]float64, (n+1)*n)
	e.mbps = make([]float64, (n+1)*n)
	narrowest := make([]float64, len(e.Nodes))
	for from := range n + 1 {
		e.Narrowest(narrowest, e.node(from), e.Free.Mbps)
		delayMS := e.From(e.node(from))
		for h, to := range e.pool {
			e.hopMS[from*n+h] = delayMS[to]
			e.mbps[from*n+h] = narrowest[to]
		}
	}
	size := (len(e.VNFs) + 1) * (len(e.pool) + 1)
	e.prices = make([]float64, len(e.pool))
	e.enter = make([]float64, size)
	e.leave = make([]float64, size)
	e.end = make([]int, size)
	e.next = make([]int, size)
}

func (e *exact) node(i int) int {
	if i == len(e.pool) {
		return e.Ingress
	}
	return e.pool[i]
}

func (e *exact) at(vnf, host int) int { return vnf*(len(e.pool)+1) + host }

// worthTrying reports whether there is effort left, and a bound leaves room for a better placement.
func (e *exact) worthTrying(bound float64) bool { return e.effort > 0 && bound < e.record*(1-1e-9) }

// worth is that of all the free CPU.
func (e *exact) worth() (sum float64) {
	for h, host := range e.pool {
		sum += float64(e.prices[h] * e.Free.CPU[host])
	}
	return sum
}

// relax solves the relaxed problem at the current prices, and returns its bound.
func (e *exact) relax() float64 {
	vnfs := len(e.VNFs)
	n := len(e.pool)
	for h, host := range e.pool {
		e.leave[e.at(vnfs, h)] = math.Inf(1)
		if e.Free.carries(e.Edges(host, e.Egress), e.rate(vnfs)) {
			e.leave[e.at(vnfs, h)] = e.DelayMS(host, e.Egress)
		}
	}
	for t := vnfs - 1; t >= 0; t-- {
		enter := e.enter[e.at(t, 0):][:n]
		for h, host := range e.pool {
			var cpu, ms float64
			enter[h] = math.Inf(1)
			for end := t + 1; end <= vnfs; end++ {
				cpu += e.VNFs[end-1].CPU
				ms += e.work(&e.VNFs[end-1], host)
				if !holds(e.Free.CPU[host], cpu) {
					break
				}
				if x := ms + float64(e.prices[h]*cpu) + e.leave[e.at(end, h)]; x < enter[h] {
					enter[h] = x
					e.end[e.at(t, h)] = end
				}
			}
		}
		rate := e.rate(t)
		for from := range n + 1 {
			least := math.Inf(1)
			next := 0
			hopMS := e.hopMS[from*n:][:n]
			mbps := e.mbps[from*n:][:n]
			for h, x := range enter {
				x += hopMS[h]
				if x < least && h != from && holds(mbps[h], rate) {
					least = x
					next = h
				}
			}
			e.leave[e.at(t, from)] = least
			e.next[e.at(t, from)] = next
		}
	}
	return e.leave[e.at(0, n)] - e.worth()
}

// price raises the prices of the hosts that the relaxed answer overfills, by Polyak's
// steps. It starts from the last relaxed answer, and its bound.
func (e *exact) price(bound float64) {
	pass := len(e.VNFs) * len(e.pool) * len(e.pool) / 4 // the effort of going over every hop for every VNF
	e.effort -= 2 * pass                                // for the hops' table, and that answer
	highest := bound
	kept := slices.Clone(e.prices)
	over := make([]float64, len(e.pool))
	pace := 1.0
	for range 3 * len(e.VNFs) {
		if !e.worthTrying(bound) {
			break
		}
		clear(over)
		h := len(e.pool) // the ingress
		for t := 0; t < len(e.VNFs); {
			h = e.next[e.at(t, h)]
			for end := e.end[e.at(t, h)]; t < end; t++ {
				over[h] += e.VNFs[t].CPU
			}
		}
		var squares float64
		for h, host := range e.pool {
			over[h] -= e.Free.CPU[host]
			if over[h] > 0 || e.prices[h] > 0 {
				squares += float64(over[h] * over[h])
			}
		}
		if squares == 0 {
			break
		}
		step := pace * (min(e.record, highest*1.3) - bound) / squares
		for h := range e.prices {
			e.prices[h] = max(0, e.prices[h]+float64(step*over[h]))
		}
		e.effort -= pass
		bound = e.relax()
		if bound > highest {
			highest = bound
			copy(kept, e.prices)
		} else {
			pace *= 0.8
		}
	}
	e.effort -= pass
	if !slices.Equal(e.prices, kept) { // the last step was not the best
		e.prices = kept
		e.relax()
	}
}

// An option is the next run: on a host, up to a VNF.
type option struct {
	host, end           int
	cpu, delayMS, bound float64
}

// branch tries every way of going on from VNF t, after a run on a host, best bound first.
func (e *exact) branch(t, from int, delayMS, credit float64) {
	if t == len(e.VNFs) {
		// Fits has the last word, since sums in another order may round the other way.
		if e.left.carries(e.Edges(e.pool[from], e.Egress), e.rate(t)) && e.Fits(e.hosts[:t]) {
			e.best = slices.Clone(e.hosts[:t])
			e.record = delayMS + e.DelayMS(e.pool[from], e.Egress)
		}
		return
	}
	n := len(e.pool)
	first := len(e.options)
	limit := e.record * (1 - 1e-9)
	e.effort -= n + 16
	for h, host := range e.pool {
		o := option{host: h, end: t, delayMS: delayMS + e.hopMS[from*n+h]}
		if h == from || o.delayMS+e.enter[e.at(t, h)]-credit >= limit || !e.left.carries(e.Edges(e.node(from), host), e.rate(t)) {
			continue
		}
		for o.end < len(e.VNFs) && holds(e.left.CPU[host], o.cpu+e.VNFs[o.end].CPU) {
			o.cpu += e.VNFs[o.end].CPU
			o.delayMS += e.work(&e.VNFs[o.end], host)
			o.end++
			rest := e.leave[e.at(o.end, h)] + float64(e.prices[h]*o.cpu) - credit
			o.bound = o.delayMS + max(rest, e.DelayMS(host, e.Egress))
			if o.bound < limit {
				e.options = append(e.options, o)
			}
		}
	}
	last := len(e.options)
	slices.SortStableFunc(e.options[first:], func(a, b option) int { return cmp.Compare(a.bound, b.bound) })
	for i := first; i < last; i++ {
		o := e.options[i]
		if !e.worthTrying(o.bound) {
			break
		}
		host := e.pool[o.host]
		path := e.Edges(e.node(from), host)
		free := e.left.CPU[host]
		for vnf := t; vnf < o.end; vnf++ {
			e.hosts[vnf] = host
		}
		mark := len(e.saved)
		for _, link := range path {
			e.saved = append(e.saved, e.left.Mbps[link])
		}
		e.left.CPU[host] -= o.cpu
		e.left.carry(path, e.rate(t))
		e.branch(o.end, o.host, o.delayMS, credit-float64(e.prices[o.host]*o.cpu))
		for j, link := range path {
			e.left.Mbps[link] = e.saved[mark+j]
		}
		e.left.CPU[host] = free
		e.saved = e.saved[:mark]
	}
	e.options = e.options[:first]
}
