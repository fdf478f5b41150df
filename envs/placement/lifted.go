package placement

// While a search's links are over capacity, a move's delay says little of its cost, and
// nearly every move would have to be tried in full. A bound from two hops rules most out.

// lifted is a search's placement without the two hops of one span.
type lifted struct {
	span    *span     // or nil
	mbps    []float64 // what the other hops leave free
	excess  float64   // and take beyond that
	touched [][]int32 // their links
	doubt   Excess    // the most that slack and rounding could make two sums of an excess differ by
}

func (s *search) lift(a *span) {
	l := &s.lifted
	if l.mbps == nil {
		var rates float64
		for hop := range len(s.hosts) + 1 {
			rates += s.rate(hop)
		}
		doubt := func(sum float64, terms int) float64 { return float64(float64(terms) * (2*slack + float64(1e-13*sum))) }
		l.mbps = append(l.mbps, s.Free.Mbps...)
		l.doubt = Excess{CPU: doubt(s.totalCPU(), 2*MaxVNFs), Mbps: doubt(rates, len(s.Links))}
	}
	for _, path := range l.touched {
		for _, link := range path {
			l.mbps[link] = s.Free.Mbps[link]
		}
	}
	l.span = a
	l.excess = 0
	l.touched = l.touched[:0]
	for hop := range len(s.hosts) + 1 {
		if hop != a.from && hop != a.to {
			path := s.Edges(s.ends(s.hosts, hop))
			l.excess += (&Capacity{Mbps: l.mbps}).carry(path, s.rate(hop))
			l.touched = append(l.touched, path)
		}
	}
}

// overpriced reports whether sending a span to a host, for a known delay and excess of
// CPU, is sure not to be the cheapest move so far. Each new hop is counted as if the
// other took nothing, which can only understate the excess.
func (s *search) overpriced(a *span, host int, ms, cpu float64) bool {
	l := &s.lifted
	if l.span != a {
		s.lift(a)
	}
	excess := l.excess
	ms += float64(s.price.CPU * max(cpu-l.doubt.CPU, 0))
	tooDear := func() bool { return ms+float64(s.price.Mbps*max(excess-l.doubt.Mbps, 0)) >= s.lowest }
	if tooDear() {
		return true
	}
	excess += l.overflow(s.Edges(a.before, host), s.rate(a.from))
	if tooDear() {
		return true
	}
	excess += l.overflow(s.Edges(host, a.after), s.rate(a.to))
	return tooDear()
}

// overflow is what would not fit of a rate on a path.
func (l *lifted) overflow(path []int32, mbps float64) (excess float64) {
	for _, link := range path {
		free := l.mbps[link]
		excess += take(&free, mbps)
	}
	return excess
}
