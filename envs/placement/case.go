package placement

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Case is one request on a network as it stands. It serves one goroutine.
type Case struct {
	*Model
	Request
	Free *Capacity // which no method changes

	// Proven is set once no placement can be better than the answer, or none can exist.
	Proven bool

	hosts []int    // those that it can reach and that hold any of its VNFs, in file order
	near  []int    // the most promising of them
	trial Capacity // scratch
}

// A Method returns a host for each VNF, within every capacity, or why it has none.
type Method func(*Case) ([]int, error)

// ErrNotFound is the error of a method that gave up, which another might not have.
var ErrNotFound = errors.New("no placement within the capacities was found")

// Case puts a request on the network.
func (m *Model) Case(r *Request, free *Capacity) *Case {
	c, least := &Case{Model: m, Request: *r, Free: free}, math.Inf(1)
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
func (c *Case) via(from, host int) float64 { return c.DelayMS(from, host) + c.DelayMS(host, c.Egress) }

// Fits reports whether a placement keeps within every capacity.
func (c *Case) Fits(hosts []int) bool {
	return len(hosts) == len(c.VNFs) && !slices.ContainsFunc(hosts, func(h int) bool { return !c.CanHost(h) || math.IsInf(c.via(c.Ingress, h), 1) }) &&
		c.Take(c.trial.set(c.Free), &c.Request, hosts) == Excess{}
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
	if math.IsInf(c.DelayMS(c.Ingress, c.Egress), 1) {
		return fmt.Errorf("no path joins its ingress %q to its egress %q", c.Nodes[c.Ingress].ID, c.Nodes[c.Egress].ID)
	}
	var most, all float64
	for _, host := range c.hosts {
		most, all = max(most, c.Free.CPU[host]), all+c.Free.CPU[host]
	}
	for i, v := range c.VNFs {
		if len(c.hosts) == 0 || !holds(most, v.CPU) {
			return fmt.Errorf("VNF %d needs %.6g CPU, and no host within reach has that free", i+1, v.CPU)
		}
	}
	if need := c.CPU(); !holds(all, need) {
		return fmt.Errorf("its VNFs need %.6g CPU, and the hosts that could take any have %.6g free", need, all)
	}
	return nil
}

// nearby returns the hosts that lengthen the path least, which are all that the
// model and the local searches consider. So their time hardly grows with the network.
func (c *Case) nearby() []int {
	if c.near == nil {
		c.near = c.ranked(c.Ingress, c.hosts)
		c.near = c.near[:min(len(c.near), max(32, 3*len(c.VNFs)))]
	}
	return c.near
}

// ranked orders hosts by the delay of going on from a node by way of each, with a
// mean VNF's work there. Among those on one path, the nearer come first.
func (c *Case) ranked(from int, hosts []int) []int {
	type entry struct {
		ms   float64
		host int
	}
	var mean VNF
	for _, v := range c.VNFs {
		mean.DelayMS += v.DelayMS / float64(len(c.VNFs))
	}
	entries := make([]entry, len(hosts))
	for i, host := range hosts {
		entries[i] = entry{c.via(from, host) + c.work(&mean, host) + float64(0.02*c.DelayMS(from, host)), host}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.ms == b.ms {
			return a.host - b.host
		}
		return cmp.Compare(a.ms, b.ms)
	})
	order := make([]int, len(hosts))
	for i, e := range entries {
		order[i] = e.host
	}
	return order
}
