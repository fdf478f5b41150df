package routing

import "math"

// A Burst is how unevenly a flow sends. Its zero value is that of a flow that does not say.
type Burst struct {
	PeakToMean float64 `json:"peak_to_mean"`  // its rate in a burst over its mean rate; 1 is Poisson
	Packets    float64 `json:"burst_packets"` // in a burst, on average
}

// UsualBurstPackets is the length of a burst where none is stated.
const UsualBurstPackets = 10

// Poisson is a flow without bursts.
var Poisson = Burst{PeakToMean: 1, Packets: UsualBurstPackets}

// Stated reports whether the flow says how it sends.
func (b Burst) Stated() bool { return b.PeakToMean != 0 }

// Alternate returns how flow f sends, if every second flow has these bursts.
func (b Burst) Alternate(f int) Burst {
	if f%2 == 0 || b.PeakToMean <= 1 {
		return Poisson
	}
	return b
}

// Halfway returns the bursts of a flow that is as likely to have these as none. Its rate varies half as much.
func (b Burst) Halfway() Burst { return Burst{PeakToMean: (1 + b.PeakToMean) / 2, Packets: b.Packets} }

// An Exposure is three measures of how much of its own traffic a flow's packet meets.
// All are 0 for a Poisson flow.
type Exposure [3]float64

// The measures. The first counts where a queue follows the bursts, and the last where it averages over them.
const (
	ExtraRate = iota // by which a burst is over the mean rate
	Between          // the geometric mean of the other two
	Clump            // packets by which a burst runs ahead of the mean rate, twice: about the gaps' squared variation, less 1
)

// Exposure returns that of a flow with these bursts at a rate.
func (b Burst) Exposure(rate float64) Exposure {
	if b.PeakToMean <= 1 {
		return Exposure{}
	}
	silent := 1 - 1/b.PeakToMean
	extra := (b.PeakToMean - 1) * rate
	clump := 2 * b.Packets * silent * silent
	return Exposure{ExtraRate: extra, Between: math.Sqrt(extra * clump), Clump: clump}
}

func (e *Exposure) dot(other *Exposure) float64 {
	return float64(e[0]*other[0]) + float64(e[1]*other[1]) + float64(e[2]*other[2])
}

// A Mix is the flows on one link, as sums over them.
type Mix struct {
	Rate     float64
	Bursty   float64  // the part of Rate that comes in bursts
	Exposure Exposure // Σ rate · exposure. That of ExtraRate is the variance of the rate
	Skew     float64  // Σ rate · ExtraRate², which tells one large flow from many small ones
}

// MixOf returns the mix of one flow.
func MixOf(rate float64, b Burst) Mix {
	m := Mix{Rate: rate}
	if b.PeakToMean <= 1 {
		return m
	}
	m.Bursty = rate
	own := b.Exposure(rate)
	for i, measure := range own {
		m.Exposure[i] = rate * measure
	}
	m.Skew = m.Exposure[ExtraRate] * own[ExtraRate]
	return m
}

// Add adds the flows of another mix.
func (m *Mix) Add(other *Mix) {
	m.Rate += other.Rate
	m.Bursty += other.Bursty
	m.Skew += other.Skew
	for i, sum := range other.Exposure {
		m.Exposure[i] += sum
	}
}

// Burst returns the bursts of one flow whose rate varies as much as the mix's, and for as long.
func (m *Mix) Burst() Burst {
	peak := 1 + m.Exposure[ExtraRate]/(m.Rate*m.Rate)
	if !(peak > 1) {
		return Poisson
	}
	silent := 1 - 1/peak
	return Burst{PeakToMean: peak, Packets: max(m.Exposure[Clump]/m.Rate/(2*silent*silent), 1)}
}

// A Figure is something that a link does to a packet, which is worse the more exposed its flow is.
type Figure struct {
	Base float64 // for a Poisson flow
	Per  Exposure
	Most float64 // for any flow
}

// For returns the figure for one flow.
func (f *Figure) For(own *Exposure) float64 {
	return min(f.Base+f.Per.dot(own), f.Most)
}

// sum returns the figure times the rate, added up over the flows of a mix.
func (f *Figure) sum(m *Mix) float64 {
	return float64(f.Base*m.Rate) + f.Per.dot(&m.Exposure)
}

// A Crossing is what packets can expect of one link, with a mix of flows on it.
type Crossing struct {
	Loss  Figure // −ln(1 − blocking)
	Delay Figure // the mean
	Tail  Figure // the delay that TailShare of the packets keep to

	// Wander is how much the mean delay over some time varies: its standard deviation, times the root of that time.
	Wander float64
}

// A Situation is a link with some flows on it.
type Situation struct {
	Link *Link
	Mix  Mix

	// What would happen if all its packets were Poisson, with the delay in mean times of service.
	Loss, Delay float64
}

// Load is all that the link is offered, in erlangs.
func (s *Situation) Load() float64 { return s.Link.Load + s.Mix.Rate/s.Link.PacketsPerS }

// TailShare is the share of the packets that are quicker than a tail of delay.
const TailShare = 0.99

// A BurstModel says how bursts change what links do. Its times are in mean times of service.
type BurstModel interface {
	// Cross fills in a crossing for each situation. Without bursts it has the situation's own loss and mean delay.
	Cross(situations []Situation, crossings []Crossing)
}
