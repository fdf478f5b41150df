package report

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/network"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil { // -rapid.seed overrides it
		panic(err)
	}
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{Axis{}, 0.12, 0.47, "0.1 0.2 0.3 0.4 0.5"},
		{Axis{FromZero: true}, 21e3, 38e3, "0 10k 20k 30k 40k"},
		{Axis{}, -3, 4, "−4 −2 0 2 4"},
		{Axis{}, 1e-7, 3e-7, "1.0e-7 1.5e-7 2.0e-7 2.5e-7 3.0e-7"},
		{Axis{Scale: Share}, 0, 0.019, "0.0% 0.5% 1.0% 1.5% 2.0%"},
		{Axis{Scale: Elapsed}, 0, day, "0 6 h 12 h 18 h 24 h"},
		{Axis{Scale: Clock}, 1704067200, 1704067200 + day, "1 Jan 06:00 12:00 18:00 2 Jan"},
	} {
		var labels []string
		for _, mark := range c.axis.fit(span{c.low, c.high, true}, 5, true).Ticks {
			labels = append(labels, mark.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

var anyFigure = rapid.OneOf(rapid.Float64(), rapid.Float64Range(-5, 5), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64, 5e-324}))

func drawsFinitely(t *rapid.T, picture Picture) {
	page, err := (&page{Sections: []section{{Figures: figures([]Picture{picture}, palette{})}}}).render()
	if text := string(page); err != nil || len(text) > 1<<18 || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || strings.Contains(text, "could not") {
		_, drawn, _ := strings.Cut(text, "<figure>")
		t.Fatal(err, drawn)
	}
}

func TestAnyChartIsDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(anyFigure, 3, 3)
		s := Series{Mark: Mark(rapid.IntRange(0, 3).Draw(t, "mark")), X: list.Draw(t, "x"), Y: list.Draw(t, "y"), Low: list.Draw(t, "low"), High: list.Draw(t, "high")}
		axis := Axis{Scale: Scale(rapid.IntRange(0, 3).Draw(t, "scale"))}
		drawsFinitely(t, Picture{Chart: &Chart{X: axis, Y: axis, Series: []Series{s, {}}}})
	})
}

func TestAnyNetworkIsDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := &Network{NodeLoad: "load", LinkLoad: "load", Nodes: rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Node {
			return Node{Placed: rapid.IntRange(0, 3).Draw(t, "placed") > 0, X: anyFigure.Draw(t, "x"), Y: anyFigure.Draw(t, "y"), Load: anyFigure.Draw(t, "load")}
		}), 1, 15).Draw(t, "nodes")}
		walk := rapid.SliceOf(rapid.IntRange(0, len(n.Nodes)-1)).Draw(t, "walk")
		for i := 1; i < len(walk); i++ {
			n.Links = append(n.Links, Link{walk[i-1], walk[i], anyFigure.Draw(t, "load")})
		}
		n.Routes = slices.Repeat([]Route{{Nodes: walk}}, 7)
		drawsFinitely(t, Picture{Network: n})
	})
}

func TestThinningKeepsPeaksAndGaps(t *testing.T) {
	y := slices.Repeat([]float64{5}, 1_000_001)
	y[123_000], y[800_000] = 10, 0
	for i := range 50_000 {
		y[400_000+i] = math.NaN()
	}
	v, _ := (&Chart{Series: []Series{{Y: y}}}).view(palette{})
	if line := v.Series[0].Line; len(line) > 20_000 || !strings.Contains(line, " 123 0 ") || !strings.Contains(line, " 800 1000 ") || strings.Count(line, "M") != 2 {
		t.Error(line)
	}
}

func TestACurveKeepsItsMeanAndRange(t *testing.T) {
	var c Curve
	for i := range 4096 {
		c.Add(float64(i), float64(2*i))
	}
	s := c.series("", true)
	if len(s.Y) != curvePoints || s.X[1] != 23.5 || s.Y[1] != 47 || s.Low[1] != 32 || s.High[255] != 8190 {
		t.Error(s)
	}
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
		v, err := n.view()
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
	n := &Network{Nodes: []Node{{Name: "x"}, {Name: "y"}}}
	if got := (Route{Name: "r", Stops: []Stop{{0, "a"}, {0, "b"}, {0, "c"}, {1, "d"}, {0, ""}}}).describe(n); got != "r: a – c on x, d on y, x" {
		t.Error(got)
	}
}

func TestAMapIsNotCutAtTheDateLine(t *testing.T) {
	n := NetworkOf(&network.Network{Nodes: []network.Node{
		{ID: "a", Location: &network.Location{Latitude: 60, Longitude: -170}}, {ID: "b", Label: "B", Location: &network.Location{Latitude: 60, Longitude: 170}}, {ID: "c"},
	}})
	if got := fmt.Sprintf("%.0f", []float64{n.Nodes[0].X, n.Nodes[1].X}); got != "[10 0]" || n.Nodes[1].Name != "B" || n.Nodes[2].Placed {
		t.Error(n.Nodes)
	}
}

func BenchmarkPage(b *testing.B) {
	run := sample(plain)
	run.Results.Pictures = append(run.Results.Pictures, Picture{Network: mesh(500, false, plain)})
	for b.Loop() {
		if _, err := run.Page(); err != nil {
			b.Fatal(err)
		}
	}
}
