// Package paths finds which nodes of an undirected graph are joined, and the path
// of least delay between every two. Ties fall the same way on every machine, so
// tickets may use it. It knows nothing of file formats or capacities.
package paths

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/parallel"
)

// An Edge joins two nodes, in both directions.
type Edge struct {
	A, B    int
	DelayMS float64
}

// A Table holds every path.
type Table struct {
	trees []tree
	toMS  [][]float64 // the trees' delays again, by the node at which they end
}

// New returns the table of a graph. Of two paths with one delay, it keeps the one
// whose edges come first in the list.
func New(nodes int, edges []Edge) *Table {
	g := graph{edges: edges, around: make([][]int32, nodes)}
	for i, e := range edges {
		g.around[e.A] = append(g.around[e.A], int32(i))
		g.around[e.B] = append(g.around[e.B], int32(i))
	}
	t := &Table{trees: make([]tree, nodes), toMS: make([][]float64, nodes)}
	parallel.For(nodes, func(from int) { t.trees[from] = g.tree(from) })
	for to := range t.toMS {
		t.toMS[to] = make([]float64, nodes)
		for from := range nodes {
			t.toMS[to][from] = t.DelayMS(from, to)
		}
	}
	return t
}

// DelayMS is that of the path between two nodes, or infinite if there is none.
func (t *Table) DelayMS(from, to int) float64 { return t.trees[from].delayMS[to] }

// From returns the delay from a node to each. It must not be changed.
func (t *Table) From(node int) []float64 { return t.trees[node].delayMS }

// To returns the delay from each node to one. It must not be changed. Its sums run the
// other way from those of From, so their last bits may differ.
func (t *Table) To(node int) []float64 { return t.toMS[node] }

// Narrowest sets dst, for each node that one reaches, to the least of the edges' widths
// on the path there. That to the node itself is infinite.
func (t *Table) Narrowest(dst []float64, from int, widths []float64) {
	dst[from] = math.Inf(1)
	for _, s := range t.trees[from].steps {
		dst[s.to] = min(dst[s.from], widths[s.edge])
	}
}

// Edges returns the indices of a path's edges, in order. They must not be changed.
func (t *Table) Edges(from, to int) []int32 { return t.trees[from].edges[to] }
