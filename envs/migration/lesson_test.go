package migration

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/numeric/evolution"
)

// taught returns a lesson's dials, as a learner and its actors would.
func taught(l *Lesson) []float64 {
	state := l.Evolution.Initial()
	places := make([]Place, evolution.Shards)
	for round := range l.Evolution.Rounds() {
		trials := make([]*evolution.Trial, evolution.Shards)
		for shard := range trials {
			trials[shard] = l.Try(state.Weights, &places[shard], round, shard)
		}
		l.Evolution.Update(&state, round, trials)
		l.Reprice(state.Weights, round, trials)
	}
	return state.Weights
}

// waves is traffic that rises and falls by a third every 48 slots.
func waves(m *Model, slots int) Traffic {
	t := NewTraffic(slots, len(m.Chains))
	for i := range t.Mbps {
		t.Mbps[i] = m.typicalMbps() * (1 + math.Sin(float64(i/t.Chains)*math.Pi/24)/3)
	}
	return t
}

// With slow moves and a forecast that lags, the search is late for every rise. The trend can tell it so.
func TestAWorthLearnsToMoveAheadOfARise(t *testing.T) {
	m, _ := generated(12, 1, 2)
	m.Timing = Timing{SlotS: 300, MoveMB: 4, MoveMbps: 1, WakeS: 600}
	traffic := waves(m, 400)
	o := Persistence(traffic, 0)
	search := m.NewLesson(traffic, &o, 1, 1)
	lesson := search.Further(search.Evolution.Start, 256)
	x := taught(lesson)
	if !slices.Equal(x[:priceDial], search.Evolution.Start[:priceDial]) {
		t.Errorf("learning the worth has turned the search's dials to %v", x[:priceDial])
	}
	tuning, worth := lesson.Dials(x)
	before := m.trial(t.Context(), traffic, m.Search(&o, &tuning))
	after := m.trial(t.Context(), traffic, m.Foreseeing(&o, &tuning, &worth))
	if !(after.Cost < 0.98*before.Cost) {
		t.Errorf("the search has %+v, and with its worth %+v", before, after)
	}
}

func TestAnUntrainedWorthIsTheSearch(t *testing.T) {
	m, traffic := generated(12, 100, 2)
	m.Timing = slow
	o, tuning := tuned(traffic)
	tuning.Brisk = true
	if got, want := m.trial(t.Context(), traffic, m.Foreseeing(o, tuning, new(Worth))), m.trial(t.Context(), traffic, m.Search(o, tuning)); got != want {
		t.Errorf("%+v, want %+v", got, want)
	}
}

func TestTuningFollowsTheLimitOnViolations(t *testing.T) {
	m, traffic := generated(10, 400, 2)
	o := Persistence(traffic, 0.3)
	var violated []float64
	for _, limit := range []float64{0.001, 0.2} {
		m.MaxViolated = limit
		lesson := m.NewLesson(traffic, &o, 128, 1)
		x := taught(lesson)
		tuning, _ := lesson.Dials(x)
		s, _ := m.searchTrial(t.Context(), traffic, &o, tuning)
		violated = append(violated, s.Violated)
		if raised := x[priceDial] > 0.5; raised != (limit < 0.01) {
			t.Errorf("under a limit of %v the price is %v", limit, math.Exp(x[priceDial]))
		}
	}
	if violated[0] >= violated[1] {
		t.Errorf("the strict and the loose limit violate %v", violated)
	}
}

// A few chains burst here, so an even spread of the load is far from the best.
func TestTheBriskMenuLosesLittle(t *testing.T) {
	for _, size := range [][2]int{{PaperNodes, 400}, {2 * districtSize, 60}} {
		m, traffic := widened(size[0], size[1])
		o, tuning := tuned(traffic)
		full := m.trial(t.Context(), traffic, m.Search(o, tuning))
		tuning.Brisk = true
		if brisk := m.trial(t.Context(), traffic, m.Search(o, tuning)); brisk.Cost > 1.03*full.Cost {
			t.Errorf("on %d nodes the brisk menu costs %v, and the full one %v", size[0], brisk.Cost, full.Cost)
		}
	}
}

func TestAThoroughMenuOffersMoreInOneDistrictOnly(t *testing.T) {
	for nodes, wantMore := range map[int]bool{PaperNodes: true, 2 * districtSize: false} {
		m, traffic := widened(nodes, 20)
		o, tuning := tuned(traffic)
		tuning.Brisk = true
		offered := func() (count int) {
			plan := newMenu(m, tuning).planner(o, func(u *menu) int {
				count += len(u.changes)
				return cheapest(u)
			})
			m.trial(t.Context(), traffic, plan)
			return count
		}
		sparing := offered()
		tuning.Thorough = true
		thorough := offered()
		if wantMore && thorough <= sparing || !wantMore && thorough != sparing {
			t.Errorf("on %d nodes a thorough menu offers %d changes, and a sparing one %d", nodes, thorough, sparing)
		}
	}
}

func TestTrialsShortenAsTheNetworkGrows(t *testing.T) {
	for vnfs, want := range map[int]int{1: 48, 160: 48, 240: 32, 320: 24, 2400: 24, 3600: 16, 4800: 12, 10_000: 12} {
		m := &Model{vnfs: make([]vnf, vnfs)}
		if got := m.trialSlots(); got != want {
			t.Errorf("a trial on %d VNFs has %d slots, want %d", vnfs, got, want)
		}
	}
}

func TestEachNodeAndLinkIsInOneDistrict(t *testing.T) {
	m, _ := generated(2*districtSize+1, 1, 1)
	for _, division := range m.divisions() {
		var all district
		for _, d := range division {
			all.servers = append(all.servers, d.servers...)
			all.links = append(all.links, d.links...)
			if len(d.servers) > districtSize || len(d.servers) < districtSize/2 {
				t.Errorf("a district has %d nodes", len(d.servers))
			}
		}
		slices.Sort(all.servers)
		slices.Sort(all.links)
		if !slices.Equal(all.servers, slices.Sorted(slices.Values(m.servers))) || !slices.Equal(all.links, m.everywhere().links) {
			t.Errorf("the districts have %v", all)
		}
	}
}

func TestForesightBeatsTheSearchAndViolatesNothing(t *testing.T) {
	m, traffic := widened(PaperNodes, 300)
	m.Timing = slow
	o, tuning := tuned(traffic)
	instant, plan := m.Foresight(traffic)
	if got, search := instant.trial(t.Context(), traffic, plan), m.trial(t.Context(), traffic, m.Search(o, tuning)); got.Cost > 0.9*search.Cost || got.Violated > 0.001 {
		t.Errorf("foresight has %+v, and the search %+v", got, search)
	}
}

// widened is generated with links as wide as a scenario's.
func widened(nodes, slots int) (*Model, Traffic) {
	m, traffic := generated(nodes, slots, 3)
	m.Widen(convert[int](m.everywhere().links), true)
	return m, traffic
}

// BenchmarkDecision shows how a decision grows with the network, on either menu.
func BenchmarkDecision(b *testing.B) {
	const settling, slots = 30, 60
	for _, nodes := range []int{PaperNodes, 220, 1000} {
		m, traffic := widened(nodes, settling+slots)
		o, tuning := tuned(traffic)
		for _, brisk := range []bool{true, false} {
			b.Run(fmt.Sprintf("nodes=%d/brisk=%t", nodes, brisk), func(b *testing.B) {
				tuning.Brisk = brisk
				tuning.Thorough = true
				plan := m.Search(o, tuning)
				play := func(s *State, from, until int) {
					for slot := from; slot < until; slot++ {
						m.Decide(plan, slot, s)
						m.Settle(s, traffic.Row(slot), Down{})
					}
				}
				settled := m.NewState(m.Start())
				play(settled, 0, settling)
				for b.Loop() {
					play(settled.Clone(), settling, settling+slots)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*slots), "µs/slot")
			})
		}
	}
}
