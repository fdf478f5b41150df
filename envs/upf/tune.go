package upf

import (
	"context"
	"math"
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

// Baselines are the controllers that a policy has to beat.
type Baselines struct {
	Erlang     Best[Erlang]     `json:"erlang_b"`
	Kubernetes Best[Kubernetes] `json:"kubernetes"`
	HPA        Best[HPA]        `json:"hpa"`
	Fixed      Best[Fixed]      `json:"fixed"`
}

// TuneBaselines finds the cheapest settings of each baseline that meet the aim.
func (t Trial) TuneBaselines(ctx context.Context) Baselines {
	var floors []int // the pods that the quieter rows need
	rates := slices.Sorted(slices.Values(t.Traffic.Rates))
	for _, percent := range []int{0, 20, 40, 60, 80} {
		floors = append(floors, t.Settings.clamp(t.Settings.PodsNeeded(float64(rates[len(rates)*percent/100]))))
	}
	return Baselines{
		Erlang: tune(ctx, t, Erlang{Weight: 0.1, Hysteresis: 0.1},
			axis(func(e *Erlang) *float64 { return &e.Weight }, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1),
			axis(func(e *Erlang) *float64 { return &e.Hysteresis }, 0, 0.1, 0.25, 0.5, 1, 2, 4, 8)),
		Kubernetes: tune(ctx, t, Kubernetes{Tolerance: 0.05, Window: time.Minute, MinReplicas: floors[0]},
			axis(func(k *Kubernetes) *time.Duration { return &k.Window }, 0, 30*time.Second, time.Minute, 2*time.Minute, 5*time.Minute, 10*time.Minute, 30*time.Minute),
			axis(func(k *Kubernetes) *int { return &k.MinReplicas }, slices.Compact(floors)...),
			axis(func(k *Kubernetes) *float64 { return &k.Tolerance }, 0, 0.02, 0.05, 0.1, 0.2)),
		HPA:   tune(ctx, t, HPA{Tolerance: 0.1}, axis(func(h *HPA) *float64 { return &h.Tolerance }, 0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5)),
		Fixed: tune(ctx, t, Fixed{Scale: t.Settings.MaxPods}),
	}
}

// axis returns a function that gives a family with each value of one field.
func axis[F, V any](field func(*F) *V, values ...V) func(F) []F {
	return func(family F) (variants []F) {
		for _, *field(&family) = range values {
			variants = append(variants, family)
		}
		return variants
	}
}

// tune searches one axis at a time, until none gains anything.
func tune[F interface {
	Family
	comparable
}](ctx context.Context, t Trial, family F, axes ...func(F) []F) (best Best[F]) {
	short := t.Short()
	points := map[F]Point{}
	cost := func(f F, m Measure) float64 {
		p, tried := points[f]
		if !tried {
			p = short.Meet(ctx, f, points[family].Dial, t.Settings.goal(ToCompare))
			points[f] = p
		}
		if !p.Reached && p.Dial > 0 { // it cannot keep the budget
			return math.Inf(1)
		}
		return p.Pods[m]
	}
	for _, m := range []Measure{Running, WithBooting} {
		for gained := true; gained; {
			gained = false
			for _, variants := range axes {
				for _, variant := range variants(family) {
					if cost(family, m) > cost(variant, m) {
						family = variant
						gained = true
					}
				}
			}
		}
		switch {
		case m == Running: // only this one is run as it is set
			best[m] = Tuned[F]{Family: family, Dial: t.Meet(ctx, family, points[family].Dial, t.Settings.goal(toSet)).Dial}
		case family == best[Running].Family:
			best[m] = best[Running]
		default:
			best[m] = Tuned[F]{Family: family, Dial: points[family].Dial}
		}
	}
	return best
}
