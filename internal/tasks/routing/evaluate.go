package routing

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/routing"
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
}

func row(method string, s routing.Score) report.Row {
	ratio := s.Blocking / s.Optimum
	if s.Blocking == s.Optimum {
		ratio = 1
	}
	r := report.Row{Method: method}
	for _, figure := range []float64{float64(s.Routed), float64(s.OverLimit), s.Blocking, ratio, s.DelayMS, s.Hops} {
		r.Figures = append(r.Figures, report.Exactly(figure))
	}
	r.Figures = append(r.Figures, report.Missing, report.Missing)
	return r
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
	judge, err := routing.NewJudge(ctx, t.links, limits)
	if err != nil {
		return nil, err
	}
	nodes := len(t.Nodes)
	table := &report.Table{Columns: columns, Title: fmt.Sprintf("All %d pairs of %d nodes, of which %d have a route within %g dB and %g ms; means of a route",
		nodes*(nodes-1), nodes, judge.Routable, limits.MinSNRdB, limits.MaxDelayMS)}
	var scores []routing.Score
	for i, m := range p.methods() {
		plan := judge.Optimum
		if m.Name != closedForm {
			if plan, err = p.plan(ctx, m, t.links, limits); err != nil {
				return nil, err
			}
		}
		scores = append(scores, judge.Score(plan.Routes()))
		if i == 0 {
			s.plan = plan
		}
		table.Rows = append(table.Rows, row(m.Name, scores[i]))
	}
	fit := table.Rows[0].Figures[len(columns)-2:]
	fit[1] = report.Exactly(p.Fit.HeldOut.DelayError)
	if !p.Fit.HeldOut.Uniform {
		fit[0] = report.Exactly(p.Fit.HeldOut.BlockingR2)
	}
	if s.own != nil {
		routes, err := s.playOwn(ctx)
		if err != nil {
			return nil, err
		}
		score := judge.Score(slices.Values(routes))
		own := row(report.Own, score)
		own.Settings = s.own.Name
		table.Rows = append(table.Rows, own)
		scores = append(scores, score)
	}
	var defeats []string
	if table.Details, defeats, err = s.simulate(ctx, p); err != nil {
		return nil, err
	}
	table.Notes = append([]string{verdict(table, scores, judge.Routable, defeats)}, s.notes(p)...)
	return table, nil
}

func (s *scenario) notes(p *policy) []string {
	notes := []string{
		fmt.Sprintf("Routes are scored as M/M/1/K queues, exactly, and %s is the optimum for those, which is not ranked as a baseline. %s gives up a pair whose shortest path is too slow.", closedForm, fewestHops),
		p.fitNote(),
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
