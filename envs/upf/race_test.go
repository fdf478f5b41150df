package upf

import (
	"context"
	"math"
	"sync/atomic"
	"testing"
)

func TestARaceFindsAsGoodASettingInFewerPlays(t *testing.T) {
	var plays atomic.Int64
	trial := Trial{Settings: paperPool(), Traffic: Traffic{RowSeconds: 1800, Rates: []float32{90, 100, 120, 110}}, Seed: 1, Plays: 48, Spread: true, Seconds: 300}
	trial.Player = func(ctx context.Context, t Trial, family Family, dial float64) []Outcome {
		plays.Add(int64(len(t.Numbers())))
		t.Player = nil
		return t.Try(ctx, family, dial)
	}
	first := Erlang{Weight: 1}
	variants := axis(func(e *Erlang) *float64 { return &e.Weight }, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)(first)
	full := &search[Erlang]{trial: trial, points: map[Erlang]Point{}}
	full.meet(t.Context(), 0, first)

	plays.Store(0)
	raced := newRace(trial, first, full.points[first]).improve(t.Context(), variants, first, Running)
	racePlays := plays.Swap(0)
	full.meet(t.Context(), full.points[first].Dial, variants...)
	least := math.Inf(1)
	for _, point := range full.points {
		least = min(least, point.Pods[Running])
	}
	if got := full.points[raced].Pods[Running]; got > 1.002*least || 2*racePlays > plays.Load() {
		t.Errorf("the race found %v pods in %d plays, and trying every setting %v in %d", got, racePlays, least, plays.Load())
	}
}

func TestBlockingThatComesInOneBurstIsNotRaced(t *testing.T) {
	trial := Trial{Settings: paperPool(), Traffic: steadyRate(100), Plays: 48}
	point := Point{Reached: true, outcomes: make([]Outcome, trial.Plays)}
	for i := range point.outcomes {
		point.outcomes[i].Tally = Tally{Seconds: 1, Arrivals: 1e5, Blocked: 1000}
	}
	even := newRace(trial, HPA{}, point)
	point.outcomes[7].Blocked = 1e4
	if even == nil || newRace(trial, HPA{}, point) != nil {
		t.Error("only the even trial should be raced")
	}
}
