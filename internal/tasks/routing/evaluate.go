package routing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

var columns = []report.Column{
	{Key: "routed", Title: "routed"},
	{Key: "over_limit", Title: "over a limit"},
	{Key: "blocking", Title: "blocking", Decimals: report.Significant},
	{Key: "blocking_to_optimum", Title: "× the optimum's", Decimals: 3},
	{Key: "delay_ms", Title: "delay (ms)", Decimals: 2},
	{Key: "hops", Title: "hops", Decimals: 2},
	{Key: "blocking_r2", Title: "fit's R²", Decimals: 5},
	{Key: "delay_error", Title: "its delay error", Decimals: 2, Percent: true},
	{Key: "loss", Title: "lost", Decimals: 3, Percent: true},
}

// The places of the columns that only the policy has.
const (
	blockingR2Column = 6
	delayErrorColumn = 7
)

// Loss comes first, since a method would lower its blocking by failing on the hard pairs.
var measures = []compare.Measure{
	{Name: "loss", Difference: report.Column{Key: "loss_over_policy", Title: "over the policy's", Decimals: 3, Percent: true}},
	{Name: "blocking"},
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
	a := &allPairs{Contest: compare.Contest{Measures: measures, Limit: "the limits on SNR and delay"}, judge: judge}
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
	text := fmt.Sprintf("The policy routes %d of the %d routable pairs", s.Routed, a.judge.Routable)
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
	title := fmt.Sprintf("All %d pairs of %d nodes, of which %d have a route within %g dB and %g ms; means of a route",
		nodes*(nodes-1), nodes, pairs.judge.Routable, limits.MinSNRdB, limits.MaxDelayMS)
	table := pairs.Table(title, columns)

	trials, err := s.simulate(ctx, p)
	if err != nil {
		return nil, err
	}
	table.Details = trials.table
	var verdict []string
	if trials.defeats != nil {
		verdict = append([]string{"A baseline beats the policy in the packet simulation."}, trials.defeats...)
	}
	if trials.network != "" {
		verdict = append(verdict, "Flows were sent through this network packet by packet.", trials.network)
	}
	if verdict != nil {
		verdict = append(verdict, "That is with flows; what follows is for all pairs, without.")
	}
	verdict = append(verdict, pairs.standing(), pairs.Verdict())
	if p.ForPairs != "" && p.ForPairs != file.Deployed {
		verdict = append(verdict, fmt.Sprintf("Pairs are routed by %s, which was best for them in training, and flows by the method that the run deploys.", p.ForPairs))
	}
	table.Notes = append([]string{strings.Join(verdict, " ")}, s.notes(p)...)
	return table, nil
}

func (s *scenario) notes(p *policy) []string {
	notes := []string{
		"± is a 95% interval over the nodes that routes start from, for this one trained policy. Methods are ranked by the packets lost over all routable pairs, where a pair without a route within the limits loses all; blocking breaks a tie.",
		fmt.Sprintf("Routes are scored as M/M/1/K queues, exactly, and %s is the optimum for those. %s gives up a pair whose shortest path is too slow.", closedForm, fewestHops),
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
