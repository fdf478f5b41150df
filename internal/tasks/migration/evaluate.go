package migration

import (
	"context"
	"fmt"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
)

var columns = []report.Column{
	{Key: "cost", Title: "cost", Decimals: 4},
	{Key: "cost_over_policy", Title: "over the policy's", Decimals: 4},
	{Key: "watts", Title: "watts"},
	{Key: "imbalance", Title: "imbalance", Decimals: 3},
	{Key: "violated", Title: "violated", Decimals: 2, Percent: true},
	{Key: "moves", Title: "moves", Decimals: 2},
	{Key: "awake", Title: "awake", Decimals: 1},
}

// stretches is how many parts the test slots are cut into. Slots are far from
// independent, but long stretches nearly are.
const stretches = 10

// An outcome is a method's mean score, and its mean cost in each stretch.
type outcome struct {
	migration.Score
	costs [stretches]float64
}

func (s *scenario) play(ctx context.Context, plan migration.Planner) (o outcome) {
	slots := s.traffic.Slots() - s.test
	slot := 0
	share := 1 / float64(slots)
	for _, score := range s.model.PlayMeasured(plan, s.traffic, s.test) {
		o.Add(score, share)
		o.costs[slot*stretches/slots] += float64(score.Cost * share * stretches)
		slot++
		if ctx.Err() != nil {
			break
		}
	}
	return o
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	t, err := load(file)
	if err != nil {
		return nil, err
	}
	overlap := s.test < t.TestFrom && t.TestFrom < s.traffic.Slots() && fingerprint(s.traffic.Before(t.TestFrom)) == t.TrainedOn
	if overlap && s.TestFrom == "" {
		s.test = t.TestFrom
		overlap = false
	}
	var yours outcome
	if s.own != nil { // first, so that a fault in it is not waited for
		if yours, err = s.playOwn(ctx); err != nil {
			return nil, err
		}
	}
	methods := s.methods(t)
	plans, err := planners(methods)
	if err != nil {
		return nil, err
	}
	outcomes := parallel.Map(plans, func(plan migration.Planner) outcome { return s.play(ctx, plan) })
	if s.own != nil {
		methods = append(methods, method{name: report.Own, settings: s.own.Name})
		outcomes = append(outcomes, yours)
	}

	table := &report.Table{Columns: columns, Title: fmt.Sprintf("Slots %d to %d, with %d chains on %d nodes; means of a slot",
		s.test, s.traffic.Slots()-1, len(s.model.Chains), len(s.model.Nodes))}
	for i, o := range outcomes {
		over := report.Missing
		if i > 0 {
			for j := range o.costs {
				o.costs[j] -= outcomes[0].costs[j]
			}
			over = report.Mean(o.costs[:])
		}
		table.Rows = append(table.Rows, report.Row{Method: methods[i].name, Settings: methods[i].settings, Figures: []report.Estimate{
			report.Exactly(o.Cost), over, report.Exactly(o.Watts), report.Exactly(o.Imbalance), report.Exactly(o.Violated), report.Exactly(o.Moves), report.Exactly(o.Awake),
		}})
	}
	table.Notes = []string{
		s.verdict(table),
		fmt.Sprintf("%s is local search on the forecast, and %s on the last two slots.", unlearned, localSearch),
		fmt.Sprintf("± is a 95%% interval over %d stretches of these slots, for this one trained policy. Every method was tuned on training slots.", stretches),
	}
	if t.Ablation {
		table.Notes[1] += fmt.Sprintf(" %s is the policy trained on those instead of the forecast.", ablated)
	}
	if overlap {
		table.Notes = append(table.Notes, fmt.Sprintf("Every method was trained or tuned on the slots before %d, so these figures flatter them.", t.TestFrom))
	}
	table.Notes = append(table.Notes, s.tableNotes()...)
	return table, context.Cause(ctx)
}

func (s *scenario) verdict(t *report.Table) string {
	keeps := func(who string, row int) string {
		if t.Figure(row, "violated") > s.Cost.MaxViolated {
			return fmt.Sprintf("%s MISSES the limit of %g%% of chains violated.", who, 100*s.Cost.MaxViolated)
		}
		return fmt.Sprintf("%s keeps within %g%% of chains violated.", who, 100*s.Cost.MaxViolated)
	}
	text := keeps("The policy", 0) + " " + t.Verdict(report.Contest{Key: "cost", Measure: "cost", Paired: "cost_over_policy"})
	if last := len(t.Rows) - 1; t.Rows[last].Method == report.Own {
		text += " " + keeps("Yours", last)
	}
	return text
}
