package routing

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

var loose = Limits{0, 1e6}

func along(path ...int32) Steer {
	return func(_ context.Context, _ *Network, flows []Flow) ([][]int32, error) {
		return slices.Repeat([][]int32{path}, len(flows)), nil
	}
}

// repeat returns the loss and the delay of a trial under each of some seeds.
func repeat(t *testing.T, trial Trial, steer Steer) (loss, delay []float64) {
	t.Helper()
	for trial.Seed = range 16 {
		o, err := trial.Run(t.Context(), loose, steer)
		if err != nil {
			t.Fatal(err)
		}
		loss = append(loss, o.Loss())
		delay = append(delay, o.DelayMS)
	}
	return loss, delay
}

func TestAFlowSharesAQueueWithTheLinksOwnLoad(t *testing.T) {
	n := &Network{2, []Link{{A: 0, B: 1, Load: 0.6, Queue: 8, PacketsPerS: 2000, TravelMS: 3}}}
	loss, delay := repeat(t, Trial{Network: n, Flows: []Flow{{Target: 1, PacketsPerS: 700}}, Seconds: 20}, along(0, 1))
	want := Exact{}.Predict(0.95, 8)
	near(t, "loss", loss, want.Blocking)
	near(t, "delay", delay, want.Delay/2+3)
}

// By Burke's theorem, queues in a row that never fill are each M/M/1.
func TestDelaysAddOverManyHops(t *testing.T) {
	n := &Network{4, []Link{{A: 0, B: 1, Queue: 500, PacketsPerS: 2000}, {A: 1, B: 2, Queue: 500, PacketsPerS: 1500}, {A: 2, B: 3, Queue: 500, PacketsPerS: 4000}}}
	_, delay := repeat(t, Trial{Network: n, Flows: []Flow{{Target: 3, PacketsPerS: 1000}}, Seconds: 20}, along(0, 1, 2, 3))
	near(t, "delay", delay, 1+2+1.0/3)
}

func TestTravelMayTakeLongerThanTheTrial(t *testing.T) {
	n := &Network{3, []Link{{A: 0, B: 1, Queue: 50, PacketsPerS: 2e7, TravelMS: 30}, {A: 1, B: 2, Load: 0.6, Queue: 8, PacketsPerS: 2e7, TravelMS: 30}}}
	loss, delay := repeat(t, Trial{Network: n, Flows: []Flow{{Target: 2, PacketsPerS: 7e6}}, Seconds: 0.002}, along(0, 1, 2))
	want := Exact{}.Predict(0.95, 8)
	near(t, "loss", loss, want.Blocking)
	near(t, "delay", delay, 60+(1/0.65+want.Delay)/2e4)
}

func TestAPortGrowsIntoItsWholeQueue(t *testing.T) {
	for _, load := range []float64{0.5, 1.1} {
		p := (&run{Trial: new(Trial), perSecond: 1e6, ports: map[[2]int32]*port{}}).port([2]int32{}, &Link{Queue: 300, PacketsPerS: 1000})
		whole := queue{leaves: make([]int64, 300)}
		lengths := p.draws
		gaps := draws{rng: 1}
		for now := int64(0); now < 2e7; now += gaps.ticks(p.service / load) {
			if p.offer(now) != whole.admit(now, lengths.ticks(p.service)) || p.last != whole.last {
				t.Fatalf("at a load of %v, they part at %d", load, now)
			}
		}
		if (len(p.leaves) == 300) != (load > 1) {
			t.Errorf("a load of %v took %d places", load, len(p.leaves))
		}
	}
}

func TestBurstsKeepTheRateAndLoseMore(t *testing.T) {
	n := &Network{2, []Link{{A: 0, B: 1, Queue: 8, PacketsPerS: 2000}}}
	trial := Trial{Network: n, Flows: []Flow{{Target: 1}, {Target: 1, PacketsPerS: 1000}}, Seconds: 100}
	smooth, _ := trial.Run(t.Context(), loose, along(0, 1))
	trial.Burst = 4
	bursty, _ := trial.Run(t.Context(), loose, along(0, 1))
	if !(math.Abs(float64(bursty.Sent)/95_000-1) <= 0.05) || bursty.Loss() < 10*smooth.Loss() || smooth.Loss() == 0 {
		t.Errorf("smooth %+v, bursty %+v", smooth, bursty)
	}
}

func congested(t testing.TB, field Field) (*Trial, Limits) {
	limits := Limits{23, 20}
	trial := &Trial{Field: field, Burst: 3, Seconds: 4, Seed: field.Seed}
	trial.Flows = RandomFlows(field.Network(field.Places(0)), limits, field.Nodes, 600, random.New(field.Seed, "flows"))
	if err := trial.Congest(t.Context(), limits, 0.1, steering(FewestHops, limits)); err != nil {
		t.Fatal(err)
	}
	return trial, limits
}

func steering(aim Aim, limits Limits) Steer {
	return (&Controller{Method: Method{Model: Exact{}, Aim: aim}, Limits: limits}).Paths
}

func TestEveryMethodMeetsTheSamePackets(t *testing.T) {
	trial, limits := congested(t, Field{Nodes: 30, TopSpeed: 20, Seed: 1})
	hops, _ := trial.Run(t.Context(), limits, steering(FewestHops, limits))
	spread, _ := trial.Run(t.Context(), limits, steering(LeastBlocking, limits))
	if hops.Sent != spread.Sent || hops.Loss() < 0.05 || hops.Loss() > 0.2 || spread.Loss() > hops.Loss()/2 || spread.Moves == 0 {
		t.Errorf("fewest hops %+v, least blocking %+v", hops, spread)
	}
}

func TestLinksAtTheEdgeOfRangeBreak(t *testing.T) {
	trial, _ := congested(t, Field{Nodes: 30, TopSpeed: 20, Seed: 1})
	edge := Limits{edgeSNRdB, 20}
	trial.Field.TopSpeed = 60
	if o, _ := trial.Run(t.Context(), edge, steering(FewestHops, edge)); o.Dropped == 0 {
		t.Errorf("no packet met a broken link: %+v", o)
	}
	for now, before := 0.5, trial.Field.Places(0); now < 200; now += 0.5 {
		places := trial.Field.Places(now)
		for i := range places {
			if metres := places[i].To(before[i]); metres == 0 || metres > 30 {
				t.Fatalf("node %d went %v m in half a second", i, metres)
			}
		}
		before = places
	}
}

func BenchmarkTrial(b *testing.B) {
	trial, limits := congested(b, Field{Nodes: 50, Seed: 1})
	paths, _ := steering(LeastBlocking, limits)(b.Context(), trial.Field.Network(trial.Field.Places(0)), trial.Flows)
	var offers int
	for b.Loop() {
		o, _ := trial.Run(b.Context(), limits, func(context.Context, *Network, []Flow) ([][]int32, error) { return paths, nil })
		offers += o.Offers
	}
	b.ReportMetric(float64(offers)/b.Elapsed().Seconds()/1e6, "Mhops/s")
}
