package page

import (
	"encoding/xml"
	"errors"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/eval/report"
)

func TestAPlotKeepsNamesAsText(t *testing.T) {
	table := &report.Table{Columns: []report.Column{{Key: "k"}}, Rows: []report.Row{
		{Method: "x==1+1", Figures: []report.Estimate{{Value: 20, Margin: 25}}},
		{Method: "x=<b>", Figures: []report.Estimate{{Value: 21, Margin: 25}}},
	}}
	var svg struct {
		Text   []string   `xml:"g>g>text"`
		Circle []struct{} `xml:"g>g>circle"`
	}
	plot, err := Plot(table, 0)
	if err := errors.Join(err, xml.Unmarshal(plot, &svg)); err != nil || len(svg.Circle) != 2 || !slices.Contains(svg.Text, "x=<b>") {
		t.Error(err, svg)
	}
}

// A percent sign is 11.4 pixels wide and a digit 7.6 in the widest usual font, and a plot at least 250.
func TestAPlotsEndLabelsAreWithinIt(t *testing.T) {
	for _, low := range []float64{0.5, 0.999, -0.002} {
		table := report.Table{Columns: []report.Column{{Percent: true}}, Rows: []report.Row{{Figures: []report.Estimate{report.Exactly(low)}}, {Figures: []report.Estimate{report.Exactly(1)}}}}
		for _, mark := range plot(&table, 0).Ticks {
			if half := (7.6*float64(len([]rune(mark.Label))-1) + 11.4) / 2; 250*min(mark.At, 1-mark.At) < half {
				t.Errorf("%s is cut off at %v", mark.Label, mark.At)
			}
		}
	}
}
