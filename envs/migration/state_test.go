package migration

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// slow copies a VNF of line() with 20 of memory in 160 s.
var slow = Timing{SlotS: 100, MoveMB: 4, MoveMbps: 4, WakeS: 100}

func TestASlowMoveWorkedByHand(t *testing.T) {
	m := line()
	m.Timing = slow
	s := m.NewState([]int{1, 1, 2, 2})
	s.Hosts[0] = 0 // which sleeps: 100 s to wake, and 160 s to copy
	for slot, want := range []struct {
		running int
		watts   float64
	}{{running: 1, watts: 100 + 10 + 140 + 120}, {running: 1, watts: 360}, {running: 1, watts: 360}, {running: 0, watts: 360}} {
		got := m.Settle(s, []float64{2, 1}, Down{})
		if s.Running[0] != want.running || math.Abs(got.Watts-want.watts) > 1e-9 || got.Moves != flag(slot == 0) {
			t.Errorf("slot %d: it runs on %d, with %+v", slot, s.Running[0], got)
		}
	}
	if len(s.Moves) > 0 {
		t.Errorf("%+v is still in flight", s.Moves)
	}
}

func TestACopyTakesBandwidth(t *testing.T) {
	for mbps, want := range map[float64]float64{8: 0, 8.1: 0.5} { // beside the chain's 2 Mbit/s, on a link of 10
		m := line()
		m.Timing = Timing{SlotS: 100, MoveMB: 100, MoveMbps: mbps}
		s := m.NewState(m.Start())
		s.Hosts[0] = 1
		if got := m.Settle(s, []float64{2, 1}, Down{}).Violated; got != want {
			t.Errorf("at %v Mbit/s, %v are violated", mbps, got)
		}
	}
}

// triangle is line with a way round its middle node.
func triangle() *Model {
	p := line().Problem
	direct := p.Links[0]
	direct.B = 2
	direct.DelayMS = 12
	p.Links = append(p.Links, direct)
	return NewModel(p)
}

func TestFailuresWorkedByHand(t *testing.T) {
	traffic := Traffic{Chains: 2, Mbps: slices.Repeat([]float64{1}, 16)}
	for name, c := range map[string]struct {
		timing  Timing
		failure Failure
		want    []float64 // from slot 1
	}{
		"a host, with the end of the other chain": {failure: Failure{Index: 1, From: 2, Until: 6}, want: []float64{0, 0.5, 0, 0, 0, 0, 0}},
		"a host, and 120 s to restart":            {timing: slow, failure: Failure{Index: 1, From: 2, Until: 6}, want: []float64{0, 0.5, 0.5, 0, 0, 0, 0}},
		"a link, whose detour is too long":        {failure: Failure{Link: true, Index: 0, From: 2, Until: 4}, want: []float64{0, 0.5, 0.5, 0, 0, 0, 0}},
	} {
		m := triangle()
		m.Timing = c.timing
		m.Failures = Failures{c.failure}
		var got []float64
		for _, s := range m.Play(Never, traffic, 1) {
			got = append(got, s.Violated)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v are violated, want %v", name, got, c.want)
		}
	}
}

func TestDrawnFailuresFollowTheirRates(t *testing.T) {
	const slots = 200_000
	m := line()
	rates := Rates{Node: 200, Link: 100, Repair: 20}
	failures := m.DrawFailures(rates, slots, 1)
	down := map[bool]float64{}
	for _, f := range failures {
		down[f.Link] += float64(f.Until-f.From) / slots
	}
	if math.Abs(down[false]/3-20./220) > 0.006 || math.Abs(down[true]/2-20./120) > 0.01 {
		t.Errorf("nodes are down for %v of the time, and links for %v", down[false]/3, down[true]/2)
	}
	if !slices.Equal(m.DrawFailures(rates, 1000, 1), failures.Before(1000)) {
		t.Error("later slots change earlier failures")
	}
}

func TestNoMethodLeavesAVNFOnAFailedHost(t *testing.T) {
	m, traffic := generated(8, 30, 1)
	o, tuning := tuned(traffic)
	first := func(_ []float32, allowed []bool) int { return slices.Index(allowed, true) }
	randomtest.Check(t, func(t *rapid.T) {
		m.Timing = rapid.SampledFrom([]Timing{{}, slow}).Draw(t, "timing")
		working := rapid.Float64Range(1, 60).Draw(t, "slots between failures")
		m.Failures = m.DrawFailures(Rates{Node: working, Link: working, Repair: 5}, 30, rapid.Uint64().Draw(t, "seed"))
		band := Band{Low: 0.3, High: 0.8}
		plans := []Planner{Never, m.Search(o, tuning), m.Thresholds(o, Thresholds{Band: band, Fill: 0.7}), m.Paper(o, band, first)}
		slot := 1
		known := m
		for hosts, s := range m.Play(plans[rapid.IntRange(0, len(plans)-1).Draw(t, "method")], traffic, slot) {
			failed := slices.ContainsFunc(hosts, func(n int) bool { return !known.Nodes[n].CanHost() })
			if failed && len(known.servers) > 0 || !(s.Cost >= 0 && s.Cost < 3) {
				t.Fatalf("slot %d: %v, with %+v", slot, hosts, s)
			}
			known = m.under(m.Failures.At(slot))
			slot++
		}
	})
}
