package routing

import (
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Class is some flows that are alike, and what became of their packets on one link.
type Class struct {
	Flows int
	Load  float64 // of each, in erlangs
	Burst Burst

	Packets  float64 // offered
	Blocking float64
	Delay    float64 // the mean, in mean times of service
	Tail     float64 // the delay that TailShare of the packets kept to
}

// A MixSample is what one link did with mixed traffic. Its first class is Poisson, and the rest have bursts.
type MixSample struct {
	Queue   int
	Classes []Class
	Wander  float64 // as in Crossing
}

// A tally counts what becomes of one class's packets.
type tally struct {
	offered, admitted, waited int64
	delays                    [delayBins]int32
}

// The bins of delay are an eighth of a doubling wide: a float's exponent and first three bits.
const (
	binShift  = 52 - 3
	firstBin  = 1023 << 3 // of one tick
	delayBins = 48 << 3
)

func (t *tally) offer(q *queue, now, service int64) {
	t.offered++
	if !q.admit(now, service) {
		return
	}
	waited := q.last - now
	t.admitted++
	t.waited += waited
	t.delays[min(math.Float64bits(float64(waited+1))>>binShift-firstBin, delayBins-1)]++
}

// tail returns the ticks that TailShare of the packets kept to.
func (t *tally) tail() float64 {
	edge := func(bin int) float64 { return math.Float64frombits(uint64(bin+firstBin) << binShift) }
	left := float64(float64(t.admitted) * TailShare)
	for bin, count := range t.delays {
		if count > 0 && left <= float64(count) {
			return detmath.Lerp(edge(bin), edge(bin+1), left/float64(count))
		}
		left -= float64(count)
	}
	return 0
}

// stretches is how many parts a simulation is cut into, to see how much its mean delay wanders.
const stretches = 10

func variance(values []float64) float64 {
	var mean, squares float64
	for _, v := range values {
		mean += v / float64(len(values))
	}
	for _, v := range values {
		squares += float64((v - mean) * (v - mean))
	}
	return squares / float64(len(values)-1)
}

// Simulate sends about so many packets through the link, after a tenth as many to warm it up, and fills in the classes' figures.
func (m *MixSample) Simulate(packets int, rng random.Source) {
	const service = 1 << 16 // ticks
	q := queue{leaves: make([]int64, m.Queue)}
	d := draws{rng: random.Source(rng.Uint64())}
	var load float64
	var sources []source
	var classOf []int
	for c, class := range m.Classes {
		load += float64(float64(class.Flows) * class.Load)
		if c == 0 {
			continue
		}
		for range class.Flows {
			sources = append(sources, newSource(service/class.Load, class.Burst, random.Source(rng.Uint64())))
			classOf = append(classOf, c)
		}
	}
	next := agenda(nil).doubled()
	for next.slots() < len(sources) {
		next = next.doubled()
	}
	for i := range sources {
		next.set(i, sources[i].first(&d))
	}

	tallies := make([]tally, len(m.Classes))
	gap := service / m.Classes[0].Load
	poisson := d.ticks(gap)
	measured := float64(packets) * service / load
	var means [1 + stretches]float64 // of all the packets' delays, in the warm-up and in each stretch after it
	var before tally
	for stretch := range means {
		if stretch == 1 {
			clear(tallies)
			before = tally{}
		}
		until := int64(measured * float64(1+stretch) / stretches)
		for {
			now, i := next.earliest()
			for ; poisson <= min(now, until); poisson += d.ticks(gap) {
				tallies[0].offer(&q, poisson, d.ticks(service))
			}
			if now > until {
				break
			}
			tallies[classOf[i]].offer(&q, now, d.ticks(service))
			next.set(i, now+sources[i].wait(&d))
		}
		var admitted, waited int64
		for c := range tallies {
			admitted += tallies[c].admitted
			waited += tallies[c].waited
		}
		means[stretch] = float64(waited-before.waited) / service / float64(max(admitted-before.admitted, 1))
		before.admitted = admitted
		before.waited = waited
	}
	m.Wander = math.Sqrt(variance(means[1:]) * measured / service / stretches)
	for c := range tallies {
		t := &tallies[c]
		class := &m.Classes[c]
		class.Packets = float64(t.offered)
		class.Blocking = float64(t.offered-t.admitted) / float64(max(t.offered, 1))
		class.Delay = float64(t.waited) / service / float64(max(t.admitted, 1))
		class.Tail = t.tail() / service
	}
}

// A MixSurvey is the simulations from which the effect of bursts is learnt.
type MixSurvey struct {
	Packets int
	Seed    uint64
}

// What a MixSurvey spans.
const (
	SurveyedQueue      = 512
	SurveyedPeakToMean = 50
	SurveyedPackets    = 500 // in a burst
	surveyedClasses    = 3
	surveyedFlows      = 12 // in a class
)

// Sample does simulation i. Half are of the queues and bursts that are met most, and half range far wider.
func (s *MixSurvey) Sample(i int) MixSample {
	rng := random.New(s.Seed, "mix", i)
	byRatio := func(low, high float64) float64 { return detmath.Exp(rng.Uniform(detmath.Log(low), detmath.Log(high))) }
	usual := i%2 == 0
	drawBurst := func() Burst {
		if usual {
			return Burst{PeakToMean: byRatio(1.5, 8), Packets: byRatio(4, 40)}
		}
		return Burst{PeakToMean: 1 + byRatio(0.2, SurveyedPeakToMean-1), Packets: byRatio(2, SurveyedPackets)}
	}
	m := MixSample{Queue: int(byRatio(1, SurveyedQueue+1))}
	if usual {
		m.Queue = int(byRatio(4, 65))
	}
	load := rng.Uniform(0.02, 1.25)
	switch i / 2 % 8 {
	case 0:
		load = byRatio(0.01, 0.3)
	case 1:
		load = byRatio(0.8, 4)
	}
	// Flows are a small part of a busy link's load about as often as they are most of it.
	bursty := load * rng.Uniform(0.1, 0.98)
	if rng.IntN(5) < 2 {
		bursty = load * byRatio(0.01, 0.3)
	}
	classes := 1 + rng.IntN(surveyedClasses)
	if rng.IntN(25) == 0 {
		classes = 0
		bursty = 0
	}
	m.Classes = []Class{{Flows: 1, Load: load - bursty, Burst: Poisson}}
	var shares float64
	burst := drawBurst()
	for range classes {
		class := Class{Flows: 1, Load: byRatio(1, 5), Burst: burst}
		if rng.IntN(4) == 0 {
			class.Flows = int(byRatio(2, surveyedFlows+1))
		}
		shares += float64(float64(class.Flows) * class.Load)
		m.Classes = append(m.Classes, class)
		if rng.IntN(2) == 0 {
			burst = drawBurst()
		}
	}
	for c := range classes {
		m.Classes[1+c].Load *= bursty / shares
	}
	m.Simulate(s.Packets, rng)
	return m
}

// Check returns an error unless a sample is like those that the survey makes.
func (s *MixSurvey) Check(m *MixSample) error {
	within := func(x, low, high float64) bool { return x >= low && x <= high }
	strange := func(c Class) bool {
		sent := c.Flows >= 1 && c.Flows <= surveyedFlows && within(c.Load, 1e-9, 5) && within(c.Burst.PeakToMean, 1, SurveyedPeakToMean) && within(c.Burst.Packets, 1, SurveyedPackets)
		measured := within(c.Packets, 0, 1e12) && within(c.Blocking, 0, 1) && within(c.Delay, 0, 1e6) && within(c.Tail, 0, 1e6)
		return !sent || !measured
	}
	if !within(m.Wander, 0, 1e12) || m.Queue < 1 || m.Queue > SurveyedQueue || len(m.Classes) == 0 || len(m.Classes) > 1+surveyedClasses || slices.ContainsFunc(m.Classes, strange) {
		return errors.New("the sample is out of range")
	}
	return nil
}
