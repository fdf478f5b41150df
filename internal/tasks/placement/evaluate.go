package placement

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/go-hclog"
	"gonum.org/v1/gonum/stat"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/online"
	"github.com/troupe/troupe/internal/tasks/task"
)

// An evaluator is a scenario, and what each method made of it.
type evaluator struct {
	scenario
	Loads    []float64 `default:"0.3,0.6,0.9,1.2" help:"Loads of the online test, as shares of the network's CPU. 0 skips it."`
	Arrivals int       `default:"0" help:"Requests at each of those loads. 0 is twice --tests, or more on a large network."`

	own          *usermethod.Method // or nil
	players      []player
	streams      []stream // of the online test
	brokenOnline int      // how many of the user's answers there break a capacity
}

// Prepare implements task.Evaluator. It leaves the files to Evaluate, since what they
// lack is filled in to the scale of the policy.
func (e *evaluator) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.First(e.check(), validate.Between("--arrivals", e.Arrivals, 0, online.MaxRequests)); err != nil {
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
	sampled := t.Sample == task.Fingerprint(e.Requests.Text)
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
	var own player
	if e.own != nil { // first, so that a fault in it is told at once
		own, err = e.playOwn(ctx)
		if err != nil {
			return nil, err
		}
	}
	if err := e.playAll(ctx, t, file.Deployed); err != nil {
		return nil, err
	}
	if e.own != nil {
		own.took = e.summarise(e.tests, own.outcomes).took
		e.players = append(e.players, own)
	}

	table := e.table()
	table.Title = fmt.Sprintf("%d fresh requests, each alone on the network of %d nodes", len(e.tests), len(e.model.Nodes))
	if e.Tests == 0 {
		table.Title = fmt.Sprintf("The %d requests of %s, each alone on the network of %d nodes", len(e.tests), e.Requests.Name(), len(e.model.Nodes))
	}
	table.Notes = append(table.Notes,
		e.proof(),
		"± is a 95% interval over the requests, for this one trained policy. A difference in delay is over those that both methods placed.",
	)
	if file.Deployed == exactName {
		table.Notes = append(table.Notes, "Where the deployed exact runs out of effort, it asks the policy too and gives the better answer. Its row is without that help.")
	}
	if t.TunedOn != e.problem() {
		table.Notes = append(table.Notes, compare.CarriedOver)
	}
	if sampled && e.Tests == 0 {
		table.Verdict.Caution = "Training drew its requests from the parts of these, so the figures may flatter the policy and tabu search."
	}
	if broken := own.broken(); broken > 0 {
		table.Notes = append(table.Notes, fmt.Sprintf("%d of your answers break a capacity, and count as not placed.", broken))
	}
	if len(e.streams) > 0 {
		table.Details = e.onlineTable(t)
		table.Swept = e.sweptTable()
		table.Verdict.Also = e.onlineVerdict()
		if t.worth != nil {
			table.Verdict.Deployed = fmt.Sprintf("For requests that compete for capacity, it deploys %s [%s].", glossary.Row(t.Online).Called(), t.Online)
		}
	}
	return table, context.Cause(ctx)
}

// playAll plays the online test and the test of single requests.
func (e *evaluator) playAll(ctx context.Context, t *trained, deployed string) error {
	a, err := e.arena(t)
	if err != nil {
		return err
	}
	ctx, end := calls.Show(ctx, "evaluating", 0)
	defer end()
	err = calls.All(
		func() error { return e.playStreams(ctx, a, t.onlineMethods(deployed)) },
		func() (err error) {
			e.players, err = a.play(ctx, e.tests, slices.Insert(t.methods(1), 1, t.decodings()...))
			return err
		},
	)
	if err != nil {
		return err
	}
	e.clock(ctx, e.clocked(), e.players)
	return nil
}

// clocked returns the requests on which the time to decide is measured.
func (e *evaluator) clocked() []entry {
	const most, divisor = 16, 8
	return e.tests[:min(most, (len(e.tests)+divisor-1)/divisor)]
}

// measures are in order of priority: a method that left out the hardest requests would lower its mean delay.
var measures = []compare.Measure{
	{Name: "share placed", Higher: true, Unit: "%", Verb: "places", Less: "fewer requests", More: "more requests",
		Difference: report.Column{Key: "placed_over_policy", Decimals: 1, Percent: true}},
	{Name: "mean delay", Unit: "ms", Difference: report.Column{Key: "delay_ms_over_policy", Decimals: 3}},
}

// The places of the measures.
const (
	placedMeasure = iota
	delayMeasure
)

// contest has a sample of each measure for each request.
func (s *substrate) contest(entries []entry, players []player) *compare.Contest {
	contest := &compare.Contest{Measures: measures, Glossary: glossary}
	for _, p := range players {
		placed := make([]float64, len(entries))
		delays := slices.Repeat([]float64{math.NaN()}, len(entries))
		for i, o := range p.outcomes {
			if o.err == nil {
				placed[i] = 1
				delays[i] = s.model.Delay(&entries[i].Request, o.hosts)
			}
		}
		contest.Entries = append(contest.Entries, compare.Entry{Name: p.name, Settings: p.settings, Role: p.role, Samples: [][]float64{placed, delays}})
	}
	return contest
}

var columns = []report.Column{
	{Key: "delay_ms", Title: "mean delay (ms)", Decimals: 2, Meaning: "A chain's delay from end to end, over the requests that the method placed. Lower is better."},
	{Key: "spread_ms", Title: "spread (ms)", Decimals: 2, Meaning: "The standard deviation of those delays."},
	{Key: "gap", Title: "gap to the best", Decimals: 2, Percent: true, Meaning: "How far the delay is above the least that any method found for the same request."},
	{Key: "decision_ms", Title: "time to decide (ms)", Decimals: 3, Meaning: "For one request, as measured on this machine over the first eighth of the test, or at most 16. It counts for nothing in the rank."},
	{Key: "placed", Title: "requests placed", Decimals: 1, Percent: true, Meaning: "The share for which the method found room."},
}

// table has the verdict, and no notes.
func (e *evaluator) table() *report.Table {
	contest := e.contest(e.tests, e.players)
	least := slices.Repeat([]float64{math.Inf(1)}, len(e.tests))
	for _, entry := range contest.Entries {
		for i, delay := range entry.Samples[delayMeasure] {
			if delay < least[i] {
				least[i] = delay
			}
		}
	}
	for i, p := range e.players {
		entry := &contest.Entries[i]
		sum := e.summarise(e.tests, p.outcomes)
		took := report.Missing
		if p.took > 0 {
			took = report.Exactly(p.took.Seconds() * 1000)
		}
		entry.Figures = []report.Estimate{
			report.Exactly(stat.Mean(sum.delays, nil)),
			report.Exactly(stat.StdDev(sum.delays, nil)),
			meanGap(entry.Samples[delayMeasure], least),
			took,
			report.Exactly(stat.Mean(entry.Samples[placedMeasure], nil)),
		}
	}
	contest.Usage = "The limits are the network's capacities. They are always kept: an answer that breaks one counts as not placed."
	table := contest.Table("", columns)
	table.Notes = nil
	if math.IsInf(slices.Min(least), 1) {
		table.Verdict = report.Verdict{Headline: "No method places any of the requests."}
	}
	return table
}

// meanGap is the share by which the delays that there are exceed the least.
func meanGap(delays, least []float64) report.Estimate {
	var gaps []float64
	for i, delay := range delays {
		switch {
		case math.IsNaN(delay):
		case least[i] == 0:
			gaps = append(gaps, 0)
		default:
			gaps = append(gaps, delay/least[i]-1)
		}
	}
	return report.Mean(gaps)
}

func (e *evaluator) proof() string {
	solver := e.players[slices.IndexFunc(e.players, func(p player) bool { return p.name == exactName })]
	if proven := e.summarise(e.tests, solver.outcomes).proven; proven < len(e.tests) {
		return fmt.Sprintf("The gap is to the best answer of any method. The exact solver proved its answer for %d of the %d requests, and ran out of effort on the rest.", proven, len(e.tests))
	}
	return "The gap is to the optimum, which the exact solver proved for every request."
}
