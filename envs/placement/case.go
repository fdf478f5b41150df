package placement

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/book"
)

// A Case is one request on a network as it stands. It serves one goroutine.
type Case struct {
	*Model
	Request
	Free *Capacity // which no method changes

	// MaxDelayMS is infinite unless it is set. Only a method that may prefer a slower placement needs to read it.
	MaxDelayMS float64

	// Proven is set once no placement can be better than the answer, or none can exist.
	Proven bool

	impassable bool // not even the exact solver's relaxed problem has an answer

	book *book.Book // which has Free, if the request has arrived online
	stay book.Stay

	hosts  []int    // those that it can reach and that hold any of its VNFs, in file order
	near   []int    // the most promising of them
	onward []bool   // by (VNF, node): see leadsOn
	trial  Capacity // a copy of Free, between trials
}

// A Method returns a host for each VNF, within every capacity, or why it has none.
type Method func(*Case) ([]int, error)

// ErrNotFound is the error of a method that gave up, which another might not have.
var ErrNotFound = errors.New("no placement within the capacities was found")

// Case puts a request on the network.
func (m *Model) Case(r *Request, free *Capacity) *Case {
	c := &Case{Model: m, Request: *r, Free: free, MaxDelayMS: math.Inf(1)}
	least := math.Inf(1)
	for _, v := range r.VNFs {
		least = min(least, v.CPU)
	}
	for _, host := range m.servers {
		if holds(free.CPU[host], least) && !math.IsInf(c.via(r.Ingress, host), 1) {
			c.hosts = append(c.hosts, host)
		}
	}
	return c
}

// via is the delay from a node to the egress, by way of a host.
func (c *Case) via(from, host int) float64 { return c.From(from)[host] + c.To(c.Egress)[host] }

// Fits reports whether a placement keeps within every capacity.
func (c *Case) Fits(hosts []int) bool {
	return len(hosts) == len(c.VNFs) && c.Reaches(&c.Request, hosts) && c.excessOf(hosts) == Excess{}
}

// InTime reports whether a placement's delay is within MaxDelayMS, but for the rounding of its sum.
func (c *Case) InTime(hosts []int) bool { return c.Delay(&c.Request, hosts) <= c.MaxDelayMS*(1+1e-12) }

// excessOf tries a placement, and puts back only what that touched.
func (c *Case) excessOf(hosts []int) Excess {
	if c.trial.CPU == nil {
		c.trial.set(c.Free)
	}
	excess := c.reserve(&c.trial, &c.Request, hosts)
	for _, host := range hosts {
		c.trial.CPU[host] = c.Free.CPU[host]
	}
	for hop := range len(hosts) + 1 {
		for _, link := range c.Edges(c.ends(hosts, hop)) {
			c.trial.Mbps[link] = c.Free.Mbps[link]
		}
	}
	return excess
}

// Place returns a method's answer, checked against every capacity. It does not ask
// the method about a request that plainly cannot be placed.
func (c *Case) Place(method Method) ([]int, error) {
	if err := c.Hopeless(); err != nil {
		c.Proven = true
		return nil, err
	}
	hosts, err := method(c)
	if err == nil && !c.Fits(hosts) {
		err = ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return hosts, nil
}

// Hopeless returns the reason, if it takes no search to see that nothing fits.
func (c *Case) Hopeless() error {
	if err := c.OfflineEnd(&c.Request); err != nil {
		return err
	}
	if math.IsInf(c.DelayMS(c.Ingress, c.Egress), 1) {
		return fmt.Errorf("no path joins its ingress %q to its egress %q", c.Nodes[c.Ingress].ID, c.Nodes[c.Egress].ID)
	}
	var most, all float64
	for _, host := range c.hosts {
		most = max(most, c.Free.CPU[host])
		all += c.Free.CPU[host]
	}
	for i, v := range c.VNFs {
		if len(c.hosts) == 0 || !holds(most, v.CPU) {
			return fmt.Errorf("VNF %d needs %.6g CPU, and no host within reach has that free", i+1, v.CPU)
		}
	}
	if need := c.totalCPU(); !holds(all, need) {
		return fmt.Errorf("its VNFs need %.6g CPU, and the hosts that could take any have %.6g free", need, all)
	}
	return nil
}

// nearby returns the hosts that lengthen the path least, which are all that the
// model and the local searches consider. So their time hardly grows with the network.
// Where the nearest are small, it looks further for those that hold the larger VNFs.
func (c *Case) nearby() []int {
	if c.near != nil {
		return c.near
	}
	const least, spare = 32, 3
	// By VNF: how many are at least as large, and how many more places to find for those.
	var peers, wanted [MaxVNFs]float64
	for i, v := range c.VNFs {
		for _, other := range c.VNFs {
			if other.CPU >= v.CPU {
				peers[i]++
				wanted[i] += spare
			}
		}
	}
	for _, host := range c.ranked(c.Ingress, c.hosts) {
		keep := len(c.near) < max(least, spare*len(c.VNFs))
		for i, v := range c.VNFs {
			if free := c.Free.CPU[host]; wanted[i] > 0 && v.CPU > 0 && holds(free, v.CPU) {
				keep = true
				wanted[i] -= min(math.Floor((free+slack)/v.CPU), peers[i])
			}
		}
		if keep {
			c.near = append(c.near, host)
		}
	}
	return c.near
}

// leadsOn reports whether the chain could get from a VNF on a host to its egress, over
// nearby hosts, if each VNF and each hop had the network to itself. If not, it is a dead end.
func (c *Case) leadsOn(vnf, host int) bool {
	nodes := len(c.Nodes)
	last := len(c.VNFs) - 1
	if c.onward == nil {
		c.onward = make([]bool, len(c.VNFs)*nodes)
		for t := last; t >= 0; t-- {
			for _, from := range c.nearby() {
				reaches := func(to int) bool { return c.Free.carries(c.Edges(from, to), c.rate(t+1)) }
				switch free := c.Free.CPU[from] - c.VNFs[t].CPU; {
				case !holds(free, 0):
				case t == last:
					c.onward[t*nodes+from] = reaches(c.Egress)
				default:
					c.onward[t*nodes+from] = slices.ContainsFunc(c.nearby(), func(to int) bool {
						return c.onward[(t+1)*nodes+to] && (to != from || holds(free, c.VNFs[t+1].CPU)) && reaches(to)
					})
				}
			}
		}
	}
	return c.onward[vnf*nodes+host]
}

// ranked orders hosts by the delay of going on from a node by way of each, with a
// mean VNF's work there. Among those on one path, the nearer come first.
func (c *Case) ranked(from int, hosts []int) []int {
	var mean VNF
	for _, v := range c.VNFs {
		mean.DelayMS += v.DelayMS / float64(len(c.VNFs))
	}
	entries := make([]rankedHost, len(hosts))
	for i, host := range hosts {
		entries[i] = rankedHost{ms: c.via(from, host) + c.work(&mean, host) + float64(0.02*c.DelayMS(from, host)), host: host}
	}
	sortHosts(entries)
	order := make([]int, len(hosts))
	for i, e := range entries {
		order[i] = e.host
	}
	return order
}

type rankedHost struct {
	ms   float64
	host int
}

// sortHosts orders them by delay, and then by number. Training sorts a few dozen at nearly every
// step, and on so few an insertion sort without calls is faster than the library's.
func sortHosts(entries []rankedHost) {
	const few = 64
	if len(entries) > few {
		slices.SortFunc(entries, func(a, b rankedHost) int { return cmp.Or(cmp.Compare(a.ms, b.ms), a.host-b.host) })
		return
	}
	for i, e := range entries {
		for ; i > 0 && (e.ms < entries[i-1].ms || e.ms == entries[i-1].ms && e.host < entries[i-1].host); i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}
