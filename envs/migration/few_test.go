package migration

import "testing"

func TestGeneratedTrafficSuitsTheNodesHoweverFewTheChains(t *testing.T) {
	for seed := range uint64(5) {
		usual, _ := generated(PaperNodes, 1, seed)
		if usual.hostableMbps() < usual.typicalMbps() {
			t.Errorf("seed %d: the traffic of the usual chains is held down", seed)
		}
		problem := usual.Problem
		problem.Chains = nil
		m := NewModel(problem)
		if err := m.Invent(1, 30, seed); err != nil {
			t.Fatal(err)
		}
		const slots = 288
		var mean, largest float64
		for _, mbps := range m.Simulate(slots, seed).Mbps {
			mean += mbps / slots
		}
		for _, node := range m.Nodes {
			largest = max(largest, node.CPU)
		}
		for i, v := range m.Chains[0].VNFs {
			if need := v.CPUPerMbps * mean; !(need > 0 && need < largest) {
				t.Errorf("seed %d: VNF %d needs %v CPU on average, and the largest node has %v", seed, i, need, largest)
			}
		}
	}
}
