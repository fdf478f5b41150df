package upf

import (
	"context"
	"math"

	"github.com/troupe/troupe/envs/upf"
)

// A judge compares corrected rules on held-out traffic, at one blocking.
type judge struct {
	trial  upf.Trial
	target []upf.Outcome // of the rule, at the aim
}

func newJudge(ctx context.Context, trial upf.Trial, rule upf.Corrected) judge {
	return judge{trial: trial, target: networks{}.tickets(trial).AtAim(ctx, rule)}
}

// pods returns those that a controller needs in each play to block as much as the target.
// It returns nil if it cannot do that, or if it then overspends an hourly budget that the target keeps.
func (j judge) pods(ctx context.Context, m networks, controller upf.Corrected) []float64 {
	pool := j.trial.Settings
	controller.NoAccount = true
	match := m.tickets(j.trial).Match(ctx, controller, 0, j.target)
	if match == nil || pool.HourlyBlocking > 0 && match.WorstHour > max(pool.HourlyBlocking, upf.WorstHour(j.target)) {
		return nil
	}
	return match.Pods[pool.Measure()]
}

// negligible is a lead for which a correction is not preferred.
const negligible = 0.001

// lead returns the share of an incumbent's pods that a challenger saves, less what may be
// luck. Either may be nil.
func lead(challenger, incumbent []float64) float64 {
	const doubt = 0.5 // standard errors
	if challenger == nil || incumbent == nil {
		return 0
	}
	var all, saved, squares float64
	for i, pods := range incumbent {
		difference := pods - challenger[i]
		all += pods
		saved += difference
		squares += float64(difference * difference)
	}
	plays := float64(len(incumbent))
	variance := max(squares-saved*saved/plays, 0) / max(plays-1, 1)
	return (saved - float64(doubt*math.Sqrt(plays*variance))) / all
}
