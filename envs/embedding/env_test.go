package embedding

import (
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/envs/envstest"
	"github.com/troupe/troupe/internal/numeric/random"
)

// crowded is a simulator on a random network, in which many requests are lost.
func crowded(seed uint64) *Simulator {
	rng := random.New(seed, "simulator")
	a := randomAtlas(&rng)
	sample := Invent(50, Scale{CPU: 30, Mbps: 40}, 0.1, &rng)
	for i := range sample {
		sample[i].VNFs[0].Shares = true
		sample[i].VNFs[1].Shares = true
		sample[i].Links[0].MaxDelayMS = 4
	}
	return &Simulator{Atlas: a, Mix: a.Mix(sample), Rate: 0.005, Requests: 60, Objective: Objective{Acceptance: 0.85, Revenue: 0.15, Energy: 0.2}}
}

func TestTheSimulatorKeepsTheContract(t *testing.T) {
	for seed := range uint64(5) {
		if err := envstest.Check(crowded(seed), 300); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// Play checks every rule of each embedding, so equal scores also show that the masks keep them.
func TestAnAgentSeesAndEarnsInTheTableWhatItDoesInTheSimulator(t *testing.T) {
	accepted := 0
	for seed := range uint64(30) {
		s := crowded(seed)
		shape := s.Shape()
		var shown [][]float32
		rng := random.Source(seed)
		choose := func(observation []float32, allowed []bool) int {
			shown = append(shown, slices.Clone(observation[:shape.Seen()]))
			for range 50 {
				if action := 1 + rng.IntN(shape.Actions-1); allowed[action] {
					return action
				}
			}
			return refusal
		}
		tally := Sum(s.Play(t.Context(), s.Stream(seed), s.Agent(s.Mix.LifetimeS, choose), 1))
		accepted += tally.Accepted
		inTable := shown

		shown = nil
		rng = random.Source(seed)
		env := s.New()
		env.Reset(seed)
		observation := make([]float32, shape.Observations)
		allowed := make([]bool, shape.Actions)
		var earned float64
		for ended := false; !ended; {
			env.Observe(observation, allowed)
			step := env.Step(choose(observation, allowed))
			earned += step.Reward / float64(s.Requests)
			ended = step.Truncated
		}
		if math.Abs(earned-s.Objective.Score(tally)) > 1e-12 || len(inTable) > 0 && !slices.EqualFunc(shown, inTable, slices.Equal) {
			t.Errorf("seed %d: it earns %v in %d steps, and scores %v in %d", seed, earned, len(shown), s.Objective.Score(tally), len(inTable))
		}
	}
	if accepted < 100 {
		t.Errorf("only %d requests were accepted", accepted)
	}
}

func TestTheMaskRulesOutHostsThatNoPathReaches(t *testing.T) {
	a := atlasOf([]Node{host(10), host(10), host(10), host(1)}, joining(0, 1, 50, 1), joining(1, 2, 5, 1), joining(0, 3, 50, 1))
	r := Request{VNFs: []VNF{pinned(0), needing(5)}, Links: []VirtualLink{{From: 0, To: 1, Mbps: 20, MaxDelayMS: noLimit}}}
	var masks [][]bool
	found, err := a.Agent(1, func(_ []float32, allowed []bool) int {
		masks = append(masks, slices.Clone(allowed))
		return 1 + slices.Index(allowed[1:], true)
	})(a.NewBook(), &r)
	want := [][]bool{{true, true, false, false, false}, {true, false, true, false, false}}
	if err != nil || !slices.EqualFunc(masks, want, slices.Equal) || a.Check(&r, found) != nil {
		t.Errorf("the masks are %v, and the embedding %v: %v", masks, found, err)
	}
}
