package migration

import (
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Traffic is a figure in Mbit/s for each slot and chain.
type Traffic struct {
	Chains int
	Mbps   codec.Vector[float64]
	Starts []int `msgpack:",omitempty"` // the slots that follow a long gap, each of which begins a stretch

	first int // the slot of the first row, which is 0 but in a Lookout's outlook
}

// NewTraffic returns traffic of zeros.
func NewTraffic(slots, chains int) Traffic {
	return Traffic{Chains: chains, Mbps: make([]float64, slots*chains)}
}

// Slots is the slot after the last row's.
func (t Traffic) Slots() int { return t.first + len(t.Mbps)/t.Chains }

// Row returns a slot's figures.
func (t Traffic) Row(slot int) []float64 {
	row := slot - t.first
	return t.Mbps[row*t.Chains : (row+1)*t.Chains]
}

// Before returns the slots before one.
func (t Traffic) Before(slot int) Traffic {
	return Traffic{Chains: t.Chains, Mbps: t.Mbps[:slot*t.Chains], Starts: t.startsBefore(slot)}
}

// An Outlook is what could be said of each slot from the slots before it.
type Outlook struct {
	Median Traffic
	Spread Traffic // the standard deviation, were the error normal
	Later  Traffic // the median some slots further on

	demands []demand // of each row, if a Lookout made it
}

// Check returns an error unless the outlook has a finite figure for each of some traffic's.
func (o *Outlook) Check(t Traffic) error {
	if o == nil {
		return errors.New("there is no outlook")
	}
	for _, part := range []Traffic{o.Median, o.Spread, o.Later} {
		wild := slices.ContainsFunc(part.Mbps, func(x float64) bool { return !(math.Abs(x) < math.MaxFloat64) })
		if part.Chains != t.Chains || len(part.Mbps) != len(t.Mbps) || wild {
			return errors.New("the outlook does not fit the traffic")
		}
	}
	return nil
}

// Persistence is the outlook without a forecaster: traffic stays at a blend of
// the last two slots, in which the older has the given weight, give or take
// what that has lately missed by.
func Persistence(t Traffic, older float64) Outlook {
	return ByStretch(t, func(part Traffic, _ int) Outlook { return persistence(part, older) })
}

func persistence(t Traffic, older float64) Outlook {
	o := Outlook{Median: NewTraffic(t.Slots(), t.Chains), Spread: NewTraffic(t.Slots(), t.Chains)}
	blends := make([]blend, t.Chains)
	for slot := 1; slot < t.Slots(); slot++ {
		for c, last := range t.Row(slot - 1) {
			blends[c].add(last, older)
			o.Median.Row(slot)[c] = blends[c].Median
			o.Spread.Row(slot)[c] = blends[c].Spread
		}
	}
	o.Later = o.Median
	return o
}

// A blend is one chain's Persistence for the slot after so many.
type blend struct {
	Slots                int
	Last, Median, Spread float64
}

func (b *blend) add(mbps, older float64) {
	const memory, firstMiss, normal = 48, 0.1, 1.2533 // √(π/2) turns a mean miss into a deviation
	b.Slots++
	if b.Slots == 1 {
		b.Last = mbps
		b.Spread = firstMiss * mbps
	} else {
		miss := normal * math.Abs(mbps-b.Median)
		b.Spread = detmath.Lerp(b.Spread, float64(miss), 1/float64(min(b.Slots, memory)))
	}
	b.Median = detmath.Lerp(mbps, b.Last, older)
	b.Last = mbps
}

// A demand is the CPU that an outlook expects all the chains to need in a slot,
// and where that is heading, as shares of it.
type demand struct{ cpu, recent, usual, later float64 }

// A trend is the running means of the CPU that so many slots were expected to need.
type trend struct {
	Slots         int
	Recent, Usual float64
}

func (t *trend) add(m *Model, median []float64) {
	cpu := m.cpuNeeded(median) + slack
	t.Slots++
	t.Recent += (cpu - t.Recent) / float64(min(t.Slots, 4))
	t.Usual += (cpu - t.Usual) / float64(min(t.Slots, 24))
}

// demand is that of the slot that was added last.
func (t *trend) demand(m *Model, o *Outlook, slot int) demand {
	cpu := m.cpuNeeded(o.Median.Row(slot)) + slack
	return demand{cpu: cpu, recent: 1 - t.Recent/cpu, usual: 1 - t.Usual/cpu, later: m.cpuNeeded(o.Later.Row(slot))/cpu - 1}
}

// demand returns that of each slot of an outlook which starts at slot 0.
func (m *Model) demand(o *Outlook) []demand {
	demands := make([]demand, o.Median.Slots())
	var t trend
	for slot := 1; slot < len(demands); slot++ {
		t.add(m, o.Median.Row(slot))
		demands[slot] = t.demand(m, o, slot)
	}
	return demands
}

// demandOf is how a planner reads the demand of any outlook, a Lookout's included.
func (m *Model) demandOf(o *Outlook) func(slot int) demand {
	demands := o.demands
	if demands == nil {
		demands = m.demand(o)
	}
	return func(slot int) demand { return demands[slot-o.Median.first] }
}

// A Tail is the chance that a load exceeds its forecast by more than z spreads,
// for z from leastZ to mostZ in steps of 1/tailSteps.
type Tail [(mostZ-leastZ)*tailSteps + 1]float64

const leastZ, mostZ, tailSteps = -4, 16, 4

// firstTypical is the first slot of some training traffic whose forecast is like those to come. Before it a forecaster
// has not yet seen the days repeat, and tuning for its errors there would make every method too cautious.
func firstTypical(t Traffic) int {
	const twoDays = 576 // of five minutes a slot
	return max(min(t.Slots()/4, twoDays), 1)
}

// measureTail finds the tail of an outlook's errors, summed over as many chains
// as share a node. Bursts make it far heavier than a normal one.
// With a lead, it is the tail for traffic so many slots after the one that was forecast.
func measureTail(t Traffic, o Outlook, lead int) (tail Tail) {
	const samples, sharing = 1 << 18, 6
	rng := random.New(0, "tail")
	first := firstTypical(t)
	for range samples {
		slot := first + rng.IntN(t.Slots()-first)
		var miss, variance float64
		c := rng.IntN(t.Chains)
		for range min(sharing, t.Chains) {
			c = (c + 1 + rng.IntN(max(t.Chains/sharing, 1))) % t.Chains
			weight := rng.Uniform(1, 3)
			spread := weight * o.Spread.Row(slot)[c]
			miss += float64(weight * (t.Row(min(slot+lead, t.Slots()-1))[c] - o.Median.Row(slot)[c]))
			variance += float64(spread * spread)
		}
		z := miss / math.Sqrt(variance+slack)
		tail[int(min(max((z-leastZ)*tailSteps, 0), float64(len(tail)-2)))] += 1. / samples
	}
	for i := len(tail) - 2; i >= 0; i-- {
		tail[i] += tail[i+1]
	}
	return tail
}

// at interpolates, for z under mostZ.
func (t *Tail) at(z float64) float64 {
	x := float64((z - leastZ) * tailSteps)
	if x <= 0 {
		return t[0]
	}
	i := min(int(x), len(t)-2)
	return t[i] + float64((t[i+1]-t[i])*(x-float64(i)))
}

// A load is the share of a capacity that some chains are expected to use.
type load struct{ mean, variance float64 }

// headroom is how many spreads lie between a load and the capacity, up to mostZ.
func (l load) headroom() float64 {
	room := 1 - l.mean
	if room > 0 && room*room >= mostZ*mostZ*l.variance {
		return mostZ
	}
	return room / math.Sqrt(math.Abs(l.variance)+slack)
}

// overload is the chance that a load with a headroom of z exceeds the capacity.
// It goes on rising beyond that, so that a move which only lessens an overload still counts.
func (t *Tail) overload(l load, z float64) float64 {
	if z < 0 {
		return t.at(z) + float64(10*t[0]*(l.mean-1))
	}
	return t.at(z)
}

// widened is the tail of errors twice as large, such as build up over a few slots.
func (t *Tail) widened() (wide Tail) {
	for i := range wide {
		wide[i] = t.at(float64(float64(leastZ*tailSteps+i)/(2*tailSteps))) - t.at(mostZ/2)
	}
	return wide
}
