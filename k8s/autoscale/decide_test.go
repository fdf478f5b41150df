package autoscale

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/random/randomtest"
)

var pool = upf.Settings{Slots: 8, MinPods: 2, MaxPods: 100, MaxBlocking: 0.01, Session: time.Second, DecideEvery: time.Second}

func wants(replicas int) upf.Controller { return func(upf.Reading) int { return replicas } }

func TestSafetyRules(t *testing.T) {
	sound, doubtful, blind := measurement{}, measurement{doubt: "a pod is silent"}, measurement{doubt: "no answer", blind: true}
	for name, c := range map[string]struct {
		replicas, wanted, step int
		m                      measurement
		want                   int
	}{
		"asking for 89 yields 89":              {88, 89, 0, sound, 89},
		"out in one go":                        {10, 70, 0, sound, 70},
		"in by one":                            {89, 88, 0, sound, 88},
		"in by a tenth, rounded up":            {41, 2, 0, sound, 36},
		"in by the given step":                 {41, 2, 2, sound, 39},
		"not to fewer slots than sessions":     {40, 30, 0, measurement{sessions: 305}, 39},
		"sessions alone do not scale out":      {40, 30, 0, measurement{sessions: 900}, 40},
		"not past the maximum":                 {99, 150, 0, sound, 100},
		"not past the minimum":                 {3, 0, 5, sound, 2},
		"down to the maximum by steps":         {150, 100, 0, sound, 135},
		"but not past the sessions":            {150, 100, 0, measurement{sessions: 1160}, 145},
		"in doubt, not in":                     {40, 30, 0, doubtful, 40},
		"in doubt, not even to the maximum":    {150, 100, 0, doubtful, 150},
		"in doubt, out":                        {40, 50, 0, doubtful, 50},
		"blind, not in":                        {40, 30, 0, blind, 40},
		"blind, not out":                       {40, 50, 0, blind, 40},
		"blind, but up to the minimum":         {1, 50, 0, blind, 2},
		"a service that is off stays that way": {0, 50, 0, sound, 0},
	} {
		d := decider{pool: pool, peakRate: 500, maxScaleIn: c.step, policy: wants(c.wanted), erlang: wants(0)}
		if got := d.decide(c.replicas, c.replicas, c.m); got != (decision{replicas: c.want}) {
			t.Errorf("%s: got %+v, want %d", name, got, c.want)
		}
	}
}

func TestASilentFrontEndIsMissedForAWhile(t *testing.T) {
	d, doubted := decider{pool: pool}, 0
	d.miss(&measurement{frontEnds: 3})
	for range 3600 {
		m := measurement{frontEnds: 2}
		if d.miss(&m); m.doubt != "" {
			doubted++
		}
	}
	if doubted != 900 {
		t.Errorf("it was missed for %d s", doubted)
	}
}

func TestNoControllerCanBreakTheRules(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(0, 200)
		wild := func(upf.Reading) int { return rapid.IntRange(-10, 1000).Draw(t, "wanted") }
		d := decider{pool: pool, peakRate: 500, maxScaleIn: 3, policy: wild, erlang: wild}
		for range 10 {
			replicas, load := 1+count.Draw(t, "replicas"), rapid.Float64Range(0, maxValue)
			m := measurement{load.Draw(t, "sessions"), load.Draw(t, "requests"), load.Draw(t, "blocked"), rapid.SampledFrom([]string{"", "?"}).Draw(t, "doubt"), false, 0}
			got := d.decide(replicas, count.Draw(t, "ready"), m).replicas
			if got < pool.MinPods || got > max(pool.MaxPods, replicas) || got < replicas-3 || m.doubt != "" && got < replicas {
				t.Fatalf("from %d to %d", replicas, got)
			}
		}
	})
}

func TestReadings(t *testing.T) {
	var seen upf.Reading
	d := decider{pool: pool, peakRate: 500, policy: func(r upf.Reading) int { seen = r; return 0 }, erlang: wants(0)}
	d.pool.DecideEvery = 2 * time.Second
	slow := measurement{sessions: 30, requests: 10.2, blocked: 0.2}
	for i, c := range []struct {
		replicas, ready int
		m               measurement
		want            string // serving, booting, sessions, arrivals, blocked
	}{
		{5, 3, slow, "{3 2 30 20 0}"},
		{5, 5, slow, "{5 0 30 21 1}"}, // the remainders are carried
		{5, 7, slow, "{5 0 30 20 0}"}, // a rolling update's surge is not asked for
		{5, 5, measurement{sessions: 9, requests: 3, doubt: "a pod is silent"}, "{5 0 9 21 0}"},
		{5, 5, measurement{requests: 1, blocked: 4}, "{5 0 0 2 2}"},
		{100, 100, measurement{requests: 100, blocked: 50}, "{100 0 0 200 2}"},
	} {
		if d.decide(c.replicas, c.ready, c.m); fmt.Sprint(seen) != c.want {
			t.Errorf("reading %d is %v, want %s", i, seen, c.want)
		}
	}
}

func TestFallback(t *testing.T) {
	d := decider{pool: pool, peakRate: 500, maxScaleIn: 100, policy: wants(10), erlang: wants(75)}
	for _, c := range []struct {
		rate      float64
		decisions int
		want      decision
	}{
		{500, 50, decision{10, false}},
		{650, 1, decision{10, false}}, // one reading may be chance
		{650, 50, decision{pool.PodsNeeded(650), true}},
		{520, 50, decision{75, true}},
		{490, 50, decision{10, false}},
		{maxValue, 1, decision{100, true}},
	} {
		var got decision
		for range c.decisions {
			got = d.decide(50, 50, measurement{requests: c.rate})
		}
		if got != c.want {
			t.Errorf("after %d decisions at %v: got %+v, want %+v", c.decisions, c.rate, got, c.want)
		}
	}
}
