package page

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestAnyNetworkIsDrawn(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		n := &report.Network{NodeLoad: "load", LinkLoad: "load", Nodes: rapid.SliceOfN(rapid.Custom(func(t *rapid.T) report.Node {
			return report.Node{Placed: rapid.IntRange(0, 3).Draw(t, "placed") > 0, X: anyFigure.Draw(t, "x"), Y: anyFigure.Draw(t, "y"), Load: anyFigure.Draw(t, "load")}
		}), 1, 15).Draw(t, "nodes")}
		walk := rapid.SliceOf(rapid.IntRange(0, len(n.Nodes)-1)).Draw(t, "walk")
		for i := 1; i < len(walk); i++ {
			n.Links = append(n.Links, report.Link{Source: walk[i-1], Target: walk[i], Load: anyFigure.Draw(t, "load")})
		}
		n.Routes = slices.Repeat([]report.Route{{Nodes: walk}}, 7)
		drawsFinitely(t, report.Picture{Network: n})
	})
}

func TestALatticeIsLaidOutFlat(t *testing.T) {
	const across, down = 25, 20
	g := make(graph, across*down)
	for i := range g {
		for _, j := range []int{i + 1, i + across} {
			if j < len(g) && (j != i+1 || j%across != 0) {
				g[i], g[j] = append(g[i], j), append(g[j], i)
			}
		}
	}
	at := g.stress()
	var links span
	nearest := math.Inf(1)
	for i := range at {
		for j := range i {
			if d := at[i].minus(at[j]).length(); slices.Contains(g[i], j) {
				links.add(d)
			} else {
				nearest = min(nearest, d)
			}
		}
	}
	if links.High > 1.6*links.Low || nearest < links.Low {
		t.Errorf("links are %v long, and two nodes without one are %v apart", links, nearest)
	}
}

func TestNoNodeHidesAnother(t *testing.T) {
	for _, nodes := range []int{12, 500} {
		n := mesh(nodes, true, plain)
		n.Nodes[1].X, n.Nodes[1].Y, n.Nodes[2].X, n.Nodes[3].Placed = n.Nodes[0].X, n.Nodes[0].Y, 500, false
		v, err := viewNetwork(n)
		if err != nil || !strings.Contains(v.Note, "Far-off nodes, 1 in all") && nodes > 12 || !strings.Contains(v.Note, "without a position, 1 in all") {
			t.Fatal(err, v.Note)
		}
		for i, a := range v.Nodes {
			for _, b := range v.Nodes[:i] {
				if a.minus(b.point).length() < 2*v.Radius {
					t.Errorf("%s and %s overlap", a.Title, b.Title)
				}
			}
		}
	}
}

func TestStopsOnOneNodeAreARange(t *testing.T) {
	n := &report.Network{Nodes: []report.Node{{Name: "x"}, {Name: "y"}}}
	if got := describeRoute(report.Route{Name: "r", Stops: []report.Stop{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Node: 1, Name: "d"}, {}}}, n); got != "r: a – c on x, d on y, x" {
		t.Error(got)
	}
}

func TestAMapIsNotCutAtTheDateLine(t *testing.T) {
	n := report.NetworkOf(&network.Network{Nodes: []network.Node{
		{ID: "a", Location: &network.Location{Latitude: 60, Longitude: -170}}, {ID: "b", Label: "B", Location: &network.Location{Latitude: 60, Longitude: 170}}, {ID: "c"},
	}})
	if got := fmt.Sprintf("%.0f", []float64{n.Nodes[0].X, n.Nodes[1].X}); got != "[10 0]" || n.Nodes[1].Name != "B" || n.Nodes[2].Placed {
		t.Error(n.Nodes)
	}
}

// mesh returns a network of nodes that are each linked to near ones, with some routes.
func mesh(nodes int, placed bool, name func(string) string) *report.Network {
	rng := rand.New(rand.NewPCG(1, uint64(nodes)))
	n := &report.Network{NodeLoad: name("CPU in use"), LinkLoad: name("link in use")}
	g := make(graph, nodes)
	for i := range nodes {
		node := report.Node{Name: name(fmt.Sprint("node-", i)), Placed: placed, X: 1.6 * rng.Float64(), Y: rng.Float64(), Load: rng.Float64()*1.5 - 0.5, Key: i%50 == 0}
		earlier := rng.Perm(i)
		far := func(j int) float64 { return math.Hypot(node.X-n.Nodes[j].X, node.Y-n.Nodes[j].Y) }
		slices.SortFunc(earlier, func(a, b int) int { return int(1e9 * (far(a) - far(b))) })
		for _, j := range earlier[:min(i, 1+i%2)] {
			n.Links = append(n.Links, report.Link{Source: j, Target: i, Load: rng.Float64()*2 - 1.2})
			g[i] = append(g[i], j)
			g[j] = append(g[j], i)
		}
		n.Nodes = append(n.Nodes, node)
	}
	for k := range min(8, nodes/3) {
		hops, _ := g.hops(k % 2)
		walk := []int{nodes - 1 - k}
		for at := walk[0]; hops[at] > 0; walk = append(walk, at) {
			at = g[at][slices.IndexFunc(g[at], func(j int) bool { return hops[j] < hops[at] })]
		}
		n.Routes = append(n.Routes, report.Route{Name: name(fmt.Sprint("chain-", k)), Nodes: walk, Stops: []report.Stop{{Node: walk[len(walk)/2], Name: name("nat")}}})
	}
	return n
}

// TestGallery draws networks of several sizes. The page is left in the test's ArtifactDir, to look at.
func TestGallery(t *testing.T) {
	run := &Run{Task: "gallery", Results: &Results{Table: &report.Table{Notes: []string{"Networks"}}}}
	for _, nodes := range []int{12, 60, 500} {
		for _, placed := range []bool{true, false} {
			run.Results.Pictures = append(run.Results.Pictures, report.Picture{Title: fmt.Sprint(nodes, " nodes"), Network: mesh(nodes, placed, plain)})
		}
	}
	page := must(t)(run.Page())
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "gallery.html"), []byte(page), 0o666); err != nil || strings.Count(page, `class="network `) != 6 {
		t.Error(err)
	}
}
