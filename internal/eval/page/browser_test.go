package page

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/eval/page/browsertest"
	"github.com/troupe/troupe/internal/eval/report"
)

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
	sweep := report.Sweep{Settings: [][]string{{"a=" + hostile}, {"a=b"}}, Runs: []report.SweepRun{{Table: run.Results.Table}, {Combination: 1, Table: run.Results.Table}}}
	pages := map[string]string{
		"/": probe, "/run": must(t)(run.Page()), "/comparison": must(t)(Compare([]*Run{run, other})), "/sweep": must(t)(Sweep(&sweep, "task", hostile)),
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
			f.Text = ""
			if !kept || f.Elements > 0 || f.Overflow > 0 || f.Contrast < 4.5 || f.Smallest < 8 || f.Paper < 0.5 != dark {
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
