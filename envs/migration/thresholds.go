package migration

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/troupe/troupe/internal/base/validate"
)

// Never leaves every VNF where it is, for as long as its host works.
func Never(int, *State) {}

// A Band is the utilisation that a node should keep within.
type Band struct {
	Low  float64 `json:"low" default:"0.2" help:"With --preset paper: the forecast utilisation under which a node's VNFs are remapped."`
	High float64 `json:"high" default:"0.8" help:"And that over which they are, and over which a node takes no more."`
}

// Check returns an error unless the band is one.
func (b Band) Check() error {
	return validate.First(validate.Above("--band-high", b.High, 0, 1), validate.Between("--band-low", b.Low, 0, b.High))
}

func (u *nodeUse) utilisation() float64 { return max(u.cpu.mean, u.memory.mean) }

// need is what a VNF is expected to take of its host.
func (p *projection) need(v int) resources {
	f := &p.vnfs[v]
	return resources{cpu: f.CPUPerMbps * p.median[f.chain], memory: f.memory(p.median[f.chain])}
}

// hasRoom reports whether a node could meet a need within a utilisation.
func (p *projection) hasRoom(n int, need resources, most float64) bool {
	u := &p.nodes[n]
	return u.cpu.mean+float64(need.cpu*p.perNode[n].cpu) <= most && u.memory.mean+float64(need.memory*p.perNode[n].memory) <= most
}

// fits reports whether a move keeps its chain within its delay limit, its new
// node within a utilisation, and its new links within that or no fuller than they were.
func (p *projection) fits(m move, most float64) bool {
	if !p.hasRoom(m.to, p.need(m.vnf), most) || !p.Nodes[m.to].CanHost() || p.running[m.vnf] == Lost {
		return false
	}
	c := p.vnfs[m.vnf].chain
	previous, next := p.neighbours(m.vnf)
	if p.legMS(m.vnf, previous, m.to, next) > p.legMS(m.vnf, previous, m.from, next)+p.spareMS(c) {
		return false
	}
	full := func(link int32) bool {
		return p.links[link].mean+float64(p.median[c]*p.perLink[link]) > most && p.crosses(m.vnf, m.to, link) > p.crosses(m.vnf, m.from, link)
	}
	jammed := func(link int32) bool { return p.links[link].mean+float64(p.copyMbps(m.vnf)*p.perLink[link]) > 1 }
	if p.Timing.MoveMB > 0 && slices.ContainsFunc(p.paths.Edges(p.running[m.vnf], m.to), jammed) {
		return false
	}
	return !slices.ContainsFunc(p.paths.Edges(previous, m.to), full) && !slices.ContainsFunc(p.paths.Edges(m.to, next), full)
}

// crosses is how many of a VNF's two hops would use a link, were it on a host.
func (p *projection) crosses(v, host int, link int32) float64 {
	previous, next := p.neighbours(v)
	return flag(slices.Contains(p.paths.Edges(previous, host), link)) + flag(slices.Contains(p.paths.Edges(host, next), link))
}

// Thresholds is the classical rule. A node over the band sheds its largest VNFs,
// and one under it is emptied if all of them can go. A link over the band sheds
// the VNFs that can do without it. Each goes to the fullest node that it fits,
// and only shedding wakes one. A chain over its delay limit goes to its fastest hosts.
type Thresholds struct {
	Band
	Fill float64 `json:"fill"` // how full a move may make a node

	Ahead float64 `json:"ahead,omitempty"` // as in a Tuning
}

func (t Thresholds) String() string {
	return fmt.Sprintf("band %.2f to %.2f, filled to %.2f", t.Low, t.High, t.Fill) + aheadText(t.Ahead)
}

// Thresholds follows the rule, on an outlook's medians.
func (m *Model) Thresholds(o *Outlook, t Thresholds) Planner {
	p := newProjection(m, Tail{})
	p.ahead = t.Ahead
	rehouse := func(v int, suits func(n int) bool) bool {
		best := -1
		from := p.hosts[v]
		need := p.need(v)
		previous, next := p.neighbours(v)
		there := p.paths.From(previous)
		onward := p.paths.To(next)
		allowedMS := p.legMS(v, previous, from, next) + p.spareMS(p.vnfs[v].chain)
		for _, n := range p.servers {
			if there[n]+onward[n] > allowedMS || !p.hasRoom(n, need, t.Fill) { // which rules out most of a large network quickly
				continue
			}
			u := &p.nodes[n]
			fuller := best < 0 || u.vnfs > 0 && u.utilisation() > p.nodes[best].utilisation()
			if n != from && fuller && suits(n) && p.fits(move{vnf: v, from: from, to: n}, t.Fill) {
				best = n
			}
		}
		if best >= 0 {
			p.move(move{vnf: v, from: from, to: best})
		}
		return best >= 0
	}
	anywhere := func(int) bool { return true }
	awake := func(n int) bool { return p.nodes[n].vnfs > 0 }
	return func(slot int, s *State) {
		p.open(o, slot, 1, s)
		for c := range m.Chains {
			if !p.late(c) {
				continue
			}
			fastest, _ := p.fastest(&p.Chains[c], p.servers)
			for i, to := range fastest {
				if v := m.first[c] + i; p.hosts[v] != to {
					p.move(move{vnf: v, from: p.hosts[v], to: to})
				}
			}
		}
		for link := range int32(len(p.links)) {
			for v := 0; v < len(p.vnfs) && p.links[link].mean > t.High; v++ {
				if p.crossings[p.vnfs[v].chain*len(p.links)+int(link)] == 0 {
					continue
				}
				now := p.crosses(v, p.hosts[v], link)
				if now > 0 {
					rehouse(v, func(n int) bool { return p.crosses(v, n, link) < now })
				}
			}
		}
		for _, n := range slices.Backward(p.servers) {
			u := &p.nodes[n]
			if u.utilisation() > t.High {
				for _, v := range p.largestFirst(p.on(n)) {
					rehouse(v, anywhere)
					if u.utilisation() <= t.High {
						break
					}
				}
			} else if u.wasAwake && u.utilisation() < t.Low {
				vnfs := p.largestFirst(p.on(n))
				stuck := slices.IndexFunc(vnfs, func(v int) bool { return !rehouse(v, awake) })
				for _, v := range vnfs[:max(stuck, 0)] {
					p.move(move{vnf: v, from: p.hosts[v], to: n})
				}
			}
		}
		copy(s.Hosts, p.hosts)
	}
}

// largestFirst sorts VNFs by the CPU that they need.
func (p *projection) largestFirst(vnfs []int) []int {
	slices.SortStableFunc(vnfs, func(a, b int) int { return cmp.Compare(p.need(b).cpu, p.need(a).cpu) })
	return vnfs
}
