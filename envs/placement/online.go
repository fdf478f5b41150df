package placement

import (
	"container/heap"
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A Stay is when a request arrives, and how long it holds what it is given, in seconds.
type Stay struct{ ArrivalS, LifetimeS float64 }

// A Book is a network on which requests arrive, hold capacity and leave.
type Book struct {
	model  *Model
	leases leases
	free   *Capacity
	gone   int // since free was last summed afresh
}

type lease struct {
	request Request
	hosts   []int
	until   float64
}

// leases are a heap, with the next to leave on top.
type leases []*lease

func (l leases) Len() int           { return len(l) }
func (l leases) Less(i, j int) bool { return l[i].until < l[j].until }
func (l leases) Swap(i, j int)      { l[i], l[j] = l[j], l[i] }
func (l *leases) Push(x any)        { *l = append(*l, x.(*lease)) }

func (l *leases) Pop() any {
	last := (*l)[len(*l)-1]
	*l = slices.Delete(*l, len(*l)-1, len(*l))
	return last
}

// NewBook returns that of an empty network.
func (m *Model) NewBook() *Book { return &Book{model: m, free: m.Whole()} }

// freeAt returns what is free at a time, which is no earlier than the last, once those
// whose lifetime is over have left.
func (b *Book) freeAt(timeS float64) *Capacity {
	for ; len(b.leases) > 0 && b.leases[0].until <= timeS; b.gone++ {
		l := heap.Pop(&b.leases).(*lease)
		for i, host := range l.hosts {
			b.free.CPU[host] += l.request.VNFs[i].CPU
		}
		for hop := range len(l.hosts) + 1 {
			b.free.carry(b.model.Edges(l.request.ends(l.hosts, hop)), -l.request.rate(hop))
		}
	}
	// Giving back rounds, so the rest are summed afresh, as often as a bounded cost for each leaver allows.
	if b.gone > len(b.leases)/32 {
		b.free = b.model.Whole()
		b.gone = 0
		for _, l := range b.leases {
			b.model.reserve(b.free, &l.request, l.hosts)
		}
	}
	return b.free
}

// Held is how many requests hold capacity.
func (b *Book) Held() int { return len(b.leases) }

// Case puts a request on what is free when it arrives.
func (b *Book) Case(r *Request, stay Stay) *Case { return b.model.Case(r, b.freeAt(stay.ArrivalS)) }

// Admit places the book's latest Case, and holds its capacity for its lifetime.
func (b *Book) Admit(c *Case, stay Stay, method Method) ([]int, error) {
	hosts, err := c.Place(method)
	if err == nil {
		b.model.reserve(b.free, &c.Request, hosts)
		heap.Push(&b.leases, &lease{request: c.Request, hosts: hosts, until: stay.ArrivalS + stay.LifetimeS})
	}
	return hosts, err
}

// Stays draws Poisson arrivals, with exponential lifetimes of a minute on average. The
// load is the share of the network's CPU that the requests would hold if all were placed.
func (m *Model) Stays(requests []Request, load float64, rng random.Source) []Stay {
	const lifetimeS = 60
	var now float64
	stays := make([]Stay, len(requests))
	room := m.Room(requests)
	for i := range stays {
		now += rng.Exponential() * lifetimeS / (load * room)
		stays[i] = Stay{ArrivalS: now, LifetimeS: rng.Exponential() * lifetimeS}
	}
	return stays
}

// Room is how many mean requests the network has the CPU for.
func (m *Model) Room(requests []Request) float64 {
	var supply, demand float64
	for _, host := range m.servers {
		supply += m.Nodes[host].CPU
	}
	for _, r := range requests {
		demand += r.totalCPU() / float64(len(requests))
	}
	return supply / max(demand, slack)
}
