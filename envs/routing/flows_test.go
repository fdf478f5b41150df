package routing

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestFlowsKeepToTheLimitsUnderTheirOwnLoadAndSettle(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		n := smallNetworks.Draw(t, "network")
		limits := Limits{23, rapid.Float64Range(2, 20).Draw(t, "limit")}
		flows := RandomFlows(n, limits, 12, rapid.Float64Range(1, 1500).Draw(t, "rate"), 1)
		c := Controller{Method: Method{Model: Exact{}, Aim: Aim(rapid.IntRange(0, 2).Draw(t, "aim"))}, Limits: limits}
		first, _ := c.Route(t.Context(), n, flows)
		added := map[[2]int32]float64{}
		for f, r := range first.Routes {
			for i := 1; i < len(r.Path); i++ {
				added[[2]int32{r.Path[i-1], r.Path[i]}] += flows[f].PacketsPerS
			}
			flows[f].Path = r.Path
		}
		for _, r := range first.Routes {
			passes := 1.0
			delay := 0.0
			for i := 1; i < len(r.Path); i++ {
				a := r.Path[i-1]
				b := r.Path[i]
				l := n.Links[slices.IndexFunc(n.Links, func(l Link) bool { return l.A == int(min(a, b)) && l.B == int(max(a, b)) && limits.Allow(l) })]
				o := Exact{}.Predict(l.Load+added[[2]int32{a, b}]/l.PacketsPerS, l.Queue)
				passes *= 1 - o.Blocking
				delay = delay + o.Delay*1000/l.PacketsPerS + l.TravelMS
			}
			if delay > limits.MaxDelayMS+1e-9 || !(math.Abs(delay-r.Delay) <= 1e-9) || !(math.Abs(1-passes-r.Blocking) <= 1e-9) {
				t.Fatalf("%+v has blocking %v and takes %v ms", r, 1-passes, delay)
			}
		}
		again, _ := c.Route(t.Context(), n, flows)
		if !first.Settled || again.Passes != 1 || fmt.Sprint(again.Routes) != fmt.Sprint(first.Routes) {
			t.Fatalf("first %+v\nagain %+v", first, again)
		}
	})
}

// Routing by the loads of the moment would send both flows to the idler path, and then both back.
func TestTwoFlowsShareTwoPaths(t *testing.T) {
	n := &Network{Nodes: 5}
	for _, ends := range [][2]int{{0, 1}, {1, 3}, {0, 2}, {2, 3}} {
		n.Links = append(n.Links, Link{A: ends[0], B: ends[1], Load: 0.1, Queue: 10, PacketsPerS: 1000})
	}
	n.Links = append(n.Links, Link{A: 0, B: 4, Queue: 10, PacketsPerS: 1e6})
	flows := []Flow{{Target: 3, PacketsPerS: 600, Path: []int32{0, 1, 3}}, {Source: 4, Target: 3, PacketsPerS: 600, Path: []int32{4, 0, 1, 3}}}
	got, _ := (&Controller{Method: Method{Model: Exact{}}, Limits: loose}).Route(t.Context(), n, flows)
	if !got.Settled || got.Routes[0].Path[1] == got.Routes[1].Path[2] {
		t.Errorf("got %+v", got)
	}
}

// The largest flow comes a long way, and any other on its last link would make it late.
func TestOneNearlyLateFlowDoesNotShutOutMany(t *testing.T) {
	n := &Network{6, []Link{{A: 0, B: 1, Queue: 100, PacketsPerS: 1000}, {A: 1, B: 2, Queue: 100, PacketsPerS: 1e6, TravelMS: 8.8}}}
	flows := []Flow{{Source: 2, PacketsPerS: 120}}
	for source := 3; source < n.Nodes; source++ {
		n.Links = append(n.Links, Link{A: 1, B: source, Queue: 100, PacketsPerS: 1e6})
		flows = append(flows, Flow{Source: source, PacketsPerS: 100})
	}
	c := Controller{Method: Method{Model: Exact{}}, Limits: Limits{0, 10}}
	refusals := func() (all []Refusal) {
		got, _ := c.Route(t.Context(), n, flows)
		for _, r := range got.Routes {
			all = append(all, r.Refusal)
		}
		return all
	}
	if got := refusals(); !slices.Equal(got, []Refusal{Slow, "", "", ""}) {
		t.Errorf("got %q", got)
	}
	flows[0].Path = []int32{2, 1, 0}
	if got := refusals(); !slices.Equal(got, []Refusal{"", Slow, Slow, Slow}) {
		t.Errorf("once it has its route: %q", got)
	}
}

func BenchmarkFlows(b *testing.B) {
	trial, limits := congested(b, Field{Nodes: 50, Seed: 1})
	n := trial.Field.Network(trial.Field.Places(0))
	steer := steering(LeastBlocking, limits)
	for b.Loop() {
		_, _ = steer(b.Context(), n, trial.Flows)
	}
}
