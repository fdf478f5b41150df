package page

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/eval/report"
)

// sample has one of everything, and passes each of its strings through a function.
func sample(name func(string) string) *Run {
	curve := &Curve{Name: name("return")}
	var wave, low, high []float64
	for i := range 1000 {
		y := math.Sin(float64(i) / 90)
		curve.Add(float64(i), y+math.Sin(float64(i*i)))
		wave = append(wave, y)
		low = append(low, y-0.2)
		high = append(high, y+0.2)
	}
	table := &report.Table{Title: name("played"), Notes: []string{name("The verdict."), "± " + name("covers")}}
	for _, method := range []string{"model", "baseline"} {
		table.Rows = append(table.Rows, report.Row{Method: name(method), Figures: slices.Repeat([]report.Estimate{{Value: 1234.5, Margin: 6.7}}, 8), Settings: name("tuned")})
	}
	for i := range 8 {
		table.Columns = append(table.Columns, report.Column{Key: fmt.Sprint(i), Title: name("column"), Decimals: 2})
	}
	table.Details = &report.Table{Title: name("details"), Heading: name("series"), Columns: table.Columns, Rows: table.Rows}
	return &Run{
		Task: name("task"), Name: name("run"), Settings: []Setting{{name("flag"), name("value")}}, Stages: []Stage{{name("stage"), []*Curve{curve}}},
		Results: &Results{WeightsSHA256: "0123", Steps: 1000, Seconds: 1, Table: table, Pictures: []report.Picture{
			{Title: name("chart"), Caption: name("caption"), Chart: &report.Chart{
				X: report.Axis{Title: name("x"), Scale: report.Clock}, Y: report.Axis{Title: name("y")}, Limits: []report.Limit{{Name: name("limit"), Y: 0.5}},
				Series: []report.Series{{Name: name("line"), Y: wave, Low: low, High: high}, {Name: name("dots"), Mark: report.Dots, X: []float64{100, 500}, Y: []float64{0, 1}}},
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
	page := must(t)(sample(plain).Page())
	at := 0
	for _, part := range []string{"<h1>The verdict.</h1>", `<tr class="model"><th scope="row">model`, "1234.50 <small>± 6.70", "± covers", "<h3>chart", "<h3>map", "<h2>details", "Learning curves: stage", "<dt>flag"} {
		next := strings.Index(page[at:], part)
		at += next
		if next < 0 {
			t.Fatalf("%q is missing or out of order", part)
		}
	}
	if outside := regexp.MustCompile(`https?:|src=|url\(|@import|<script|ZgotmplZ`).FindString(page); outside != "" || !IsPage([]byte(page[:512])) {
		t.Errorf("the page has %q", outside)
	}
}

func TestABadPictureSpoilsNoOther(t *testing.T) {
	run := sample(plain)
	run.Results.Pictures = append(run.Results.Pictures, report.Picture{}, report.Picture{Network: new(report.Network)},
		report.Picture{Chart: &report.Chart{Series: []report.Series{{X: []float64{1}, Y: []float64{1, 2}}}}},
		report.Picture{Chart: &report.Chart{Series: []report.Series{{Y: []float64{1}, Low: []float64{1}}}}},
		report.Picture{Network: &report.Network{Nodes: make([]report.Node, 2), Routes: []report.Route{{Nodes: []int{0, 2}}}}})
	if page := must(t)(run.Page()); strings.Count(page, "could not be drawn") != 5 || !strings.Contains(page, `class="network `) {
		t.Error(page)
	}
}

func TestKeptResultsGiveTheSamePageOrAnError(t *testing.T) {
	run := sample(plain)
	run.Results.Table.Rows[0].Figures[1] = report.Missing
	want := must(t)(run.Page())
	file := []byte(must(t)(run.Results.Encode()))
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
	a := sample(plain)
	b := sample(plain)
	unfinished := &Run{Name: "c", Pending: []string{"Not yet."}, Settings: []Setting{{"flag", "value"}}}
	a.Name = "a"
	b.Name = "b"
	b.Settings = append(b.Settings, Setting{"boot", "30s"})
	b.Results.Table.Columns = append([]report.Column{{Key: "new", Title: "only in b"}}, b.Results.Table.Columns[1:]...)
	page := must(t)(Compare([]*Run{a, b, unfinished}))
	for _, want := range []string{"These 3 runs differ in boot.", "b: The verdict.", "c: Not yet.", `"only in b">-<`, `"only in b">1234 `} {
		if !strings.Contains(page, want) {
			t.Errorf("%q is missing", want)
		}
	}
	const warning = "not all scored on the same test"
	b.Settings = append(b.Settings, Setting{Inputs, "f00d"})
	b.Test = []string{Inputs}
	if strings.Contains(page, warning) || !strings.Contains(must(t)(Compare([]*Run{a, b})), warning) {
		t.Error("only runs on other inputs should be warned of")
	}
}

func BenchmarkPage(b *testing.B) {
	run := sample(plain)
	run.Results.Pictures = append(run.Results.Pictures, report.Picture{Network: mesh(500, false, plain)})
	for b.Loop() {
		if _, err := run.Page(); err != nil {
			b.Fatal(err)
		}
	}
}
