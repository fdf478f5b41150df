package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// Two lines are close if they are within some share of a chart's height at most of their points.
type closeness struct{ height, points float64 }

var (
	hidden   = closeness{height: 0.003, points: 0.9} // one covers the other
	confused = closeness{height: 0.06, points: 0.7}  // the eye cannot say how far apart they are
)

// holds reports whether two series are lines over the same x, and that close on an axis.
func (c closeness) holds(a, b *report.Series, axis span) bool {
	if !isMethodLine(a) || !isMethodLine(b) || len(a.Y) != len(b.Y) || !slices.Equal(a.X, b.X) {
		return false
	}
	both := 0
	near := 0
	for i := range a.Y {
		if !finite(a.Y[i]) || !finite(b.Y[i]) {
			continue
		}
		both++
		if math.Abs(axis.share(a.Y[i])-axis.share(b.Y[i])) <= c.height {
			near++
		}
	}
	return both > 1 && float64(near) >= c.points*float64(both)
}

func isMethodLine(s *report.Series) bool { return !s.Backdrop && s.Mark != report.Dots && s.Name != "" }

// depth returns how many of some series hide another. It is drawn that much wider, and so shows on both sides of them.
func depth(s *report.Series, above []report.Series, axis span) (hiding int) {
	const deepest = 3 // that the style sheet has
	for i := range above {
		if hiding < deepest && hidden.holds(s, &above[i], axis) {
			hiding++
		}
	}
	return hiding
}

// withDifferences follows each chart in which some lines are close to the first, which is the model's, with one of their differences.
func withDifferences(pictures []report.Picture) (all []report.Picture) {
	for _, picture := range pictures {
		group := closeToFirst(picture.Chart)
		if len(group) < 2 {
			all = append(all, picture)
			continue
		}
		chart, same := differenceChart(picture.Chart, group)
		if len(same) > 1 {
			picture.Caption = strings.TrimSpace(picture.Caption + " These lines are the same throughout: " + strings.Join(same, ", ") + ".")
		}
		all = append(all, picture)
		if len(chart.Series) > 0 {
			all = append(all, report.Picture{
				Title:   fmt.Sprintf("%s: differences from %s", picture.Title, group[0].Name),
				Caption: fmt.Sprintf("The dashed line at 0 is “%s”. The others run close to it, and are above it where they are higher.", group[0].Name),
				Chart:   chart,
			})
		}
	}
	return all
}

// closeToFirst returns a chart's first line that is not a backdrop, followed by those that are close to it.
func closeToFirst(c *report.Chart) (group []*report.Series) {
	if c == nil {
		return nil
	}
	_, ys, err := spans(c)
	if err != nil {
		return nil // drawing it will say why
	}
	axis := verticalAxis(c, ys).span
	for i := range c.Series {
		s := &c.Series[i]
		if group == nil && isMethodLine(s) || group != nil && confused.holds(group[0], s, axis) {
			group = append(group, s)
		}
	}
	return group
}

// differenceChart has a group's lines less its first. It leaves out, and names, those that equal the first.
func differenceChart(c *report.Chart, group []*report.Series) (_ *report.Chart, same []string) {
	first := group[0]
	same = []string{first.Name}
	chart := &report.Chart{X: c.X, Y: c.Y, Limits: []report.Limit{{Y: 0}}}
	chart.Y.Title = strings.TrimPrefix(c.Y.Title+", difference", ", ")
	if c.Y.Scale == report.Share {
		chart.Y.Title += " in percentage points"
	}
	for _, s := range group[1:] {
		difference := report.Series{Name: s.Name, Mark: s.Mark, X: s.X}
		if s.Mark == report.Area {
			difference.Mark = report.Line
		}
		differs := false
		for i, y := range s.Y {
			difference.Y = append(difference.Y, y-first.Y[i])
			differs = differs || y != first.Y[i] && (finite(y) || finite(first.Y[i]))
		}
		if differs {
			chart.Series = append(chart.Series, difference)
		} else {
			same = append(same, s.Name)
		}
	}
	return chart, same
}
