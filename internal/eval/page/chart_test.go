package page

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis      report.Axis
		low, high float64
		want      string
	}{
		{report.Axis{}, 0.12, 0.47, "0.1 0.2 0.3 0.4 0.5"},
		{report.Axis{FromZero: true}, 21e3, 38e3, "0 10k 20k 30k 40k"},
		{report.Axis{}, -3, 4, "−4 −2 0 2 4"},
		{report.Axis{}, 1e-7, 3e-7, "1.0e-7 1.5e-7 2.0e-7 2.5e-7 3.0e-7"},
		{report.Axis{Scale: report.Share}, 0, 0.019, "0.0% 0.5% 1.0% 1.5% 2.0%"},
		{report.Axis{Scale: report.Elapsed}, 0, day, "0 6 h 12 h 18 h 24 h"},
		{report.Axis{Scale: report.Clock}, 1704067200, 1704067200 + day, "1 Jan 06:00 12:00 18:00 2 Jan"},
	} {
		var labels []string
		for _, mark := range fitAxis(c.axis, span{c.low, c.high, true}, 5, true).Ticks {
			labels = append(labels, mark.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

var anyFigure = rapid.OneOf(rapid.Float64(), rapid.Float64Range(-5, 5), rapid.SampledFrom([]float64{0, math.NaN(), math.Inf(1), math.MaxFloat64, -math.MaxFloat64, 5e-324}))

func drawsFinitely(t *rapid.T, picture report.Picture) {
	page, err := (&page{Sections: []section{{Figures: figures([]report.Picture{picture}, palette{})}}}).render()
	if text := string(page); err != nil || len(text) > 1<<18 || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || strings.Contains(text, "could not") {
		_, drawn, _ := strings.Cut(text, "<figure>")
		t.Fatal(err, drawn)
	}
}

func TestAnyChartIsDrawn(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(anyFigure, 3, 3)
		s := report.Series{Mark: report.Mark(rapid.IntRange(0, 3).Draw(t, "mark")), X: list.Draw(t, "x"), Y: list.Draw(t, "y"), Low: list.Draw(t, "low"), High: list.Draw(t, "high")}
		axis := report.Axis{Scale: report.Scale(rapid.IntRange(0, 3).Draw(t, "scale"))}
		drawsFinitely(t, report.Picture{Chart: &report.Chart{X: axis, Y: axis, Series: []report.Series{s, {}}}})
	})
}

func TestThinningKeepsPeaksAndGaps(t *testing.T) {
	y := slices.Repeat([]float64{5}, 1_000_001)
	y[123_000] = 10
	y[800_000] = 0
	for i := range 50_000 {
		y[400_000+i] = math.NaN()
	}
	v, _ := viewChart(&report.Chart{Series: []report.Series{{Y: y}}}, palette{})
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

func TestReadingsAreTheSeriesOwnFigures(t *testing.T) {
	y := slices.Repeat([]float64{5}, 1000)
	y[123] = 10.25
	y[500] = math.NaN()
	v, _ := viewChart(&report.Chart{Y: report.Axis{Scale: report.Share}, Series: []report.Series{
		{Name: "peaked", Y: y},
		{Name: "held", Mark: report.Steps, X: []float64{100, 200}, Y: []float64{0.5, 0.75}},
		{Name: "band", X: []float64{0, 246}, Low: []float64{0, -2}, High: []float64{1, 3}},
		{Name: "dot", Mark: report.Dots, X: []float64{999}, Y: []float64{1}},
	}}, palette{})
	read := map[string]string{}
	var width float64
	for _, r := range v.Readings {
		width += r.Width
		for _, value := range r.Values {
			read[r.Label] += value.Name + " " + value.Value + "; "
		}
	}
	if read["123"] != "peaked 1025%; held 50%; band −100% to 200%; " || read["999"] != "peaked 500%; dot 100%; " || math.Abs(width-1) > 1e-9 || len(read) > 60 {
		t.Error(width, read)
	}
}

func TestLinesThatCoincideAreToldApart(t *testing.T) {
	chart := &report.Chart{Y: report.Axis{Title: "watts", FromZero: true}, Series: []report.Series{
		{Name: "ours", Y: []float64{100, 200, 300}},
		{Name: "far", Y: []float64{400, 400, 400}},
		{Name: "near", Y: []float64{104, 199, 307}},
		{Name: "twin", Y: []float64{100, 200, 300}},
	}}
	pictures := withDifferences([]report.Picture{{Title: "Power", Chart: chart}})
	if len(pictures) != 2 || pictures[0].Caption != "These lines are the same throughout: ours, twin." || pictures[1].Title != "Power: differences from ours" {
		t.Fatal(pictures)
	}
	if series := pictures[1].Chart.Series; len(series) != 1 || series[0].Name != "near" || !slices.Equal(series[0].Y, []float64{4, -1, 7}) {
		t.Error(series)
	}
	v, _ := viewChart(chart, palette{})
	for _, s := range v.Series {
		if s.Depth > 0 != (s.Name == "twin") {
			t.Errorf("%s is drawn at a depth of %d", s.Name, s.Depth)
		}
	}
	chart.Series = chart.Series[:2]
	if len(withDifferences([]report.Picture{{Chart: chart}})) != 1 {
		t.Error("lines that are far apart need no more")
	}
}

func TestWrappingLosesNothingAndFits(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("iW0 /,北é"))).Draw(t, "text")
		lines := wrap(text, 13, 60)
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") || slices.ContainsFunc(lines, func(line string) bool { return textWidth(line, 13) > 60 }) {
			t.Fatalf("%q", lines)
		}
	})
}
