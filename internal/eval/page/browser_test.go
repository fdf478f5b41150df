package page

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/eval/page/browsertest"
	"github.com/troupe/troupe/internal/eval/report"
)

// saved writes a file, and returns its address.
func saved(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return "file://" + path
}

// probe says what the browser made of a page.
const probe = `(() => {
  const style = getComputedStyle, all = (s, within = document) => [...within.querySelectorAll(s)], box = e => e.getBoundingClientRect();
  all("details").forEach(d => d.open = true);
  const light = c => c.match(/\d+/g).slice(0, 3).reduce((sum, v, i) => sum + [.2126, .7152, .0722][i] * ((v / 255 + .055) / 1.055) ** 2.4, .05);
  const paper = light(style(document.body).backgroundColor), words = all("svg text").filter(e => box(e).width > 0);
  const inks = [...all("h1, p, td, dt, small, li").map(e => style(e).color), ...words.map(e => style(e).fill)].map(light);
  const clashes = [];
  for (const plot of all(".plot")) {
    const texts = all("text", plot), edge = box(plot.parentNode);
    texts.forEach((e, i) => {
      const a = box(e);
      if (a.left < edge.left || a.right > edge.right) clashes.push(e.textContent + " is cut off");
      for (const other of texts.slice(i + 1)) {
        const b = box(other);
        if (a.left < b.right + 4 && b.left < a.right + 4 && a.top < b.bottom && b.top < a.bottom) clashes.push(e.textContent + " touches " + other.textContent);
      }
    });
  }
  for (const cell of all("td, tbody th")) if (cell.scrollWidth > cell.clientWidth + 1) clashes.push(cell.textContent + " leaves its cell");
  return {
    Text: document.querySelector("main").textContent, Elements: all("main script, main img").length, Paper: paper, Clashes: clashes.slice(0, 3),
    Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    Contrast: Math.min(...inks.map(ink => Math.max(ink / paper, paper / ink))),
    Smallest: Math.min(...words.map(e => box(e).height)),
  };
})()`

// readable opens each kind of page as a file, with some text added to every name, at several widths and in both schemes.
func readable(t *testing.T, added string) {
	var names []string
	run := sample(func(text string) string { names = append(names, text+added); return text + added })
	other := sample(plain)
	sweep := report.Sweep{Settings: [][]string{{"a=" + added}, {"a=b"}}, Runs: []report.SweepRun{{Table: run.Results.Table}, {Combination: 1, Table: run.Results.Table}}}
	pages := map[string]string{
		"run":        must(t)(run.Page()),
		"comparison": must(t)(Compare([]*Run{run, other})),
		"sweep":      must(t)(Sweep(&sweep, "task", added)),
		"live":       must(t)(other.LivePage(&Live{Total: 2, Resume: added, Actors: []Actor{{Name: added}}})),
	}
	tab := browsertest.Start(t).Open("about:blank", 390)
	for kind, html := range pages {
		tab.Go(saved(t, "page.html", html))
		for width, scheme := range map[int]string{320: "dark", 390: "light", 1100: "light"} {
			tab.Resize(width)
			tab.Prefer(scheme)
			var seen struct {
				Text                                          string
				Clashes                                       []string
				Elements, Paper, Overflow, Contrast, Smallest float64
			}
			tab.Eval(probe, &seen)
			for _, name := range names {
				if kind == "run" && !strings.Contains(seen.Text, name) {
					t.Errorf("%q is not in the page's text", name)
				}
			}
			kept := strings.Contains(seen.Text, added)
			seen.Text = ""
			if !kept || len(seen.Clashes) > 0 || seen.Elements > 0 || seen.Overflow > 0 || seen.Contrast < 4.5 || seen.Smallest < 8 || seen.Paper < 0.5 != (scheme == "dark") {
				t.Errorf("%s, %s, at %d pixels: name kept %v, %+v", kind, scheme, width, kept, seen)
			}
		}
	}
}

const markup = `=1+1"'></title></style><script>x</script><img src=x>]]>&`

func TestInChromiumNamesStayText(t *testing.T) { readable(t, markup) }

func TestInChromiumLongNamesCoverNoFigure(t *testing.T) {
	readable(t, " decide-every=30s trace-kind=count hidden=32 "+strings.Repeat("WM0", 15)+" 北京-Zürich hidden=32")
}

func TestInChromiumValuesAreReadOffAChart(t *testing.T) {
	run := sample(plain)
	run.Results.Pictures = []report.Picture{{Chart: &report.Chart{X: report.Axis{Scale: report.Elapsed}, Series: []report.Series{
		{Name: "ours", X: []float64{0, 5400, 10800}, Y: []float64{1, 88.25, 3}},
		{Name: "theirs", X: []float64{0, 10800}, Y: []float64{40, 60}},
	}}}}
	tab := browsertest.Start(t).Open(saved(t, "report.html", must(t)(run.Page())), 390)
	if text := tab.Text(".readings"); text != "" {
		t.Errorf("%q shows before it is pointed at", text)
	}
	area := tab.Find(".area")
	tab.Move(area.X+area.Width/2, area.Y+area.Height/2)
	if text := strings.Join(strings.Fields(tab.Text(".readings")), " "); text != "1 h 30 min ours 88.25 theirs 50" {
		t.Errorf("the middle of the chart reads %q", text)
	}
}
