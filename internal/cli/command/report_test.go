package command_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/page"
)

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			_, body, _ := strings.Cut(text, "<main>")
			t.Errorf("%q is missing from %.1500s", part, body)
		}
	}
}

func TestReportsOfRuns(t *testing.T) {
	sh := commandtest.New(t).Copy("old", "testdata/format1")
	trained := sh.Start(short + "--workers 1 --out a").Results()
	html := sh.Read("a/report.html")
	has(t, html, fmt.Sprintf(">%.1f <small>", trained.Figure(t, "ppo", "return")), trained.Weights[:16], "<h3>return", "<h3>The pole", "<dd>40, 21")
	if strings.Contains(html, sh.Dir) {
		t.Error("the page shows where the run is")
	}
	if p := sh.Start("policy report a"); p.Output() != "a/report.html\n" || sh.Read("a/report.html") != html || p.Log() != "" {
		t.Errorf("the page was not made again from what the run kept: %s", p.Log())
	}

	// Runs from before there were reports, with each of their stages.
	has(t, sh.Start("policy report old/migration --out -").Output(), "Learning curves: forecaster", "<h3>Nodes awake", "<h3>Power")
	has(t, sh.Start("policy report old/forecast --out -").Output(), "<h3>loss", "truth")

	sh.Write("stopped/config.yaml", strings.Replace(sh.Read("a/config.yaml"), "\nseed: 1", "\nseed: 7", 1))
	sh.Write("stopped/metrics.jsonl", sh.Read("a/metrics.jsonl")+`{"round":4,"sec`)
	has(t, sh.Start("policy report stopped --out -").Output(), "<h1>This run has not finished", "<h3>return")
	sh.Start("policy report a stopped ./a/").Output()
	has(t, sh.Read("comparison.html"), "These 2 runs differ in seed.", "stopped: This run has not finished")

	// Pictures that were cut short are drawn again.
	kept, err := page.DecodeResults([]byte(sh.Read("a/results")))
	if err != nil {
		t.Fatal(err)
	}
	kept.Pictures = nil
	kept.Fault = "interrupted"
	cut, _ := kept.Encode()
	sh.Write("a/results", string(cut))
	if sh.Start("policy report a --out -").Output() != html {
		t.Error("the page differs from the one that the run wrote")
	}

	// Results that are not the policy's are never shown.
	sh.Write("old/cartpole/results", sh.Read("a/results"))
	if other := sh.Start("policy report old/cartpole --out -").Output(); strings.Contains(other, trained.Weights[:16]) {
		t.Error("the page has another policy's results")
	}

	sh.Refuses("policy report a old/forecast", "a is a run of cartpole and old/forecast one of forecast")
	sh.Refuses("policy report old", "not a run folder")
	sh.Refuses("policy report a --out a/config.yaml", "is not a report")
	sh.Refuses("policy report a --out old", "is not a report")
	sh.Refuses("policy report a --out missing/page.html", "cannot write missing/page.html")

	// A page that cannot be written costs nothing else.
	if err := os.Remove(sh.Path("a/report.html")); err != nil {
		t.Fatal(err)
	}
	sh.Write("a/report.html/in the way", "")
	if p := sh.Start("learner resume a --json --workers 0"); p.Results().Weights != trained.Weights || !strings.Contains(p.Log(), "the report was not written") {
		t.Error(p.Log())
	}
}

func TestASweepHasAReport(t *testing.T) {
	sh := commandtest.New(t)
	sh.Start("learner sweep cartpole --steps 2048 --envs 16 --vary hidden=4,8 --seeds 1 --workers 1 --out grid").Output()
	has(t, sh.Read("grid/report.html"), "A sweep of 2 runs over hidden, seed.", `class="plot `, "Every method, by setting", "hidden=8 seed=1")
	has(t, sh.Read("grid/hidden=8/seed-1/report.html"), "<h3>The pole")
	has(t, sh.Start("policy report grid/hidden=4/seed-1 grid/hidden=8/seed-1 --out -").Output(), "differ in hidden.", ">hidden=4/seed-1: ")
	sh.Refuses("policy report grid", "is a sweep")
}
