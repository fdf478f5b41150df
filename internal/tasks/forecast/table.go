package forecast

import (
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

var (
	maeColumn      = report.Column{Key: "mae", Title: "mean error", Decimals: report.Significant, Meaning: "The mean absolute error (MAE) of the forecasts, in the series' own units."}
	ratioColumn    = report.Column{Key: "mae_ratio", Title: "relative error", Decimals: 3, Meaning: "The error over that of repeating the last value, as a mean over the series. Lower is better."}
	coverageColumn = report.Column{Key: "coverage", Title: "under its upper bound", Decimals: 1, Percent: true, Meaning: "The share of true values under the method's 95% quantile. It should be near 95%."}
)

// newContest returns one whose samples are ratios to the error of persistence.
func newContest() *compare.Contest {
	difference := report.Column{Key: "mae_ratio_over_model", Decimals: 3}
	return &compare.Contest{
		Measures: []compare.Measure{{Name: "relative error", Less: "less error", More: "more error", Difference: difference}},
		Glossary: glossary,
	}
}

// enter adds a method to a contest. The first is the model.
func enter(c *compare.Contest, name string, ratios []float64, figures ...report.Estimate) {
	role := compare.Baseline
	switch {
	case len(c.Entries) == 0:
		role = compare.Learned
	case name == served:
		role = compare.Reference
	case name == report.Own:
		role = compare.Own
	case slices.Contains([]string{shared, alone, oneWay, pooled}, name):
		role = compare.Ablation
	}
	c.Entries = append(c.Entries, compare.Entry{Name: name, Role: role, Samples: [][]float64{ratios}, Figures: figures})
}

const nothingMoves = "No series moves during the test rows, so there is nothing to compare."

// A scorecard is how each method did on each column of some clients.
type scorecard struct {
	methods   []string
	quantiles []bool // whether each method has one
	clients   int
	steps     int // ahead, if over 1
	lines     []line
	suspects  []string // a note for each line that has any
}

type line struct {
	client, column string
	truth          forecast.Column  // with gaps for the rows that are not scored
	scores         []forecast.Score // by method
}

// A marking is one method's score on each column of each client.
type marking struct {
	name     string
	quantile bool
	scores   [][]forecast.Score
}

// mark scores forecasts of each column of each client.
func mark(name string, clients []*forecast.Client, forecasts [][]bigru.Forecast) marking {
	m := marking{name: name, scores: make([][]forecast.Score, len(clients))}
	for i, c := range clients {
		for j, f := range forecasts[i] {
			m.scores[i] = append(m.scores[i], forecast.NewScore(c, c.Columns[j].Scored(), f.Median, f.Upper))
			m.quantile = f.Upper != nil
		}
	}
	return m
}

func newScorecard(clients []*forecast.Client, markings []marking) *scorecard {
	card := &scorecard{clients: len(clients)}
	for _, m := range markings {
		card.methods = append(card.methods, m.name)
		card.quantiles = append(card.quantiles, m.quantile)
	}
	for i, c := range clients {
		for j, column := range c.Columns {
			l := line{client: c.Name, column: column.Name, truth: column.Scored()}
			for _, m := range markings {
				l.scores = append(l.scores, m.scores[i][j])
			}
			card.lines = append(card.lines, l)
		}
	}
	return card
}

// figures returns a method's mean ratio to persistence in each block, and its coverage,
// over the columns that move during the test rows. Any method gets the others right.
func (card *scorecard) figures(method int) (ratios []float64, coverage report.Estimate) {
	base := slices.Index(card.methods, yardstick)
	moving := slices.DeleteFunc(slices.Clone(card.lines), func(l line) bool { return !(l.scores[base].MAE() > 0) })
	if len(moving) == 0 {
		return nil, report.Missing
	}
	var blocks [forecast.Blocks]float64
	var covered, rows int
	for _, l := range moving {
		for i, r := range l.scores[method].Ratios(l.scores[base]) {
			blocks[i] += r / float64(len(moving))
		}
		covered += l.scores[method].Covered
		rows += l.scores[method].Rows
	}
	coverage = report.Missing
	if card.quantiles[method] {
		coverage = report.Exactly(float64(covered) / float64(rows))
	}
	return blocks[:], coverage
}

func (card *scorecard) contest() *compare.Contest {
	c := newContest()
	for i, name := range card.methods {
		tested := slices.DeleteFunc(slices.Clone(card.lines), func(l line) bool { return l.scores[i].Rows == 0 })
		mae := report.MeanOf(tested, func(l line) float64 { return l.scores[i].MAE() }).Value
		ratios, coverage := card.figures(i)
		enter(c, name, ratios, report.Exactly(mae), report.Mean(ratios), coverage)
	}
	return c
}

func (card *scorecard) title(rows string) string {
	ahead := "One step"
	if card.steps > 1 {
		ahead = fmt.Sprint(card.steps, " steps")
	}
	return fmt.Sprintf("%s ahead on %s: the mean over %d series", ahead, rows, len(card.lines))
}

func (card *scorecard) table(policy *saved, clients int) *report.Table {
	t := card.contest().Table(card.title("held-out rows"), []report.Column{maeColumn, ratioColumn, coverageColumn})
	t.Details = &report.Table{Title: "Mean absolute error of each series", Heading: "series"}
	for _, name := range card.methods {
		t.Details.Columns = append(t.Details.Columns, methodColumn(name, "Its mean absolute error, in the series' own unit.", report.Significant))
	}
	for _, l := range card.lines {
		row := report.Row{Method: l.client + "/" + l.column}
		for _, s := range l.scores {
			row.Figures = append(row.Figures, report.Exactly(s.MAE()))
		}
		t.Details.Rows = append(t.Details.Rows, row)
	}
	if coverage := t.Figure(0, coverageColumn.Key); !math.IsNaN(coverage) {
		t.Verdict.Limit = fmt.Sprintf("A forecast has no limit to keep. Its upper bound is meant to hold 95%% of the true values, and held %.1f%%.", 100*coverage)
	}
	if math.IsNaN(t.Figure(0, ratioColumn.Key)) {
		t.Verdict = report.Verdict{Headline: nothingMoves}
	}
	t.Notes = append(t.Notes,
		fmt.Sprintf("± is a 95%% interval over %d stretches of the test rows, for this one training. Ratios leave out series that never move there.", forecast.Blocks),
		"Linear regression was fitted anew on each series' rows before its test. No baseline has settings to carry over.")
	if card.clients < clients {
		t.Notes = append(t.Notes, fmt.Sprintf("The table scores %d of the %d clients; --score raises that.", card.clients, clients))
	}
	t.Notes = append(t.Notes, card.suspectNotes()...)
	policy.closingNotes(t)
	return t
}

// A summary is what a site tells the learner of its results. Nothing in it has a unit.
type summary struct {
	Site    string   `json:"site"`
	Results []result `json:"results"` // empty if no test row moved
}

type result struct {
	Method   string   `json:"method"`
	Ratio    float64  `json:"mae_ratio"`
	Coverage *float64 `json:"coverage,omitempty"`

	stretches []float64 // the samples of the Ratio, which leave a site only inside a sum
}

// summaryOf returns that of a site's table.
func summaryOf(t *report.Table) (s summary) {
	for i, row := range t.Rows {
		r := result{Method: row.Method, Ratio: t.Figure(i, ratioColumn.Key), stretches: row.Samples[0]}
		if coverage := t.Figure(i, coverageColumn.Key); !math.IsNaN(coverage) {
			r.Coverage = &coverage
		}
		if !math.IsNaN(r.Ratio) {
			s.Results = append(s.Results, r)
		}
	}
	return s
}

// sitesTable is the closing table of a learner that has seen no rows. Each site is a sample.
func (s *saved) sitesTable() *report.Table {
	if s.Privacy.Masked > 0 {
		return s.summedTable()
	}
	details := &report.Table{Title: "Relative error at each site", Heading: "site"}
	for _, site := range s.Sites {
		details.Rows = append(details.Rows, report.Row{Method: site.Site})
	}
	contest := newContest()
	names := []string{s.Method, shared, alone, linear, seasonal, yardstick}
	if s.Choices != nil { // the sites of earlier releases did not report the others
		names = reported(s.Method)
	}
	for _, name := range names {
		bySite := slices.Repeat([]float64{math.NaN()}, len(s.Sites))
		var ratios, coverages []float64
		for i, site := range s.Sites {
			if at := slices.IndexFunc(site.Results, func(r result) bool { return r.Method == name }); at >= 0 {
				r := site.Results[at]
				bySite[i] = r.Ratio
				ratios = append(ratios, r.Ratio)
				if r.Coverage != nil {
					coverages = append(coverages, *r.Coverage)
				}
			}
			details.Rows[i].Figures = append(details.Rows[i].Figures, report.Exactly(bySite[i]))
		}
		details.Columns = append(details.Columns, methodColumn(name, "Its error over that of repeating the last value.", 3))
		if len(ratios) < 2 { // one would be taken for an exact figure
			bySite = nil
		}
		enter(contest, name, bySite, report.Mean(ratios), report.Mean(coverages))
	}
	t := contest.Table(fmt.Sprintf("One step ahead on held-out rows, as %d sites report it", len(s.Sites)), []report.Column{ratioColumn, coverageColumn})
	t.Details = details
	if contest.BaselineVerdict() == "" {
		t.Verdict = report.Verdict{Headline: "Fewer than two sites have results, which gives no interval: see the site's own table."}
	}
	t.Notes = append(t.Notes,
		"± is a 95% interval over the sites. Each site prints its errors in its own units. Nobody holds the rows that pooled and one-way would need.",
		"Each site picks the method that it deploys for itself.",
		"Each site leaves its suspect values out of every method's score, and names them in its own log.")
	s.closingNotes(t)
	return t
}
