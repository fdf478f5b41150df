package routing

import (
	"errors"
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A queue serves packets in order. It keeps when each of the last K that got in
// leaves, so it is full just when the oldest of those has not.
type queue struct {
	leaves []int64
	oldest int
	last   int64
}

// admit offers a packet. If there is room, last is then when it leaves.
func (q *queue) admit(now, service int64) bool {
	if q.leaves[q.oldest] > now {
		return false
	}
	q.last = max(q.last, now) + service
	q.leaves[q.oldest] = q.last
	q.oldest++
	if q.oldest == len(q.leaves) {
		q.oldest = 0
	}
	return true
}

// A Sample is what one link did under one load, in a simulation or a measurement.
type Sample struct {
	Load     float64
	Queue    int
	Packets  float64 // offered
	Blocking float64
	Delay    float64 // in mean times of service
}

// Simulate sends Poisson packets of exponential length into an empty queue, and
// measures so many once it has warmed up. That takes longest at a load of 1,
// where a queue forgets its start in about K²/10 packets.
func Simulate(load float64, places, packets int, rng random.Source) Sample {
	const service = 1 << 20 // ticks
	q := queue{leaves: make([]int64, places)}
	d := draws{rng: rng}
	gap := service / load
	var now, admitted, waited int64
	for _, count := range []int{1000 + places*places/2, packets} {
		admitted = 0
		waited = 0
		for count > 0 {
			d.refill()
			batch := d.ready[:min(2*count, len(d.ready))]
			for i := 1; i < len(batch); i += 2 {
				now += int64(batch[i-1] * gap)
				if q.admit(now, int64(batch[i]*service)) {
					admitted++
					waited = waited + q.last - now
				}
			}
			count -= len(batch) / 2
		}
	}
	offered := float64(packets)
	return Sample{
		Load:     load,
		Queue:    places,
		Packets:  offered,
		Blocking: (offered - float64(admitted)) / offered,
		Delay:    float64(waited) / service / float64(max(admitted, 1)),
	}
}

// A Range is the loads and queues that samples span.
type Range struct {
	LeastLoad  float64 `json:"least_load"`
	MostLoad   float64 `json:"most_load"`
	LeastQueue int     `json:"least_queue"`
	MostQueue  int     `json:"most_queue"`
}

// Wide runs from an idle link to a swamped one. Longer queues settle too slowly to be worth simulating.
var Wide = Range{LeastLoad: 0.001, MostLoad: 32, LeastQueue: 1, MostQueue: 256}

// A Survey is the simulations of the supervised phase.
type Survey struct {
	Range
	Even    bool // spread them evenly over the range, and not where a queue changes most
	Packets int
	Seed    uint64
}

// Sample does simulation i.
func (s *Survey) Sample(i int) Sample {
	rng := random.New(s.Seed, "sample", i)
	load, places := s.choose(i, &rng)
	return Simulate(min(max(load, s.LeastLoad), s.MostLoad), places, s.Packets, rng)
}

func (s *Survey) choose(i int, rng *random.Source) (load float64, places int) {
	if s.Even {
		return rng.Uniform(s.LeastLoad, s.MostLoad), s.LeastQueue + rng.IntN(s.MostQueue-s.LeastQueue+1)
	}
	byRatio := func(low, high float64) float64 { return detmath.Exp(rng.Uniform(detmath.Log(low), detmath.Log(high))) }
	places = int(byRatio(float64(s.LeastQueue), float64(s.MostQueue+1)))
	switch i % 6 {
	case 0: // a little beyond both ends, so that some fall on them
		return byRatio(s.LeastLoad/2, 2*s.MostLoad), places
	case 1, 2:
		return rng.Uniform(0, 1.25), places
	}
	// A queue of K goes from empty to full while K·ln load passes through a few units about 0.
	drift := math.Copysign(byRatio(1, 25)-1, rng.Float64()-0.6)
	load = detmath.Exp(drift / float64(places))
	if load < s.LeastLoad || load > s.MostLoad {
		load = rng.Uniform(0, 3)
	}
	return load, places
}

// Check returns an error unless a sample is one that the survey could have made.
func (s *Survey) Check(sample *Sample) error {
	if sample.Load >= s.LeastLoad && sample.Load <= s.MostLoad && sample.Queue >= s.LeastQueue && sample.Queue <= s.MostQueue &&
		sample.Packets == float64(s.Packets) && sample.Blocking >= 0 && sample.Blocking < 1 && sample.Delay > 0 && sample.Delay < 1e9 {
		return nil
	}
	return errors.New("the sample is out of range")
}
