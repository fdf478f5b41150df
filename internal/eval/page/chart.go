package page

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/eval/report"
)

// On a page, a chart's marks are drawn in a square of this side, which the browser stretches
// to the space that there is. Its words are placed by percentages, and so keep their size.
const side = 1000

// buckets is how many stretches a long series is cut into, about one for two pixels.
const buckets = 480

type chartView struct {
	frame
	XTitle, YTitle string
	X, Y           ruler
	Gutter         int // letters in the longest label of Y
	Series         []seriesView
	Limits         []tick
	Legend         []swatch
	Readings       []reading
	source         *report.Chart
}

type seriesView struct {
	Name, Class      string
	Depth            int // how many lines hide it
	Fill, Line, Dots string
	source           *report.Series
}

// A swatch is an entry in a legend.
type swatch struct{ Name, Class string }

// colours is how many the style sheet has. Later names repeat them, with dashes.
const colours = 8

// A palette gives each name a colour, in the order of asking.
type palette map[string]int

func (p palette) class(name string) string {
	if _, known := p[name]; !known {
		p[name] = len(p)
	}
	if p[name] >= colours {
		return fmt.Sprint("dashed c", p[name]%colours)
	}
	return fmt.Sprint("c", p[name])
}

func seriesLength(s *report.Series) int { return max(len(s.Y), len(s.Low)) }

func seriesX(s *report.Series, i int) float64 {
	if s.X == nil {
		return float64(i)
	}
	return s.X[i]
}

func checkSeries(s *report.Series) error {
	for _, figures := range [][]float64{s.X, s.Y, s.Low, s.High} {
		if len(figures) != 0 && len(figures) != seriesLength(s) || len(s.Low) != len(s.High) || s.X != nil && len(s.X) != seriesLength(s) {
			return fmt.Errorf("the lists of series %q differ in length", s.Name)
		}
	}
	return nil
}

// spans returns what a chart's axes must cover.
func spans(c *report.Chart) (xs, ys span, err error) {
	for _, s := range c.Series {
		if err := checkSeries(&s); err != nil {
			return xs, ys, err
		}
		for i := range seriesLength(&s) {
			xs.add(seriesX(&s, i))
		}
		for _, figures := range [][]float64{s.Y, s.Low, s.High} {
			ys.add(figures...)
		}
	}
	for _, limit := range c.Limits {
		ys.add(limit.Y)
	}
	return xs, ys, nil
}

func verticalAxis(c *report.Chart, ys span) ruler { return fitAxis(c.Y, ys, 5, true) }

func viewChart(c *report.Chart, p palette) (*chartView, error) {
	xs, ys, err := spans(c)
	if err != nil {
		return nil, err
	}
	scatter := slices.ContainsFunc(c.Series, func(s report.Series) bool { return s.Mark == report.Dots })
	v := &chartView{XTitle: axisTitle(c.X, xs), YTitle: axisTitle(c.Y, ys), X: fitAxis(c.X, xs, 7, scatter), Y: verticalAxis(c, ys), source: c}
	for _, t := range v.Y.Ticks {
		v.Gutter = max(v.Gutter, utf8.RuneCountInString(t.Label))
	}
	for _, limit := range c.Limits {
		if finite(limit.Y) {
			v.Limits = append(v.Limits, tick{At: v.Y.share(limit.Y), Label: limit.Name})
		}
	}
	var backdrops []seriesView
	for i, s := range c.Series {
		drawn := seriesView{Name: s.Name, Depth: depth(&s, c.Series[:i], v.Y.span), source: &s}
		v.draw(&drawn)
		if s.Backdrop {
			drawn.Class = "grey"
			backdrops = append(backdrops, drawn)
		} else {
			drawn.Class = p.class(s.Name)
			v.Series = append(v.Series, drawn)
		}
		key := swatch{Name: s.Name, Class: drawn.Class}
		if s.Mark == report.Dots {
			key.Class += " dot"
		}
		if s.Name != "" && !slices.Contains(v.Legend, key) {
			v.Legend = append(v.Legend, key)
		}
	}
	v.Series = append(v.Series, backdrops...)
	slices.Reverse(v.Series) // so that the first is on top
	v.Readings = v.read()
	return v, nil
}

// within returns the chart drawn at a size in pixels, which not every program could stretch it to.
func (v *chartView) within(f frame) *chartView {
	sized := *v
	sized.frame = f
	sized.Series = slices.Clone(v.Series)
	for i := range sized.Series {
		sized.draw(&sized.Series[i])
	}
	return &sized
}

// A point is in a drawing's own units, with y downwards.
type point struct{ X, Y float64 }

func (p point) String() string { return fmt.Sprint(math.Round(10*p.X)/10, math.Round(10*p.Y)/10) }

// path joins some points. One alone becomes a dot, as the lines have round ends.
func path(points []point) string {
	words := make([]string, len(points))
	for i, p := range points {
		words[i] = p.String()
	}
	if len(points) == 1 {
		return "M" + words[0] + "h.01"
	}
	return "M" + strings.Join(words, " ")
}

func (v *chartView) at(x, y float64) point {
	within := func(share float64) float64 { return side * max(0, min(share, 1)) }
	return point{X: within(v.X.share(x)), Y: side - within(v.Y.share(y))}
}

// path is that of some points of the square, in the chart's frame.
func (v *chartView) path(points []point) string {
	if v.Width == 0 {
		return path(points)
	}
	pixels := make([]point, len(points))
	for i, p := range points {
		pixels[i] = point{X: p.X * v.Width / side, Y: p.Y * v.Height / side}
	}
	return path(pixels)
}

// draw gives a series its paths.
func (v *chartView) draw(view *seriesView) {
	s := view.source
	var fill, line, dots strings.Builder
	lows := v.outline(s, s.Low, s.High, func(least, _ int) []int { return []int{least} })
	highs := v.outline(s, s.High, s.Low, func(_, most int) []int { return []int{most} })
	for i := range lows {
		slices.Reverse(lows[i])
		fill.WriteString(v.path(append(highs[i], lows[i]...)) + "z")
	}
	if s.Mark == report.Dots {
		drawn := map[point]bool{} // so that a million cost no more than the pixels that they cover
		for i, y := range s.Y {
			p := v.at(seriesX(s, i), y)
			if cell := (point{X: math.Round(p.X / 4), Y: math.Round(p.Y / 8)}); finite(y) && finite(seriesX(s, i)) && !drawn[cell] {
				drawn[cell] = true
				dots.WriteString(v.path([]point{p}))
			}
		}
		view.Fill = fill.String()
		view.Dots = dots.String()
		return
	}
	for _, points := range v.outline(s, s.Y, s.Y, func(least, most int) []int { return slices.Compact([]int{min(least, most), max(least, most)}) }) {
		if len(points) == 1 {
			dots.WriteString(v.path(points))
			continue
		}
		line.WriteString(v.path(points))
		if s.Mark == report.Area {
			fill.WriteString(v.path(append(points, point{X: points[len(points)-1].X, Y: side}, point{X: points[0].X, Y: side})) + "z")
		}
	}
	view.Fill = fill.String()
	view.Line = line.String()
	view.Dots = dots.String()
}

// outline returns the runs of one of a series' lists, in which neither it nor its partner has a
// gap. From each bucket it takes the points that choose names, given its least and its greatest.
func (v *chartView) outline(s *report.Series, figures, partner []float64, choose func(least, most int) []int) (runs [][]point) {
	known := func(i int) bool { return finite(seriesX(s, i)) && finite(figures[i]) && finite(partner[i]) }
	width := (len(figures) + buckets - 1) / buckets
	broken := true
	for from := 0; from < len(figures); from += width {
		least := -1
		most := -1
		for i := from; i < min(from+width, len(figures)); i++ {
			if known(i) && (least < 0 || figures[i] < figures[least]) {
				least = i
			}
			if known(i) && (most < 0 || figures[i] > figures[most]) {
				most = i
			}
		}
		if least < 0 {
			broken = true
			continue
		}
		if broken {
			runs = append(runs, nil)
			broken = false
		}
		run := &runs[len(runs)-1]
		for _, i := range choose(least, most) {
			p := v.at(seriesX(s, i), figures[i])
			if s.Mark == report.Steps && len(*run) > 0 && (*run)[len(*run)-1].Y != p.Y {
				*run = append(*run, point{X: p.X, Y: (*run)[len(*run)-1].Y})
			}
			*run = append(*run, p)
		}
	}
	return runs
}
