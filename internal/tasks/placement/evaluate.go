package placement

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"gonum.org/v1/gonum/stat"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// An evaluator is a scenario, and what each method made of it.
type evaluator struct {
	scenario
	Loads []float64 `default:"0.3,0.6,0.9,1.2" help:"Loads of the online test, as shares of the network's CPU. 0 skips it."`

	own     *usermethod.Rival // or nil
	players []player
	online  [][]summary // by load, then by method
}

// A player is a method, with what it made of the test.
type player struct {
	name, settings string
	outcomes       []outcome
}

// Prepare implements task.Evaluator. It leaves the files to Evaluate, since what they
// lack is filled in to the scale of the policy.
func (e *evaluator) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := e.check(); err != nil {
		return err
	}
	e.Loads = slices.DeleteFunc(slices.Sorted(slices.Values(e.Loads)), func(load float64) bool { return load == 0 })
	if len(e.Loads) > 32 || slices.ContainsFunc(e.Loads, func(load float64) bool { return !(load >= 0.001 && load <= 1000) }) {
		return fmt.Errorf("--loads must be at most 32 figures from 0.001 to 1000, not %v", e.Loads)
	}
	e.seed = seeds.ScenarioSeed
	e.log = log
	return nil
}

// Evaluate implements task.Evaluator.
func (e *evaluator) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	t, err := load(file)
	if err != nil {
		return nil, err
	}
	sampled := t.Sample == fingerprint(e.Requests.Text)
	if e.substrate == nil { // a trainer has assembled it already
		var scale placement.Scale
		if !sampled && e.Requests.Path != "" {
			e.Tests = 0
			scale = t.Filling.Scale
		}
		if err := e.assemble(scale); err != nil {
			return nil, err
		}
	}
	var own *player
	if e.own != nil { // first, so that a fault in it is told at once
		if own, err = e.playOwn(ctx); err != nil {
			return nil, err
		}
	}
	ours := e.play(ctx, t)
	if own != nil {
		e.players = append(e.players, *own)
	}

	table := e.table()
	table.Title = fmt.Sprintf("%d fresh requests, each alone on the network of %d nodes", len(e.tests), len(e.model.Nodes))
	if e.Tests == 0 {
		table.Title = fmt.Sprintf("The %d requests of %s, each alone on the network of %d nodes", len(e.tests), e.Requests.Name(), len(e.model.Nodes))
	}
	table.Notes = []string{e.verdict(*table, ours), e.proof(), "Delay, spread (its standard deviation) and gap are over the requests that a method placed. ± is a 95% interval over them, for this one trained policy."}
	if sampled && e.Tests == 0 {
		table.Notes = append(table.Notes, "Training drew its requests from the parts of these, so the figures may flatter the policy and tabu search.")
	}
	if broken := own.broken(); broken > 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("%d of your answers break a capacity, and count as not placed.", broken))
	}
	table.Details = e.playOnline(ctx, t)
	return table, context.Cause(ctx)
}

// play runs every method on the test, and returns the names of the policy's own variants.
func (e *evaluator) play(ctx context.Context, t *trained) (ours []string) {
	e.players = nil
	add := func(name, settings string, method placement.Method) {
		e.players = append(e.players, player{name: name, settings: settings, outcomes: e.placeEach(ctx, e.tests, method)})
	}
	d := t.Decoding
	add(t.title(), fmt.Sprintf("the best of %d × %d drafts, at temperatures up to %g", t.Models, d.Samples+1, d.Temperature), t.policy.Method(d))
	if d.Polish {
		d.Polish = false
		add("no-polish", "the models alone", t.policy.Method(d))
	}
	if d.Samples > 0 {
		d.Samples = 0
		add("greedy", "the models alone, without sampling", t.policy.Method(d))
	}
	for _, p := range e.players {
		ours = append(ours, p.name)
	}

	budget := e.summarise(e.tests, e.players[0].outcomes).took
	add("exact", "branch and bound", exact(exactEffort))
	add("tabu", fmt.Sprintf("the policy's time; tenure %d, pressure %g, patience %d", t.Tabu.Tenure, t.Tabu.Pressure, t.Tabu.Patience),
		t.Tabu.Method(func() func(int) bool {
			start := time.Now()
			return func(int) bool { return time.Since(start) < budget }
		}))
	add("polished-nearest-fit", "the policy's local search", placement.Polished(placement.NearestFit))
	add("nearest-fit", "", placement.NearestFit)
	add("first-fit", "", placement.FirstFit)
	return ours
}

func (e *evaluator) table() *report.Table {
	least := slices.Repeat([]float64{math.Inf(1)}, len(e.tests))
	for _, p := range e.players {
		for i, o := range p.outcomes {
			if o.err == nil {
				least[i] = min(least[i], e.model.Delay(&e.tests[i].Request, o.hosts))
			}
		}
	}
	table := &report.Table{Columns: []report.Column{
		{Key: "placed", Title: "placed", Decimals: 1, Percent: true},
		{Key: "delay_ms", Title: "delay ms", Decimals: 2},
		{Key: "spread_ms", Title: "spread", Decimals: 2},
		{Key: "gap", Title: "gap", Decimals: 2, Percent: true},
		{Key: "decision_ms", Title: "ms to decide", Decimals: 3},
	}}
	for _, p := range e.players {
		sum := e.summarise(e.tests, p.outcomes)
		var gaps []float64
		for i, o := range p.outcomes {
			if o.err == nil && least[i] > 0 {
				gaps = append(gaps, sum.delays[len(gaps)]/least[i]-1)
			} else if o.err == nil {
				gaps = append(gaps, 0)
			}
		}
		took := report.Exactly(sum.took.Seconds() * 1000)
		if sum.took == 0 {
			took = report.Missing
		}
		table.Rows = append(table.Rows, report.Row{Method: p.name, Settings: p.settings, Figures: []report.Estimate{
			report.Exactly(float64(len(sum.delays)) / float64(len(e.tests))),
			report.Exactly(stat.Mean(sum.delays, nil)), report.Exactly(stat.StdDev(sum.delays, nil)), report.Mean(gaps), took,
		}})
	}
	return table
}

// verdict ranks by delay the methods that place as many requests as the policy. Leaving
// out the hardest would lower a mean, and placing more is a win of its own.
func (e *evaluator) verdict(table report.Table, ours []string) (text string) {
	placed := func(row int) float64 { return table.Figure(row, "placed") }
	most := 0
	rows := []report.Row{table.Rows[0]}
	for i, row := range table.Rows {
		if slices.Contains(ours, row.Method) {
			continue
		}
		if placed(i) > placed(most) {
			most = i
		}
		if placed(i) == placed(0) {
			rows = append(rows, row)
		} else if row.Method == report.Own {
			text = fmt.Sprintf(" Yours places %.1f%% of the requests and the policy %.1f%%, so their delays do not compare.", 100*placed(i), 100*placed(0))
		}
	}
	switch {
	case most > 0:
		return fmt.Sprintf("%s wins: it places %.1f%% of the requests, and the policy %.1f%%.", table.Rows[most].Method, 100*placed(most), 100*placed(0))
	case placed(0) == 0:
		return "No method places any of the requests."
	case len(rows) == 1:
		return "The policy places more requests than any baseline." + text
	}
	table.Rows = rows
	return table.Verdict(report.Contest{Key: "delay_ms", Measure: "mean delay"}) + text
}

func (e *evaluator) proof() string {
	solver := e.players[slices.IndexFunc(e.players, func(p player) bool { return p.name == "exact" })]
	if proven := e.summarise(e.tests, solver.outcomes).proven; proven < len(e.tests) {
		return fmt.Sprintf("The gap is to the best answer of any method. exact proved its answer for %d of the %d requests, and ran out of effort on the rest.", proven, len(e.tests))
	}
	return "The gap is to the optimum, which exact proved for every request. To deploy it: policy place RUN --method exact."
}
