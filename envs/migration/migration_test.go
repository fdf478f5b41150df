package migration

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

var paperCost = Settings{0.25, 0.25, 0.01}

// line is three nodes in a row, 5 ms apart, with a chain from each end to the other.
func line() *Model {
	node := Node{CPU: 100, Memory: 100, Speed: 1, IdleWatts: 100, PeakWatts: 200, SwitchWatts: 10}
	v := VNF{CPUPerMbps: 10, Memory: 10, MemoryPerMbps: 5, DelayMS: 1}
	return NewModel(Problem{
		Nodes: []Node{node, node, node}, Settings: paperCost,
		Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 5}, 10}, {paths.Edge{A: 1, B: 2, DelayMS: 5}, 10}},
		Chains: []Chain{
			{Ingress: 0, Egress: 2, MaxDelayMS: 15, VNFs: []VNF{v, v}, Hosts: []int{0, 1}},
			{Ingress: 2, Egress: 1, MaxDelayMS: 30, VNFs: []VNF{v, v}, Hosts: []int{2, 2}},
		},
	})
}

// generated is a problem like the paper's, and some slots of its traffic.
func generated(nodes, slots int, seed uint64) (*Model, Traffic) {
	scattered := netfill.Scatter(nodes, seed)
	rng := random.Source(seed)
	p := Problem{Settings: paperCost}
	netfill.FillDelays(scattered)
	for range nodes {
		draw := func(i int) float64 { return NodeRanges[i].Draw(&rng) }
		p.Nodes = append(p.Nodes, Node{CPU: draw(0), Memory: draw(1), Speed: rng.Uniform(0.5, 2), IdleWatts: draw(2), PeakWatts: draw(3), SwitchWatts: draw(4)})
	}
	for _, link := range scattered.Links {
		p.Links = append(p.Links, Link{paths.Edge{A: link.Source, B: link.Target, DelayMS: link.Attrs[network.DelayMS]}, LinkRange.Draw(&rng)})
	}
	m := NewModel(p)
	if err := m.Invent(nodes*PaperChains/PaperNodes, 30, seed); err != nil {
		panic(err)
	}
	return m, m.Simulate(slots, seed)
}

func tuned(t Traffic) (*Outlook, *Tuning) {
	o := Persistence(t, 0.3)
	return &o, &Tuning{Tail: measureTail(t, o, 0), Weights: usualWeights, Borne: 1}
}

func TestScoresWorkedByHand(t *testing.T) {
	m := line()
	for name, c := range map[string]struct {
		hosts []int
		mbps  []float64
		want  Score
	}{
		"as it starts": {[]int{0, 1, 2, 2}, []float64{2, 1}, Score{Watts: 360, Imbalance: math.Sqrt(200./9) / 200, Awake: 3}},
		"one asleep":   {[]int{1, 1, 2, 2}, []float64{2, 1}, Score{Watts: 270, Imbalance: (0.1 + 0.05) / 2, Moves: 1, Awake: 2}},
		"just full":    {[]int{1, 1, 1, 1}, []float64{3, 2}, Score{Watts: 220, Moves: 3, Awake: 1}},
		"node over":    {[]int{1, 1, 2, 2}, []float64{6, 1}, Score{Watts: 330, Imbalance: (0.5 + 0.25) / 2, Violated: 0.5, Moves: 1, Awake: 2}},
		"late":         {[]int{2, 1, 2, 1}, []float64{1, 1}, Score{Watts: 250, Violated: 0.5, Moves: 2, Awake: 2}},
		"link over":    {[]int{0, 1, 1, 2}, []float64{1, 3.5}, Score{Watts: 390, Imbalance: (math.Sqrt(650./3) + math.Sqrt(2275./18)) / 200, Violated: 1, Moves: 1, Awake: 3}},
	} {
		got := m.Settle(&State{Hosts: c.hosts, Running: m.Start()}, c.mbps, Down{})
		c.want.Cost = c.want.Watts/600 + c.want.Imbalance/4 + c.want.Violated + c.want.Moves/16
		miss := got
		miss.Add(c.want, -1)
		if !(math.Abs(miss.Cost)+math.Abs(miss.Watts)+math.Abs(miss.Imbalance)+math.Abs(miss.Violated)+math.Abs(miss.Moves)+math.Abs(miss.Awake) <= 1e-7) {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func near(a, b terms) bool {
	d := a.minus(b)
	return math.Abs(d.energy)+math.Abs(d.imbalance)+math.Abs(d.risk)+math.Abs(d.strain)+math.Abs(d.detour)+math.Abs(d.sway)+math.Abs(d.once) < 1e-6
}

// Whatever is taken from a menu does what the menu said, keeps the chains within
// their limits, and leaves the projection as a fresh one and the exact score have it.
func TestTheMenuKeepsItsWord(t *testing.T) {
	m, traffic := generated(12, 60, 1)
	for i := range m.Links {
		m.Links[i].Mbps /= 3 // so that links are at risk too
	}
	o, j := tuned(traffic)
	menu := newMenu(m, j)
	fresh := newProjection(m, j.Tail)
	taken := map[kind]bool{}
	randomtest.Check(t, func(t *rapid.T) {
		hosts := m.Start()
		for range 4 {
			slot := rapid.IntRange(1, 59).Draw(t, "slot")
			menu.open(o, slot, 1, m.NewState(hosts))
			for range 4 {
				if i := rapid.IntRange(0, len(menu.changes)-1).Draw(t, "change"); i > 0 {
					before := menu.now
					c := menu.changes[i]
					menu.take(i)
					if !near(menu.now.minus(before), c.effect) {
						t.Fatalf("a change of kind %d did %+v, not %+v", c.kind, menu.now.minus(before), c.effect)
					}
					taken[c.kind] = true
				}
			}
			fresh.open(o, slot, 1, m.NewState(menu.hosts))
			fresh.sums.once = menu.now.once
			s := m.Settle(&State{Hosts: menu.hosts, Running: slices.Clone(hosts)}, o.Median.Row(slot), Down{})
			if !near(menu.now, fresh.terms()) || !(math.Abs(menu.now.energy+menu.now.imbalance+menu.now.once+s.Violated-s.Cost) <= 1e-6) {
				t.Fatalf("the projection has %+v, a fresh one %+v, and the score is %+v", menu.now, fresh.terms(), s)
			}
			for c := range m.Chains {
				if fresh.late(c) {
					t.Fatalf("chain %d is late", c)
				}
			}
			copy(hosts, menu.hosts)
		}
	})
	if len(taken) != int(kinds)-1 {
		t.Errorf("only the kinds %v were offered", taken)
	}
}

func TestTheTailOfNormalErrorsIsNormal(t *testing.T) {
	traffic := NewTraffic(2000, 30)
	rng := random.Source(1)
	o := Outlook{Median: NewTraffic(2000, 30), Spread: NewTraffic(2000, 30)}
	for i := range traffic.Mbps {
		o.Median.Mbps[i], o.Spread.Mbps[i] = 10, rng.Uniform(0.5, 2)
		traffic.Mbps[i] = 10 + o.Spread.Mbps[i]*rng.Normal()
	}
	tail := measureTail(traffic, o, 0)
	for _, z := range []float64{-1, 0, 1.1, 2, 8} {
		if want := math.Erfc(z/math.Sqrt2) / 2; !(math.Abs(tail.at(z)-want) <= 0.01) {
			t.Errorf("%v at %v, want %v", tail.at(z), z, want)
		}
	}
}

func TestBaselinesRescueALateChain(t *testing.T) {
	m := line()
	traffic := Traffic{Chains: 2, Mbps: slices.Repeat([]float64{1}, 20)}
	m.Chains[0].Hosts = []int{2, 0}
	o, j := tuned(traffic)
	for _, plan := range []Planner{m.Search(o, j), m.Thresholds(o, Thresholds{Band: Band{0, 1}, Fill: 1})} {
		for _, s := range m.Play(plan, traffic, 5) {
			if s.Violated > 0 {
				t.Fatalf("%+v", s)
			}
		}
	}
}

func TestBetterMethodsCostLess(t *testing.T) {
	m, traffic := generated(12, 300, 2)
	o, j := tuned(traffic)
	rules, err := m.TuneRules(t.Context(), traffic, o)
	if err != nil {
		t.Fatal(err)
	}
	var costs []float64
	for _, plan := range []Planner{m.Search(o, j), m.Thresholds(o, rules.Thresholds), Never} {
		costs = append(costs, m.trial(t.Context(), traffic, plan).Cost)
	}
	if !slices.IsSorted(costs) || costs[0] > 0.8*costs[2] {
		t.Errorf("search, thresholds and never cost %v", costs)
	}
}

func TestFeedbackHoldsTheLimit(t *testing.T) {
	m, traffic := generated(PaperNodes, 1600, 3)
	o, j := tuned(traffic)
	j.Brisk = true
	j.Weights.Risk, j.Weights.Strain, j.Weights.Sway = 1.5, 0, 0 // too bold
	open, _ := m.searchTrial(t.Context(), traffic, o, *j)
	if closed := m.trial(t.Context(), traffic, m.Search(o, j)); open.Violated < 1.5*m.MaxViolated || closed.Violated > 1.2*m.MaxViolated {
		t.Errorf("%v violated with feedback, and %v without", closed.Violated, open.Violated)
	}
}

func TestTuningFindsAMinimum(t *testing.T) {
	got, err := tune([][]float64{{0.1, 9}, {1, 1}}, []float64{2, 1.5}, func(xs [][]float64) (costs []float64, _ error) {
		for _, x := range xs {
			costs = append(costs, math.Abs(x[0]-6)+math.Abs(x[1]-0.25))
		}
		return costs, nil
	})
	if err != nil || !slices.Equal(got, []float64{6, 0.25}) {
		t.Error(got, err)
	}
}

func TestASnapshotIsTheWholeState(t *testing.T) {
	m, traffic := generated(10, 40, 4)
	o, j := tuned(traffic)
	for _, simulator := range []envs.Simulator{
		&Simulator{Replay{Problem: m.Problem, Traffic: traffic, Outlook: *o}, *j},
		&PaperSimulator{Replay{Problem: m.Problem, Traffic: traffic, Outlook: *o}, Band{0.2, 0.8}},
	} {
		shape := simulator.Shape()
		rng := random.Source(1)
		episodes := 0
		unbroken := simulator.New()
		restored := simulator.New()
		observe := func(env envs.Env) ([]float32, []bool) {
			observation := make([]float32, shape.Observations)
			allowed := slices.Repeat([]bool{true}, shape.Actions)
			env.Observe(observation, allowed)
			return observation, allowed
		}
		state := unbroken.State()
		unbroken.Reset(1)
		for range 1000 {
			if err := codec.Unmarshal(codec.Marshal(state), restored.State()); err != nil {
				t.Fatal(err)
			}
			want, allowed := observe(unbroken)
			got, _ := observe(restored)
			action := rng.IntN(shape.Actions)
			if !allowed[action] {
				action = 0
			}
			step := unbroken.Step(action)
			if !slices.Equal(got, want) || !codec.Finite(want) || restored.Step(action) != step {
				t.Fatalf("%T goes another way from a snapshot", simulator)
			}
			if step.Truncated {
				episodes++
				unbroken.Reset(rng.Uint64())
			}
		}
		if episodes == 0 {
			t.Errorf("%T never ends an episode", simulator)
		}
	}
}

func TestThePaperPenalisesAnInfeasibleHost(t *testing.T) {
	traffic := Traffic{Chains: 2, Mbps: slices.Repeat([]float64{1, 3.9}, 3)} // node 0 is under the band, and node 2 nearly over it
	env := (&PaperSimulator{Replay{Problem: line().Problem, Traffic: traffic, Outlook: Persistence(traffic, 0)}, Band{0.2, 0.8}}).New()
	env.Reset(1)
	if step := env.Step(2); step != (envs.Step{Reward: -infeasible, Instant: true}) {
		t.Errorf("an infeasible host gave %+v", step)
	}
	if step := env.Step(1); step.Instant || !(math.Abs(step.Reward+0.63) <= 0.03) { // about 308 W, an imbalance of 0.2 and a move
		t.Errorf("a feasible host gave %+v", step)
	}
}
