package embedding

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/book"
)

// fewestHops returns the shortest path that has room for a link, and on which it can be in time.
func (a *Atlas) fewestHops(free []float64, link *VirtualLink, from, to int) (path []int32, found bool) {
	return a.breadthFirst(from, to, func(hop Hop, delayMS float64) bool {
		if !book.Fits(free[a.OfLink(int(hop.Link))], link.Mbps) {
			return false
		}
		return math.IsInf(link.MaxDelayMS, 1) || link.InTime(delayMS+a.delays().DelayMS(to, int(hop.To)))
	})
}

// amongShortest returns the first that suits a link of the few shortest paths between two nodes.
func (a *Atlas) amongShortest(free []float64, link *VirtualLink, from, to, few int) (path []int32, found bool) {
	full := func(hop int32) bool { return !book.Fits(free[a.OfLink(int(hop))], link.Mbps) }
	for path := range a.shortestPaths(from, to, few) {
		delayMS, _ := a.follow(path, from, to)
		if link.InTime(delayMS) && !slices.ContainsFunc(path, full) {
			return path, true
		}
	}
	return nil, false
}

// shortestPaths yields the few loopless paths of fewest hops, by Yen's method. Each leaves an
// earlier one at some node, so paths of one length spread over the first hops. Listed depth
// first, they would share those, and one full link would rule them all out.
func (a *Atlas) shortestPaths(from, to, few int) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		first, found := a.breadthFirst(from, to, func(Hop, float64) bool { return true })
		if !found {
			return
		}
		var taken [][]int32
		waiting := [][]int32{first}
		for len(waiting) > 0 {
			path := waiting[0]
			waiting = waiting[1:]
			taken = append(taken, path)
			if !yield(path) || len(taken) == few {
				return
			}
			for _, next := range a.deviations(taken, from, to) {
				if !slices.ContainsFunc(waiting, func(other []int32) bool { return slices.Equal(other, next) }) {
					waiting = append(waiting, next)
				}
			}
			slices.SortStableFunc(waiting, func(p, q []int32) int { return cmp.Compare(len(p), len(q)) })
		}
	}
}

// deviations returns, for each node of the last path taken, the shortest new path that leaves it there.
func (a *Atlas) deviations(taken [][]int32, from, to int) (found [][]int32) {
	last := taken[len(taken)-1]
	nodes := a.Route(from, last)
	for i := range last {
		root := last[:i]
		var used []int32
		for _, path := range taken {
			if len(path) > i && slices.Equal(path[:i], root) {
				used = append(used, path[i])
			}
		}
		spur, ok := a.breadthFirst(nodes[i], to, func(hop Hop, _ float64) bool {
			return !slices.Contains(used, hop.Link) && !slices.Contains(nodes[:i], int(hop.To))
		})
		if ok {
			found = append(found, slices.Concat(root, spur))
		}
	}
	return found
}

// breadthFirst returns the path of fewest hops among those that may be taken. A hop is offered with the delay up to its far end.
func (a *Atlas) breadthFirst(from, to int, may func(hop Hop, delayMS float64) bool) (path []int32, found bool) {
	labels := make([]label, len(a.Nodes))
	labels[from].closed = true
	queue := []int32{int32(from)}
	for i := 0; i < len(queue) && !labels[to].closed; i++ {
		for _, hop := range a.Around[queue[i]] {
			delayMS := labels[queue[i]].delayMS + a.Links[hop.Link].DelayMS
			if labels[hop.To].closed || !may(hop, delayMS) {
				continue
			}
			labels[hop.To] = label{delayMS: delayMS, back: Hop{To: queue[i], Link: hop.Link}, closed: true}
			queue = append(queue, hop.To)
		}
	}
	if !labels[to].closed {
		return nil, false
	}
	return trace(nil, labels, from, to), true
}
