package page

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/eval/report"
)

// A figure is one drawing, with its words.
type figure struct {
	Title, Caption, Fault string
	Context               string // what a file must say, and the page says elsewhere
	Chart                 *chartView
	Network               *networkView
	Plot                  *plotView
}

// A frame is the size of a drawing in a file. On a page it is zero: the drawing takes
// the space that there is, and its places are percentages of that.
type frame struct{ Width, Height float64 }

// Across returns the place that is a share of the way from the left.
func (f frame) Across(share float64) string { return place(share, f.Width) }

// Up returns the place that is a share of the way from the bottom.
func (f frame) Up(share float64) string { return place(1-share, f.Height) }

func place(share, pixels float64) string {
	if pixels == 0 {
		return fmt.Sprintf("%.2f%%", 100*share)
	}
	return fmt.Sprint(math.Round(100*share*pixels) / 100)
}

// figures draws some pictures. One that cannot be drawn says why, and spoils no other.
func figures(pictures []report.Picture, p palette) (drawn []figure) {
	for _, picture := range pictures {
		f := figure{Title: picture.Title, Caption: picture.Caption}
		err := errors.New("it has neither a chart nor a network")
		if picture.Chart != nil {
			f.Chart, err = viewChart(picture.Chart, p)
		} else if picture.Network != nil {
			f.Network, err = viewNetwork(picture.Network)
		}
		if err != nil {
			f.Fault = "This picture could not be drawn: " + err.Error() + "."
		}
		drawn = append(drawn, f)
	}
	return drawn
}

// plainlyNamed returns some pictures in which each method is called as it is in a table.
func plainlyNamed(pictures []report.Picture, t *report.Table) []report.Picture {
	names := map[string]string{}
	for _, row := range t.Rows {
		names[row.Method] = row.Name()
	}
	named := slices.Clone(pictures)
	for i, picture := range pictures {
		if picture.Chart == nil {
			continue
		}
		chart := *picture.Chart
		chart.Series = slices.Clone(chart.Series)
		for j, s := range chart.Series {
			chart.Series[j].Name = cmp.Or(names[s.Name], s.Name)
		}
		named[i].Chart = &chart
	}
	return named
}

// plots draws each column that has a figure.
func plots(t *report.Table) (drawn []figure) {
	t = t.Shown()
	for i := range t.Columns {
		if slices.ContainsFunc(t.Rows, func(r report.Row) bool { return finite(r.Figures[i].Value) }) {
			drawn = append(drawn, plotFigure(t, i))
		}
	}
	return drawn
}
