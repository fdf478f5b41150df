package upf

import (
	"context"
	"slices"
	"time"
)

// Tuned is a family with its dial set.
type Tuned[F Family] struct {
	Family F       `json:"rule"`
	Dial   float64 `json:"dial"`
}

// Best is a family's cheapest settings by each Measure.
type Best[F Family] [2]Tuned[F]

// Baselines are the controllers that a policy has to beat, beside the Rules.
type Baselines struct {
	Erlang     Best[Erlang]     `json:"erlang_b"`
	Kubernetes Best[Kubernetes] `json:"kubernetes"`
	HPA        Best[HPA]        `json:"hpa"`
	Fixed      Best[Fixed]      `json:"fixed"`
}

// TuningSteps is about how many TuneRules has, with TuneBaselines or without: one for each axis and each Measure.
func TuningSteps(lookahead *Lookahead, baselines bool) int {
	const reactiveAxes, dailyRiseAxes, baselinesAxes = 4, 6, 7
	axes := reactiveAxes
	if lookahead != nil {
		axes += dailyRiseAxes
	}
	if baselines {
		axes += baselinesAxes
	}
	return 2 * axes
}

// TuneBaselines finds the cheapest settings of each baseline that meet the aim.
func (t Trial) TuneBaselines(ctx context.Context) Baselines {
	var floors []int // the pods that the quieter rows need
	rates := slices.Sorted(slices.Values(t.Traffic.Rates))
	for _, percent := range []int{0, 20, 40, 60, 80} {
		floors = append(floors, t.Settings.clamp(t.Settings.PodsNeeded(float64(rates[len(rates)*percent/100]))))
	}
	short := t.Short()
	var b Baselines
	together(func() {
		b.Erlang, _ = tune(ctx, t, short, Erlang{Weight: 0.1, Hysteresis: 0.1},
			axis(func(e *Erlang) *float64 { return &e.Headroom }, 0, 0.03, 0.1, 0.3, 1),
			axis(func(e *Erlang) *float64 { return &e.Weight }, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1),
			axis(func(e *Erlang) *float64 { return &e.Hysteresis }, 0, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32))
	}, func() {
		b.Kubernetes, _ = tune(ctx, t, short, Kubernetes{Tolerance: 0.05, Window: time.Minute, MinReplicas: floors[0]},
			axis(func(k *Kubernetes) *time.Duration { return &k.Window }, 0, 30*time.Second, time.Minute, 2*time.Minute, 5*time.Minute, 10*time.Minute, 30*time.Minute, time.Hour),
			axis(func(k *Kubernetes) *int { return &k.MinReplicas }, slices.Compact(floors)...),
			axis(func(k *Kubernetes) *float64 { return &k.Tolerance }, 0, 0.02, 0.05, 0.1, 0.2))
	}, func() {
		b.HPA, _ = tune(ctx, t, short, HPA{Tolerance: 0.1},
			axis(func(h *HPA) *float64 { return &h.Tolerance }, 0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5))
	}, func() {
		b.Fixed, _ = tune(ctx, t, short, Fixed{Scale: t.Settings.MaxPods})
	})
	return b
}

// A TunedRule is a Rule's cheapest settings, and what else is needed to deploy them.
type TunedRule struct {
	Best Best[Rule] `json:"best"`
	Fold float64    `json:"fold"` // as in Mode, of the settings for Settings.Measure
	Pods float64    `json:"pods"` // by that measure, on the training traffic
}

// Mode returns the rule that is cheapest by a measure, without a correction.
func (r *TunedRule) Mode(m Measure) Mode {
	return Mode{Rule: r.Best[m].Family, Dial: r.Best[m].Dial, Fold: r.Fold}
}

// Rules are the baselines that a correction starts from.
type Rules struct {
	Reactive  TunedRule  `json:"reactive"`
	DailyRise *TunedRule `json:"daily_rise,omitempty"` // if the traffic allows a Lookahead
}

// TuneRules finds the cheapest settings of the rules that meet the aim. The Lookahead
// replays the trial's traffic, or is nil.
func (t Trial) TuneRules(ctx context.Context, lookahead *Lookahead) Rules {
	s := t.Settings
	times := func(responses ...float64) (times []time.Duration) {
		for _, share := range responses {
			times = append(times, time.Duration(share*s.response()*float64(time.Second)))
		}
		return times
	}
	smoothings := times(0, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16)
	holds := times(0, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
	axes := []func(Rule) []Rule{
		axis(func(r *Rule) *time.Duration { return &r.Smoothing }, smoothings...),
		axis(func(r *Rule) *float64 { return &r.Band }, 0, 0.1, 0.25, 0.5, 1, 2, 4),
		axis(func(r *Rule) *time.Duration { return &r.Hold }, holds...),
		axis(func(r *Rule) *int { return &r.Quarters }, 0, 1, 2, 3, 4),
	}
	tuned := func(first Rule) TunedRule {
		best, point := tune(ctx, t, t.thorough(), first, axes...)
		return TunedRule{Best: best, Fold: point.Fold(), Pods: point.Pods[s.Measure()]}
	}
	first := newRule(s, t.Traffic)
	first.Smoothing = smoothings[2]
	first.Band = 0.25
	rules := Rules{Reactive: tuned(first)}
	if !hasRoom(rules.Reactive.Best[s.Measure()].Dial) { // the bursts come from too low a load, and before a pod can boot
		rules.Reactive = tuned(first.standingBy(s, t.Traffic))
	}
	if lookahead == nil {
		return rules
	}

	first = rules.Reactive.Best[s.Measure()].Family
	first.Lookahead = lookahead
	first.Rise = 1
	first.Blur = 1
	axes = append(axes,
		axis(func(r *Rule) *float64 { return &r.Rise }, 0.25, 0.5, 0.75, 1, 1.25, 1.5),
		axis(func(r *Rule) *int { return &r.Blur }, 0, 1, 2))
	rules.DailyRise = new(tuned(first))
	return rules
}

// axis returns a function that gives a family with each value of one field, in order.
func axis[F, V any](field func(*F) *V, values ...V) func(F) []F {
	return func(family F) (variants []F) {
		for _, value := range values {
			*field(&family) = value
			variants = append(variants, family)
		}
		return variants
	}
}
