package book

import (
	"math"
	"slices"
)

const (
	// remembered is how many stays tell the demand, and tellingStays the fewest that do.
	remembered   = 256
	tellingStays = 16
)

// A Demand is the stays of the last requests to arrive, whether or not they were accepted.
// The zero value has none.
type Demand struct {
	arrivalsS, lifetimesS []float64
	oldest                int
}

// Add counts a stay, unless it never ends.
func (d *Demand) Add(stay Stay) {
	switch {
	case math.IsInf(stay.LifetimeS, 1):
	case len(d.arrivalsS) < remembered:
		d.arrivalsS = append(d.arrivalsS, stay.ArrivalS)
		d.lifetimesS = append(d.lifetimesS, stay.LifetimeS)
	default:
		d.arrivalsS[d.oldest] = stay.ArrivalS
		d.lifetimesS[d.oldest] = stay.LifetimeS
		d.oldest = (d.oldest + 1) % remembered
	}
}

// Stays returns those that are counted, from the oldest.
func (d *Demand) Stays() (stays []Stay) {
	for i := range d.arrivalsS {
		at := (d.oldest + i) % len(d.arrivalsS)
		stays = append(stays, Stay{ArrivalS: d.arrivalsS[at], LifetimeS: d.lifetimesS[at]})
	}
	return stays
}

// Estimate returns the mean lifetime, and how many requests would be staying on average if all were
// accepted. It leaves out the first and last arrival and the longest lifetime, any of which may be wild.
// It is not known until there have been some, or if they all came at once.
func (d *Demand) Estimate() (lifetimeS, erlangs float64, known bool) {
	count := len(d.arrivalsS)
	if count < tellingStays {
		return 0, 0, false
	}
	longest := slices.Index(d.lifetimesS, slices.Max(d.lifetimesS))
	for i, s := range d.lifetimesS {
		if i != longest {
			lifetimeS += s / float64(count-1)
		}
	}
	spanS := innerSpan(d.arrivalsS)
	if spanS == 0 || lifetimeS == 0 {
		return 0, 0, false
	}
	return lifetimeS, float64(count-3) / spanS * lifetimeS, true
}

// innerSpan is the distance from the second least value to the second greatest.
func innerSpan(values []float64) float64 {
	least := [2]float64{math.Inf(1), math.Inf(1)}
	greatest := [2]float64{math.Inf(-1), math.Inf(-1)}
	for _, x := range values {
		if x < least[1] {
			least = [2]float64{min(x, least[0]), max(x, least[0])}
		}
		if x > greatest[1] {
			greatest = [2]float64{max(x, greatest[0]), min(x, greatest[0])}
		}
	}
	return greatest[1] - least[1]
}
