package command_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestResultsToTakeAway(t *testing.T) {
	sh := commandtest.New(t)
	trained := sh.Start(short + "--workers 1 --out a").Results()
	sh.Copy("=b", sh.Path("a"))

	text := sh.Start("policy eval a --format csv --figures evaluated").Output()
	lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	want := []string{"a", "ppo", fmt.Sprint(trained.Figure(t, "ppo", "return")), fmt.Sprint(trained.Figure(t, "ppo", "return_ci95"))}
	if err != nil || len(lines) != 1+len(trained.Results) || !slices.Equal(lines[1][:4], want) {
		t.Fatal(err, text)
	}
	for range 2 { // an earlier report is replaced
		for _, out := range []string{"t.csv", "t.tex", "fig.svg"} {
			sh.Start("policy report a --figures reported --out " + out).Output()
		}
	}
	if sh.Read("t.csv") != text || sh.Read("t.tex") != sh.Start("policy eval --format latex a").Output() {
		t.Error("eval and report give different tables")
	}
	has(t, sh.Read("t.tex"), `\begin{tabular}`, fmt.Sprintf("%.1f $\\pm$", trained.Figure(t, "ppo", "return")))
	has(t, sh.Read("fig.svg"), "<svg xmlns", ">The pole<", ">return<")
	for _, name := range []string{"the-pole.svg", "the-pole.csv"} {
		if file := sh.Read("reported/" + name); file == "" || file != sh.Read("evaluated/"+name) {
			t.Errorf("eval and report differ in %s", name)
		}
	}
	sh.Start("policy report a --figures paper --out paper/t.tex").Output()
	has(t, sh.Read("paper/t.tex"), `\begin{tabular}`)
	has(t, sh.Read("reported/learning-return.csv"), "series,x,y")
	has(t, sh.Start("policy report a =b --format csv").Output(), "\na,ppo,", "\n'=b,ppo,")

	sh.Write("mine.csv", "run,method\n")
	sh.Write("mine/the-pole.svg", "<svg/>")
	for line, want := range map[string]string{
		"policy report a --out mine.csv":               "mine.csv exists, and is not a report",
		"policy report a --figures mine":               "the-pole.svg exists, and is not a report",
		"policy report a --figures mine.csv":           "takes a folder",
		"policy report a --out fig.pdf":                "cannot be written as .pdf",
		"policy report a --out t.tex --format csv":     "change one of them",
		"policy report a --format word":                "must be html, csv, latex or svg",
		"policy report a --table details":              "needs --format",
		"policy report a --format csv --table details": "a has no table of details",
		"policy eval --json a --format csv":            "not both",
		"policy eval a --format svg":                   "give --figures a folder",
	} {
		sh.Refuses(line, want)
	}
	if sh.Read("mine.csv") != "run,method\n" || sh.Read("mine/the-pole.csv") != "" {
		t.Error("a refused command wrote something")
	}
}
