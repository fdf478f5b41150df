package paths

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestPathsAreThoseOfFloydAndWarshall(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		nodes := rapid.IntRange(1, 8).Draw(t, "nodes")
		g := simple.NewWeightedUndirectedGraph(0, math.Inf(1))
		var edges []Edge
		var widths []float64
		for a := range nodes {
			g.AddNode(simple.Node(a))
			for b := range a {
				if delay := float64(rapid.IntRange(-4, 4).Draw(t, "delay")); delay >= 0 {
					edges = append(edges, Edge{a, b, delay})
					widths = append(widths, rapid.Float64Range(-1, 9).Draw(t, "width"))
					g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(a), simple.Node(b), delay))
				}
			}
		}
		table := New(nodes, edges)
		reference, _ := path.FloydWarshall(g)
		for pair := range nodes * nodes {
			from := pair / nodes
			to := pair % nodes
			at := from
			sum := 0.0
			want := reference.Weight(int64(from), int64(to))
			least := math.Inf(1)
			narrowest := make([]float64, nodes)
			for _, i := range table.Edges(from, to) {
				at = edges[i].A + edges[i].B - at
				sum += edges[i].DelayMS
				least = min(least, widths[i])
			}
			table.Narrowest(narrowest, from, widths)
			if at == to && narrowest[to] != least {
				t.Fatalf("from %d to %d: the narrowest is %v, want %v", from, to, narrowest[to], least)
			}
			if table.From(from)[to] != want || table.To(to)[from] != want {
				t.Fatalf("from %d to %d: rows %v and %v, want %v ms", from, to, table.From(from), table.To(to), want)
			}
			if table.DelayMS(from, to) != want || !math.IsInf(want, 1) && (at != to || sum != want) {
				t.Fatalf("from %d to %d: %v ms by %v, want %v ms", from, to, table.DelayMS(from, to), table.Edges(from, to), want)
			}
		}
	})
}

func TestATieGoesToTheEarlierEdges(t *testing.T) {
	if got := New(4, []Edge{{0, 2, 1}, {0, 1, 1}, {1, 3, 1}, {2, 3, 1}}).Edges(0, 3); !slices.Equal(got, []int32{0, 3}) {
		t.Error(got)
	}
}

// With edges sorted by their ends, as a network's are, and many of them of no delay.
func TestATieGoesToTheEarlierNodes(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		const nodes = 6
		var edges []Edge
		delays := map[[2]int]float64{}
		for a := range nodes {
			for b := a + 1; b < nodes; b++ {
				if delay := float64(rapid.IntRange(-1, 2).Draw(t, "delay")); delay >= 0 {
					edges = append(edges, Edge{a, b, delay})
					delays[[2]int{a, b}] = delay
					delays[[2]int{b, a}] = delay
				}
			}
		}
		from := rapid.IntRange(0, nodes-1).Draw(t, "from")
		best := map[int][]int{}
		least := map[int]float64{}
		var try func(way []int, ms float64) // every path, in order
		try = func(way []int, ms float64) {
			at := way[len(way)-1]
			if best[at] == nil || ms < least[at] {
				best[at] = slices.Clone(way)
				least[at] = ms
			}
			for next := range nodes {
				if delay, joined := delays[[2]int{at, next}]; joined && !slices.Contains(way, next) {
					try(append(way, next), ms+delay)
				}
			}
		}
		try([]int{from}, 0)
		table := New(nodes, edges)
		for to, want := range best {
			got := []int{from}
			for _, i := range table.Edges(from, to) {
				got = append(got, edges[i].A+edges[i].B-got[len(got)-1])
			}
			if !slices.Equal(got, want) {
				t.Fatalf("the path is %v, want %v", got, want)
			}
		}
	})
}

func TestLongPathsShareTheirMemory(t *testing.T) {
	var edges []Edge
	for i := range 200 {
		edges = append(edges, Edge{i, i + 1, 1})
	}
	table := New(201, edges)
	starts := map[*int32]bool{}
	for to := 1; to <= 200; to++ {
		starts[&table.Edges(0, to)[0]] = true
	}
	if len(starts) > 12 {
		t.Errorf("the paths along a line are in %d arrays", len(starts))
	}
}

func TestIslandsAreWhatPathsJoin(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		const nodes = 9
		var edges []Edge
		for _, pair := range rapid.SliceOfN(rapid.IntRange(0, nodes*nodes-1), 0, 10).Draw(t, "pairs") {
			if a, b := pair/nodes, pair%nodes; a != b {
				edges = append(edges, Edge{a, b, 1})
			}
		}
		table := New(nodes, edges)
		islands := Islands(nodes, func(yield func(a, b int) bool) {
			for _, e := range edges {
				yield(e.A, e.B)
			}
		})
		for pair := range nodes * nodes {
			if a, b := pair/nodes, pair%nodes; (islands[a] == islands[b]) == math.IsInf(table.DelayMS(a, b), 1) {
				t.Fatalf("%d and %d are %v ms apart, on islands %v", a, b, table.DelayMS(a, b), islands)
			}
		}
	})
}
