package routing

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// forecast returns each flow's route, with the figures of the models themselves and not of the curves.
func (s *settlement) forecast() []Route {
	poisson := make([]Outlook, len(s.links))
	for a, l := range s.links {
		poisson[a] = s.method.Predict(s.carried[a].load(l, s.method.Margins.DelayHeadroom), l.Queue)
		poisson[a].Blocking = s.method.Predict(s.carried[a].load(l, s.method.Margins.LossHeadroom), l.Queue).Blocking
		s.situations[a] = Situation{Link: l, Mix: s.carried[a].Mix, Loss: loss(poisson[a].Blocking), Delay: poisson[a].Bound}
	}
	learnt := s.method.Bursts != nil
	if learnt {
		s.method.Bursts.Cross(s.situations, s.fresh)
	}
	routes := make([]Route, len(s.flows))
	outlooks := make([]Outlook, len(s.links)) // of the flow in hand
	for f, flow := range s.flows {
		var spread float64 // the sum of the squares by which the links' tails are over their means
		for _, a := range s.routes[f] {
			own := &s.leg(f, a).exposure
			l := s.links[a]
			o := poisson[a]
			if learnt && s.carried[a].Bursty > 0 {
				bound := s.fresh[a].Delay.For(own)
				o = Outlook{Blocking: 1 - detmath.Exp(-s.fresh[a].Loss.For(own)), Delay: o.Delay * bound / o.Bound, Bound: bound}
			}
			outlooks[a] = l.inMS(o)
			if learnt {
				over := max(s.fresh[a].Tail.For(own)-o.Delay, 0) * 1000 / l.PacketsPerS
				spread += float64(over * over)
			}
		}
		r := &routes[f]
		r.Source = flow.Source
		r.Target = flow.Target
		s.finish(r, s.routes[f], outlooks)
		if learnt && r.Refusal == "" {
			r.TailMS = r.Delay + math.Sqrt(spread)
		}
	}
	return routes
}

// Expect returns the blocking that the only flow on a link meets, by the method's BurstModel.
func (m Method) Expect(l Link, packetsPerS float64, b Burst) (blocking float64) {
	at := Situation{Link: &l, Mix: MixOf(packetsPerS, b)}
	poisson := m.Predict(at.Load(), l.Queue)
	at.Loss = loss(poisson.Blocking)
	at.Delay = poisson.Delay
	crossings := make([]Crossing, 1)
	m.Bursts.Cross([]Situation{at}, crossings)
	own := b.Exposure(packetsPerS)
	return 1 - detmath.Exp(-crossings[0].Loss.For(&own))
}
