package page

import (
	"slices"

	"github.com/troupe/troupe/internal/eval/report"
)

// A Curve is one figure through a training. It takes bounded memory: once it is
// full, neighbouring points are merged into their mean and their range.
type Curve struct {
	Name   string
	Rounds bool // X counts rounds, and not steps
	points []summary
	each   int // how many figures a point takes, less one
}

type summary struct {
	count int
	x, y  float64 // sums
	ys    span
}

func (s *summary) add(other summary) {
	s.count += other.count
	s.x += other.x
	s.y += other.y
	s.ys.add(other.ys.Low, other.ys.High)
}

const curvePoints = 256

// Add extends the curve.
func (c *Curve) Add(x, y float64) {
	if !finite(x) || !finite(y) {
		return
	}
	if len(c.points) == curvePoints && c.points[curvePoints-1].count > c.each {
		for i := range curvePoints / 2 {
			c.points[2*i].add(c.points[2*i+1])
			c.points[i] = c.points[2*i]
		}
		c.points = c.points[:curvePoints/2]
		c.each = 2*c.each + 1
	}
	if len(c.points) == 0 || c.points[len(c.points)-1].count > c.each {
		c.points = append(c.points, summary{})
	}
	c.points[len(c.points)-1].add(summary{count: 1, x: x, y: y, ys: span{Low: y, High: y, any: true}})
}

// flat reports whether the figure has stayed the same for more than one round.
func (c *Curve) flat() bool {
	return len(c.points) > 1 && !slices.ContainsFunc(c.points, func(p summary) bool { return p.ys != c.points[0].ys || p.ys.Low != p.ys.High })
}

func (c *Curve) series(name string, band bool) report.Series {
	s := report.Series{Name: name}
	for _, p := range c.points {
		s.X = append(s.X, p.x/float64(p.count))
		s.Y = append(s.Y, p.y/float64(p.count))
		if band && c.each > 0 {
			s.Low = append(s.Low, p.ys.Low)
			s.High = append(s.High, p.ys.High)
		}
	}
	return s
}

// A Stage is the learning curves of one of a run's jobs. The last job has no name.
type Stage struct {
	Name   string
	Curves []*Curve
}

// curves returns a section for each stage of some runs, with a chart of each figure that moves.
func curves(runs []*Run, p palette) (sections []section) {
	var stages []string
	pictures := map[string][]report.Picture{}
	moves := map[*report.Chart]bool{}
	for _, run := range runs {
		for _, stage := range run.Stages {
			if !slices.Contains(stages, stage.Name) {
				stages = append(stages, stage.Name)
			}
			for _, c := range stage.Curves {
				at := slices.IndexFunc(pictures[stage.Name], func(p report.Picture) bool { return p.Title == c.Name })
				if at < 0 {
					chart := &report.Chart{X: report.Axis{Title: "steps", FromZero: true}}
					if c.Rounds {
						chart.X.Title = "rounds"
					}
					at = len(pictures[stage.Name])
					pictures[stage.Name] = append(pictures[stage.Name], report.Picture{Title: c.Name, Chart: chart})
				}
				chart := pictures[stage.Name][at].Chart
				name := run.Name
				if len(runs) == 1 {
					name = ""
				}
				chart.Series = append(chart.Series, c.series(name, len(runs) == 1))
				moves[chart] = moves[chart] || !c.flat()
			}
		}
	}
	for _, stage := range stages {
		shown := pictures[stage]
		if moving := slices.DeleteFunc(slices.Clone(shown), func(p report.Picture) bool { return !moves[p.Chart] }); len(moving) > 0 {
			shown = moving
		}
		s := section{Title: "Learning curves", Prefix: "learning " + stage, Small: true, Figures: figures(shown, p)}
		if len(sections) == 0 {
			s.Lead = "What each stage of training measured as it went, under the names in its metrics.jsonl. These are not the test's figures."
		}
		if stage != "" {
			s.Title += ": " + stage
		}
		if slices.ContainsFunc(shown, func(p report.Picture) bool { return p.Chart.Series[0].Low != nil }) {
			s.Notes = []string{"A line is the mean of neighbouring rounds, and its band their range."}
		}
		sections = append(sections, s)
	}
	return sections
}
