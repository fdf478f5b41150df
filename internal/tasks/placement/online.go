package placement

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/random"
)

const (
	// A request meets what those before it left, so a sample is a stretch of arrivals, and not one.
	stretches = 8

	// exactOnline is the share of its effort that the exact solver has online, where many requests cannot be placed.
	exactOnline = 0.1
)

var onlineMeasures = []compare.Measure{{Name: "share accepted", Higher: true}, {Name: "mean delay"}}

// arrivals is enough requests for each stretch to fill the network.
func (e *evaluator) arrivals() int {
	const most = 4000
	return min(max(2*len(e.tests), int(stretches*e.model.Room(e.mix))), most)
}

// onlineMethods are the policy, the exact solver and the deployed method, with nearest fit last.
func (t *trained) onlineMethods(deployed string) (methods []method) {
	quick := t.methods(exactOnline)
	var nearest method
	for i, m := range t.methods(1) {
		switch m.name {
		case nearestName:
			nearest = m
		case exactName:
			methods = append(methods, quick[i])
		case t.name():
			m.name = "policy"
			methods = append(methods, m)
		case deployed:
			methods = append(methods, m)
		}
	}
	return append(methods, nearest)
}

// playOnline gives each method the same arrivals, at each load.
func (e *evaluator) playOnline(ctx context.Context, t *trained, deployed string) *report.Table {
	if len(e.Loads) == 0 {
		return nil
	}
	methods := t.onlineMethods(deployed)
	e.online = parallel.Map(e.Loads, func(load float64) *compare.Contest {
		entries := e.draw(e.arrivals(), random.New(e.seed, "online"))
		e.arrive(entries, load, random.New(e.seed, "arrivals"))
		return e.onlineContest(entries, parallel.Map(methods, func(m method) player {
			return player{method: m, outcomes: e.placeOnline(ctx, entries, m.place)}
		}))
	})

	table := &report.Table{
		Title:   fmt.Sprintf("Online: %d fresh requests arrive, hold capacity and leave", e.arrivals()),
		Heading: "load",
		Columns: onlineColumns(methods),
	}
	for i, contest := range e.online {
		table.Rows = append(table.Rows, report.Row{Method: fmt.Sprint(e.Loads[i]), Figures: onlineFigures(contest)})
		table.Notes = append(table.Notes, fmt.Sprintf("At a load of %g: %s", e.Loads[i], contest.Verdict()))
	}
	table.Notes = append(table.Notes,
		fmt.Sprintf("± is a 95%% interval over %d stretches of the arrivals, for this one trained policy. exact has a tenth of its effort here.", stretches),
		"The load is the share of all CPU that the requests ask for. Each method has the share that it accepted and their mean delay, and then both less the policy's.",
		"Refusing long chains lowers a mean, so delays are compared on the requests that every method accepted. saved is the policy's delay below nearest-fit's on those.",
		"",
	)
	return table
}

// onlineContest has a sample of each measure for each stretch of the arrivals, and the measures' means as figures.
func (e *evaluator) onlineContest(entries []entry, players []player) *compare.Contest {
	contest := e.contest(entries, players)
	contest.Measures = onlineMeasures
	for m, p := range players {
		entry := &contest.Entries[m]
		var accepted, delays [stretches][]float64
		for i := range entries {
			stretch := i * stretches / len(entries)
			accepted[stretch] = append(accepted[stretch], entry.Samples[placedMeasure][i])
			if !slices.ContainsFunc(players, func(other player) bool { return other.outcomes[i].err != nil }) {
				delays[stretch] = append(delays[stretch], entry.Samples[delayMeasure][i])
			}
		}
		entry.Figures = []report.Estimate{
			report.Exactly(stat.Mean(entry.Samples[placedMeasure], nil)),
			report.Exactly(stat.Mean(e.summarise(entries, p.outcomes).delays, nil)),
		}
		entry.Samples = [][]float64{means(accepted), means(delays)}
	}
	return contest
}

// means has NaN for a stretch without figures.
func means(figures [stretches][]float64) (means []float64) {
	for _, stretch := range figures {
		means = append(means, stat.Mean(stretch, nil))
	}
	return means
}

func onlineColumns(methods []method) (columns []report.Column) {
	for i, m := range methods {
		columns = append(columns,
			report.Column{Key: m.name + "_accepted", Title: m.name, Decimals: 1, Percent: true},
			report.Column{Key: m.name + "_delay_ms", Title: "ms", Decimals: 2},
		)
		if i > 0 {
			columns = append(columns,
				report.Column{Key: m.name + "_accepted_over_policy", Title: "over the policy's", Decimals: 1, Percent: true},
				report.Column{Key: m.name + "_delay_ms_over_policy", Title: "ms over", Decimals: 2},
			)
		}
	}
	return append(columns, report.Column{Key: "saved_on_shared", Title: "saved", Decimals: 1, Percent: true})
}

// onlineFigures are in the order of onlineColumns.
func onlineFigures(contest *compare.Contest) (figures []report.Estimate) {
	for i, entry := range contest.Entries {
		figures = append(figures, entry.Figures...)
		if i > 0 {
			figures = append(figures, contest.Difference(i, placedMeasure), contest.Difference(i, delayMeasure))
		}
	}
	nearest := len(contest.Entries) - 1
	savedMS := contest.Difference(nearest, delayMeasure)
	nearestMS := stat.Mean(slices.DeleteFunc(slices.Clone(contest.Entries[nearest].Samples[delayMeasure]), math.IsNaN), nil)
	return append(figures, report.Estimate{Value: savedMS.Value / nearestMS, Margin: savedMS.Margin / nearestMS})
}
