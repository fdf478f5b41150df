package routing

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

var columns = []report.Column{
	{Key: "routed", Title: "pairs routed", Meaning: "The pairs of nodes that were given a route."},
	{Key: "over_limit", Title: "routes over a limit", Meaning: "Those of the routes that break the limit on SNR or on delay."},
	{Key: "blocking", Title: "blocking", Decimals: report.Significant, Meaning: "The chance that a packet meets a full queue on its route, from 0 to 1."},
	{Key: "blocking_to_optimum", Title: "times the optimum's", Decimals: 3, Meaning: "That, over the blocking of the best routes for the same pairs. 1 is the least possible."},
	{Key: "delay_ms", Title: "delay (ms)", Decimals: 2, Meaning: "A route's mean delay."},
	{Key: "hops", Title: "hops", Decimals: 2, Meaning: "A route's mean number of links."},
	{Key: "blocking_r2", Title: "link model's R²", Decimals: 5, Meaning: "How well the learnt model predicts blocking on links that it has not seen. 1 is perfect."},
	{Key: "delay_error", Title: "link model's delay error", Decimals: 2, Percent: true, Meaning: "How far off its delays are on those links."},
	{Key: "loss", Title: "packets lost", Decimals: 3, Percent: true, Meaning: "The share lost over all pairs that could be routed. A pair without a route within the limits loses all. Lower is better."},
}

// The places of the columns that only the policy has.
const (
	blockingR2Column = 6
	delayErrorColumn = 7
)

// Loss comes first, since a method would lower its blocking by failing on the hard pairs.
var measures = []compare.Measure{
	{Name: "loss", Unit: "%", Verb: "loses", Less: "fewer packets", More: "more packets", Difference: report.Column{Key: "loss_over_policy", Decimals: 3, Percent: true}},
	{Name: "blocking", Unit: "%"},
}

// role is that of a method by its place among the policy's, after which comes the user's own.
func role(i int, name string) compare.Role {
	switch {
	case i == 0:
		return compare.Learned
	case name == report.Own:
		return compare.Own
	}
	return compare.Baseline
}

// allPairs is a contest on all the pairs of one network.
type allPairs struct {
	compare.Contest
	judge  *routing.Judge
	plan   *routing.Plan // the policy's
	scores []routing.Score
}

// playAllPairs enters each of the policy's methods.
func (p *policy) playAllPairs(ctx context.Context, n *routing.Network, limits routing.Limits) (*allPairs, error) {
	judge, err := routing.NewJudge(ctx, n, limits)
	if err != nil {
		return nil, err
	}
	a := &allPairs{Contest: compare.Contest{Measures: measures, Glossary: glossary}, judge: judge}
	a.Limit = fmt.Sprintf("the limits of %g dB of SNR on a link and %g ms of mean delay on a route", limits.MinSNRdB, limits.MaxDelayMS)
	for i, m := range p.methods() {
		plan := judge.Optimum
		if m.Name != closedForm || m.Slower > 0 {
			if plan, err = p.plan(ctx, m, n, limits); err != nil {
				return nil, err
			}
		}
		if i == 0 {
			a.plan = plan
		}
		a.enter(m.Name, "", judge.Score(plan.Routes()))
	}
	return a, nil
}

func (a *allPairs) enter(name, settings string, s routing.Score) {
	ratio := s.Blocking / s.Optimum
	if s.Blocking == s.Optimum {
		ratio = 1
	}
	a.scores = append(a.scores, s)
	a.Entries = append(a.Entries, compare.Entry{
		Name:     name,
		Settings: settings,
		Role:     role(len(a.Entries), name),
		Samples:  [][]float64{s.Losses, s.Blockings},
		Excess:   float64(s.OverLimit),
		Figures: []report.Estimate{
			report.Exactly(float64(s.Routed)),
			report.Exactly(float64(s.OverLimit)),
			report.Exactly(s.Blocking),
			report.Exactly(ratio),
			report.Exactly(s.DelayMS),
			report.Exactly(s.Hops),
			report.Missing,
			report.Missing,
			report.Exactly(report.Mean(s.Losses).Value),
		},
	})
}

// standing says how the policy does beside the exact optimum.
func (a *allPairs) standing() string {
	s := a.scores[0]
	if a.judge.Routable == 0 {
		return "No pair has a route within the limits."
	}
	text := fmt.Sprintf("It routes %d of the %d routable pairs", s.Routed, a.judge.Routable)
	if s.Optimum > 0 {
		text += fmt.Sprintf(", with %.2f%% more blocking than the exact optimum", max(100*(s.Blocking/s.Optimum-1), 0))
	}
	return text + "."
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	p, err := load(file)
	if err != nil {
		return nil, err
	}
	if s.Flows.Path != "" && !hasDemands(s.Flows) && p.Format > 1 { // the run's demands may have set its limit
		s.reachMS = p.Limits.MaxDelayMS
	}
	t := s.topology
	limits := s.limits()
	if err := t.coveredBy(p.Fit, limits); err != nil {
		return nil, err
	}
	pairs, err := p.playAllPairs(ctx, t.links, limits)
	if err != nil {
		return nil, err
	}
	s.plan = pairs.plan
	figures := pairs.Entries[0].Figures
	figures[delayErrorColumn] = report.Exactly(p.Fit.HeldOut.DelayError)
	if !p.Fit.HeldOut.Uniform {
		figures[blockingR2Column] = report.Exactly(p.Fit.HeldOut.BlockingR2)
	}
	if s.own != nil {
		routes, err := s.playOwn(ctx)
		if err != nil {
			return nil, err
		}
		pairs.enter(report.Own, s.own.Name, pairs.judge.Score(slices.Values(routes)))
	}
	nodes := len(t.Nodes)
	title := fmt.Sprintf("All %d pairs of %d nodes, of which %d have a route within %g dB and %g ms; each pair alone, without flows",
		nodes*(nodes-1), nodes, pairs.judge.Routable, limits.MinSNRdB, limits.MaxDelayMS)
	pairs.Usage = pairs.standing()
	table := pairs.Table(title, columns)

	trials, err := s.simulate(ctx, p)
	if err != nil {
		return nil, err
	}
	table.Details = trials.table
	trials.lead(table)
	if p.ForPairs != "" && p.ForPairs != file.Deployed {
		table.Verdict.Deployed = fmt.Sprintf("That method routes flows whose traffic is given. A bare pair of nodes gets its route from %s [%s], which was best for pairs in training.", glossary.Row(p.ForPairs).Called(), p.ForPairs)
	}
	table.Notes = s.notes(p)
	return table, nil
}

func (s *scenario) notes(p *policy) []string {
	notes := []string{
		"± is a 95% interval over the nodes that routes start from, for this one trained policy.",
		"This table scores routes as M/M/1/K queues, exactly, so formula routing is its optimum. Shortest-path routing gives up a pair whose path is too slow.",
		p.fitNote(),
	}
	if p.Bursts != nil {
		notes = append(notes, p.burstNote())
	}
	if p.Slower > 0 {
		notes = append(notes, fmt.Sprintf("Every method keeps the run's --margin of %g, so none may reach the optimum.", p.Slower))
	}
	if p.Measured {
		notes = append(notes, "The fit is to your measurements. Where your links are not M/M/1/K queues, both tables misjudge it.")
	}
	counts := tally{}
	for r := range s.plan.Routes() {
		counts.add(r)
	}
	return slices.Concat(notes, s.topology.faults(s.limits()), counts.notes(s.topology, "Pairs", s.limits()))
}
