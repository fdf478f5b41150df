package forecast

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/eval/report"
)

// bandLevels are the quantiles between which coverage is counted.
var bandLevels = []float64{0.1, 0.9}

// A leadCard is how each method did on some series, by lead.
type leadCard struct {
	bands   []forecast.Band
	methods []string
	banded  []string             // the methods whose coverage was counted
	series  [][][]forecast.Tally // by series, method and band
}

// newLeadCard returns one for the model, what is served and the baselines, up to the horizon.
func newLeadCard(policy *saved) *leadCard {
	card := &leadCard{bands: forecast.Doublings(policy.Forecaster.Architecture.Horizon), methods: []string{policy.Method}}
	if policy.Choices != nil {
		card.methods = append(card.methods, served)
	}
	if policy.hasQuantiles() {
		card.banded = []string{policy.Method}
	}
	card.banded = append(card.banded, pastWeeks)
	card.methods = append(card.methods, classicNames()...)
	return card
}

// scoreLeads fills one in.
func scoreLeads(ctx context.Context, policy *saved, clients []*forecast.Client) (*leadCard, error) {
	card := newLeadCard(policy)
	tallies, err := examine(ctx, tallying, exam{policy: policy, Methods: card.methods}, clients)
	card.series = slices.Concat(tallies...)
	return card, err
}

// leadFigures are means over the series. Any but the error leaves out those that never move.
type leadFigures struct{ mae, ratio, coverage float64 }

// figures returns a method's over the bands from one up to another.
func (card *leadCard) figures(method string, from, to int) leadFigures {
	var maes, ratios, coverages []float64
	for _, tallies := range card.series {
		own := forecast.Sum(tallies[slices.Index(card.methods, method)][from:to])
		base := forecast.Sum(tallies[slices.Index(card.methods, yardstick)][from:to])
		if own.Weight > 0 {
			maes = append(maes, own.MAE())
		}
		if base.MAE() > 0 {
			ratios = append(ratios, own.MAE()/base.MAE())
			coverages = append(coverages, own.Coverage())
		}
	}
	return leadFigures{mae: report.Mean(maes).Value, ratio: report.Mean(ratios).Value, coverage: report.Mean(coverages).Value}
}

// reach returns how many of the bands have any test rows.
func (card *leadCard) reach() int {
	for band := range card.bands {
		if math.IsNaN(card.figures(yardstick, band, len(card.bands)).mae) {
			return band
		}
	}
	return len(card.bands)
}

func bandName(band forecast.Band) string {
	if band.First == band.Last {
		return strconv.Itoa(band.First)
	}
	return fmt.Sprintf("%d-%d", band.First, band.Last)
}

func (card *leadCard) table() *report.Table {
	t := &report.Table{Title: "By lead, which is how many rows ahead the forecast is", Heading: "lead"}
	t.Columns = []report.Column{{Key: "mae", Title: "model's mean error", Decimals: report.Significant, Meaning: maeColumn.Meaning}}
	rivals := card.methods[:len(card.methods)-1] // all but persistence
	for _, method := range rivals {
		t.Columns = append(t.Columns, methodColumn(method, "Its error over that of repeating the last value.", 3))
	}
	for _, method := range card.banded {
		t.Columns = append(t.Columns, report.Column{Key: method + "_within", Title: glossary.Row(method).Name() + ": in band", Decimals: 1, Percent: true,
			Family: "in band", Meaning: "The share of true values between its 10% and 90% quantiles. It should be near 80%."})
	}
	addRow := func(name string, from, to int) {
		row := report.Row{Method: name, Figures: []report.Estimate{report.Exactly(card.figures(card.methods[0], from, to).mae)}}
		for _, method := range rivals {
			row.Figures = append(row.Figures, report.Exactly(card.figures(method, from, to).ratio))
		}
		for _, method := range card.banded {
			row.Figures = append(row.Figures, report.Exactly(card.figures(method, from, to).coverage))
		}
		t.Rows = append(t.Rows, row)
	}
	for i, band := range card.bands {
		addRow(bandName(band), i, i+1)
	}
	addRow("all", 0, len(card.bands))
	if card.reach() < len(card.bands) {
		t.Notes = append(t.Notes, "The test rows are too few for the longest leads; an earlier --test-from gives more.")
	}
	return t
}

// verdict sets the model beside the best baseline over all the leads, or is empty if no series moves.
func (card *leadCard) verdict() string {
	ratio := func(method string) float64 { return card.figures(method, 0, len(card.bands)).ratio }
	best := slices.MinFunc(classics, func(a, b classic) int { return cmp.Compare(ratio(a.name), ratio(b.name)) }).name
	own := ratio(card.methods[0])
	if math.IsNaN(own) {
		return ""
	}
	return fmt.Sprintf("Over forecasts up to %d rows ahead, the model has %.3f of the error of repeating the last value, and the best baseline, %s, has %.3f.",
		card.bands[len(card.bands)-1].Last, own, glossary.Row(best).Called(), ratio(best))
}

// pictures draw the table.
func (card *leadCard) pictures() []report.Picture {
	var leads []float64
	for _, band := range card.bands[:card.reach()] {
		leads = append(leads, float64(band.First+band.Last)/2)
	}
	if len(leads) < 2 || card.verdict() == "" {
		return nil
	}
	line := func(method string, figure func(leadFigures) float64) report.Series {
		s := report.Series{Name: method, X: leads}
		for band := range leads {
			s.Y = append(s.Y, figure(card.figures(method, band, band+1)))
		}
		return s
	}
	axis := report.Axis{Title: "steps ahead", FromZero: true}
	errors := &report.Chart{X: axis, Y: report.Axis{Title: "MAE / persistence", FromZero: true}, Limits: []report.Limit{{Name: yardstick, Y: 1}}}
	for _, method := range card.methods[:len(card.methods)-1] {
		s := line(method, func(f leadFigures) float64 { return f.ratio })
		const highest = 2 // a copy of last week is many times worse at short leads, and would flatten the rest
		for i, ratio := range s.Y {
			if ratio > highest && method != card.methods[0] {
				s.Y[i] = math.NaN()
			}
		}
		errors.Series = append(errors.Series, s)
	}
	coverage := &report.Chart{
		X:      axis,
		Y:      report.Axis{Title: "values within the band", Scale: report.Share, FromZero: true},
		Limits: []report.Limit{{Name: "aim", Y: bandLevels[1] - bandLevels[0]}},
	}
	for _, method := range card.banded {
		coverage.Series = append(coverage.Series, line(method, func(f leadFigures) float64 { return f.coverage }))
	}
	return []report.Picture{
		{Title: "Error by lead", Caption: "The lead is how many rows ahead a forecast is. The error is the mean over the series, on the test rows. A baseline is not drawn where it has over twice the error of repeating the last value.", Chart: errors},
		{Title: "Coverage by lead", Caption: "The share of test rows between the 10% and the 90% quantile.", Chart: coverage},
	}
}
