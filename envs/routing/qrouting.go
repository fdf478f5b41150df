package routing

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Problem is all that Q-routing needs to know. Links under the limit on SNR are not in it.
type Problem struct {
	Graph
	Cost, Delay codec.Vector[float64] // of each arc, and never negative
	MaxDelay    float64
	OneValue    bool // a node passes on only its best value, as in the paper
}

// A Router learns the values of a Problem, one destination at a time, by
//
//	Q(s, a, d) ← 1 − (1 − B(s, a)) · (1 − Q(a, b, d))
//
// at a rate of 1 where the route is within the limit and 0 where it is not. Costs
// are −ln(1 − Q), so that they add. Updates are swept in the order of their values,
// which makes each one final. A node passes on its best value, and each worse one
// that is quicker than all before it.
type Router struct {
	*Problem
	entries []entry // that have been made final
	waiting frontier
	nodes   []node
	wanted  []bool
	kept    []int32
	least   []float64 // what spread found
	near    heap
}

// An entry is a value, its route's delay, and how that route starts.
type entry struct {
	cost, delay float64
	arc, next   int32
}

// A node is what one sweep knows of it.
type node struct {
	room        float64 // a route with more delay than this is no use
	cost, delay float64 // of the best update so far, final or not
	first       int32   // its best final entry
	values      int32
}

// Past manyValues, a node keeps a trade-off only if it saves a grain of the limit.
// That bounds the work on a network made to have exponentially many.
const manyValues, grain = 1024, 1.0 / 2048

// leeway allows for a route's delays being added in another order.
const leeway = 1 + 1e-12

// Router returns one that may be used by one goroutine at a time.
func (p *Problem) Router() *Router {
	return &Router{Problem: p, nodes: make([]node, p.Nodes()), wanted: make([]bool, p.Nodes()), least: make([]float64, p.Nodes())}
}

// Learn returns every node's way to a destination.
func (r *Router) Learn(destination int) Values {
	for v := range r.wanted {
		r.wanted[v] = v != destination
	}
	return r.compact(r.search(destination))
}

// between returns the arcs of one pair's route, or nil.
func (r *Router) between(source, destination int) (arcs []int32) {
	clear(r.wanted)
	r.wanted[source] = true
	for e := r.search(destination)[source]; e != none; e = r.entries[e].next {
		arcs = append(arcs, r.entries[e].arc)
	}
	return arcs
}

// search returns the entry at which each wanted node's route starts.
func (r *Router) search(destination int) []int32 {
	start := slices.Repeat([]int32{none}, len(r.nodes))
	// take gives the wanted nodes the routes that are within the limit, and reports whether any is left.
	take := func() (left bool) {
		for v, n := range r.nodes {
			if r.wanted[v] && n.first != none && r.entries[n.first].delay <= r.MaxDelay {
				start[v] = n.first
				r.wanted[v] = false
			}
			left = left || r.wanted[v]
		}
		return left
	}
	r.entries = r.entries[:0]
	if r.OneValue {
		r.reset(r.MaxDelay)
		r.sweep(destination, false)
		take()
		return start
	}

	// Most nodes' best routes are within the limit anyway, and need no trade-offs.
	r.reset(math.MaxFloat64)
	r.sweep(destination, false)
	if !take() {
		return start
	}
	// The rest need them only if they are near enough to have a route.
	r.spread(false, func(v int) bool { return v == destination })
	for v, delay := range r.least {
		r.wanted[v] = r.wanted[v] && delay <= r.MaxDelay
	}
	r.reset(r.MaxDelay)
	r.sweep(destination, true)
	take()
	return start
}

func (r *Router) reset(room float64) {
	for v := range r.nodes {
		r.nodes[v] = node{room: room, cost: math.Inf(1), delay: math.Inf(1), first: none, values: 0}
	}
}

// spread finds the least delay between each node and any of some others: from
// those if outwards, and otherwise to them. It goes no further than the limit.
func (r *Router) spread(outwards bool, origin func(v int) bool) {
	for v := range r.least {
		r.least[v] = math.Inf(1)
		if origin(v) {
			r.least[v] = 0
			r.near.push(entry{next: int32(v)})
		}
	}
	for len(r.near) > 0 {
		e := r.near.pop()
		if e.cost > r.least[e.next] {
			continue
		}
		for a := r.First[e.next]; a < r.First[e.next+1]; a++ {
			v := r.From[a]
			crossed := a
			if outwards {
				crossed = r.Back[a]
			}
			if delay := e.cost + r.Delay[crossed]; delay < r.least[v] && delay <= r.MaxDelay*leeway {
				r.least[v] = delay
				r.near.push(entry{cost: delay, next: v})
			}
		}
	}
}

// narrow leaves each node only the room in which a route through it could still
// be in time for a node that is waiting for one.
func (r *Router) narrow() {
	r.spread(true, func(v int) bool { return r.wanted[v] && r.nodes[v].first == none })
	for v, delay := range r.least {
		r.nodes[v].room = min(r.nodes[v].room, float64(r.MaxDelay*leeway)-delay)
	}
}

// sweep makes updates final until every wanted node has one.
func (r *Router) sweep(destination int, tradeOffs bool) {
	var left int
	for _, wanted := range r.wanted {
		if wanted {
			left++
		}
	}
	r.waiting.reset(tradeOffs)
	r.nodes[destination].room = -1
	r.update(int32(destination), entry{}, none, tradeOffs)
	useful := func(e *entry) bool { return e.delay <= r.nodes[r.From[e.arc]].room }
	narrowAt := 0
	narrowedFor := math.MaxInt
	for left > 0 {
		if len(r.waiting.heap) == 0 {
			if !r.waiting.advance(useful) {
				return
			}
			continue
		}
		if tradeOffs && len(r.entries) >= narrowAt && left < narrowedFor { // often enough to pay, and no oftener
			r.narrow()
			narrowAt = len(r.entries) + 2*len(r.nodes)
			narrowedFor = left*3/4 + 1
		}
		e := r.waiting.heap.pop()
		v := r.From[e.arc]
		n := &r.nodes[v]
		index := int32(len(r.entries))
		if e.delay > n.room {
			continue
		}
		n.values++
		if n.values == 1 {
			n.first = index
			if r.wanted[v] {
				left--
			}
		}
		switch {
		case !tradeOffs:
			n.room = -1
		case n.values < manyValues:
			n.room = e.delay * (1 - 1e-12)
		default:
			n.room = e.delay - float64(grain*r.MaxDelay)
		}
		r.entries = append(r.entries, e)
		r.update(v, e, index, tradeOffs)
	}
}

// update offers a node's new value to its neighbours.
func (r *Router) update(v int32, e entry, index int32, tradeOffs bool) {
	first := r.First[v]
	end := r.First[v+1]
	costs := r.Cost[first:end]
	delays := r.Delay[first:end]
	for i, from := range r.From[first:end] {
		n := &r.nodes[from]
		cost := e.cost + costs[i]
		delay := e.delay + delays[i]
		if delay > n.room {
			continue
		}
		if cost < n.cost || cost == n.cost && delay < n.delay {
			n.cost = cost
			n.delay = delay
		} else if !tradeOffs || delay >= n.delay {
			continue
		}
		r.waiting.push(entry{cost: cost, delay: delay, arc: first + int32(i), next: index})
	}
}

// compact keeps only the entries that some route uses.
func (r *Router) compact(start []int32) Values {
	r.kept = append(r.kept[:0], make([]int32, len(r.entries))...)
	var used int
	for _, e := range start {
		for ; e != none && r.kept[e] == 0; e = r.entries[e].next {
			r.kept[e] = 1
			used++
		}
	}
	v := Values{Start: start, Arc: make([]int32, 0, used), Next: make([]int32, 0, used)}
	renumber := func(e int32) int32 {
		if e == none {
			return none
		}
		return r.kept[e]
	}
	for i, e := range r.entries {
		if r.kept[i] != 0 {
			r.kept[i] = int32(len(v.Arc))
			v.Arc = append(v.Arc, e.arc)
			v.Next = append(v.Next, renumber(e.next))
		}
	}
	for s, e := range start {
		start[s] = renumber(e)
	}
	return v
}
