package burstfit

import (
	"context"
	"math"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// fitted has a quarter of the packets of a default run, so its samples and its figures are rough.
var fitted = sync.OnceValues(func() (*Model, error) {
	survey := routing.MixSurvey{Packets: 15_000, Seed: 1}
	samples := make([]routing.MixSample, 3000)
	for i := range samples {
		samples[i] = survey.Sample(i)
		if err := survey.Check(&samples[i]); err != nil {
			return nil, err
		}
	}
	return Fit(samples, routing.Exact{}, 1)
})

func method(t *testing.T) routing.Method {
	m, err := fitted()
	if err != nil {
		t.Fatal(err)
	}
	return routing.Method{Model: routing.Exact{}, Bursts: m, Margins: routing.Margins{Slack: 0.02, Deviations: 2.5}, Thorough: true}
}

func TestItErrsFarLessThanThePoissonFormula(t *testing.T) {
	q := method(t).Bursts.(*Model).HeldOut
	if !(q.Fitted.Blocking < q.Poisson.Blocking/2 && q.Fitted.Delay < 0.7*q.Poisson.Delay && q.Fitted.Tail < 0.1) {
		t.Errorf("got %+v", q)
	}
}

// The network's simulator is not the one that made the samples.
func TestAFlowsFiguresAreThoseOfATrial(t *testing.T) {
	for _, c := range []struct {
		link routing.Link
		flow routing.Flow
	}{
		{link: routing.Link{Load: 0.3, Queue: 10}, flow: routing.Flow{PacketsPerS: 600, Burst: routing.Burst{PeakToMean: 3, Packets: 10}}},
		{link: routing.Link{Load: 0.8, Queue: 30}, flow: routing.Flow{PacketsPerS: 80, Burst: routing.Burst{PeakToMean: 6, Packets: 25}}},
		{link: routing.Link{Load: 0.1, Queue: 100}, flow: routing.Flow{PacketsPerS: 400, Burst: routing.Burst{PeakToMean: 15, Packets: 80}}},
	} {
		c.link.B = 1
		c.link.PacketsPerS = 2000
		c.flow.Target = 1
		n := &routing.Network{Nodes: 2, Links: []routing.Link{c.link}}
		controller := routing.Controller{Method: method(t), Limits: routing.Limits{MaxDelayMS: 1000}}
		planned, _ := controller.Route(t.Context(), n, []routing.Flow{c.flow})
		r := planned.Routes[0]
		trial := routing.Trial{Network: n, Flows: []routing.Flow{c.flow}, Seconds: 300}
		direct := func(context.Context, *routing.Network, []routing.Flow) ([][]int32, error) {
			return [][]int32{r.Path}, nil
		}
		// The true tail lies between these two limits.
		o, _ := trial.Run(t.Context(), routing.Limits{MaxDelayMS: 0.75 * r.TailMS}, direct)
		later, _ := trial.Run(t.Context(), routing.Limits{MaxDelayMS: 1.25 * r.TailMS}, direct)
		inTail := int((1 - routing.TailShare) * float64(o.Sent-o.Blocked))
		if !(math.Abs(r.Blocking/o.Loss()-1) < 0.45 && math.Abs(r.Delay/o.DelayMS-1) < 0.12 && later.Overdue < inTail && inTail < o.Overdue) {
			t.Errorf("%+v: planned %+v, and met %+v, with %d packets well over the tail", c, r, o, later.Overdue)
		}
	}
}

func TestAnyLinkGetsProperFiguresAndPoissonFlowsTheFormulas(t *testing.T) {
	m := method(t)
	randomtest.Check(t, func(t *rapid.T) {
		power := func(name string, low, high float64) float64 {
			return math.Pow(10, rapid.Float64Range(low, high).Draw(t, name))
		}
		link := routing.Link{B: 1, Load: power("load", -9, 6) - 1e-9, Queue: int(power("queue", 0, 5)), PacketsPerS: power("speed", -3, 12)}
		n := &routing.Network{Nodes: 2, Links: []routing.Link{link}}
		flow := routing.Flow{Target: 1, PacketsPerS: power("rate", -6, 12) - 1e-6, Burst: routing.Poisson}
		c := routing.Controller{Method: m, Limits: routing.Limits{MaxDelayMS: 1e30}}
		smooth, _ := c.Route(t.Context(), n, []routing.Flow{flow})
		if want := (routing.Exact{}).Predict(link.Load+flow.PacketsPerS/link.PacketsPerS, link.Queue); smooth.Routes[0].Blocking != want.Blocking {
			t.Fatalf("got %+v, want %+v", smooth.Routes[0], want)
		}
		flow.Burst = routing.Burst{PeakToMean: power("peak", 0, 3), Packets: power("packets", 0, 5)}
		bursty, _ := c.Route(t.Context(), n, []routing.Flow{flow})
		r := bursty.Routes[0]
		full := 1000 * float64(link.Queue) / link.PacketsPerS
		if !(r.Blocking >= 0 && r.Blocking <= 1 && r.Delay > 0 && r.Delay <= full*1.0001 && r.TailMS >= r.Delay && r.TailMS < 6*full) {
			t.Fatalf("got %+v, and a full queue takes %v", r, full)
		}
	})
}
