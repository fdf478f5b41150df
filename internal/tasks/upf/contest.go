package upf

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
)

// excess is the share by which the overall budget or any hourly one is overspent, whichever is more.
func excess(pool *upf.Settings, blocking, worstHour float64) float64 {
	used := blocking / pool.MaxBlocking
	if pool.HourlyBlocking > 0 {
		used = max(used, worstHour/pool.HourlyBlocking)
	}
	return used - 1
}

// asSet ranks methods by their pods as they were tuned, whatever each blocks within the budget.
func asSet(pool *upf.Settings, results []result, measure upf.Measure) *compare.Contest {
	pods := measures[measure]
	pods.Given = "as each is set"
	contest := &compare.Contest{Measures: []compare.Measure{pods}, Glossary: glossary, Limit: budget(pool), Usage: budgetUsage(results[0])}
	for _, r := range results {
		contest.Entries = append(contest.Entries, compare.Entry{
			Name:    r.name,
			Role:    r.role,
			Samples: [][]float64{r.pods(measure)},
			Excess:  excess(pool, r.blocking(), upf.WorstHour(r.outcomes)),
		})
	}
	return contest
}

// waste names any baseline that keeps the budget with clearly fewer pods than the policy.
// The policy may block so little that no baseline can be adjusted to it, or that doing so hides the waste.
func waste(asSet *compare.Contest) string {
	const clearly = 0.02
	winner := asSet.Winner()
	for _, e := range asSet.Entries {
		saved := 1 - meanPods(e).Value/meanPods(asSet.Entries[0]).Value
		if e.Name == winner && e.Excess <= 0 && saved > clearly {
			return fmt.Sprintf("As it is set, %s wins: it keeps the budget with %.1f%% fewer pods.", glossary.Row(winner).Called(), 100*saved)
		}
	}
	return ""
}

// deployedMiss says if a deployed baseline misses the budget, which adjusting it to the policy's blocking hides.
func deployedMiss(asSet *compare.Contest, deployed string) string {
	for _, e := range asSet.Entries[1:] {
		if e.Name == deployed && e.Excess > 0 {
			return fmt.Sprintf("As it is set and deployed, %s MISSES the budget.", glossary.Row(deployed).Called())
		}
	}
	return ""
}

func meanPods(e compare.Entry) report.Estimate {
	if e.Samples == nil {
		return report.Missing
	}
	return report.Exactly(report.Mean(e.Samples[0]).Value)
}

var measures = [...]compare.Measure{
	upf.Running:     podMeasure("pods"),
	upf.WithBooting: podMeasure("pods (booting ones too)"),
}

func podMeasure(pods string) compare.Measure {
	return compare.Measure{
		Name:       pods,
		Verb:       "uses",
		Less:       "fewer " + pods,
		More:       "more " + pods,
		Given:      "at the same blocking",
		Difference: report.Column{Key: "pods_over_policy", Decimals: 2},
	}
}

// atSameBlocking adjusts each method until it blocks as much as one of them, the target, and
// returns a contest for each of some measures. A method that cannot be adjusted has no samples.
func atSameBlocking(ctx context.Context, trial upf.Trial, results []result, target int, by ...upf.Measure) []*compare.Contest {
	found := make([][len(measures)]*upf.Match, len(results))
	var searches []func()
	for i, r := range results {
		if i == target || r.role == compare.Reference || r.role == compare.Own { // the last two have no dial
			continue
		}
		for _, measure := range by {
			if tuned := r.tuned[measure]; measure == by[0] || !r.tunedAlike() {
				searches = append(searches, func() { found[i][measure] = trial.Match(ctx, tuned.Family, tuned.Dial, results[target].outcomes) })
			}
		}
	}
	counter := progress.Count(ctx, "adjusting the methods to the same blocking", len(searches))
	defer counter.End()
	var matching sync.WaitGroup
	for _, search := range searches {
		matching.Go(func() {
			search()
			counter.Step()
		})
	}
	matching.Wait()
	for i, r := range results {
		if r.tunedAlike() {
			found[i][upf.WithBooting-by[0]] = found[i][by[0]]
		}
	}

	var contests []*compare.Contest
	for _, measure := range by {
		contest := asSet(trial.Settings, results, measure)
		contest.Measures = []compare.Measure{measures[measure]}
		targetKeeps := contest.Entries[target].Excess <= 0
		for i := range contest.Entries {
			entry := &contest.Entries[i]
			switch match := found[i][measure]; {
			case i == target:
			case match == nil:
				entry.Samples = nil
			default:
				entry.Samples = [][]float64{match.Pods[measure]}
				if targetKeeps { // then so does a method that blocks as much, unless by the hour
					entry.Excess = excess(trial.Settings, results[target].blocking(), match.WorstHour)
				}
			}
		}
		contests = append(contests, contest)
	}
	return contests
}

// anyMatched reports whether some baseline has samples in a contest at the same blocking.
func anyMatched(contest *compare.Contest) bool {
	return slices.ContainsFunc(contest.Entries, func(e compare.Entry) bool { return e.Role == compare.Baseline && e.Samples != nil })
}
