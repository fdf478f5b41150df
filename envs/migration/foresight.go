package migration

import "github.com/troupe/troupe/internal/numeric/detmath"

// Foresight returns Search told the true traffic of each slot, and the model to play it in. There moves are instant and
// their copies free, as if each had been ordered just early enough. It cannot be deployed, and shows how much is left to gain.
// It is no bound: it foresees no failure, and its weights are fixed.
func (m *Model) Foresight(t Traffic) (*Model, Planner) {
	const margin = 0.01 // of each figure, as a spread, without which no move towards more room would pay
	o := &Outlook{Median: t, Spread: NewTraffic(t.Slots(), t.Chains)}
	for i, mbps := range t.Mbps {
		o.Spread.Mbps[i] = margin * mbps
	}
	tuning := &Tuning{Weights: Weights{Energy: 3, Imbalance: 2.5, Risk: 6, Strain: 0.3, Detour: 0.1, Sway: 10}, Brisk: true}
	for i := range tuning.Tail { // a logistic one, which is near the normal
		tuning.Tail[i] = 1 / (1 + detmath.Exp(1.7*float64(leastZ*tailSteps+i)/tailSteps))
	}
	instant := *m
	instant.Timing = Timing{}
	instant.degraded = new(degradations)
	return &instant, instant.Search(o, tuning)
}
