// Package migration moves the VNFs of service chains between nodes, slot by
// slot, to save energy and balance load without overloading anything. It holds
// the problem and its exact cost, the simulators in which a policy learns, and
// the baselines. It knows nothing of files, nor of how traffic is forecast.
//
// Within a slot, a projection keeps the cost to be expected under the forecast, a
// menu offers a few changes with their effects on that cost, and a policy or a
// rule takes changes from the menu until it chooses to stop. Between slots, a State
// holds all that is carried: the hosts, the moves in flight and what has failed.
package migration

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/data/paths"
)

// A Problem is a network and the chains that it carries. Its links join all the nodes that are in service.
type Problem struct {
	Nodes  []Node
	Links  []Link
	Chains []Chain
	Settings
	Timing   Timing   `msgpack:",omitempty"`
	Failures Failures `msgpack:",omitempty"`
}

// A Node forwards traffic and, if it has CPU and memory, can host VNFs.
type Node struct {
	ID                                string
	CPU, Memory, Speed                float64
	IdleWatts, PeakWatts, SwitchWatts float64
	Outage                            Outage
	Junction                          bool `msgpack:",omitempty"` // it was never meant to host
}

// An Outage is why a node is out of service, in words that follow "is". It is empty for a node that is in service.
type Outage string

// The outages.
const (
	Offline Outage = "offline"
	CutOff  Outage = "cut off from the largest part of the network that is in service"
)

// CanHost reports whether a VNF may run on the node.
func (n *Node) CanHost() bool { return n.CPU > 0 && n.Memory > 0 && n.Speed > 0 && n.Outage == "" }

// A Link has one capacity for both directions.
type Link struct {
	paths.Edge
	Mbps float64
}

// A Chain takes its traffic from one node to another through its VNFs, in order.
type Chain struct {
	ID, Slice       string
	Ingress, Egress int
	MaxDelayMS      float64
	VNFs            []VNF
	Hosts           []int // at the start

	suspended bool // a failure has put an end out of service, so the chain has no traffic to serve
}

// A VNF is one function of a chain.
type VNF struct {
	CPUPerMbps    float64 `json:"cpu_per_mbps"`
	Memory        float64 `json:"memory"`
	MemoryPerMbps float64 `json:"memory_per_mbps"`
	DelayMS       float64 `json:"delay_ms"`
}

// memory is what the VNF needs while its chain carries some traffic.
func (v *VNF) memory(mbps float64) float64 { return v.Memory + float64(v.MemoryPerMbps*mbps) }

// Settings say what a good plan is.
type Settings struct {
	ImbalanceWeight float64 `default:"0.25" help:"Cost of a standard deviation of 1 in the awake nodes' utilisation."`
	MoveWeight      float64 `default:"0.25" help:"Cost of moving every VNF once."`
	MaxViolated     float64 `default:"0.01" help:"Share of chains that may be late or overloaded, on average."`
}

// Check returns an error that names the first setting out of its range.
func (s Settings) Check() error {
	return validate.First(
		validate.Between("--imbalance-weight", s.ImbalanceWeight, 0, 100),
		validate.Between("--move-weight", s.MoveWeight, 0, 100),
		validate.Above("--max-violated", s.MaxViolated, 0, 1),
	)
}

// aim is the share violated that training and tuning allow, which leaves room
// for traffic that they have not seen.
func (s Settings) aim() float64 { return float64(0.7 * s.MaxViolated) }

// A Model is a Problem with its paths found and its VNFs numbered, chain after
// chain. Hosts, wherever they are a list, give the node of each VNF in that order.
type Model struct {
	Problem
	paths   *paths.Table
	vnfs    []vnf
	first   []int // each chain's first VNF, and then the count
	servers []int // the nodes that can host, from the most frugal at full load
	perWatt float64

	degraded  *degradations
	divisions func() [][]district
}

type vnf struct {
	VNF
	chain int
}

// NewModel returns the model of a problem, whose memory it shares.
func NewModel(p Problem) *Model {
	edges := make([]paths.Edge, len(p.Links))
	for i, link := range p.Links {
		edges[i] = link.Edge
	}
	m := &Model{Problem: p, paths: paths.New(len(p.Nodes), edges), first: []int{0}, degraded: new(degradations)}
	var peak float64
	for i, n := range p.Nodes {
		peak += n.PeakWatts
		if n.CanHost() {
			m.servers = append(m.servers, i)
		}
	}
	m.perWatt = 1 / peak
	m.divisions = sync.OnceValue(m.divide)
	slices.SortStableFunc(m.servers, func(a, b int) int {
		return cmp.Compare(p.Nodes[a].PeakWatts/p.Nodes[a].CPU, p.Nodes[b].PeakWatts/p.Nodes[b].CPU)
	})
	m.Chains = nil // add builds a list of its own
	for _, c := range p.Chains {
		m.add(c)
	}
	return m
}

func (m *Model) add(c Chain) {
	for _, v := range c.VNFs {
		m.vnfs = append(m.vnfs, vnf{VNF: v, chain: len(m.Chains)})
	}
	m.Chains = append(m.Chains, c)
	m.first = append(m.first, len(m.vnfs))
}

// Start returns the hosts that the chains begin on.
func (m *Model) Start() (hosts []int) {
	for _, c := range m.Chains {
		hosts = append(hosts, c.Hosts...)
	}
	return hosts
}

// Of returns one chain's part of the hosts.
func (m *Model) Of(chain int, hosts []int) []int { return hosts[m.first[chain]:m.first[chain+1]] }

// slack forgives the rounding in a sum that just meets its limit.
const slack = 1e-9

// delayMS is a chain's, on its own hosts.
func (m *Model) delayMS(c *Chain, hosts []int) float64 {
	at := c.Ingress
	sum := 0.0
	for i, host := range hosts {
		sum = sum + m.paths.DelayMS(at, host) + c.VNFs[i].DelayMS/m.Nodes[host].Speed
		at = host
	}
	return sum + m.paths.DelayMS(at, c.Egress)
}

// hops calls visit with the links of each hop of a chain, on its own hosts.
func (m *Model) hops(c *Chain, hosts []int, visit func(links []int32)) {
	at := c.Ingress
	for _, host := range hosts {
		visit(m.paths.Edges(at, host))
		at = host
	}
	visit(m.paths.Edges(at, c.Egress))
}

// fastest returns the hosts among some nodes that give a chain its least delay,
// whatever their load, and that delay.
func (m *Model) fastest(c *Chain, among []int) ([]int, float64) {
	type route struct {
		hosts   []int
		at      int
		delayMS float64
	}
	extend := func(routes []route, to int) route {
		best := route{delayMS: math.Inf(1)}
		for _, r := range routes {
			if delay := r.delayMS + m.paths.DelayMS(r.at, to); delay < best.delayMS {
				best = route{hosts: r.hosts, at: to, delayMS: delay}
			}
		}
		return best
	}
	routes := []route{{at: c.Ingress}}
	for _, v := range c.VNFs {
		next := make([]route, len(among))
		for i, n := range among {
			r := extend(routes, n)
			next[i] = route{hosts: slices.Concat(r.hosts, []int{n}), at: n, delayMS: r.delayMS + v.DelayMS/m.Nodes[n].Speed}
		}
		routes = next
	}
	best := extend(routes, c.Egress)
	return best.hosts, best.delayMS
}
