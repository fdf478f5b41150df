package report

import (
	"math"
	"testing"
)

func TestCSVHasFiguresInFullAndNamesAsText(t *testing.T) {
	a := &Table{Columns: []Column{{Key: "blocking", Percent: true}}, Rows: []Row{
		{Method: "=1+1", Settings: `a "b", c`, Figures: []Estimate{{Value: -0.0123456789, Margin: 0.5}}},
	}}
	b := &Table{Columns: []Column{{Key: "@new"}, {Key: "blocking"}}, Rows: []Row{{Method: "ppo", Figures: []Estimate{Exactly(2), Missing}}}}
	want := `run,method,blocking,blocking_ci95,'@new,'@new_ci95,settings
'-a,'=1+1,-0.0123456789,0.5,,,"a ""b"", c"
b,ppo,,,2,,
`
	if got := string(CSV(NamedTable{Run: "-a", Table: a}, NamedTable{Run: "b", Table: b})); got != want {
		t.Error(got)
	}
}

func TestAChartsCSVHasEveryPoint(t *testing.T) {
	chart := Chart{X: Axis{Scale: Clock}, Series: []Series{
		{Name: "+a", X: []float64{1704067200, 1704067200.5}, Y: []float64{1.5, math.NaN()}},
		{Name: "band", Low: []float64{-1}, High: []float64{2}},
	}}
	want := `series,x,y,low,high
'+a,2024-01-01T00:00:00Z,1.5,,
'+a,2024-01-01T00:00:00.5Z,,,
band,1970-01-01T00:00:00Z,,-1,2
`
	if got := string(chart.CSV()); got != want {
		t.Error(got)
	}
}
