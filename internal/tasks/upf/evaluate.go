package upf

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
)

var columns = []report.Column{
	{Key: "pods", Title: "pods", Decimals: 2, Meaning: "The mean number of pods that run. Fewer is better."},
	{Key: "booting", Title: "booting pods", Decimals: 2, Meaning: "The mean number that are starting, and cannot serve yet."},
	{Key: "blocking", Title: "blocking", Decimals: 3, Percent: true, Meaning: "The share of new sessions that found no room."},
	{Key: "worst_hour_blocking", Title: "blocking in the worst hour", Decimals: 1, Percent: true, Meaning: "That share in the hour in which it was highest."},
	{Key: "pods_at_same_blocking", Title: "pods at the same blocking", Decimals: 2, Meaning: "The pods that a method needs once it is adjusted to block as much as the policy. This is the fair comparison. A dash means that it cannot be adjusted so."},
	{Key: "with_booting_at_same_blocking", Title: "the same with booting pods", Decimals: 2, Meaning: "That figure, counting the booting pods too."},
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
	return append(slices.Clip(s.controllers(t)), only(recorded, compare.Reference, s.Trace.recorded, 0))
}

// A result is a method's plays of a trial, as it is set.
type result struct {
	method
	outcomes []upf.Outcome
}

// playEach plays some methods, all at once.
func playEach(ctx context.Context, trial upf.Trial, methods []method) []result {
	results := make([]result, len(methods))
	var playing sync.WaitGroup
	for i, m := range methods {
		playing.Go(func() { results[i] = result{method: m, outcomes: trial.Try(ctx, m.scored(), m.acting.Dial)} })
	}
	playing.Wait()
	return results
}

// playAll plays some methods, and then any controller of the user's own.
func (s *scenario) playAll(ctx context.Context, trial upf.Trial, methods []method) ([]result, error) {
	var own []result
	if s.own != nil { // first, so that a fault in it is not waited for
		outcomes, err := s.playOwn(ctx, trial)
		if err != nil {
			return nil, err
		}
		own = []result{{method: method{name: report.Own, role: compare.Own}, outcomes: outcomes}}
	}
	ctx, end := calls.Show(ctx, "playing the methods", len(methods)*len(trial.Parts()))
	defer end()
	return append(playEach(ctx, trial, methods), own...), context.Cause(ctx)
}

func (r result) pods(measure upf.Measure) []float64 {
	var pods []float64
	for _, o := range r.outcomes {
		pods = append(pods, o.Count(measure))
	}
	return pods
}

func (r result) blocking() float64 { return upf.Total(r.outcomes).Blocking() }

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	trained, err := load(file)
	if err != nil {
		return nil, err
	}
	ctx, stop := withTickets(ctx)
	defer stop()
	trained = trained.on(ctx, s.test)
	trial := trained.networks.tickets(upf.Evaluation(&s.Pool, s.test, s.seed))
	results, err := s.playAll(ctx, trial, s.methods(trained))
	if err != nil {
		return nil, err
	}
	table := s.table(ctx, trial, results, trained)
	table.Details, err = s.stress(ctx, trained)
	if err != nil {
		return nil, err
	}
	return table, context.Cause(ctx)
}

// otherMeasure introduces the verdict by the measure that the policy was not trained for.
var otherMeasure = [...]string{
	upf.Running:     "The ranks leave out booting pods. If they counted too, and each baseline were tuned anew for that: ",
	upf.WithBooting: "The ranks count booting pods. If they were free, and each baseline were tuned anew for that: ",
}

// table ranks the methods by the measure that the policy was trained for.
func (s *scenario) table(ctx context.Context, trial upf.Trial, results []result, trained *Trained) *report.Table {
	measure := trained.saved.Measure
	matched := atSameBlocking(ctx, trial, results, 0, upf.Running, upf.WithBooting)
	ranked := matched[measure]
	other := matched[upf.WithBooting-measure]
	asSet := asSet(&s.Pool, results, measure)
	shown := columns
	notes := []string{
		fmt.Sprintf("± is a 95%% interval over %d draws of the arrivals, the same for every method, for this one trained policy.", trial.Plays),
		"Each baseline was tuned in training, and the settings in brackets are carried over from there.",
	}
	var yours *compare.Contest
	if s.own != nil {
		yours = atSameBlocking(ctx, trial, results, len(results)-1, measure)[0]
		shown = append(slices.Clip(shown), report.Column{Key: "pods_at_your_blocking", Title: "pods at your blocking", Decimals: 2, Meaning: "The pods that a method needs once it is adjusted to block as much as yours. Your rank is among these."})
		matched = append(matched, yours)
	}
	for i, r := range results {
		ranked.Entries[i].Settings = s.settings(r.method, measure)
		ranked.Entries[i].Figures = figures(r.outcomes)
		for _, contest := range matched {
			ranked.Entries[i].Figures = append(ranked.Entries[i].Figures, meanPods(contest.Entries[i]))
		}
	}

	if !anyMatched(ranked) { // no baseline can block as little as the policy, so they are ranked as they are set
		ranked.Measures[0].Given = asSet.Measures[0].Given
		for i, e := range asSet.Entries {
			ranked.Entries[i].Samples = e.Samples
			ranked.Entries[i].Excess = e.Excess
		}
		if yours != nil {
			ranked.Entries[len(results)-1].Samples = nil // it is judged below
		}
	}

	table := ranked.Table(fmt.Sprintf("%s, with pods that take %v to boot", s.title, inWords(s.Pool.Boot)), shown)
	table.Verdict = verdict(ranked, asSet, results, trained.Deployed)
	if yours != nil {
		if yours.OwnVerdict() == "" {
			yours = asSet
		}
		table.Verdict.Yours = report.Sentences(table.Verdict.Yours, yours.OwnVerdict())
		copyOwnRank(table, yours)
	}

	policyKeeps := ranked.Entries[0].Excess <= 0
	if anyMatched(other) && policyKeeps {
		table.Notes = append(table.Notes, otherMeasure[measure]+other.BaselineVerdict())
	}
	if !policyKeeps && results[0].blocking() <= s.Pool.MaxBlocking {
		table.Verdict.Limit = report.Sentences(table.Verdict.Limit, "It is the hourly budget that the policy misses. It keeps the overall one.")
	}
	if trained.saved.Imitation {
		table.Verdict.Learning = report.Sentences(table.Verdict.Learning, "The policy began as a copy of the tuned rule, reactive. In validation, training saved less than 0.1% of the pods beyond that.")
	}
	if ranked.Winner() == fixed {
		table.Verdict.Deployed = report.Sentences(table.Verdict.Deployed, "Training never deploys a fixed pool, which could not follow traffic that grows. --method fixed does.")
	}
	table.Notes = append(table.Notes, notes...)
	return table
}

// copyOwnRank gives the user's controller, in a table's last row, the rank that it has in another contest.
func copyOwnRank(table *report.Table, contest *compare.Contest) {
	last := len(table.Rows) - 1
	from := contest.Table("", nil).Rows[last].Figures
	to := table.Rows[last].Figures
	to[len(to)-1] = from[len(from)-1]
}

func (s *scenario) settings(m method, measure upf.Measure) string {
	if m.role == compare.Own {
		return s.own.Name
	}
	tuned := m.tuned[measure]
	return tuned.Family.Describe(&s.Pool, tuned.Dial)
}

func figures(outcomes []upf.Outcome) []report.Estimate {
	return []report.Estimate{
		report.MeanOf(outcomes, upf.Outcome.Pods),
		report.Exactly(upf.Total(outcomes).Booting()),
		report.MeanOf(outcomes, upf.Outcome.Blocking),
		report.Exactly(upf.WorstHour(outcomes)),
	}
}

// stress plays what no trace shows: a surge beyond its peak, and the loss of pods.
func (s *scenario) stress(ctx context.Context, trained *Trained) (*report.Table, error) {
	mean := s.test.MeanRate()
	peak := max(trained.PeakRate, float64(slices.Max(s.test.Rates)))
	t := &report.Table{Title: fmt.Sprintf("A stress test: blocking in the %v after a surge from the mean rate to %g times the peak, and after %g%% of the pods fail",
		inWords(s.Pool.StressTime()), upf.SurgeFactor, 100*upf.LossShare)}
	for _, blow := range []struct {
		key, title string
		trial      upf.Trial
	}{
		{key: "surge", title: "surge", trial: upf.Surge(&s.Pool, mean, peak, s.seed)},
		{key: "loss", title: "loss of pods", trial: upf.Loss(&s.Pool, mean, s.seed)},
	} {
		results, err := s.playAll(ctx, trained.networks.tickets(blow.trial), s.controllers(trained))
		if err != nil {
			return nil, err
		}
		t.Columns = append(t.Columns,
			report.Column{Key: blow.key + "_blocking", Title: "blocking after a " + blow.title, Decimals: 2, Percent: true,
				Family: "blocking", Meaning: "The share of new sessions that found no room in that time. Lower is better."},
			report.Column{Key: blow.key + "_over_policy", Title: "minus the policy's", Decimals: 2, Percent: true,
				Meaning: "The difference in percentage points. Above 0, the trained policy is ahead."})
		contest := compare.Contest{Measures: []compare.Measure{{Name: "blocking"}}}
		for i, r := range results {
			var blocking []float64
			for _, o := range r.outcomes {
				blocking = append(blocking, o.Blocking())
			}
			contest.Entries = append(contest.Entries, compare.Entry{Name: r.name, Role: r.role, Samples: [][]float64{blocking}})
			if i == len(t.Rows) {
				t.Rows = append(t.Rows, report.Row{Method: r.name, Label: glossary.Row(r.name).Label})
			}
			t.Rows[i].Figures = append(t.Rows[i].Figures, report.Mean(blocking), contest.Difference(i, 0))
		}
	}
	return t, nil
}
