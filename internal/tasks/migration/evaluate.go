package migration

import (
	"context"
	"fmt"
	"math"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

var columns = []report.Column{
	{Key: "cost", Title: "cost", Decimals: 4, Meaning: "Power as a share of all the servers' peak, plus violated chains, weighted imbalance and weighted moves. It has no unit, and lower is better."},
	{Key: "watts", Title: "power (W)", Meaning: "What all the servers draw, in watts."},
	{Key: "imbalance", Title: "imbalance", Decimals: 3, Meaning: "How unevenly the servers that are awake are loaded: the standard deviation of their shares of CPU and memory."},
	{Key: "violated", Title: "chains violated", Decimals: 2, Percent: true, Meaning: "The share of chains that are too slow, or use an overloaded server or link."},
	{Key: "moves", Title: "moves", Decimals: 2, Meaning: "The VNFs that are moved in a slot."},
	{Key: "awake", Title: "servers awake", Decimals: 1, Meaning: "Those that host a VNF. The others sleep, and draw nothing."},
}

var cost = compare.Measure{Name: "cost", Difference: report.Column{Key: "cost_over_policy", Decimals: 4}}

// blocks is how many parts the test slots are cut into. Slots are far from
// independent, but long blocks nearly are.
const blocks = 10

// An outcome is a method's mean score, and its mean cost and share violated in each block.
type outcome struct {
	migration.Score
	Costs, Violations [blocks]float64
	Shown             recording
}

// violatedError is the standard error of the share violated. One overloaded node violates a third of the chains,
// so over a few hundred slots luck alone takes a sound method past the limit.
func (o *outcome) violatedError() float64 {
	var squares float64
	for _, violated := range o.Violations {
		squares += float64((violated - o.Violated) * (violated - o.Violated))
	}
	return math.Sqrt(squares / (blocks * (blocks - 1)))
}

func (s *scenario) play(ctx context.Context, plan migration.Planner) (o outcome) {
	slots := s.traffic.Slots() - s.test
	slot := 0
	share := 1 / float64(slots)
	for hosts, score := range s.model.PlayMeasured(plan, s.traffic, s.test) {
		o.Shown.add(hosts, score, s.extremes)
		o.Add(score, share)
		o.Costs[slot*blocks/slots] += float64(score.Cost * share * blocks)
		o.Violations[slot*blocks/slots] += float64(score.Violated * share * blocks)
		slot++
		if ctx.Err() != nil {
			break
		}
	}
	return o
}

func (s *scenario) entry(m method, o outcome) compare.Entry {
	entry := compare.Entry{Name: m.name, Settings: m.settings, Role: m.role, Samples: [][]float64{o.Costs[:]}, Excess: o.Violated - s.Cost.MaxViolated}
	for _, figure := range []float64{o.Cost, o.Watts, o.Imbalance, o.Violated, o.Moves, o.Awake} {
		entry.Figures = append(entry.Figures, report.Exactly(figure))
	}
	return entry
}

// contest plays some methods on the test slots.
func (s *scenario) contest(ctx context.Context, file *policyfile.File, methods []method) (*compare.Contest, error) {
	outcomes, err := s.playAll(ctx, file, methods)
	if err != nil {
		return nil, err
	}
	s.played = outcomes
	c := &compare.Contest{Measures: []compare.Measure{cost}, Glossary: glossary, Limit: fmt.Sprintf("the limit of %g%% of chains violated", 100*s.Cost.MaxViolated)}
	for _, m := range methods {
		o := outcomes[m.name]
		entry := s.entry(m, o)
		if s.validating {
			entry.Excess -= o.violatedError()
		}
		c.Entries = append(c.Entries, entry)
	}
	return c, context.Cause(ctx)
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	t, err := load(file)
	if err != nil {
		return nil, err
	}
	sameTraffic := t.TestFrom < s.traffic.Slots() && fingerprint(s.traffic.Before(t.TestFrom)) == t.TrainedOn
	if sameTraffic && s.TestFrom == "" {
		s.test = max(s.test, t.TestFrom)
	}
	s.extremes = s.findExtremes()
	var yours []compare.Entry
	if s.own != nil { // first, so that a fault in it is not waited for
		o, err := s.playOwn(ctx, t)
		if err != nil {
			return nil, err
		}
		yours = append(yours, s.entry(method{name: report.Own, settings: s.own.Name, role: compare.Own}, o))
	}
	contest, err := s.contest(ctx, file, append(s.methods(ctx, t), method{name: foresight, role: compare.Reference}))
	if err != nil {
		return nil, err
	}
	contest.Entries = append(contest.Entries, yours...)

	title := fmt.Sprintf("Time slots %d to %d, with %d chains on %d nodes; each figure is the mean of a slot", s.test, s.traffic.Slots()-1, len(s.model.Chains), len(s.model.Nodes))
	contest.Usage = fmt.Sprintf("On average, %.2f%% of the chains are too slow or overloaded.", 100*(contest.Entries[0].Excess+s.Cost.MaxViolated))
	table := contest.Table(title, columns)
	table.Notes = append(table.Notes, fmt.Sprintf("± is a 95%% interval of the difference over %d blocks of these slots, for this one trained policy.", blocks))
	if sameTraffic && t.Problem == fingerprint(s.model.Problem) {
		table.Notes = append(table.Notes, "Every method was tuned on the training slots.")
	} else {
		table.Notes = append(table.Notes, compare.CarriedOver)
	}
	if sameTraffic && s.test < t.TestFrom {
		table.Verdict.Caution = fmt.Sprintf("The methods were trained, tuned and chosen on the slots before %d, so these figures flatter them.", t.TestFrom)
	}
	table.Notes = append(table.Notes, s.tableNotes()...)
	return table, nil
}
