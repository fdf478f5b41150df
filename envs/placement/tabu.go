package placement

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// Tabu is tabu search from nearest fit's answer, with the moves of Polish. It may
// pass through placements that do not fit, at a price that rises while it does.
type Tabu struct {
	Tenure   int     `json:"tenure"`   // mean steps for which a VNF may not go back to a host
	Pressure float64 `json:"pressure"` // the factor by which the price rises or falls at each step
	Patience int     `json:"patience"` // steps without a better placement, before it shakes the best one
}

// usualTabu serves where there has been no tuning.
var usualTabu = Tabu{Tenure: 16, Pressure: 1.2, Patience: 50}

// TabuGrid returns the settings that are worth tuning among.
func TabuGrid() (grid []Tabu) {
	for _, tenure := range []int{8, 16, 32} {
		for _, pressure := range []float64{1.1, 1.4} {
			grid = append(grid, Tabu{Tenure: tenure, Pressure: pressure, Patience: 25}, Tabu{Tenure: tenure, Pressure: pressure, Patience: 100})
		}
	}
	return grid
}

// Method returns the search, which takes so many steps on each case.
func (t Tabu) Method(steps int) Method {
	return func(c *Case) ([]int, error) {
		if c.shutIn() != nil {
			return nil, ErrNotFound
		}
		return t.run(c, steps)
	}
}

func (t Tabu) run(c *Case, steps int) ([]int, error) {
	start, err := NearestFit(c)
	if err != nil {
		start = slices.Repeat(c.nearby()[:1], len(c.VNFs))
	}
	return t.from(c, start, steps)
}

func (t Tabu) from(c *Case, start []int, steps int) (best []int, err error) {
	s := c.search(start)
	rng := random.New(0, "tabu")
	until := make([]int, len(c.VNFs)*len(c.Nodes))
	var step, improved int
	s.barred = func(vnf, host int) bool { return step < until[vnf*len(c.Nodes)+host] }
	unit := Excess{CPU: (s.delayMS + slack) / (c.totalCPU() + slack), Mbps: (s.delayMS + slack) / (float64(float64(len(c.VNFs))*c.Mbps) + slack)}
	s.price = unit
	s.record = math.Inf(1)
	adapt := func(price, excess, unit float64) float64 {
		if excess > 0 {
			return min(price*t.Pressure, unit*1000)
		}
		return max(price/t.Pressure, unit/100)
	}
	for ; ; step++ {
		if s.excess == (Excess{}) && s.delayMS < s.record {
			best = append(best[:0], s.hosts...)
			s.record = s.delayMS * (1 - 1e-9)
			improved = step
		}
		if step >= steps {
			break
		}
		moved := step-improved < t.Patience && s.step(math.Inf(1))
		if moved {
			for _, p := range []span{s.best.a, s.best.b} {
				for vnf := p.from; vnf < p.to; vnf++ {
					until[vnf*len(c.Nodes)+p.host] = step + 1 + t.Tenure/2 + rng.IntN(t.Tenure+1)
				}
			}
			s.price = Excess{CPU: adapt(s.price.CPU, s.excess.CPU, unit.CPU), Mbps: adapt(s.price.Mbps, s.excess.Mbps, unit.Mbps)}
			continue
		}
		copy(s.hosts, best)
		from := rng.IntN(len(s.hosts))
		host := c.nearby()[rng.IntN(min(len(c.nearby()), 2*Choices))]
		for vnf := from; vnf < min(from+1+len(s.hosts)/2, len(s.hosts)); vnf++ {
			s.hosts[vnf] = host
		}
		s.price = unit
		improved = step
		s.settle()
	}
	if best == nil {
		return nil, ErrNotFound
	}
	return best, nil
}
