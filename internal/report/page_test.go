package report

import (
	"encoding/json"
	"fmt"
	"html"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/report/browsertest"
)

// mesh returns a network of nodes that are each linked to near ones, with some routes.
func mesh(nodes int, placed bool, name func(string) string) *Network {
	rng, n := rand.New(rand.NewPCG(1, uint64(nodes))), &Network{NodeLoad: name("CPU in use"), LinkLoad: name("link in use")}
	g := make(graph, nodes)
	for i := range nodes {
		node := Node{Name: name(fmt.Sprint("node-", i)), Placed: placed, X: 1.6 * rng.Float64(), Y: rng.Float64(), Load: rng.Float64()*1.5 - 0.5, Key: i%50 == 0}
		earlier := rng.Perm(i)
		far := func(j int) float64 { return math.Hypot(node.X-n.Nodes[j].X, node.Y-n.Nodes[j].Y) }
		slices.SortFunc(earlier, func(a, b int) int { return int(1e9 * (far(a) - far(b))) })
		for _, j := range earlier[:min(i, 1+i%2)] {
			n.Links, g[i], g[j] = append(n.Links, Link{j, i, rng.Float64()*2 - 1.2}), append(g[i], j), append(g[j], i)
		}
		n.Nodes = append(n.Nodes, node)
	}
	for k := range min(8, nodes/3) {
		hops, _ := g.hops(k % 2)
		walk := []int{nodes - 1 - k}
		for at := walk[0]; hops[at] > 0; walk = append(walk, at) {
			at = g[at][slices.IndexFunc(g[at], func(j int) bool { return hops[j] < hops[at] })]
		}
		n.Routes = append(n.Routes, Route{name(fmt.Sprint("chain-", k)), walk, []Stop{{walk[len(walk)/2], name("nat")}}})
	}
	return n
}

// sample has one of everything, and passes each of its strings through a function.
func sample(name func(string) string) *Run {
	curve := &Curve{Name: name("return")}
	var wave, low, high []float64
	for i := range 1000 {
		y := math.Sin(float64(i) / 90)
		curve.Add(float64(i), y+math.Sin(float64(i*i)))
		wave, low, high = append(wave, y), append(low, y-0.2), append(high, y+0.2)
	}
	table := &Table{Title: name("played"), Notes: []string{name("The verdict."), "± " + name("covers")}}
	for _, method := range []string{"model", "baseline"} {
		table.Rows = append(table.Rows, Row{name(method), slices.Repeat([]Estimate{{1234.5, 6.7}}, 8), name("tuned")})
	}
	for i := range 8 {
		table.Columns = append(table.Columns, Column{Key: fmt.Sprint(i), Title: name("column"), Decimals: 2})
	}
	table.Details = &Table{Title: name("details"), Heading: name("series"), Columns: table.Columns, Rows: table.Rows}
	return &Run{
		Task: name("task"), Name: name("run"), Settings: []Setting{{name("flag"), name("value")}}, Stages: []Stage{{name("stage"), []*Curve{curve}}},
		Results: &Results{WeightsSHA256: "0123", Steps: 1000, Seconds: 1, Table: table, Pictures: []Picture{
			{Title: name("chart"), Caption: name("caption"), Chart: &Chart{
				X: Axis{Title: name("x"), Scale: Clock}, Y: Axis{Title: name("y")}, Limits: []Limit{{name("limit"), 0.5}},
				Series: []Series{{Name: name("line"), Y: wave, Low: low, High: high}, {Name: name("dots"), Mark: Dots, X: []float64{100, 500}, Y: []float64{0, 1}}},
			}},
			{Title: name("map"), Network: mesh(12, true, name)},
		}},
	}
}

func plain(text string) string { return text }

func must(t *testing.T) func([]byte, error) string {
	return func(page []byte, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return string(page)
	}
}

func TestThePageLeadsWithItsVerdict(t *testing.T) {
	page, at := must(t)(sample(plain).Page()), 0
	for _, part := range []string{"<h1>The verdict.</h1>", `<tr class="model"><th scope="row">model`, "1234.50 <small>± 6.70", "± covers", "Learning curves: stage", "<h3>chart", "<h3>map", "<dt>flag"} {
		next := strings.Index(page[at:], part)
		if at += next; next < 0 {
			t.Fatalf("%q is missing or out of order", part)
		}
	}
	if outside := regexp.MustCompile(`https?:|src=|url\(|@import|<script|ZgotmplZ`).FindString(page); outside != "" || !IsPage([]byte(page[:512])) {
		t.Errorf("the page has %q", outside)
	}
}

func TestABadPictureSpoilsNoOther(t *testing.T) {
	run := sample(plain)
	run.Results.Pictures = append(run.Results.Pictures, Picture{}, Picture{Network: new(Network)},
		Picture{Chart: &Chart{Series: []Series{{X: []float64{1}, Y: []float64{1, 2}}}}},
		Picture{Chart: &Chart{Series: []Series{{Y: []float64{1}, Low: []float64{1}}}}},
		Picture{Network: &Network{Nodes: make([]Node, 2), Routes: []Route{{Nodes: []int{0, 2}}}}})
	if page := must(t)(run.Page()); strings.Count(page, "could not be drawn") != 5 || !strings.Contains(page, `class="network"`) {
		t.Error(page)
	}
}

func TestKeptResultsGiveTheSamePageOrAnError(t *testing.T) {
	run := sample(plain)
	run.Results.Table.Rows[0].Figures[1] = Missing
	want, file := must(t)(run.Page()), []byte(must(t)(run.Results.Encode()))
	var err error
	if run.Results, err = DecodeResults(file); err != nil || must(t)(run.Page()) != want {
		t.Fatal(err)
	}
	for at := 0; at < len(file); at += 211 {
		damaged := slices.Clone(file)
		damaged[at] ^= 0x10
		for _, bad := range [][]byte{damaged, file[:at]} {
			if run.Results, err = DecodeResults(bad); err == nil && must(t)(run.Page()) != want {
				t.Errorf("damage at byte %d went unnoticed", at)
			}
		}
	}
}

func TestAComparisonSaysWhatDiffers(t *testing.T) {
	a, b, unfinished := sample(plain), sample(plain), &Run{Name: "c", Pending: []string{"Not yet."}, Settings: []Setting{{"flag", "value"}}}
	a.Name, b.Name, b.Settings = "a", "b", append(b.Settings, Setting{"boot", "30s"})
	b.Results.Table.Columns = append([]Column{{Key: "new", Title: "only in b"}}, b.Results.Table.Columns[1:]...)
	page := must(t)(Compare([]*Run{a, b, unfinished}))
	for _, want := range []string{"These 3 runs differ in boot.", "b: The verdict.", "c: Not yet.", `"only in b">-<`, `"only in b">1234 `} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is missing", want)
		}
	}
	const warning = "not all scored on the same test"
	b.Settings, b.Test = append(b.Settings, Setting{Inputs, "f00d"}), []string{Inputs}
	if strings.Contains(page, warning) || !strings.Contains(must(t)(Compare([]*Run{a, b})), warning) {
		t.Error("only runs on other inputs should be warned of")
	}
}

// probe puts each page in a narrow frame and a wide one, and writes down what the browser made of it.
const probe = `<!doctype html><pre id="seen"></pre>
<iframe width="320" src="/run"></iframe><iframe width="1100" src="/run"></iframe>
<iframe width="320" src="/comparison"></iframe><iframe width="320" src="/sweep"></iframe><iframe width="320" src="/actors"></iframe>
<script>onload = () => seen.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, style = e => frame.contentWindow.getComputedStyle(e), all = s => [...page.querySelectorAll(s)];
  all("details").forEach(d => d.open = true);
  const light = c => c.match(/\d+/g).slice(0, 3).reduce((sum, v, i) => sum + [.2126, .7152, .0722][i] * ((v / 255 + .055) / 1.055) ** 2.4, .05);
  const paper = light(style(page.body).backgroundColor), words = all("svg text").filter(e => e.getBoundingClientRect().width > 0);
  const inks = [...all("h1, p, td, dt, small, li").map(e => style(e).color), ...words.map(e => style(e).fill)].map(light);
  return {
    Page: frame.src, Text: page.querySelector("main").textContent, Elements: all("main script, main img").length, Paper: paper,
    Overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    Contrast: Math.min(...inks.map(ink => Math.max(ink / paper, paper / ink))),
    Smallest: Math.min(...words.map(e => e.getBoundingClientRect().height)),
  };
}))</script>`

func TestInChromiumNamesStayTextAndPagesAreReadable(t *testing.T) {
	const hostile = `=1+1"'></title></style><script>x</script><img src=x>`
	var names []string
	run := sample(func(text string) string { names = append(names, text+hostile); return text + hostile })
	other := sample(plain)
	sweep := Sweep{Settings: [][]string{{"a=" + hostile}, {"a=b"}}, Runs: []SweepRun{{Table: run.Results.Table}, {Combination: 1, Table: run.Results.Table}}}
	pages := map[string]string{
		"/": probe, "/run": must(t)(run.Page()), "/comparison": must(t)(Compare([]*Run{run, other})), "/sweep": must(t)(sweep.Page("task", hostile)),
		"/actors": must(t)(other.LivePage(&Live{Rounds: 2, Actors: []Actor{{Name: hostile}}})),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.Path]) }))
	defer server.Close()
	for scheme, dark := range []bool{true, false} {
		dom := browsertest.DOM(t, server.URL, fmt.Sprint("--blink-settings=preferredColorScheme=", scheme))
		_, dom, _ = strings.Cut(dom, `<pre id="seen">`)
		dom, _, _ = strings.Cut(dom, "</pre>")
		var frames []struct {
			Page, Text                                    string
			Elements, Paper, Overflow, Contrast, Smallest float64
		}
		if err := json.Unmarshal([]byte(html.UnescapeString(dom)), &frames); err != nil || len(frames) != 5 {
			t.Fatal(err, dom)
		}
		for _, name := range names {
			if !strings.Contains(frames[0].Text, name) {
				t.Errorf("%q is not in the page's text", name)
			}
		}
		for _, f := range frames {
			kept := strings.Contains(f.Text, hostile)
			if f.Text = ""; !kept || f.Elements > 0 || f.Overflow > 0 || f.Contrast < 4.5 || f.Smallest < 8 || f.Paper < 0.5 != dark {
				t.Errorf("dark %v, name kept %v: %+v", dark, kept, f)
			}
		}
	}
}

func TestInChromiumTheLivePageBecomesTheReport(t *testing.T) {
	waiting := must(t)((&Run{Pending: []string{"Training."}}).LivePage(new(Live)))
	final := must(t)(sample(plain).Page())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"": waiting, "1": final}[r.Header.Get("Troupe-Poll")])
	}))
	defer server.Close()
	if dom := browsertest.DOM(t, server.URL); !strings.Contains(dom, "<h1>The verdict.</h1>") || strings.Contains(dom, "Training.") {
		t.Error(dom)
	}
}

// TestGallery draws networks of several sizes. The page is left in the test's ArtifactDir, to look at.
func TestGallery(t *testing.T) {
	run := &Run{Task: "gallery", Results: &Results{Table: &Table{Notes: []string{"Networks"}}}}
	for _, nodes := range []int{12, 60, 500} {
		for _, placed := range []bool{true, false} {
			run.Results.Pictures = append(run.Results.Pictures, Picture{Title: fmt.Sprint(nodes, " nodes"), Network: mesh(nodes, placed, plain)})
		}
	}
	page := must(t)(run.Page())
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "gallery.html"), []byte(page), 0o666); err != nil || strings.Count(page, `class="network"`) != 6 {
		t.Error(err)
	}
}
