package placement

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/parallel"
	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/report"
)

// onlineMethods are the names of those that playOnline plays.
var onlineMethods = []string{"policy", "exact", "nearest-fit"}

// arrivals is enough requests to fill the network several times over.
func (e *evaluator) arrivals() int { return min(max(2*len(e.tests), int(8*e.model.Room(e.mix))), 4000) }

// playOnline gives each method the same arrivals, at each load.
func (e *evaluator) playOnline(ctx context.Context, t *trained) *report.Table {
	if len(e.Loads) == 0 {
		return nil
	}
	methods := []placement.Method{t.policy.Method(t.Decoding), exact(exactEffort / 10), placement.NearestFit}
	e.online = parallel.Map(e.Loads, func(load float64) []summary {
		entries := e.draw(e.arrivals(), random.New(e.seed, "online"))
		e.arrive(entries, load, random.New(e.seed, "arrivals"))
		return parallel.Map(methods, func(method placement.Method) summary {
			return e.summarise(entries, e.placeOnline(ctx, entries, method))
		})
	})

	table := &report.Table{
		Title: fmt.Sprintf("Online: %d fresh requests arrive, hold capacity and leave", e.arrivals()), Heading: "load",
	}
	for _, method := range onlineMethods {
		table.Columns = append(table.Columns,
			report.Column{Key: method + "_accepted", Title: method, Decimals: 1, Percent: true}, report.Column{Key: method + "_delay_ms", Title: method + " ms", Decimals: 2})
	}
	for i, load := range e.Loads {
		row := report.Row{Method: fmt.Sprint(load)}
		for _, sum := range e.online[i] {
			row.Figures = append(row.Figures, report.Exactly(e.accepted(sum)), report.Exactly(report.Mean(sum.delays).Value))
		}
		table.Rows = append(table.Rows, row)
	}
	table.Notes = []string{e.onlineVerdict(), "The load is the share of all CPU that the requests ask for. Each method has the share that it accepted, and their mean delay.", ""}
	return table
}

func (e *evaluator) onlineVerdict() string {
	var wins []string
	for m, method := range onlineMethods {
		var loads []string
		for i, sums := range e.online {
			if len(sums[m].delays) > len(sums[0].delays) {
				loads = append(loads, fmt.Sprint(e.Loads[i]))
			}
		}
		if loads != nil {
			wins = append(wins, fmt.Sprintf("%s accepts more than the policy at a load of %s.", method, strings.Join(loads, ", ")))
		}
	}
	return cmp.Or(strings.Join(wins, " "), "No baseline accepts more than the policy.")
}

func (e *evaluator) accepted(sum summary) float64 {
	return float64(len(sum.delays)) / float64(e.arrivals())
}
