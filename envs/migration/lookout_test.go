package migration

import (
	"testing"

	"github.com/troupe/troupe/internal/data/suspect"
)

// The reference judges the slots before each one afresh.
func TestALookoutDoesWithoutWhatIsSuspectByThen(t *testing.T) {
	m, traffic := generated(4, 120, 1)
	traffic.Row(0)[0] = 4e9
	traffic.Row(50)[0] = 4e9
	for slot := 80; slot < 90; slot++ { // a burst, whose first slots are cleared later
		traffic.Row(slot)[0] *= 8
	}
	got, err := m.Record(t.Context(), Sight{Keep: 200, Older: 0.3}, traffic, 1)
	if err != nil {
		t.Fatal(err)
	}
	for slot := 1; slot < traffic.Slots(); slot++ {
		known := traffic.Column(0)[:slot+1]
		want := Persistence(Traffic{Chains: 1, Mbps: suspect.Replaced(known, suspect.Rows(known[:slot]))}, 0.3)
		if got.Median.Row(slot)[0] != want.Median.Mbps[slot] || got.Spread.Row(slot)[0] != want.Spread.Mbps[slot] {
			t.Fatalf("slot %d: %v ± %v, want %v ± %v", slot, got.Median.Row(slot)[0], got.Spread.Row(slot)[0], want.Median.Mbps[slot], want.Spread.Mbps[slot])
		}
	}
}
