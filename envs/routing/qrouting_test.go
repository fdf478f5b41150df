package routing

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

var smallNetworks = rapid.Custom(func(t *rapid.T) *Network {
	n := &Network{Nodes: rapid.IntRange(2, 8).Draw(t, "nodes")}
	rng := random.Source(rapid.Uint64().Draw(t, "seed"))
	for a := range n.Nodes {
		for b := range a {
			if rng.IntN(3) > 0 {
				n.Links = append(n.Links, Link{
					A: b, B: a, Load: float64(rng.IntN(13)) / 10, Queue: 1 + rng.IntN(20), PacketsPerS: float64(int(1000) << rng.IntN(3)),
					SNRdB: rng.Uniform(22, 30), TravelMS: float64(rng.IntN(4) / 3), Dead: rng.IntN(12) == 0,
				})
			}
		}
	}
	return n
})

// leastOfAllPaths tries every path from a source, and returns the least blocking to each node that any reaches.
func leastOfAllPaths(n *Network, limits Limits, source int) map[int]float64 {
	least := map[int]float64{}
	visited := map[int]bool{}
	var visit func(at int, passes, delay float64)
	visit = func(at int, passes, delay float64) {
		if visited[at] || delay > limits.MaxDelayMS {
			return
		}
		if best, seen := least[at]; !seen || 1-passes < best {
			least[at] = 1 - passes
		}
		visited[at] = true
		for _, l := range n.Links {
			if o := (Exact{}).Predict(l.Load, l.Queue); (l.A == at || l.B == at) && !l.Dead && l.SNRdB >= limits.MinSNRdB {
				visit(l.A+l.B-at, passes*(1-o.Blocking), delay+o.Delay*1000/l.PacketsPerS+l.TravelMS)
			}
		}
		visited[at] = false
	}
	visit(source, 1, 0)
	return least
}

func learnt(t interface{ Fatal(...any) }, m Method, n *Network, limits Limits) *Plan {
	p := m.Pose(n, limits)
	for r, d := p.Router(), 0; d < n.Nodes; d++ {
		p.Values = append(p.Values, r.Learn(d))
		if err := p.Check(d, &p.Values[d]); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestQRoutingFindsTheBestOfAllPaths(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		n := smallNetworks.Draw(t, "network")
		limits := Limits{23, float64(rapid.IntRange(0, 12).Draw(t, "limit")) + math.Pi/10}
		plan := learnt(t, Method{Model: Exact{}}, n, limits)
		for source := range n.Nodes {
			least := leastOfAllPaths(n, limits, source)
			for target := range n.Nodes {
				if target == source {
					continue
				}
				r := plan.Route(source, target)
				if want, routable := least[target]; routable != (r.Refusal == "") || !(math.Abs(r.Blocking-want) <= 1e-12) || r.Delay > limits.MaxDelayMS {
					t.Fatalf("got %+v, want %v (%v)", r, want, routable)
				}
			}
		}
	})
}

func TestOneValueLosesARouteThatTradeOffsKeep(t *testing.T) {
	// From 1 to 0, the way through 2 loses less and takes 4 ms, which leaves 3 no time.
	hop := func(a, b int, load float64) Link {
		return Link{A: a, B: b, Load: load, Queue: 1, PacketsPerS: 500, SNRdB: 30}
	}
	n := &Network{4, []Link{hop(0, 1, 1), hop(0, 2, 0.1), hop(1, 2, 0.1), hop(1, 3, 0.1)}}
	limits := Limits{23, 5}
	kept := learnt(t, Method{Model: Exact{}}, n, limits)
	if !slices.Equal(kept.Route(3, 0).Path, []int32{3, 1, 0}) || !slices.Equal(kept.Route(1, 0).Path, []int32{1, 2, 0}) {
		t.Errorf("got %+v and %+v", kept.Route(3, 0), kept.Route(1, 0))
	}
	if r := learnt(t, Method{Model: Exact{}, OneValue: true}, n, limits).Route(3, 0); r.Refusal != Slow {
		t.Errorf("with one value: %+v", r)
	}
}

func TestExponentiallyManyTradeOffsAreThinned(t *testing.T) {
	// At each of 40 stages, a way round saves a loss that is in proportion to its delay.
	n := &Network{Nodes: 81}
	for i := range 40 {
		size := math.Pow(0.7, float64(i))
		free := Link{Queue: 1, PacketsPerS: 1e9}
		direct := free
		out := free
		back := free
		direct.A = 2 * i
		direct.B = 2*i + 2
		direct.Load = math.Expm1(size / 10)
		out.A = 2 * i
		out.B = 2*i + 1
		out.TravelMS = size
		back.A = 2*i + 1
		back.B = 2*i + 2
		n.Links = append(n.Links, direct, out, back)
	}
	r := Method{Model: Exact{}}.Pose(n, Limits{0, 1.5}).Router()
	if v := r.Learn(0); v.Start[80] == none || len(r.entries) > n.Nodes*(manyValues+1/grain) {
		t.Errorf("%d entries gave the far end %d", len(r.entries), v.Start[80])
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	link := Link{Load: 0.5, Queue: 1, PacketsPerS: 1000, SNRdB: 30}
	n := &Network{5, slices.Repeat([]Link{link}, 4)}
	for i := range n.Links {
		n.Links[i].B = i + 1
	}
	n.Links[1].PacketsPerS = 10
	n.Links[2].SNRdB = 22.9
	n.Links[3].Dead = true
	for _, aim := range []Aim{LeastBlocking, LeastDelay, FewestHops} {
		plan := learnt(t, Method{Model: Exact{}, Aim: aim}, n, Limits{23, 20})
		for i, want := range []Refusal{"", Slow, Weak, Island} {
			if r := plan.Route(0, i+1); r.Refusal != want || (len(r.Path) == 0) != (want != "") {
				t.Errorf("aim %d gave %+v, want %q", aim, r, want)
			}
		}
	}
}

func TestCheckRefusesSpoiltValues(t *testing.T) {
	field := Field{Nodes: 12, Loaded: true, Seed: 1}
	plan := learnt(t, Method{Model: Exact{}}, field.Network(field.Places(0)), Limits{23, 20})
	v := &plan.Values[0]
	last := len(v.Arc) - 1
	for _, spoilt := range []struct {
		at    *int32
		value int32
	}{{&v.Next[last], int32(last)}, {&v.Arc[last], 1 << 20}, {&v.Arc[last], plan.Back[v.Arc[last]]}, {&v.Start[1], v.Start[2]}, {&v.Start[1], -2}} {
		before := *spoilt.at
		*spoilt.at = spoilt.value
		if plan.Check(0, v) == nil {
			t.Errorf("%d in place of %d passed", spoilt.value, before)
		}
		*spoilt.at = before
	}
}
