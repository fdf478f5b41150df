package placement

import "slices"

// A search moves from one whole placement to the next. A move sends some VNFs that
// follow each other on one host to another, or makes two such spans trade hosts.
type search struct {
	*Case
	hosts   []int
	cpu     []float64 // what they leave free
	delayMS float64
	excess  Excess

	price  Excess                   // of a unit of excess, in ms
	barred func(vnf, host int) bool // unless the move gives a placement that fits in under record
	record float64

	spans  []span
	lifted lifted
	best   move
	lowest float64 // the best move's cost
}

// A span is the VNFs from one up to another, on one host.
type span struct {
	from, to, host int
	cpu, delayMS   float64
	before, after  int  // the nodes that its traffic comes from, and goes to
	tradable       bool // it is one VNF, or all that follow each other there
}

// A move gives span a the host of span b, and b, which may be empty, that of a.
type move struct{ a, b span }

func (m *move) apply(hosts []int, a, b int) {
	for i := m.a.from; i < m.a.to; i++ {
		hosts[i] = a
	}
	for i := m.b.from; i < m.b.to; i++ {
		hosts[i] = b
	}
}

func (c *Case) search(hosts []int) *search {
	s := &search{Case: c, hosts: slices.Clone(hosts)}
	s.settle()
	return s
}

func (s *search) settle() {
	s.delayMS = s.Delay(&s.Request, s.hosts)
	s.excess = s.excessOf(s.hosts)
	s.cpu = append(s.cpu[:0], s.Free.CPU...)
	s.spans = s.spans[:0]
	s.lifted.span = nil
	for from, host := range s.hosts {
		s.cpu[host] -= s.VNFs[from].CPU
		p := span{from: from, to: from, host: host}
		p.before, _ = s.ends(s.hosts, from)
		for p.to < len(s.hosts) && s.hosts[p.to] == host {
			p.cpu += s.VNFs[p.to].CPU
			p.delayMS += s.VNFs[p.to].DelayMS
			p.to++
			_, p.after = s.ends(s.hosts, p.to)
			whole := (from == 0 || s.hosts[from-1] != host) && (p.to == len(s.hosts) || s.hosts[p.to] != host)
			p.tradable = whole || p.to == from+1
			s.spans = append(s.spans, p)
		}
	}
}

// step makes the cheapest move whose cost is under a limit, if there is one.
func (s *search) step(limit float64) bool {
	s.lowest = limit
	for i := range s.spans {
		a := &s.spans[i]
		rest := s.delayMS - s.DelayMS(a.before, a.host) - s.DelayMS(a.host, a.after) - float64(a.delayMS*s.slowness[a.host])
		s.considerHosts(a, rest)
		if a.tradable {
			s.considerTrades(a, s.spans[i+1:], rest)
		}
	}
	if s.lowest == limit {
		return false
	}
	s.best.apply(s.hosts, s.best.b.host, s.best.a.host)
	s.settle()
	return true
}

// considerHosts tries a span on each nearby host. The rest is the delay without the span and its two hops.
func (s *search) considerHosts(a *span, rest float64) {
	slowness := s.slowness
	toMS := s.From(a.before)[:len(slowness)]
	onwardMS := s.From(a.after)[:len(slowness)]
	workMS := a.delayMS
	for _, host := range s.nearby() {
		ms := rest + toMS[host] + onwardMS[host] + float64(workMS*slowness[host])
		if ms < s.lowest && host != a.host {
			s.consider(a, &span{host: host}, ms)
		}
	}
}

// considerTrades tries to trade a span's host for that of each later one.
func (s *search) considerTrades(a *span, later []span, rest float64) {
	beforeMS := s.From(a.before)
	ownMS := s.From(a.host)
	ownSlowness := s.slowness[a.host]
	for j := range later {
		b := &later[j]
		if !b.tradable || b.host == a.host {
			continue
		}
		otherMS := s.From(b.host)
		ms := rest + beforeMS[b.host] + ownMS[b.after] - otherMS[b.after] +
			float64((a.delayMS-b.delayMS)*s.slowness[b.host]) + float64(b.delayMS*ownSlowness)
		if b.from == a.to {
			ms += otherMS[a.host]
		} else {
			firstMS := s.From(b.before)
			ms += otherMS[a.after] + firstMS[a.host] - firstMS[b.host]
		}
		if ms < s.lowest {
			s.consider(a, b, ms)
		}
	}
}

// consider keeps a move of a known delay if it is the cheapest so far. The links
// cost the most to check, so they come last.
func (s *search) consider(a, b *span, ms float64) {
	freeA := s.cpu[a.host]
	freeB := s.cpu[b.host]
	shift := a.cpu - b.cpu
	cpu := s.excess.CPU + over(freeA+shift) - over(freeA) + over(freeB-shift) - over(freeB)
	if ms+float64(s.price.CPU*cpu) >= s.lowest {
		return
	}
	barred := s.barred != nil && (s.barred(a.from, b.host) || b.to > 0 && s.barred(b.from, a.host))
	if barred && (cpu > slack || ms >= s.record) {
		return
	}
	if b.to == 0 && s.excess.Mbps > 0 && s.overpriced(a, b.host, ms, cpu) {
		return
	}
	m := move{a: *a, b: *b}
	m.apply(s.hosts, b.host, a.host)
	excess := s.excessOf(s.hosts)
	m.apply(s.hosts, a.host, b.host)
	if cost := ms + float64(s.price.CPU*excess.CPU) + float64(s.price.Mbps*excess.Mbps); cost < s.lowest && (!barred || excess == Excess{}) {
		s.best = m
		s.lowest = cost
	}
}

// descend makes the best move that fits, until none shortens a placement's delay.
func (c *Case) descend(hosts []int) *search {
	const forbidding = 1e100
	s := c.search(hosts)
	s.price = Excess{CPU: forbidding, Mbps: forbidding}
	for s.step(s.delayMS * (1 - 1e-9)) {
	}
	return s
}

// Polish is a short local search from placements that fit. Each descends, and the
// best then takes some steps of tabu search, which can leave a local optimum.
func (c *Case) Polish(starts ...[]int) []int {
	const steps = 128
	best := c.descend(starts[0])
	for _, hosts := range starts[1:] {
		if s := c.descend(hosts); s.delayMS < best.delayMS {
			best = s
		}
	}
	hosts, _ := usualTabu.from(c, best.hosts, steps) // at worst its start
	return c.descend(hosts).hosts
}

// Polished returns a method that polishes another's answers.
func Polished(method Method) Method {
	return func(c *Case) ([]int, error) {
		hosts, err := method(c)
		if err != nil {
			return nil, err
		}
		return c.Polish(hosts), nil
	}
}
