package upf

import (
	"fmt"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/eval/report"
)

// verdict is that of the methods at the same blocking, but for what only the methods as they are set can say.
func verdict(ranked, asSet *compare.Contest, results []result, deployed string) report.Verdict {
	v := ranked.Verdict()
	plain := asSet.Verdict()
	if ranked.Against(kubernetes) == "" && asSet.Against(kubernetes) != "" { // it cannot block as little as the policy
		v.Headline = plain.Headline
		v.Today = plain.Today
		v.Rival = ranked.BaselineVerdict()
	}
	if i := slices.IndexFunc(results, func(r result) bool { return r.name == recorded }); i >= 0 {
		v.Today = "The recorded scaling is what you ran, as your trace has it."
		v.Also = v.Headline
		v.Headline = fmt.Sprintf("%s It blocks %.2f%% of sessions, against %.2f%%.", asSet.Against(recorded), 100*results[0].blocking(), 100*results[i].blocking())
	}
	v.Rival = report.Sentences(v.Rival, waste(asSet))
	v.Limit = plain.Limit
	v.Deployed = deployedMiss(asSet, deployed)
	return v
}

// budget words the limit on blocking.
func budget(pool *upf.Settings) string {
	text := fmt.Sprintf("the blocking budget of %.6g%%", 100*pool.MaxBlocking)
	if pool.HourlyBlocking > 0 {
		text += fmt.Sprintf(", with %.6g%% in any hour", 100*pool.HourlyBlocking)
	}
	return text
}

func budgetUsage(policy result) string {
	return fmt.Sprintf("It blocks %.3f%% of all sessions, and %.1f%% in its worst hour.", 100*policy.blocking(), 100*upf.WorstHour(policy.outcomes))
}

// inWords writes a time in whole minutes, or else in seconds.
func inWords(d time.Duration) string {
	if d > 0 && d%time.Minute == 0 {
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%g s", d.Seconds())
}
