package embedding

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

// allLengths returns the hops of every loopless path that goes on from a route.
func allLengths(a *Atlas, route []int, to int) (lengths []int) {
	at := route[len(route)-1]
	if at == to {
		return []int{len(route) - 1}
	}
	for _, hop := range a.Around[at] {
		if !slices.Contains(route, int(hop.To)) {
			lengths = append(lengths, allLengths(a, append(route, int(hop.To)), to)...)
		}
	}
	return lengths
}

func TestTheShortestPathsAreAsShortAsAFullListingFinds(t *testing.T) {
	const few = 10
	for seed := range 60 {
		rng := random.New(1, "paths", seed)
		a := randomAtlas(&rng)
		from := rng.IntN(len(a.Nodes))
		to := rng.IntN(len(a.Nodes))
		want := allLengths(a, []int{from}, to)
		slices.Sort(want)
		want = want[:min(few, len(want))]

		var got []int
		seen := map[string]bool{}
		for path := range a.shortestPaths(from, to, few) {
			if _, joins := a.follow(path, from, to); !joins || seen[fmt.Sprint(path)] {
				t.Fatalf("seed %d: %v is broken, or came twice", seed, path)
			}
			seen[fmt.Sprint(path)] = true
			got = append(got, len(path))
		}
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: lengths %v, want %v", seed, got, want)
		}
	}
}

func TestOneFullLinkDoesNotRuleOutAllTheShortestPaths(t *testing.T) {
	// Node 0 reaches node 3 through 1 or 2, and then through any of twelve others. Its link to 1 is full.
	nodes := slices.Repeat([]Node{host(10)}, 16)
	links := []Link{joining(0, 1, 0, 1), joining(0, 2, 50, 1)}
	for middle := 4; middle < len(nodes); middle++ {
		links = append(links, joining(1, middle, 50, 1), joining(2, middle, 50, 1), joining(middle, 3, 50, 1))
	}
	a := atlasOf(nodes, links...)
	path, found := a.amongShortest(a.Whole(), &VirtualLink{Mbps: 10, MaxDelayMS: noLimit}, 0, 3, 10)
	if !found || len(path) != 3 || path[0] != 1 {
		t.Errorf("path %v, found %v; want three hops, the first to node 2", path, found)
	}
}
