package upf

import (
	"math"
	"slices"
)

// A meter is the monitoring between a pool and its controller. The pods are
// always known, since the controller asks the cluster. Sessions and requests are
// measured only at each scrape, arrive late, and are shown until the next do.
type meter struct {
	Counted   measurement // since the last scrape
	OnTheWay  []measurement
	Shown     measurement
	Remainder measurement // of rounding, which is carried so that the totals are right
}

type measurement struct {
	Due               int // the decision at which it arrives
	Sessions          int
	Arrivals, Blocked float64 // for each decision
}

// read takes the truth at a decision, and returns what the controller is told.
func (m *meter) read(s *Settings, decision int, r Reading) Reading {
	every := s.repeats()
	if every == 1 && s.MetricDelay == 0 {
		return r
	}
	m.Counted.Arrivals += float64(r.Arrivals) / float64(every)
	m.Counted.Blocked += float64(r.Blocked) / float64(every)
	if decision%every == 0 {
		m.Counted.Due = decision + s.decisions(s.MetricDelay)
		m.Counted.Sessions = r.Sessions
		m.OnTheWay = append(m.OnTheWay, m.Counted)
		m.Counted = measurement{}
	}
	if len(m.OnTheWay) > 0 && m.OnTheWay[0].Due <= decision {
		m.Shown = m.OnTheWay[0]
		m.OnTheWay = slices.Delete(m.OnTheWay, 0, 1)
	}
	r.Sessions = m.Shown.Sessions
	r.Arrivals = Whole(&m.Remainder.Arrivals, m.Shown.Arrivals)
	r.Blocked = Whole(&m.Remainder.Blocked, m.Shown.Blocked)
	return r
}

// Whole adds to what rounding has left over, and takes out the nearest whole number.
func Whole(left *float64, more float64) int {
	n := math.Floor(*left + more + 0.5)
	*left += more - n
	return int(n)
}
