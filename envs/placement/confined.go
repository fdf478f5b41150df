package placement

import (
	"cmp"
	"slices"
)

// On a busy network, most requests that have no placement are shut in: full links leave them only a
// few hosts around one of their ends. Showing that takes time in proportion to the network, where a
// search of all its hosts would take the square.

const (
	mostConfined   = 48      // hosts that a request may have and count as shut in
	confinedEffort = 200_000 // of the exact search among them
)

// shutIn returns the reason if it can show quickly that the case has no placement.
func (c *Case) shutIn() error {
	if len(c.hosts) <= mostConfined {
		return nil
	}
	hosts, confined := c.confinement(false)
	if !confined {
		hosts, confined = c.confinement(true)
	}
	if !confined {
		return nil
	}
	if len(hosts) == 0 {
		return c.cause()
	}
	within := c.among(hosts)
	_, err := within.Exact(confinedEffort)
	switch {
	case err == nil || !within.Proven:
		return nil
	case within.impassable:
		return c.cause()
	}
	return errNoRoom
}

// confinement returns all the hosts that the VNFs can get to from the ingress, or else from which they can
// get to the egress, if each VNF and each hop had the network to itself. It gives up if they are many.
func (c *Case) confinement(backwards bool) (all []int, few bool) {
	reached := []int{c.Ingress}
	if backwards {
		reached = []int{c.Egress}
	}
	for step := range c.VNFs {
		vnf := step
		joins := func(host, known int) bool { return c.Free.carries(c.Edges(known, host), c.rate(vnf)) }
		if backwards {
			vnf = len(c.VNFs) - 1 - step
			joins = func(host, known int) bool { return c.Free.carries(c.Edges(host, known), c.rate(vnf+1)) }
		}
		var next []int
		for _, host := range c.hosts {
			if !holds(c.Free.CPU[host], c.VNFs[vnf].CPU) || !slices.ContainsFunc(reached, func(known int) bool { return joins(host, known) }) {
				continue
			}
			next = append(next, host)
			if !slices.Contains(all, host) {
				all = append(all, host)
			}
			if len(all) > mostConfined {
				return nil, false
			}
		}
		if len(next) == 0 {
			return nil, true
		}
		reached = next
	}
	return all, true
}

// among returns the same case with only some of its hosts.
func (c *Case) among(hosts []int) *Case {
	return &Case{Model: c.Model, Request: c.Request, Free: c.Free, MaxDelayMS: c.MaxDelayMS, hosts: slices.Compact(slices.Sorted(slices.Values(hosts)))}
}

// roomiest returns at most so many of the hosts that have the most CPU free.
func (c *Case) roomiest(count int) []int {
	hosts := slices.Clone(c.hosts)
	slices.SortStableFunc(hosts, func(a, b int) int { return cmp.Compare(c.Free.CPU[b], c.Free.CPU[a]) })
	return hosts[:min(count, len(hosts))]
}
