package command_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/page/browsertest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestTheLivePageOfAFederation(t *testing.T) {
	sh := commandtest.New(t)
	rows := "time,<script>,=1+1\n"
	for i := range 300 {
		rows += fmt.Sprintf("%d,%d,%d\n", 1_700_000_000+3600*i, i%24+i%5, i%7)
	}
	sh.Write("rows.csv", rows)
	learning := sh.Start("learner forecast --clients 2 --no-secure-aggregation --deadline 10m --rounds 3 --hidden 4 --no-retrain --http :0 --out run")
	web := &servetest.Client{TB: t, URL: learning.Says(`shown at (http://127.0.0.1:\d+)/\n`)}
	join := "actor " + learning.Says(`to add an actor: actor (.*) --data`) + " --no-secure-aggregation --data rows.csv "
	site := sh.Start(join + "--out north --name <script>")
	sh.Await("the site on the page", func() bool {
		_, page := web.Get("/")
		return strings.Contains(page, `<th scope="row">&lt;script&gt;</th>`)
	})

	for host, want := range map[string]int{"localhost:1": 200, "[::1]": 200, "example.com": 403, "127.0.0.1.example.com:80": 403} {
		if status, page := web.Get("/", "Host", host); status != want || strings.Contains(page, "script") != (want == 200) {
			t.Errorf("under the name %s the status is %d", host, status)
		}
	}
	if _, metrics := web.Get("/metrics"); !strings.Contains(metrics, "\ntroupe_actors 1\n") || strings.Contains(metrics, "<script") {
		t.Error("a site is to be counted, and never named in a label:", metrics)
	}
	t.Run("in Chromium", func(t *testing.T) {
		tab := browsertest.Start(t).Open(web.URL+"/", 1100)
		tab.AwaitText("#status", "live")
		var dom string
		tab.Eval("document.documentElement.outerHTML", &dom)
		has(t, dom, "<h1>Training: 0 of 4 rounds", `<th scope="row">&lt;script&gt;</th>`)
		if strings.Count(dom, "<script>") != 1 {
			t.Error("a name became an element")
		}
	})

	web.Get("/", "Troupe-Poll", "1") // so that the learner waits for us, however soon it ends
	other := sh.Start(join + "--out south --name =1+1")
	var page string
	sh.Await("the final page", func() bool {
		_, page = web.Get("/", "Troupe-Poll", "1")
		return !strings.Contains(page, `id="status"`)
	})
	for _, p := range []*commandtest.Process{learning, site, other} {
		p.Output()
	}
	has(t, page, ">&lt;script&gt;</th>", ">=1&#43;1</th>")
	if page != sh.Read("run/report.html") || strings.Contains(page, "<script") {
		t.Error("the live page did not end as the report, with its names as text")
	}

	page = sh.Read("north/report.html")
	if err := os.Remove(sh.Path("north/results")); err != nil {
		t.Fatal(err)
	}
	has(t, sh.Start("policy report north --out -").Output(), "<h3>rows/=1&#43;1</h3>")
	has(t, page, "<h3>rows/&lt;script&gt;</h3>", "<h3>rows/=1&#43;1</h3>", "November 2023")
	if strings.Contains(page, "<script") {
		t.Error("a column's name became an element")
	}
}
