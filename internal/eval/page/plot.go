package page

import (
	"bytes"
	"cmp"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/eval/report"
)

// A plotView is one column of a table: a dot for each row's figure, on a line that spans its interval.
type plotView struct {
	Title        string // only in a file of its own
	Rows         []plotRow
	Ticks        []tick
	From, To     float64 // the ends of the axis
	Foot, Height int
	Width        int // 0 in a page
}

type plotRow struct {
	Name, Figure string
	Y            int
	Known        bool
	From, At, To float64
}

func plot(t *report.Table, column, top int) *plotView {
	const rowHeight = 42
	c := t.Columns[column]
	v := new(plotView)
	var reach span
	for _, row := range t.Rows {
		e := row.Figures[column]
		reach.add(e.Value, e.Value-e.Margin, e.Value+e.Margin)
	}
	var axis report.Axis
	if c.Percent {
		axis.Scale = report.Share
	}
	r := fitAxis(axis, reach, 3, true)
	inset := 0.05
	for _, mark := range r.Ticks { // room for half a label, at 9 pixels a letter in the narrowest plot, of 250
		inset = max(inset, min(0.3, float64(utf8.RuneCountInString(mark.Label))*4.5/250))
	}
	v.From = inset
	v.To = 1 - inset
	at := func(share float64) float64 { return inset + (1-2*inset)*share }
	for i, row := range t.Rows {
		e := row.Figures[column]
		if !finite(e.Margin) {
			e.Margin = 0
		}
		v.Rows = append(v.Rows, plotRow{
			Name: report.Printable(row.Method), Figure: c.Format(row.Figures[column]), Y: top + rowHeight*i + 30, Known: finite(e.Value),
			From: at(r.share(e.Value - e.Margin)), At: at(r.share(e.Value)), To: at(r.share(e.Value + e.Margin)),
		})
	}
	for _, mark := range r.Ticks {
		v.Ticks = append(v.Ticks, tick{At: at(mark.At), Label: mark.Label})
	}
	v.Foot = top + rowHeight*len(t.Rows) + 10
	v.Height = v.Foot + 10
	return v
}

// Plot draws one column as an SVG file.
func Plot(t *report.Table, column int) ([]byte, error) {
	v := plot(t, column, 36)
	v.Title = report.Printable(cmp.Or(t.Columns[column].Title, t.Columns[column].Key)) + ", with 95% intervals"
	for _, row := range v.Rows {
		v.Width = max(v.Width, 560, 9*len(row.Name+row.Figure)+60)
	}
	var svg bytes.Buffer
	err := templates().ExecuteTemplate(&svg, "plot", v)
	return svg.Bytes(), err
}
