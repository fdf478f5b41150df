package paths

import (
	"container/heap"
	"math"
	"slices"
)

type graph struct {
	edges  []Edge
	around [][]int32 // each node's edges, in order
}

// across returns the node at an edge's other end.
func (g graph) across(edge int32, node int) int { return g.edges[edge].A + g.edges[edge].B - node }

// A tree is the paths from one node.
type tree struct {
	delayMS []float64
	edges   [][]int32
	steps   []step // to each other node that it reaches, after the step to the node before
}

// A step is the last edge of a path.
type step struct{ from, edge, to int32 }

func (g graph) tree(from int) tree {
	nodes := len(g.around)
	t := tree{delayMS: g.delays(from), edges: make([][]int32, nodes), steps: make([]step, 0, nodes-1)}
	// A walk in depth along the edges that keep to the least delays meets each node by
	// the wanted path. The first path to go on from another extends it in place: copies
	// of every path would take a gigabyte on a ring of 1,000 nodes.
	var walk func(at int, way []int32)
	walk = func(at int, way []int32) {
		t.edges[at] = slices.Clip(way)
		for _, i := range g.around[at] {
			if next := g.across(i, at); next != from && t.edges[next] == nil && t.delayMS[at]+g.edges[i].DelayMS == t.delayMS[next] {
				t.steps = append(t.steps, step{from: int32(at), edge: i, to: int32(next)})
				walk(next, append(way, i))
				way = slices.Clip(way)
			}
		}
	}
	walk(from, nil)
	return t
}

// delays is Dijkstra's algorithm. gonum's keeps its graph in maps, which is several times as slow.
func (g graph) delays(from int) []float64 {
	delayMS := slices.Repeat([]float64{math.Inf(1)}, len(g.around))
	waiting := arrivals{{node: from, delayMS: 0}}
	for delayMS[from] = 0; len(waiting) > 0; {
		first := waiting[0]
		heap.Pop(&waiting)
		if first.delayMS > delayMS[first.node] {
			continue
		}
		for _, i := range g.around[first.node] {
			next := g.across(i, first.node)
			ms := first.delayMS + g.edges[i].DelayMS
			if ms < delayMS[next] {
				delayMS[next] = ms
				waiting = append(waiting, arrival{node: next, delayMS: ms})
				heap.Fix(&waiting, len(waiting)-1)
			}
		}
	}
	return delayMS
}

type arrival struct {
	node    int
	delayMS float64
}

// arrivals are a heap with the earliest on top. None passes through Push or Pop, which would allocate.
type arrivals []arrival

func (a *arrivals) Len() int           { return len(*a) }
func (a *arrivals) Less(i, j int) bool { return (*a)[i].delayMS < (*a)[j].delayMS }
func (a *arrivals) Swap(i, j int)      { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }
func (a *arrivals) Push(x any)         { *a = append(*a, x.(arrival)) }

func (a *arrivals) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil
}
