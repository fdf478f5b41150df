package upf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

var columns = []report.Column{
	{Key: "pods", Title: "pods", Decimals: 2},
	{Key: "booting", Title: "booting", Decimals: 2},
	{Key: "blocking", Title: "blocking", Decimals: 3, Percent: true},
	{Key: "worst_hour_blocking", Title: "worst hour", Decimals: 1, Percent: true},
	{Key: "pods_at_same_blocking", Title: "pods*", Decimals: 2},
	{Key: "with_booting_at_same_blocking", Title: "with booting*", Decimals: 2},
}

// controllers are the methods of the table that can meet any traffic, the policy first.
func (s *scenario) controllers(t *Trained) []method {
	if !s.Baselines {
		return t.methods[:1]
	}
	return t.methods
}

// methods are those, and any replicas that were recorded with the test traffic.
func (s *scenario) methods(t *Trained) []method {
	if s.Trace.Replicas == "" {
		return s.controllers(t)
	}
	return append(slices.Clip(s.controllers(t)), only("recorded", s.Trace.recorded, 0))
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	trained, err := load(file)
	if err != nil {
		return nil, err
	}
	trial := upf.Evaluation(&s.Pool, s.test, s.seed)
	table := &report.Table{Title: fmt.Sprintf("%s, with a boot of %v and a budget of %g%%", s.title, s.Pool.Boot, 100*s.Pool.MaxBlocking), Columns: columns}
	var own []upf.Outcome
	if s.own != nil { // first, so that a fault in it is not waited for
		if own, err = s.playOwn(ctx, trial); err != nil {
			return nil, err
		}
	}
	if table.Details, err = s.stress(ctx, s.controllers(trained), trained.PeakRate); err != nil {
		return nil, err
	}
	methods := s.methods(trained)
	var policy upf.Tally // in the first two plays, which are enough to read a baseline's curve on
	pair := trial
	pair.Plays = 2
	for i, m := range methods {
		outcomes := trial.Play(ctx, func() upf.Controller { return m.controller(&s.Pool) })
		var matched []report.Estimate
		if i == 0 {
			policy = upf.Total(outcomes[:pair.Plays])
			matched = []report.Estimate{report.Exactly(policy.Count(upf.Running)), report.Exactly(policy.Count(upf.WithBooting))}
		} else {
			matched = match(ctx, pair, m, policy.Blocking())
		}
		tuned := m.tuned[upf.Running]
		table.Rows = append(table.Rows, report.Row{Method: m.name, Settings: tuned.Family.Describe(&s.Pool, tuned.Dial), Figures: figures(outcomes, matched...)})
	}
	notes := []string{
		fmt.Sprintf("± is a 95%% interval over %d draws of the arrivals, the same for every method, for this one trained policy.", trial.Plays),
		"* At the policy's blocking, in the first two draws. A baseline is tuned for that column on training traffic, and then turned to that blocking on this.",
	}
	if s.own != nil {
		table.Rows = append(table.Rows, report.Row{Method: report.Own, Settings: s.own.Name, Figures: figures(own, report.Missing, report.Missing)})
		meetOwn(ctx, table, pair, methods, upf.Total(own[:pair.Plays]))
		notes = append(notes, "† At your controller's blocking, in the first two draws. Each other method is turned to that.")
	}
	table.Notes = append(s.verdict(table), notes...)
	return table, context.Cause(ctx)
}

func figures(outcomes []upf.Outcome, matched ...report.Estimate) []report.Estimate {
	return append([]report.Estimate{
		report.MeanOf(outcomes, upf.Outcome.Pods),
		report.Exactly(upf.Total(outcomes).Booting()),
		report.MeanOf(outcomes, upf.Outcome.Blocking),
		report.Exactly(upf.WorstHour(outcomes)),
	}, matched...)
}

// match reads a baseline's curves of pods against blocking, by each measure, at a blocking.
func match(ctx context.Context, trial upf.Trial, m method, blocking float64) []report.Estimate {
	figures := []report.Estimate{report.Missing, report.Missing}
	var point upf.Point
	for measure, t := range m.tuned {
		if blocking == 0 || !m.hasDial() { // there is no such point, or no way to it
			break
		}
		if measure == 0 || t != m.tuned[0] {
			point = trial.Meet(ctx, t.Family, t.Dial, upf.Goal{Blocking: blocking, Tolerance: upf.ToCompare})
		}
		if point.Reached {
			figures[measure] = report.Exactly(point.Pods[measure])
		}
	}
	return figures
}

// keeps says how a row stands to the budget.
func (s *scenario) keeps(t *report.Table, row int) string {
	if t.Figure(row, "blocking") > s.Pool.MaxBlocking {
		return "MISSES the budget"
	} else if hourly := s.Pool.HourlyBlocking; hourly > 0 && t.Figure(row, "worst_hour_blocking") > hourly {
		return "keeps the overall budget, but MISSES the hourly one"
	}
	return "keeps the budget"
}

// verdict returns the verdict, and then how it would be with booting pods counted.
func (s *scenario) verdict(t *report.Table) []string {
	sentences := []string{fmt.Sprintf("The policy %s.", s.keeps(t, 0)), t.Verdict(report.Contest{Key: "pods_at_same_blocking", Measure: "pod count at the same blocking"})}
	// The policy may block so little that no baseline is turned to it, or that doing so hides the waste.
	cheapest := ""
	fewest := 0.98 * t.Figure(0, "pods")
	for i, row := range t.Rows[1:] {
		if pods := t.Figure(i+1, "pods"); pods < fewest && t.Figure(i+1, "blocking") <= s.Pool.MaxBlocking {
			cheapest = row.Method
			fewest = pods
		}
	}
	if cheapest != "" {
		sentences = append(sentences, fmt.Sprintf("As it is set, %s wins: it keeps the overall budget with %.1f%% fewer pods.", cheapest, 100*(1-fewest/t.Figure(0, "pods"))))
	}
	if s.own != nil {
		sentences = append(sentences, s.ownVerdict(t)...)
	}
	said := func(all ...string) []string {
		return slices.DeleteFunc(all, func(text string) bool { return text == "" })
	}
	return said(strings.Join(said(sentences...), " "), t.Verdict(report.Contest{Key: "with_booting_at_same_blocking", Measure: "pod count with booting ones"}))
}

// stress plays what no trace shows: a surge beyond its peak, and the loss of pods.
func (s *scenario) stress(ctx context.Context, methods []method, trainedPeak float64) (*report.Table, error) {
	mean := s.test.MeanRate()
	peak := max(trainedPeak, float64(slices.Max(s.test.Rates)))
	t := &report.Table{
		Title: fmt.Sprintf("Blocking in the %v after a surge from the mean rate to %g times the peak, and after %g%% of the pods fail",
			s.Pool.StressTime(), upf.SurgeFactor, 100*upf.LossShare),
		Columns: []report.Column{{Key: "surge_blocking", Title: "surge", Decimals: 2, Percent: true}, {Key: "loss_blocking", Title: "loss of pods", Decimals: 2, Percent: true}},
	}
	for _, m := range methods {
		t.Rows = append(t.Rows, report.Row{Method: m.name})
	}
	if s.own != nil {
		t.Rows = append(t.Rows, report.Row{Method: report.Own})
	}
	for _, trial := range []upf.Trial{upf.Surge(&s.Pool, mean, peak, s.seed), upf.Loss(&s.Pool, mean, s.seed)} {
		for i := range t.Rows {
			var outcomes []upf.Outcome
			var err error
			if i < len(methods) {
				outcomes = trial.Play(ctx, func() upf.Controller { return methods[i].controller(&s.Pool) })
			} else if outcomes, err = s.playOwn(ctx, trial); err != nil {
				return nil, err
			}
			t.Rows[i].Figures = append(t.Rows[i].Figures, report.MeanOf(outcomes, upf.Outcome.Blocking))
		}
	}
	return t, nil
}
