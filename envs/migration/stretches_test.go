package migration

import (
	"slices"
	"testing"
)

func TestNothingIsCarriedAcrossAGap(t *testing.T) {
	traffic := Traffic{Chains: 1, Mbps: []float64{10, 10, 10, 30, 30, 20, 40, 40}, Starts: []int{3, 5, 6}}
	want := []float64{0, 10, 10, 10, 30, 30, 20, 40} // a blend across a gap would be 20, 25 or 30
	m := NewModel(Problem{Chains: make([]Chain, 1)})
	measured, _ := m.Record(t.Context(), Sight{Keep: 100, Older: 0.5}, traffic, 0)
	for name, o := range map[string]Outlook{"plain": Persistence(traffic, 0.5), "measured": *measured} {
		if !slices.Equal(o.Median.Mbps, want) {
			t.Errorf("the %s outlook is %v, want %v", name, o.Median.Mbps, want)
		}
	}
	if got := traffic.Believed().Before(6).Starts; !slices.Equal(got, []int{3, 5}) {
		t.Errorf("the first six slots have stretches from %v", got)
	}
	for slot, want := range [][2]int{{0, 3}, {0, 3}, {0, 3}, {3, 5}, {3, 5}, {5, 6}, {6, 8}, {6, 8}} {
		from, to := traffic.Stretch(slot)
		if [2]int{from, to} != want {
			t.Errorf("slot %d is in the stretch from %d to %d, want %v", slot, from, to, want)
		}
	}
}

func TestEpisodesEndAtAGap(t *testing.T) {
	p := &player{Replay: &Replay{Traffic: Traffic{Chains: 1, Mbps: make([]float64, 60), Starts: []int{20, 21, 40}}}}
	p.once.Do(func() { p.built = &Model{} })
	for seed := range uint64(500) {
		p.Reset(seed)
		if _, gap := p.Traffic.Stretch(p.Slot); p.End <= p.Slot || p.End > gap {
			t.Fatalf("an episode plays the slots from %d until %d", p.Slot, p.End)
		}
	}
}
