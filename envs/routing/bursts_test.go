package routing

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// simulateMix returns some figures of a link's last class, under each of some seeds.
func simulateMix(classes ...Class) (delay, tail, wander []float64) {
	for seed := range 16 {
		m := MixSample{Queue: 2000, Classes: slices.Clone(classes)}
		m.Simulate(200_000, random.New(uint64(seed), "test"))
		last := m.Classes[len(classes)-1]
		delay = append(delay, last.Delay)
		tail = append(tail, last.Tail)
		wander = append(wander, m.Wander*m.Wander)
	}
	return delay, tail, wander
}

// In M/M/1 a packet's time is exponential, and the variance of the mean is Daley's.
func TestAPoissonMixIsMM1(t *testing.T) {
	const load = 0.6
	delay, tail, wander := simulateMix(Class{Flows: 1, Load: load, Burst: Poisson})
	near(t, "delay", delay, 1/(1-load))
	near(t, "tail", tail, -math.Log(1-TailShare)/(1-load))
	near(t, "wander", wander, (1+load)*(1+load)/math.Pow(1-load, 4)/load)
}

// One flow's gaps are independent, so its queue is GI/M/1, in which a packet's time is
// exponential at the rate s that solves 1 − s = E e^(−s·gap).
func TestOneBurstyFlowIsGIM1(t *testing.T) {
	const load, peak, packets = 0.3, 4.0, 8.0
	gap := 1 / (load * peak)
	pause := packets * (1/load - gap)
	s := 0.5
	for range 1000 {
		s = 1 - (1-1/packets+1/packets/(1+s*pause))/(1+s*gap)
	}
	delay, tail, _ := simulateMix(Class{Flows: 1, Load: 1e-9, Burst: Poisson}, Class{Flows: 1, Load: load, Burst: Burst{PeakToMean: peak, Packets: packets}})
	near(t, "delay", delay, 1/s)
	near(t, "tail", tail, -math.Log(1-TailShare)/s)
}

func TestEveryShapeKeepsTheRateAndTheLongerBurstsLoseMore(t *testing.T) {
	n := &Network{Nodes: 2, Links: []Link{{A: 0, B: 1, Queue: 16, PacketsPerS: 2000}}}
	losses := map[Shape]float64{}
	for _, shape := range []Shape{Fixed, Geometric, Heavy} {
		flow := Flow{Target: 1, PacketsPerS: 600, Burst: Burst{PeakToMean: 6, Packets: 12.5}}
		trial := Trial{Network: n, Flows: []Flow{flow}, Shape: shape, Seconds: 1000}
		o, _ := trial.Run(t.Context(), loose, along(0, 1))
		if math.Abs(float64(o.Sent)/(0.95*600*1000)-1) > 0.04 {
			t.Errorf("%s bursts sent %d", shape, o.Sent)
		}
		losses[shape] = o.Loss()
	}
	if !(losses[Fixed] < losses[Geometric] && losses[Geometric] < losses[Heavy]) {
		t.Errorf("the losses are %v", losses)
	}
}

func TestOverduePacketsAreTheExponentialTail(t *testing.T) {
	n := &Network{Nodes: 2, Links: []Link{{A: 0, B: 1, Queue: 500, PacketsPerS: 2000, TravelMS: 3}}}
	trial := Trial{Network: n, Flows: []Flow{{Target: 1, PacketsPerS: 1000}}, Seconds: 20}
	var shares []float64
	for trial.Seed = range 16 {
		o, _ := trial.Run(t.Context(), Limits{MaxDelayMS: 5}, along(0, 1))
		shares = append(shares, float64(o.Overdue)/float64(o.Sent))
	}
	near(t, "overdue", shares, math.Exp(-2))
}

func TestAMixOfOneFlowHasItsBursts(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		want := Burst{PeakToMean: rapid.Float64Range(1.01, 1000).Draw(t, "peak"), Packets: rapid.Float64Range(1, 1e5).Draw(t, "packets")}
		mix := MixOf(rapid.Float64Range(1e-3, 1e9).Draw(t, "rate"), want)
		if got := mix.Burst(); math.Abs(got.PeakToMean/want.PeakToMean-1)+math.Abs(got.Packets/want.Packets-1) > 1e-9 {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestThePortableFormulaIsTheFormula(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		load := rapid.Float64Range(1e-6, 40).Draw(t, "load")
		queue := rapid.IntRange(1, 100_000).Draw(t, "queue")
		got := Exact{Portable: true}.Predict(load, queue)
		want := Exact{}.Predict(load, queue)
		if !(math.Abs(got.Blocking-want.Blocking) <= 1e-9*want.Blocking+1e-200) || !(math.Abs(got.Delay/want.Delay-1) <= 1e-9) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestMarginsKeepToTheLimitAndSettle(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		n := smallNetworks.Draw(t, "network")
		limits := Limits{MinSNRdB: 23, MaxDelayMS: rapid.Float64Range(2, 20).Draw(t, "limit")}
		flows := RandomFlows(n, limits, 12, rapid.Float64Range(1, 1500).Draw(t, "rate"), 1)
		share := rapid.Float64Range(0, 0.5)
		margins := Margins{LossHeadroom: share.Draw(t, "loss"), DelayHeadroom: share.Draw(t, "delay"), Slack: share.Draw(t, "slack")}
		method := Method{Model: Exact{}, Aim: Aim(rapid.IntRange(0, 1).Draw(t, "aim")), Margins: margins, Thorough: true}
		c := Controller{Method: method, Limits: limits, Unstated: Burst{PeakToMean: 3, Packets: 10}}
		first, _ := c.Route(t.Context(), n, flows)
		for f, r := range first.Routes {
			flows[f].Path = r.Path
			if r.Delay > limits.MaxDelayMS {
				t.Fatalf("%+v is late", r)
			}
		}
		again, _ := c.Route(t.Context(), n, flows)
		if !first.Settled || fmt.Sprint(again.Routes) != fmt.Sprint(first.Routes) {
			t.Fatalf("first %+v\nagain %+v", first, again)
		}
	})
}

// The way by node 1 loses a little less, and takes 97% of the limit.
func TestSlackIsKeptWhereItCostsLittle(t *testing.T) {
	n := &Network{Nodes: 3, Links: []Link{
		{A: 0, B: 1, Load: 0.79, Queue: 1000, PacketsPerS: 1000},
		{A: 1, B: 2, Load: 0.79, Queue: 1000, PacketsPerS: 1000},
		{A: 0, B: 2, Load: 0.5, Queue: 6, PacketsPerS: 1000},
	}}
	for slack, hops := range map[float64]int{0: 2, 0.15: 1} {
		c := Controller{Method: Method{Model: Exact{}, Margins: Margins{Slack: slack}}, Limits: Limits{MaxDelayMS: 10.3}}
		got, _ := c.Route(t.Context(), n, []Flow{{Target: 2, PacketsPerS: 10}})
		if len(got.Routes[0].Path) != hops+1 {
			t.Errorf("with a slack of %v: %+v", slack, got.Routes)
		}
	}
}

func TestMovingTogetherLosesLess(t *testing.T) {
	var plain, thorough float64
	for seed := range 6 {
		trial, limits := congested(t, Field{Nodes: 30, Seed: uint64(seed)})
		n := trial.Field.Network(trial.Field.Places(0))
		c := Controller{Method: Method{Model: Exact{}}, Limits: limits}
		plain += c.settle(t.Context(), n, trial.Flows).potential(LeastBlocking)
		c.Thorough = true
		thorough += c.settle(t.Context(), n, trial.Flows).potential(LeastBlocking)
	}
	if !(thorough < 0.99*plain) {
		t.Errorf("Φ is %v, and %v when flows move one at a time", thorough, plain)
	}
}

// The flow from 3 is in time only if that from 0, which has a slower way too, leaves it the link from 0 to 1.
func TestFlowsMoveOverToLetAnotherIn(t *testing.T) {
	n := &Network{Nodes: 4, Links: []Link{
		{A: 0, B: 1, Queue: 100, PacketsPerS: 1000},
		{A: 0, B: 2, Queue: 100, PacketsPerS: 1000},
		{A: 2, B: 1, Queue: 100, PacketsPerS: 1000, TravelMS: 2},
		{A: 3, B: 0, Queue: 100, PacketsPerS: 1e6, TravelMS: 8.5},
	}}
	flows := []Flow{{Target: 1, PacketsPerS: 300, Path: []int32{0, 1}}, {Source: 3, Target: 1, PacketsPerS: 200}}
	for thorough, want := range map[bool]Refusal{false: Slow, true: ""} {
		c := Controller{Method: Method{Model: Exact{}, Margins: Margins{Slack: 0.1}, Thorough: thorough}, Limits: Limits{MaxDelayMS: 10}}
		got, _ := c.Route(t.Context(), n, flows)
		if got.Routes[0].Refusal != "" || got.Routes[1].Refusal != want {
			t.Errorf("thorough %v: got %+v", thorough, got.Routes)
		}
	}
}
