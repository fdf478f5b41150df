package placement

import (
	"slices"

	"github.com/troupe/troupe/internal/random"
)

// A Stay is when a request arrives, and how long it holds what it is given, in seconds.
type Stay struct{ ArrivalS, LifetimeS float64 }

// A Book is a network on which requests arrive, hold capacity and leave.
type Book struct {
	model  *Model
	leases []lease
	free   *Capacity
}

type lease struct {
	request *Request
	hosts   []int
	until   float64
}

// NewBook returns that of an empty network.
func (m *Model) NewBook() *Book { return &Book{model: m, free: m.Whole()} }

// Free returns what is free at a time, which is no earlier than the last, once those
// whose lifetime is over have left. It is summed afresh, so that no rounding builds up.
func (b *Book) Free(timeS float64) *Capacity {
	held := len(b.leases)
	if b.leases = slices.DeleteFunc(b.leases, func(l lease) bool { return l.until <= timeS }); len(b.leases) < held {
		b.free = b.model.Whole()
		for _, l := range b.leases {
			b.model.Take(b.free, l.request, l.hosts)
		}
	}
	return b.free
}

// Admit places a request on what is free when it arrives, and holds that for its lifetime.
func (b *Book) Admit(r *Request, stay Stay, method Method) ([]int, error) {
	hosts, err := b.model.Case(r, b.Free(stay.ArrivalS)).Place(method)
	if err == nil {
		b.model.Take(b.free, r, hosts)
		b.leases = append(b.leases, lease{r, hosts, stay.ArrivalS + stay.LifetimeS})
	}
	return hosts, err
}

// Stays draws Poisson arrivals, with exponential lifetimes of a minute on average. The
// load is the share of the network's CPU that the requests would hold if all were placed.
func (m *Model) Stays(requests []Request, load float64, rng random.Source) []Stay {
	const lifetimeS = 60
	var supply, demand, now float64
	for _, host := range m.servers {
		supply += m.Nodes[host].CPU
	}
	for _, r := range requests {
		demand += r.CPU() / float64(len(requests))
	}
	stays := make([]Stay, len(requests))
	for i := range stays {
		now += rng.Exponential() * lifetimeS * demand / (load * supply)
		stays[i] = Stay{now, rng.Exponential() * lifetimeS}
	}
	return stays
}
