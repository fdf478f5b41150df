package placement

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
)

// This file words the online test's streams as tables.

// onlineTable has a row for each stream, and columns for each method.
func (e *evaluator) onlineTable(t *trained) *report.Table {
	// The last stream is the only one that a file of answers plays.
	methods := e.streams[len(e.streams)-1].contest.Entries
	table := &report.Table{
		Title:   fmt.Sprintf("Online: %d fresh requests arrive, hold capacity and leave", e.arrivals()),
		Heading: "load",
		Columns: onlineColumns(methods),
	}
	if len(e.Loads) == 0 {
		table.Title = "Online: the file's requests arrive, hold capacity and leave"
	}
	for _, s := range e.streams {
		table.Rows = append(table.Rows, report.Row{Method: s.name, Figures: onlineFigures(s.contest, len(methods))})
		table.Notes = append(table.Notes, fmt.Sprintf("%s: %s %s", s.when(), s.contest.BaselineVerdict(), carried(s.contest)))
	}
	for _, m := range methods {
		if !slices.ContainsFunc(e.players, func(p player) bool { return p.name == m.Name }) {
			table.Terms = append(table.Terms, glossary.Row(m.Name).Term())
		}
	}
	table.Notes = append(table.Notes,
		fmt.Sprintf("± is a 95%% interval over %d stretches of the arrivals, for this one trained policy.", stretches),
		"The load is the share of all CPU that the requests ask for.",
		"Refusing long chains lowers a mean, so delays are compared on the requests that every method accepted.",
	)
	if t.worth != nil {
		table.Notes = append(table.Notes, "The trained policy here is the priced search, which weighs the learned worth of capacity, and may refuse a costly request.")
	}
	if e.brokenOnline > 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("%d of your online answers break a capacity, and count as not accepted.", e.brokenOnline))
	}
	return table
}

func (s stream) when() string {
	if s.name == fileStream {
		return "At the file's own times"
	}
	return "At a load of " + s.name
}

// onlineVerdict is that of the last stream, which is the busiest unless it is a file's.
// It names any other in which the policy loses.
func (e *evaluator) onlineVerdict() string {
	last := e.streams[len(e.streams)-1]
	v := last.contest.Verdict()
	text := report.Sentences("In a second test, requests arrive over time and compete for capacity. The load is the share of all CPU that they ask for.",
		last.when()+":", v.Headline, v.Rival, carried(last.contest), v.Learning, last.contest.OwnVerdict())
	var lost []string
	for _, s := range e.streams[:len(e.streams)-1] {
		if s.contest.Winner() != policyName {
			lost = append(lost, s.name)
		}
	}
	if lost != nil {
		text += fmt.Sprintf(" At these loads another method beats the policy: %s.", strings.Join(lost, ", "))
	}
	return text
}

func entryNamed(contest *compare.Contest, name string) int {
	return slices.IndexFunc(contest.Entries, func(e compare.Entry) bool { return e.Name == name })
}

// carried says what the share of requests hides: one that turns away long requests accepts more, and may carry less.
func carried(contest *compare.Contest) string {
	share := func(name string) float64 {
		return 100 * contest.Entries[entryNamed(contest, name)].Figures[carriedFigure].Value
	}
	return fmt.Sprintf("The requests that the policy accepts make up %.1f%% of the CPU time asked for, and the exact solver's %.1f%%.", share(policyName), share(exactName))
}

const (
	acceptedMeaning    = "The share of the arriving requests that the method placed."
	onlineDelayMeaning = "The mean delay of the requests that it accepted, in ms."
)

func onlineColumns(methods []compare.Entry) (columns []report.Column) {
	for i, m := range methods {
		name := glossary.Row(m.Name).Name()
		columns = append(columns,
			report.Column{Key: m.Name + "_accepted", Title: name + ": accepted", Decimals: 1, Percent: true, Family: "accepted", Meaning: acceptedMeaning},
			report.Column{Key: m.Name + "_delay_ms", Title: name + ": delay", Decimals: 1, Family: "delay", Meaning: onlineDelayMeaning},
			report.Column{Key: m.Name + "_carried", JSONOnly: true},
		)
		if i > 0 {
			columns = append(columns,
				report.Column{Key: m.Name + "_accepted_over_policy", JSONOnly: true},
				report.Column{Key: m.Name + "_delay_ms_over_policy", JSONOnly: true},
			)
		}
	}
	return append(columns, report.Column{Key: "saved_on_shared", Title: "delay saved", Decimals: 1, Percent: true, Meaning: "How far the policy's delay is below nearest fit's, on the requests that every method accepted."})
}

// onlineFigures are in the order of the onlineColumns of so many methods.
func onlineFigures(contest *compare.Contest, methods int) (figures []report.Estimate) {
	for i, entry := range contest.Entries {
		figures = append(figures, entry.Figures...)
		if i > 0 {
			figures = append(figures, contest.Difference(i, placedMeasure), contest.Difference(i, delayMeasure))
		}
	}
	if len(contest.Entries) < methods {
		const ofABaseline = 5
		figures = append(figures, slices.Repeat([]report.Estimate{report.Missing}, ofABaseline)...)
	}
	nearest := entryNamed(contest, nearestName)
	savedMS := contest.Difference(nearest, delayMeasure)
	nearestMS := stat.Mean(slices.DeleteFunc(slices.Clone(contest.Entries[nearest].Samples[delayMeasure]), math.IsNaN), nil)
	return append(figures, report.Estimate{Value: savedMS.Value / nearestMS, Margin: savedMS.Margin / nearestMS})
}

// sweptTable has the online figures again, with a row for each method.
func (e *evaluator) sweptTable() *report.Table {
	table := new(report.Table)
	for _, entry := range e.streams[0].contest.Entries {
		table.Rows = append(table.Rows, report.Row{Method: entry.Name})
	}
	for _, s := range e.streams {
		table.Columns = append(table.Columns,
			report.Column{Key: "accepted_at_" + s.name, Title: "accepted at load " + s.name, Decimals: 1, Percent: true, Family: "accepted at a load", Meaning: acceptedMeaning},
			report.Column{Key: "delay_ms_at_" + s.name, Title: "delay at load " + s.name, Decimals: 1, Family: "delay at a load", Meaning: onlineDelayMeaning},
		)
		for i := range table.Rows {
			figures := s.contest.Entries[i].Figures
			table.Rows[i].Figures = append(table.Rows[i].Figures, figures[placedMeasure], figures[delayMeasure])
		}
	}
	return table
}
