package placement

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/numeric/random"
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
	e.online = make([][]summary, len(e.Loads))
	savings := make([]report.Estimate, len(e.Loads))
	parallel.For(len(e.Loads), func(i int) {
		entries := e.draw(e.arrivals(), random.New(e.seed, "online"))
		e.arrive(entries, e.Loads[i], random.New(e.seed, "arrivals"))
		played := parallel.Map(methods, func(method placement.Method) []outcome { return e.placeOnline(ctx, entries, method) })
		for _, outcomes := range played {
			e.online[i] = append(e.online[i], e.summarise(entries, outcomes))
		}
		savings[i] = e.saving(entries, played[0], played[len(played)-1])
	})

	table := &report.Table{
		Title: fmt.Sprintf("Online: %d fresh requests arrive, hold capacity and leave", e.arrivals()), Heading: "load",
	}
	for _, method := range onlineMethods {
		table.Columns = append(table.Columns,
			report.Column{Key: method + "_accepted", Title: method, Decimals: 1, Percent: true}, report.Column{Key: method + "_delay_ms", Title: method + " ms", Decimals: 2})
	}
	table.Columns = append(table.Columns, report.Column{Key: "saved_on_shared", Title: "saved", Decimals: 1, Percent: true})
	for i, load := range e.Loads {
		row := report.Row{Method: fmt.Sprint(load)}
		for _, sum := range e.online[i] {
			row.Figures = append(row.Figures, report.Exactly(e.accepted(sum)), report.Exactly(report.Mean(sum.delays).Value))
		}
		row.Figures = append(row.Figures, savings[i])
		table.Rows = append(table.Rows, row)
	}
	table.Notes = []string{
		e.onlineVerdict(), "The load is the share of all CPU that the requests ask for. Each method has the share that it accepted, and their mean delay.",
		"Refusing long chains lowers a mean, so saved is the policy's delay below nearest-fit's on the requests that both accepted.", "",
	}
	return table
}

// saving is the share by which one method's delay is under another's, on the requests that both placed.
func (e *evaluator) saving(entries []entry, ours, theirs []outcome) report.Estimate {
	var ourMS, theirMS float64
	for i := range entries {
		if r := &entries[i].Request; ours[i].err == nil && theirs[i].err == nil {
			ourMS += e.model.Delay(r, ours[i].hosts)
			theirMS += e.model.Delay(r, theirs[i].hosts)
		}
	}
	return report.Exactly(1 - ourMS/theirMS)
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
