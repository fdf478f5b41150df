package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/series"
)

// shownDemands is how many of the largest are printed.
const shownDemands = 10

type demandsSummary struct {
	Kind        string    `json:"kind"`
	Matrices    int       `json:"matrices"`
	Nodes       int       `json:"nodes"`
	Demands     int       `json:"demands"`
	StepSeconds float64   `json:"step_s"`
	Step        string    `json:"step"`
	Steps       int       `json:"steps"`
	First       time.Time `json:"first"`
	Last        time.Time `json:"last"`
	Stretches   []stretch `json:"stretches"`
	Columns     []column  `json:"columns"` // from the largest median
	Notes       []string  `json:"notes"`

	medians map[string]float64
}

// A stretch is the steps between two long gaps.
type stretch struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	Steps int       `json:"steps"`
}

func summariseDemands(t *series.Table, input demands.Input) *demandsSummary {
	starts := t.CutGaps(nil)
	s := &demandsSummary{
		Kind:        "demands",
		Matrices:    input.Matrices,
		Demands:     len(t.Columns),
		StepSeconds: t.Step.Seconds(),
		Step:        t.StepName(),
		Steps:       t.Len(),
		First:       t.Time(0),
		Last:        t.Time(t.Len() - 1),
		Columns:     summariseColumns(t),
		Notes:       append(append([]string{}, input.Notes...), t.Notes...),
		medians:     map[string]float64{},
	}
	from := 0
	for _, to := range append(starts, t.Len()) {
		s.Stretches = append(s.Stretches, stretch{First: t.Time(from), Last: t.Time(to - 1), Steps: to - from})
		from = to
	}
	nodes := map[string]bool{}
	for _, c := range t.Columns {
		source, target := demands.Names(c.Name)
		nodes[source] = true
		nodes[target] = true
		values := slices.DeleteFunc(slices.Clone(c.Values), math.IsNaN)
		slices.Sort(values)
		s.medians[c.Name] = values[len(values)/2]
	}
	s.Nodes = len(nodes)
	slices.SortStableFunc(s.Columns, func(a, b column) int { return cmp.Compare(s.medians[b.Name], s.medians[a.Name]) })
	return s
}

func (s *demandsSummary) print(p page) {
	p.row("Read as", "demand matrices")
	p.row("Matrices", s.Matrices)
	p.row("Demands", fmt.Sprintf("%d, among %d nodes", s.Demands, s.Nodes))
	p.row("Steps", fmt.Sprintf("%d of %s", s.Steps, s.Step))
	p.row()
	p.row("Stretch from", "To", "Steps")
	for _, part := range s.Stretches {
		p.row(part.First.Format(time.RFC3339), part.Last.Format(time.RFC3339), part.Steps)
	}
	p.row()
	p.row("Largest demands", "Median Mbit/s", "Mean", "Max")
	for _, c := range s.Columns[:min(len(s.Columns), shownDemands)] {
		p.row(c.Name, s.medians[c.Name], c.Mean, c.Max)
	}
	p.notes(s.Notes)
}

// A matrixSummary is that of one file of demands, which has no links.
type matrixSummary struct {
	Kind string `json:"kind"`
	demandCount
}

// A demandCount is what a file has of demands.
type demandCount struct {
	Demands    int     `json:"demands"`
	DemandMbps float64 `json:"demand_mbps"`
}

func countDemands(all []demands.Demand) demandCount {
	count := demandCount{Demands: len(all)}
	for _, d := range all {
		count.DemandMbps += d.Mbps
	}
	return count
}

func (c demandCount) String() string {
	return fmt.Sprintf("%d, of %.7g Mbit/s in all", c.Demands, c.DemandMbps)
}

func (s *matrixSummary) print(p page) {
	p.row("Read as", "one demand matrix")
	p.row("Demands", s.demandCount)
}
