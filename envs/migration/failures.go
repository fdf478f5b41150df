package migration

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Failure takes a node or a link out of service, from one slot until just before another.
type Failure struct {
	Link        bool // whether Index is a link's, and not a node's
	Index       int
	From, Until int
}

// Failures are those of a whole series of slots. A planner never reads them: it learns of each from State.Down.
type Failures []Failure

// Down lists the nodes and links that have failed, each in order.
type Down struct {
	Nodes []int `json:"nodes,omitempty"`
	Links []int `json:"links,omitempty"`
}

func (d Down) equal(other Down) bool {
	return slices.Equal(d.Nodes, other.Nodes) && slices.Equal(d.Links, other.Links)
}

// At returns what is down in a slot.
func (f Failures) At(slot int) (d Down) {
	for _, failure := range f {
		switch {
		case slot < failure.From || slot >= failure.Until:
		case failure.Link:
			d.Links = append(d.Links, failure.Index)
		default:
			d.Nodes = append(d.Nodes, failure.Index)
		}
	}
	slices.Sort(d.Nodes)
	slices.Sort(d.Links)
	return Down{Nodes: slices.Compact(d.Nodes), Links: slices.Compact(d.Links)}
}

// Before returns what the slots before one show of the failures.
func (f Failures) Before(slot int) (known Failures) {
	for _, failure := range f {
		if failure.From < slot {
			failure.Until = min(failure.Until, slot)
			known = append(known, failure)
		}
	}
	return known
}

// Before returns the model with only the failures that the slots before one show.
func (m *Model) Before(slot int) *Model {
	known := *m
	known.Failures = m.Failures.Before(slot)
	known.degraded = new(degradations)
	return &known
}

// Rates are the mean times, in slots, that a node and a link work for, and that a repair takes. At 0 nothing fails.
type Rates struct{ Node, Link, Repair float64 }

// DrawFailures returns failures with exponential times. More slots only add later ones.
func (m *Model) DrawFailures(rates Rates, slots int, seed uint64) (drawn Failures) {
	draw := func(link bool, index int, working float64) {
		rng := random.New(seed, "failures", int(flag(link)), index)
		for at := 0.0; working > 0; {
			at += math.Floor(working * rng.Exponential())
			if at >= float64(slots) {
				return
			}
			repair := max(math.Round(rates.Repair*rng.Exponential()), 1)
			drawn = append(drawn, Failure{Link: link, Index: index, From: int(at), Until: int(min(at+repair, float64(slots)))})
			at += repair
		}
	}
	for n := range m.Nodes {
		draw(false, n, rates.Node)
	}
	for link := range m.Links {
		draw(true, link, rates.Link)
	}
	return drawn
}

// degradations are the models of a network with parts down, kept because finding paths is slow.
type degradations struct {
	sync.Mutex
	byDown map[string]*Model
}

// under returns the model of the network while some parts are down.
func (m *Model) under(d Down) *Model {
	const mostPaths = 1 << 21 // about 100 MiB
	if d.equal(Down{}) {
		return m
	}
	key := fmt.Sprint(d)
	m.degraded.Lock()
	defer m.degraded.Unlock()
	if m.degraded.byDown[key] == nil {
		if m.degraded.byDown == nil || len(m.degraded.byDown)*len(m.Nodes)*len(m.Nodes) > mostPaths {
			m.degraded.byDown = map[string]*Model{}
		}
		m.degraded.byDown[key] = m.degrade(d)
	}
	return m.degraded.byDown[key]
}

// degrade keeps every index as it is. As in a network's file, only the largest part that is left is in service.
func (m *Model) degrade(d Down) *Model {
	u := *m
	u.Nodes = slices.Clone(m.Nodes)
	for _, n := range d.Nodes {
		u.Nodes[n].Outage = Offline
	}
	edges := make([]paths.Edge, len(m.Links))
	for i, link := range m.Links {
		edges[i] = link.Edge
		if slices.Contains(d.Links, i) || u.Nodes[link.A].Outage != "" || u.Nodes[link.B].Outage != "" {
			edges[i].DelayMS = math.Inf(1)
		}
	}
	u.paths = paths.New(len(m.Nodes), edges)
	core := u.core()
	for n, delay := range u.paths.From(core) {
		if math.IsInf(delay, 1) && u.Nodes[n].Outage == "" {
			u.Nodes[n].Outage = CutOff
		}
	}
	u.servers = slices.DeleteFunc(slices.Clone(m.servers), func(n int) bool { return !u.Nodes[n].CanHost() })

	// A suspended chain is given ends that can be reached, so that no delay is infinite.
	u.Chains = slices.Clone(m.Chains)
	for c := range u.Chains {
		chain := &u.Chains[c]
		if u.Nodes[chain.Ingress].Outage != "" || u.Nodes[chain.Egress].Outage != "" {
			chain.suspended = true
			chain.Ingress = core
			chain.Egress = core
			chain.MaxDelayMS = math.MaxFloat32
		}
	}
	return &u
}

// core returns the first node of the largest part of the network.
func (m *Model) core() (core int) {
	most := 0
	for n := range m.Nodes {
		reached := 0
		for _, delay := range m.paths.From(n) {
			reached += int(flag(!math.IsInf(delay, 1)))
		}
		if reached > most && m.Nodes[n].Outage == "" {
			core = n
			most = reached
		}
	}
	return core
}
