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
	var tails []Figure
	if s.method.Bursts != nil {
		s.method.Bursts.Cross(s.situations, s.fresh)
		tails = s.method.Bursts.Tails(s.situations)
	}
	routes := make([]Route, len(s.flows))
	outlooks := make([]Outlook, len(s.links)) // of the flow in hand
	for f, flow := range s.flows {
		own := &s.exposures[f]
		var spread float64 // the sum of the squares by which the links' tails are over their means
		for _, a := range s.routes[f] {
			l := s.links[a]
			o := poisson[a]
			if tails != nil && s.carried[a].Bursty > 0 {
				bound := s.fresh[a].Delay.For(own)
				o = Outlook{Blocking: 1 - detmath.Exp(-s.fresh[a].Loss.For(own)), Delay: o.Delay * bound / o.Bound, Bound: bound}
			}
			outlooks[a] = l.inMS(o)
			if tails != nil {
				over := max(tails[a].For(own)-o.Delay, 0) * 1000 / l.PacketsPerS
				spread += float64(over * over)
			}
		}
		r := &routes[f]
		r.Source = flow.Source
		r.Target = flow.Target
		s.finish(r, s.routes[f], outlooks)
		if tails != nil && r.Refusal == "" {
			r.TailMS = r.Delay + math.Sqrt(spread)
		}
	}
	return routes
}
