package migration

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/random"
)

// The size of the paper's Table 2, whose ranges are in NodeRanges and LinkRange.
const (
	PaperNodes  = 22
	PaperChains = 30
)

// Ranges of the paper's Table 2.
var (
	NodeRanges = []netfill.Range{
		{Name: "cpu", Low: 200, High: 300}, {Name: "memory", Low: 300, High: 400},
		{Name: "idle_watts", Low: 100, High: 150}, {Name: "peak_watts", Low: 250, High: 300}, {Name: "switch_watts", Low: 15, High: 25},
	}
	LinkRange = netfill.Range{Name: network.Mbps, Low: 80, High: 100}
)

// Servers is how many nodes can host VNFs.
func (m *Model) Servers() int { return len(m.servers) }

// capacity is that of all the nodes.
func (m *Model) capacity() (sum resources) {
	for _, n := range m.servers {
		sum = resources{cpu: sum.cpu + m.Nodes[n].CPU, memory: sum.memory + m.Nodes[n].Memory}
	}
	return sum
}

// Invent adds chains of 3 to 5 VNFs, sized to suit the nodes, between ends that
// are near enough to leave a choice of hosts.
func (m *Model) Invent(chains int, maxDelayMS float64, seed uint64) error {
	rng := random.New(seed, "chains")
	for i := range chains {
		c := Chain{ID: fmt.Sprint("c", i), Slice: sliceName(i), MaxDelayMS: maxDelayMS, Ingress: m.servers[rng.IntN(len(m.servers))]}
		c.VNFs = m.drawVNFs(&rng, maxDelayMS)
		near := slices.DeleteFunc(slices.Clone(m.servers), func(n int) bool { return m.paths.DelayMS(c.Ingress, n) > maxDelayMS/2 })
		c.Egress = near[rng.IntN(len(near))]
		if err := m.Admit(c); err != nil {
			return err
		}
	}
	return nil
}

// drawVNFs returns a chain's, with needs that suit the nodes at a few Mbit/s.
func (m *Model) drawVNFs(rng *random.Source, maxDelayMS float64) (vnfs []VNF) {
	all := m.capacity()
	cpu := all.cpu / float64(250*len(m.servers))
	memory := all.memory / float64(350*len(m.servers))
	draw := func(low, high, scale float64) float64 { return netfill.Rounded(scale * rng.Uniform(low, high)) }
	for range 3 + rng.IntN(3) {
		vnfs = append(vnfs, VNF{
			CPUPerMbps:    draw(3, 8, cpu),
			Memory:        draw(4, 10, memory),
			MemoryPerMbps: draw(1, 4, memory),
			DelayMS:       draw(0.3, 1, maxDelayMS/30),
		})
	}
	return vnfs
}

// sliceName is the class of service of a generated chain's traffic.
func sliceName(chain int) string {
	name := forecast.Slices{}.Client(chain).Name
	return name[:strings.LastIndex(name, "-")]
}

// Admit adds a chain, unless no hosts could keep it within its delay limit. If it
// has no hosts yet, it gets lightly loaded ones near its path.
func (m *Model) Admit(c Chain) error {
	if c.Hosts == nil {
		c.Hosts = slices.Repeat([]int{noHost}, len(c.VNFs))
		m.spread(&c, c.Hosts, m.Start())
	}
	if m.delayMS(&c, c.Hosts) > c.MaxDelayMS+slack {
		if _, least := m.fastest(&c, m.servers); least > c.MaxDelayMS+slack {
			return fmt.Errorf("chain %q cannot meet its limit of %g ms: on its fastest hosts it takes %.4g ms from %q to %q",
				c.ID, c.MaxDelayMS, least, m.Nodes[c.Ingress].ID, m.Nodes[c.Egress].ID)
		}
	}
	m.add(c)
	return nil
}

// Evacuate moves each VNF whose host is out of service, or has no CPU or memory, to a lightly loaded node near its
// chain's path. It changes the hosts in place, and returns how many had to move.
func (m *Model) Evacuate(hosts []int) (stranded int) {
	for v, n := range hosts {
		if !m.Nodes[n].CanHost() {
			hosts[v] = noHost
			stranded++
		}
	}
	for c := range m.Chains {
		own := m.Of(c, hosts)
		if slices.Contains(own, noHost) {
			m.spread(&m.Chains[c], own, hosts)
		}
	}
	return stranded
}

// noHost stands for the host of a VNF that needs one.
const noHost = -1

// spread finds a host for each VNF of a chain that has none, given the hosts of all the
// model's VNFs. If the chain would then be late, it gets its fastest hosts instead.
func (m *Model) spread(c *Chain, own, all []int) {
	used := make([]float64, len(m.Nodes))
	for v, n := range all {
		if n != noHost {
			used[n] += m.vnfs[v].CPUPerMbps
		}
	}
	at := c.Ingress
	for i, v := range c.VNFs {
		if own[i] != noHost {
			at = own[i]
			continue
		}
		cost := func(n int) float64 { // at 3 Mbit/s, a node's whole CPU weighs as much as a detour of the whole limit
			return 3*(used[n]+v.CPUPerMbps)/m.Nodes[n].CPU + (m.paths.DelayMS(at, n)+m.paths.DelayMS(n, c.Egress))/c.MaxDelayMS
		}
		at = slices.MinFunc(m.servers, func(a, b int) int { return cmp.Compare(cost(a), cost(b)) })
		own[i] = at
		used[at] += v.CPUPerMbps
	}
	if m.delayMS(c, own) > c.MaxDelayMS {
		fastest, _ := m.fastest(c, m.servers)
		copy(own, fastest)
	}
}

// typicalUse is the share of CPU that typical traffic takes, which leaves room for its peaks.
const typicalUse = 0.38

// typicalMbps is the traffic on every chain that would make typical use of all the CPU.
func (m *Model) typicalMbps() float64 {
	if needed := m.cpuNeeded(slices.Repeat([]float64{1}, len(m.Chains))); needed > 0 {
		return typicalUse * m.capacity().cpu / needed
	}
	return 1
}

// hostableMbps is the traffic at which the heaviest VNF makes typical use of the largest
// node. It is less than typicalMbps where the chains are too few to fill the network.
func (m *Model) hostableMbps() float64 {
	var largest, heaviest float64
	for _, n := range m.servers {
		largest = max(largest, m.Nodes[n].CPU)
	}
	for _, v := range m.vnfs {
		heaviest = max(heaviest, v.CPUPerMbps)
	}
	return typicalUse * largest / heaviest
}

// Widen raises some links' capacities until typical traffic takes no more than a
// third of any: through the starting hosts, or else straight from ingress to
// egress. A user's hosts change from call to call, and the network must not.
func (m *Model) Widen(links []int, throughHosts bool) {
	carried := make([]float64, len(m.Links))
	mbps := m.typicalMbps()
	for c := range m.Chains {
		var hosts []int
		if throughHosts {
			hosts = m.Chains[c].Hosts
		}
		m.hops(&m.Chains[c], hosts, func(links []int32) {
			for _, i := range links {
				carried[i] += mbps
			}
		})
	}
	for _, i := range links {
		m.Links[i].Mbps = math.Max(m.Links[i].Mbps, netfill.Rounded(3*carried[i]))
	}
}

// Simulate gives each chain the bandwidth of a simulated slice, of about the typical size.
func (m *Model) Simulate(slots int, seed uint64) Traffic {
	t := NewTraffic(slots, len(m.Chains))
	typical := min(m.typicalMbps(), m.hostableMbps())
	rng := random.New(seed, "sizes")
	for c := range m.Chains {
		columns := forecast.Slices{Seed: seed, Rows: slots}.Client(c).Columns
		bandwidth := columns[len(columns)-1].Values
		sum := 0.0
		for _, x := range bandwidth {
			sum += x
		}
		scale := typical * rng.Uniform(0.6, 1.4) * float64(slots) / sum
		for slot, x := range bandwidth {
			t.Row(slot)[c] = netfill.Rounded(scale * x)
		}
	}
	return t
}
