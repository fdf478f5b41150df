package paths

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/network"
)

func TestPathsAreThoseOfFloydAndWarshall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes, g := rapid.IntRange(1, 8).Draw(t, "nodes"), simple.NewWeightedUndirectedGraph(0, math.Inf(1))
		var edges []Edge
		for a := range nodes {
			g.AddNode(simple.Node(a))
			for b := range a {
				if delay := float64(rapid.IntRange(-4, 4).Draw(t, "delay")); delay >= 0 {
					edges = append(edges, Edge{a, b, delay})
					g.SetWeightedEdge(g.NewWeightedEdge(simple.Node(a), simple.Node(b), delay))
				}
			}
		}
		table := New(nodes, edges)
		reference, _ := path.FloydWarshall(g)
		for pair := range nodes * nodes {
			from, to := pair/nodes, pair%nodes
			at, sum, want := from, 0.0, reference.Weight(int64(from), int64(to))
			for _, i := range table.Edges(from, to) {
				at, sum = edges[i].A+edges[i].B-at, sum+edges[i].DelayMS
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

func TestLongPathsShareTheirMemory(t *testing.T) {
	var edges []Edge
	for i := range 200 {
		edges = append(edges, Edge{i, i + 1, 1})
	}
	table, starts := New(201, edges), map[*int32]bool{}
	for to := 1; to <= 200; to++ {
		starts[&table.Edges(0, to)[0]] = true
	}
	if len(starts) > 12 {
		t.Errorf("the paths along a line are in %d arrays", len(starts))
	}
}

func TestDelaysAreFilledIn(t *testing.T) {
	n, err := network.Parse("test", []byte(`{"nodes": [
		{"id": "London", "latitude": 51.5074, "longitude": -0.1278}, {"id": "Paris", "latitude": 48.8566, "longitude": 2.3522}, {"id": "nowhere"}],
		"edges": [{"source": "London", "target": "Paris"}, {"source": "London", "target": "nowhere", "delay_ms": 9}, {"source": "Paris", "target": "nowhere"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	measured, guessed := FillDelays(n)
	for i, want := range []float64{343.6 * 0.005, 9, 9} {
		if got := n.Links[i].Attrs[DelayMS]; math.Abs(got-want) > 0.002 || measured != 1 || guessed != 1 {
			t.Errorf("link %d has %v ms, want %v; %d measured and %d guessed", i, got, want, measured, guessed)
		}
	}
}
