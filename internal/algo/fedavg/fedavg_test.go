package fedavg

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestUpdatesCombineAsInWorkedExamples(t *testing.T) {
	updates := []Update{{Change: []float32{1, -4}, Weight: 1}, {Change: []float32{2, 0}, Weight: 2}, {}, {Change: []float32{103, 8}, Weight: 1}}
	// FedAdam: m = 0.1·Δ and √v = 0.1·|Δ|, with the weighted mean Δ = (27, 1).
	for aggregate, want := range map[string][]float32{
		"fedavg": {10 + 27, 10 + 1}, "trimmed": {10 + 2, 10 + 0}, "fedadam": {10 + 0.01*2.7/2.701, 10 + 0.01*0.1/0.101},
	} {
		s := NewServer([]float32{10, 10})
		rule := Rule{Aggregate: aggregate, Rate: 0.01, Trim: 0.2}
		s.Apply(rule, updates)
		s.Apply(rule, nil)
		if diff := cmp.Diff(want, []float32(s.Weights), cmpopts.EquateApprox(0, 1e-6)); diff != "" {
			t.Error(aggregate, diff)
		}
	}
}

func TestEveryClientIsDrawnAlike(t *testing.T) {
	counts := make([]int, 5)
	for round := range 5000 {
		drawn := Draw(2, 1, round, []int{0, 1, 2, 3, 4})
		if len(drawn) != 2 || drawn[0] >= drawn[1] {
			t.Fatal(drawn)
		}
		counts[drawn[0]]++
		counts[drawn[1]]++
	}
	if slices.Min(counts) < 1880 || slices.Max(counts) > 2120 {
		t.Error(counts)
	}
}
