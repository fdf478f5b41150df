package forecast

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/eval/report"
)

// reported returns the methods whose results the sites of a federation report.
func reported(model string) []string {
	return []string{model, served, shared, alone, linear, seasonal, weekly, pastWeeks, yardstick}
}

// figureSums are the sites' closing figures as whole numbers, added up. For each
// reported method they have the fields below.
type figureSums []int64

const (
	sitesField    = iota // that have a result
	coveredField         // that have a coverage
	coverageField        // in figureUnits
	ratiosField          // the first of one for each stretch of the test rows, in figureUnits
	figureFields  = ratiosField + forecast.Blocks

	figureUnit = 1 << 36
	mostFigure = 1 << 14 // which keeps the sum over 4,096 sites under 2⁶²
)

func figuresLength() int { return len(reported("")) * figureFields }

func wholeFigure(x float64) int64 {
	return int64(math.Round(max(-mostFigure, min(x, mostFigure)) * figureUnit))
}

// figuresOf returns one site's.
func figuresOf(s summary, model string) figureSums {
	figures := make(figureSums, figuresLength())
	for _, r := range s.Results {
		at := slices.Index(reported(model), r.Method)
		if at < 0 || len(r.stretches) != forecast.Blocks || slices.ContainsFunc(r.stretches, math.IsNaN) {
			continue
		}
		fields := figures[at*figureFields:]
		fields[sitesField] = 1
		if r.Coverage != nil {
			fields[coveredField] = 1
			fields[coverageField] = wholeFigure(*r.Coverage)
		}
		for i, ratio := range r.stretches {
			fields[ratiosField+i] = wholeFigure(ratio)
		}
	}
	return figures
}

func (f figureSums) check(sites int) error {
	for fields := range slices.Chunk(f, figureFields) {
		if fields[coveredField] < 0 || fields[coveredField] > fields[sitesField] || fields[sitesField] > int64(sites) {
			return errors.New("it counts more sites than there are")
		}
	}
	return nil
}

// summedTable is the closing table of a learner that has seen only sums. Each stretch of
// the test rows is a sample, as in a simulated federation.
func (s *saved) summedTable() *report.Table {
	figures := make(figureSums, figuresLength())
	copy(figures, s.Figures)
	contest := newContest()
	for at, name := range reported(s.Method) {
		fields := figures[at*figureFields:][:figureFields]
		if at > 0 && fields[sitesField] == 0 {
			continue
		}
		var ratios []float64
		if fields[sitesField] > 0 {
			for _, sum := range fields[ratiosField:] {
				ratios = append(ratios, float64(sum)/figureUnit/float64(fields[sitesField]))
			}
		}
		coverage := float64(fields[coverageField]) / figureUnit / float64(fields[coveredField])
		enter(contest, name, ratios, report.Mean(ratios), report.Exactly(coverage))
	}
	sites := figures[sitesField]
	t := contest.Table(fmt.Sprintf("One step ahead on held-out rows: the mean over %d sites", sites), []report.Column{ratioColumn, coverageColumn})
	switch {
	case s.Privacy.Epsilon > 0:
		t.Title = "One step ahead on held-out rows"
		t.Verdict = report.Verdict{Headline: "With --epsilon the sites keep their errors to themselves: see each site's own table."}
	case sites == 0:
		t.Verdict = report.Verdict{Headline: "Too few sites had results to add up: see each site's own table."}
	default:
		t.Notes = append(t.Notes,
			fmt.Sprintf("± is a 95%% interval over %d stretches of the test rows. Each site prints its own errors, in its own units.", forecast.Blocks),
			"Nobody holds the rows that pooled and one-way would need. Each site picks the method that it deploys for itself.")
	}
	s.closingNotes(t)
	return t
}
