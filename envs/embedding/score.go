package embedding

import (
	"cmp"
	"context"
	"math"

	"github.com/troupe/troupe/envs/worth"
)

// A Tally is what a method made of a stream. Its sums are weighted by each request's lifetime.
type Tally struct {
	Requests, Accepted int
	Offered            float64 // the revenue, had every request been accepted
	Revenue, Cost      float64
	Joules             float64 // that the hosts spend on the accepted requests
	OfferedJoules      float64 // had every VNF been accepted, and woken an average host for itself
	DurationS          float64 // up to the last arrival
}

// Acceptance is the share of the requests that were accepted.
func (t Tally) Acceptance() float64 { return float64(t.Accepted) / float64(t.Requests) }

// RevenueShare is the share of the offered revenue that was earned, or 0 if none was offered.
func (t Tally) RevenueShare() float64 { return t.Revenue / cmp.Or(t.Offered, 1) }

// RevenuePerCost is 1 if every virtual link took one hop. It is NaN if nothing was accepted.
func (t Tally) RevenuePerCost() float64 { return t.Revenue / t.Cost }

// RevenuePerS is NaN if no time passed.
func (t Tally) RevenuePerS() float64 { return t.perS(t.Revenue) }

// Watts is the mean power of the hosts, or NaN if no time passed.
func (t Tally) Watts() float64 { return t.perS(t.Joules) }

func (t Tally) perS(sum float64) float64 {
	if t.DurationS <= 0 {
		return math.NaN()
	}
	return sum / t.DurationS
}

// Sum is the tally of some stretches or streams together.
func Sum(tallies []Tally) (sum Tally) {
	for _, t := range tallies {
		sum.Requests += t.Requests
		sum.Accepted += t.Accepted
		sum.Offered += t.Offered
		sum.Revenue += t.Revenue
		sum.Cost += t.Cost
		sum.Joules += t.Joules
		sum.OfferedJoules += t.OfferedJoules
		sum.DurationS += t.DurationS
	}
	return sum
}

// Play offers a method a stream, which is in the order of its arrivals, from the empty network.
// It returns a tally for each of so many stretches of the stream, and stops early if the context ends.
func (s *Substrate) Play(ctx context.Context, stream []Request, method Method, stretches int) []Tally {
	tallies := make([]Tally, stretches)
	b := s.NewBook()
	power := s.meanPower()
	awakeUntilS := make([]float64, len(s.Nodes))
	lastS := startS(stream)
	for i := range stream {
		if ctx.Err() != nil {
			break
		}
		r := &stream[i]
		stayS := r.LifetimeS
		if math.IsInf(stayS, 1) { // it counts for as long as the stream lasts
			stayS = max(stream[len(stream)-1].ArrivalS-r.ArrivalS, 1)
		}
		t := &tallies[i*stretches/len(stream)]
		t.DurationS += r.ArrivalS - lastS
		lastS = r.ArrivalS
		t.offer(r, stayS, power)
		e, err := s.Admit(b, r, method)
		if err != nil {
			continue
		}
		s.accept(t, r, e, stayS, awakeUntilS)
	}
	return tallies
}

// offer counts a request that arrives.
func (t *Tally) offer(r *Request, stayS float64, power meanPower) {
	t.Requests++
	t.Offered += float64(stayS * r.Revenue())
	t.OfferedJoules += float64(stayS * power.alone(r))
}

// accept counts a request that was embedded, and keeps its hosts awake for its stay.
func (s *Substrate) accept(t *Tally, r *Request, e Embedding, stayS float64, awakeUntilS []float64) {
	t.Accepted++
	t.Revenue += float64(stayS * r.Revenue())
	t.Cost += float64(stayS * r.Cost(e))
	for v, host := range e.Hosts {
		node := &s.Nodes[host]
		if !node.Hosts {
			continue
		}
		longerS := max(0, r.ArrivalS+stayS-max(r.ArrivalS, awakeUntilS[host]))
		awakeUntilS[host] = max(awakeUntilS[host], r.ArrivalS+stayS)
		t.Joules += float64(longerS*node.IdleWatts) + float64(stayS*node.wattsFor(r.VNFs[v].Needs[CPU]))
	}
}

// startS is when a stream begins. That is time 0, unless its first request comes longer after
// that than the rest take to arrive, as when the times are a clock's.
func startS(stream []Request) float64 {
	if len(stream) < 2 || stream[0].ArrivalS <= stream[len(stream)-1].ArrivalS/2 {
		return 0
	}
	return stream[0].ArrivalS
}

// wattsFor is what some CPU adds to the power of a host that is awake.
func (n *Node) wattsFor(cpu float64) float64 {
	if n.Capacity[CPU] == 0 {
		return 0
	}
	return (n.PeakWatts - n.IdleWatts) * cpu / n.Capacity[CPU]
}

// meanPower is that of the average host.
type meanPower struct{ idleWatts, wattsPerCPU float64 }

func (s *Substrate) meanPower() (p meanPower) {
	for _, host := range s.Hosts {
		p.idleWatts += s.Nodes[host].IdleWatts / float64(len(s.Hosts))
		p.wattsPerCPU += s.Nodes[host].wattsFor(1) / float64(len(s.Hosts))
	}
	return p
}

// alone is the power of a request whose VNFs each wake an average host.
func (p meanPower) alone(r *Request) (watts float64) {
	for _, v := range r.VNFs {
		watts += p.idleWatts + float64(p.wattsPerCPU*v.Needs[CPU])
	}
	return watts
}

// An Objective weighs three shares of what a stream offers. The first two weights sum to 1.
type Objective struct {
	Acceptance float64 `json:"acceptance"`
	Revenue    float64 `json:"revenue"`
	Energy     float64 `json:"energy"` // counts against
}

// Score is 1 for accepting every request at no energy, and 0 for accepting none.
func (o Objective) Score(t Tally) float64 {
	energyShare := t.Joules / cmp.Or(t.OfferedJoules, 1)
	return float64(o.Acceptance*t.Acceptance()) + float64(o.Revenue*t.RevenueShare()) - float64(o.Energy*energyShare)
}

// earnings are those of a request that is so many times the usual size.
func (o Objective) earnings(size float64) worth.Earnings {
	return worth.Earnings{Once: o.Acceptance, ByTheTime: float64(o.Revenue * size)}
}

// Usual is the mean request of training, against which prices judge the others.
type Usual struct {
	worth.Usual
	Watts float64 `json:"watts"` // if each of its VNFs woke a host
}

// Usual returns the mean request of a mix.
func (a *Atlas) Usual(m *Mix) Usual {
	const leastSize = 1e-9 // for requests that ask for nothing
	usual := Usual{Usual: worth.Usual{LifetimeS: m.LifetimeS, Size: leastSize}}
	power := a.meanPower()
	for i := range m.Sample {
		usual.Size += a.size(&m.Sample[i]) / float64(len(m.Sample))
		usual.Watts += power.alone(&m.Sample[i]) / float64(len(m.Sample))
	}
	return usual
}
