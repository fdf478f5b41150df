package page

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// A plotView is one column of a table: a dot for each row's figure, on a line that spans its interval.
type plotView struct {
	frame
	Rows     []plotRow
	Ticks    []tick
	From, To float64 // the ends of the axis
	Foot     float64 // where the ticks are written
}

type plotRow struct {
	Name         []label // its lines
	Figure       label
	Y            float64
	Known        bool
	From, At, To float64
}

const (
	plotType      = 13  // pixels
	narrowestPlot = 250 // pixels, on a screen of 320
)

func plotFigure(t *report.Table, column int) figure {
	f := figure{Title: cmp.Or(t.Columns[column].Title, t.Columns[column].Key), Context: t.Title, Plot: plot(t, column)}
	if slices.ContainsFunc(t.Rows, func(r report.Row) bool { return finite(r.Figures[column].Margin) }) {
		f.Context = strings.TrimPrefix(strings.TrimSuffix(t.Title, ".")+". Intervals are of 95%.", ". ")
	}
	return f
}

func plot(t *report.Table, column int) *plotView {
	c := t.Columns[column]
	v := new(plotView)
	var reach span
	for _, row := range t.Rows {
		e := row.Figures[column]
		reach.add(e.Value, e.Value-e.Margin, e.Value+e.Margin)
	}
	var axis report.Axis
	lastDigit := math.Pow10(-c.Decimals)
	if c.Percent {
		axis.Scale = report.Share
		lastDigit /= 100
	}
	if c.Decimals != report.Significant && reach.any { // so that figures that are written alike are not drawn far apart
		reach.add(reach.Low + 3*lastDigit)
	}
	r := fitAxis(axis, reach, 3, true)
	inset := 0.05
	for _, mark := range r.Ticks { // room for half a label
		inset = max(inset, min(0.3, textWidth(mark.Label, 12)/2/narrowestPlot))
	}
	v.From = inset
	v.To = 1 - inset
	at := func(share float64) float64 { return inset + (1-2*inset)*share }
	for _, row := range t.Rows {
		e := row.Figures[column]
		drawn := plotRow{Known: finite(e.Value)}
		drawn.write(report.Printable(row.Name()), c.Format(e), v.Height)
		if !finite(e.Margin) {
			e.Margin = 0
		}
		drawn.From = at(r.share(e.Value - e.Margin))
		drawn.At = at(r.share(e.Value))
		drawn.To = at(r.share(e.Value + e.Margin))
		v.Rows = append(v.Rows, drawn)
		v.Height = drawn.Y + 12
	}
	for _, mark := range r.Ticks {
		v.Ticks = append(v.Ticks, tick{At: at(mark.At), Label: mark.Label})
	}
	v.Foot = v.Height + 10
	v.Height = v.Foot + 6
	return v
}

// write places a row's words, and its line under them. The figure shares the last line
// of the name only if the two stay apart in the narrowest plot.
func (r *plotRow) write(name, figure string, top float64) {
	const leading, gap = 17, 14
	y := top
	room := -1.0
	for _, line := range wrap(name, plotType, narrowestPlot) {
		y += leading
		r.Name = append(r.Name, label{point: point{Y: y}, Text: line})
		room = narrowestPlot - textWidth(line, plotType) - gap
	}
	if textWidth(figure, plotType) > room {
		y += leading
	}
	r.Figure = label{point: point{Y: y}, Text: figure}
	r.Y = y + 9
}
