// Package paths finds which nodes of an undirected graph are joined, and the path
// of least delay between every two. Ties fall the same way on every machine, so
// tickets may use it. It knows nothing of file formats or capacities.
package paths

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/troupe/troupe/internal/parallel"
)

// An Edge joins two nodes, in both directions.
type Edge struct {
	A, B    int
	DelayMS float64
}

// A Table holds every path.
type Table struct{ trees []tree }

type tree struct {
	delayMS []float64
	edges   [][]int32
}

// New returns the table of a graph. Of two paths with one delay, it keeps the one
// whose edges come first in the list.
func New(nodes int, edges []Edge) *Table {
	graph, around := simple.NewWeightedUndirectedGraph(0, math.Inf(1)), make([][]int32, nodes)
	for i := range nodes {
		graph.AddNode(simple.Node(i))
	}
	for i, e := range edges {
		around[e.A], around[e.B] = append(around[e.A], int32(i)), append(around[e.B], int32(i))
		if known, _ := graph.Weight(int64(e.A), int64(e.B)); e.DelayMS < known {
			graph.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(e.A), T: simple.Node(e.B), W: e.DelayMS})
		}
	}
	t := &Table{make([]tree, nodes)}
	parallel.For(nodes, func(from int) {
		// gonum breaks ties in the order of a map, so only its delays are taken. A walk
		// in depth along the edges that keep to them meets each node by the wanted path.
		shortest := path.DijkstraFrom(simple.Node(from), graph)
		found := tree{make([]float64, nodes), make([][]int32, nodes)}
		for to := range nodes {
			found.delayMS[to] = shortest.WeightTo(int64(to))
		}
		// The first path to go on from another extends it in place. Copies of every
		// path would take a gigabyte on a ring of 1,000 nodes.
		var walk func(at int, way []int32)
		walk = func(at int, way []int32) {
			found.edges[at] = slices.Clip(way)
			for _, i := range around[at] {
				next := edges[i].A + edges[i].B - at
				if next != from && found.edges[next] == nil && found.delayMS[at]+edges[i].DelayMS == found.delayMS[next] {
					walk(next, append(way, i))
					way = slices.Clip(way)
				}
			}
		}
		walk(from, nil)
		t.trees[from] = found
	})
	return t
}

// DelayMS is that of the path between two nodes, or infinite if there is none.
func (t *Table) DelayMS(from, to int) float64 { return t.trees[from].delayMS[to] }

// Edges returns the indices of a path's edges, in order. They must not be changed.
func (t *Table) Edges(from, to int) []int32 { return t.trees[from].edges[to] }
