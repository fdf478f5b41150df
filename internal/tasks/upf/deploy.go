package upf

import (
	"context"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/random"
)

// alternatives may be deployed in place of the policy. A fixed pool is not among them,
// since no feedback could make it keep the budget once the traffic grows.
var alternatives = []string{reactive, dailyRise, erlangB, kubernetes, hpa}

// winner returns the method to deploy: a baseline if it needs fewer pods than the policy,
// both as it is set and at the same blocking, or if it keeps the budget and the policy does not.
// It plays a trial of the validation traffic, with other arrivals than those that they were all tuned on.
func (s *scenario) winner(ctx context.Context, trial upf.Trial, t *Trained) string {
	ctx, end := calls.Show(ctx, "picking the method to deploy", 0)
	defer end()
	trial.Seed = uint64(random.New(trial.Seed, "deployment"))
	measure := t.saved.Measure
	methods := []method{t.methods[0]}
	for _, m := range t.methods {
		if slices.Contains(alternatives, m.name) {
			m.deployed = true
			methods = append(methods, m)
		}
	}
	results := playEach(ctx, trial, methods)
	policy := results[0]
	entries := make([]*compare.Entry, len(results))
	entries[0] = new(s.candidate(policy, measure))
	policyKeeps := entries[0].Excess <= 0
	var matching sync.WaitGroup
	if learned, isPPO := policy.acting.Family.(upf.Learned); isPPO && policyKeeps {
		// It is adjusted as the baselines are. In short plays its feedback has not settled, and costs pods that it would not cost for long.
		learned.Gain = 0
		matching.Go(func() {
			if match := trial.Match(ctx, learned, policy.acting.Dial, policy.outcomes); match != nil {
				entries[0].Samples = [][]float64{match.Pods[measure]}
			}
		})
	}
	for i, baseline := range results[1:] {
		if policyKeeps && upf.Total(baseline.outcomes).Count(measure) >= upf.Total(policy.outcomes).Count(measure) {
			continue
		}
		entry := new(s.candidate(baseline, measure))
		entries[1+i] = entry
		if !policyKeeps {
			continue
		}
		matching.Go(func() {
			tuned := baseline.tuned[measure]
			if match := trial.Match(ctx, tuned.Family, tuned.Dial, policy.outcomes); match != nil {
				entry.Samples = [][]float64{match.Pods[measure]}
			}
		})
	}
	matching.Wait()
	contest := compare.Contest{Measures: []compare.Measure{measures[measure]}}
	for _, entry := range entries {
		if entry != nil {
			contest.Entries = append(contest.Entries, *entry)
		}
	}
	return contest.Winner()
}

// candidate counts only a miss that chance cannot account for, since every method aims just under the budget.
func (s *scenario) candidate(r result, measure upf.Measure) compare.Entry {
	arrivals := max(upf.Total(r.outcomes).Arrivals, 1) / float64(len(r.outcomes))
	blocking := r.blocking()
	chance := report.MeanOf(r.outcomes, func(o upf.Outcome) float64 { return (o.Blocked - float64(blocking*o.Arrivals)) / arrivals }).Margin
	worstHour := report.MeanOf(r.outcomes, func(o upf.Outcome) float64 { return o.WorstHour })
	return compare.Entry{
		Name:    r.name,
		Role:    r.role,
		Samples: [][]float64{r.pods(measure)},
		Excess:  excess(&s.Pool, blocking-chance, worstHour.Value-worstHour.Margin),
	}
}
