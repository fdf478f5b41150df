package upf

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// A rule that starts from another setting should come out level with itself, within the interval of the plays.
func TestARuleMatchedToItselfNeedsTheSamePods(t *testing.T) {
	const trials, student = 60, 2.365 // for 8 plays
	rule := Erlang{Weight: 0.1, Hysteresis: 0.1}
	outside := 0
	for seed := range uint64(trials) {
		trial := Trial{Settings: paperPool(), Traffic: Traffic{RowSeconds: 300, Rates: []float32{20, 60, 40}}, Seed: seed, Plays: 8, Seconds: 900}
		target := trial.Play(t.Context(), func() Controller { return rule.Controller(trial.Settings, 0) })
		match := trial.Match(t.Context(), rule, 1, target)
		var differences []float64
		for i, o := range target {
			differences = append(differences, match.Pods[Running][i]-o.Pods())
		}
		mean, deviation := stat.MeanStdDev(differences, nil)
		if math.Abs(mean) > 0.02*Total(target).Pods() {
			t.Errorf("seed %d: %v more pods", seed, mean)
		}
		if math.Abs(mean) > student*stat.StdErr(deviation, 8) {
			outside++
		}
	}
	if outside > 7 { // which chance does once in a hundred
		t.Errorf("%d of %d differences are outside their 95%% interval", outside, trials)
	}
}
