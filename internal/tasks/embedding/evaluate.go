package embedding

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// An evaluator is a scenario, and what each method made of it.
type evaluator struct {
	scenario
	searching `embed:""`

	own     *usermethod.Method // or nil
	players []player
}

// A player is a method, and what it made of some streams.
type player struct {
	method
	tallies []embedding.Tally // one for each stream, or for each stretch of an only one
	took    time.Duration     // over so many requests:
	clocked int
}

// Prepare implements task.Evaluator. It leaves the files to Evaluate, since what they
// lack is filled in to the scale of the policy.
func (e *evaluator) Prepare(seeds task.Seeds, log hclog.Logger) error {
	e.seed = seeds.ScenarioSeed
	e.log = log
	return validate.First(e.scenario.check(), e.searching.check())
}

// Evaluate implements task.Evaluator.
func (e *evaluator) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	t, err := load(file)
	if err != nil {
		return nil, err
	}
	sampled := t.Sample == task.Fingerprint(e.Requests.Text)
	if e.substrate == nil { // a trainer has assembled it already
		var scale embedding.Scale
		if !sampled && e.Requests.Path != "" {
			e.Streams = 0
			scale = t.Filling.Scale
		}
		if err := e.assemble(scale); err != nil {
			return nil, err
		}
	}
	movedNotes := t.moveTo(e.model)
	var own player
	var ownNotes []string
	if e.own != nil { // first, so that a fault in it is told at once
		own, ownNotes, err = e.playOwn(ctx)
		if err != nil {
			return nil, err
		}
	}
	e.players, err = e.play(ctx, "evaluating", e.streams, e.methods(t))
	if err != nil {
		return nil, err
	}
	e.clock(ctx)
	if e.own != nil {
		own.clocked = embedding.Sum(own.tallies).Requests
		e.players = append(e.players, own)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	table := e.table(t.Objective)
	table.Notes = slices.Concat(table.Notes, movedNotes, ownNotes)
	if t.TunedOn != e.problem() {
		table.Notes = append(table.Notes, compare.CarriedOver)
	}
	if sampled && e.Streams == 0 {
		table.Verdict.Caution = "Training drew its requests from the parts of these, so the figures may flatter the policy and the tuned baselines."
	}
	return table, nil
}

// stretches is how many parts each stream's tally has, so that even one stream gives an interval.
func stretches(streams [][]entry) int {
	const ofAnOnlyStream = 8
	if len(streams) > 1 {
		return 1
	}
	return min(ofAnOnlyStream, len(streams[0]))
}

var measures = []compare.Measure{
	{Name: "score", Higher: true, Unit: "%", Verb: "scores", Less: "lower", More: "higher", Difference: report.Column{Key: "score_over_policy", Decimals: 1, Percent: true}},
}

// contest ranks the players by an objective.
func contest(objective embedding.Objective, players []player) *compare.Contest {
	c := &compare.Contest{Measures: measures, Glossary: glossary}
	c.Glossary.Trained += fmt.Sprintf(" Its score is %s.", describe(objective))
	c.Usage = "The limits are the network's capacities and each request's own demands. They are always kept: a request that would break one is not accepted."
	for _, p := range players {
		var scores []float64
		for _, tally := range p.tallies {
			scores = append(scores, objective.Score(tally))
		}
		c.Entries = append(c.Entries, compare.Entry{Name: p.name, Settings: p.settings, Role: p.role, Samples: [][]float64{scores}})
	}
	return c
}

var columns = []report.Column{
	{Key: "accepted", Title: "requests accepted", Decimals: 1, Percent: true, Meaning: "The share of the arriving requests that were embedded."},
	{Key: "revenue_per_cost", Title: "revenue per cost", Decimals: 3, Meaning: "The capacity that accepted requests asked for, over the capacity that they took, each weighted by lifetime. Long paths lower it."},
	{Key: "revenue_per_s", Title: "revenue a second", Decimals: report.Significant, Meaning: "The resources and bandwidth that accepted requests asked for, times their lifetimes, for each second of the stream."},
	{Key: "watts", Title: "power (W)", Decimals: report.Significant, Meaning: "What the hosts draw on average, in watts."},
	{Key: "decision_ms", Title: "time to decide (ms)", Decimals: 2, Meaning: "For one request, as measured on this machine over the first twentieth of the test. It counts for nothing in the rank."},
	{Key: "score", Title: "score", Decimals: 1, Percent: true, Meaning: "What training raises, as the verdict describes it. Higher is better."},
}

func (e *evaluator) table(objective embedding.Objective) *report.Table {
	c := contest(objective, e.players)
	for i, p := range e.players {
		took := report.Missing
		if p.took > 0 {
			took = report.Exactly(p.took.Seconds() * 1000 / float64(p.clocked))
		}
		c.Entries[i].Figures = []report.Estimate{
			e.figure(p, embedding.Tally.Acceptance),
			report.Exactly(e.figure(p, embedding.Tally.RevenuePerCost).Value),
			e.figure(p, embedding.Tally.RevenuePerS),
			report.Exactly(e.figure(p, embedding.Tally.Watts).Value),
			took,
			report.Exactly(e.figure(p, objective.Score).Value),
		}
	}
	streams := fmt.Sprintf("%d fresh streams", e.Streams)
	if e.Streams == 1 {
		streams = "A fresh stream"
	}
	title := fmt.Sprintf("%s of %d requests, at %.3g a second, on the network of %d nodes", streams, e.Length, e.rate, len(e.model.Nodes))
	if e.Streams == 0 {
		title = fmt.Sprintf("The %d requests of %s, on the network of %d nodes", len(e.streams[0]), e.Requests.Name(), len(e.model.Nodes))
	}
	table := c.Table(title, columns)
	for i, column := range table.Columns {
		const large = 1000 // such figures read better whole than with an exponent
		if column.Decimals == report.Significant && table.Figure(0, column.Key) >= large {
			table.Columns[i].Decimals = 0
		}
	}
	over := "the streams"
	if len(e.streams) == 1 {
		over = fmt.Sprintf("%d stretches of the stream", stretches(e.streams))
	}
	table.Verdict.Also = report.Sentences(credit(objective, e.players)...)
	table.Notes = append(table.Notes, fmt.Sprintf("± is a 95%% interval over %s, for this one trained policy.", over))
	return table
}

// figure is the mean over the streams, or the figure of an only stream as a whole.
func (e *evaluator) figure(p player, of func(embedding.Tally) float64) report.Estimate {
	if len(e.streams) == 1 {
		return report.Exactly(of(embedding.Sum(p.tallies)))
	}
	return report.MeanOf(p.tallies, of)
}

// describe words an objective.
func describe(o embedding.Objective) string {
	switch {
	case o.Energy > 0:
		return fmt.Sprintf("the share of requests accepted, less %g × the hosts' energy as a share of what it would take to wake a host for every VNF", o.Energy)
	case o.Revenue == 0:
		return "the share of requests accepted"
	case o.Acceptance == 0:
		return "the share of all revenue that is earned"
	}
	return fmt.Sprintf("%g × the share of requests accepted + %g × the share of all revenue that is earned", o.Acceptance, o.Revenue)
}

// credit says what the learned prices add to the tuned hand-set ones. The untrained prices are
// hand-set too, so it also says what they add to those, if tuning gained nothing.
func credit(objective embedding.Objective, players []player) []string {
	named := func(name string) player {
		return players[slices.IndexFunc(players, func(p player) bool { return p.name == name })]
	}
	score := func(p player) float64 { return report.MeanOf(p.tallies, objective.Score).Value }
	handSet := named(handSetName)
	untrained := named(untrainedName)
	notes := []string{lead(players[0], handSet)}
	if score(untrained) > score(handSet) {
		notes = append(notes, "The untrained search scores higher than the tuned one here.", lead(players[0], untrained))
	}
	return notes
}

// lead words the policy's over a rival, in lost requests and in revenue.
func lead(policy, rival player) string {
	in := func(measure compare.Measure, of func(embedding.Tally) float64) string {
		entry := func(p player, role compare.Role) compare.Entry {
			var samples []float64
			for _, tally := range p.tallies {
				samples = append(samples, of(tally))
			}
			return compare.Entry{Name: p.name, Role: role, Samples: [][]float64{samples}}
		}
		contest := compare.Contest{
			Measures: []compare.Measure{measure},
			Entries:  []compare.Entry{entry(policy, compare.Learned), entry(rival, compare.Ablation)},
			Glossary: glossary,
		}
		return contest.Against(rival.name)
	}
	lost := compare.Measure{Name: "requests turned away", Unit: "%", Verb: "turns away", Less: "fewer requests", More: "more requests"}
	earned := compare.Measure{Name: "share of revenue earned", Higher: true, Unit: "%", Verb: "earns", Less: "less revenue", More: "more revenue"}
	return report.Sentences(
		in(lost, func(t embedding.Tally) float64 { return 1 - t.Acceptance() }),
		in(earned, embedding.Tally.RevenueShare),
	)
}
