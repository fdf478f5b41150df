package embedding

import (
	"cmp"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/book"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Rank scores the nodes of a graph, which is the network or a request, by their CPU and their links' bandwidth.
type Rank func(cpu []float64, links []Link) []float64

// GRC is the global resource capacity of Gong and others: a node's share of the CPU, blended
// with the ranks of its neighbours as in PageRank. Their damping is 0.85.
func GRC(damping float64) Rank {
	return func(cpu []float64, links []Link) []float64 {
		const tolerance, mostSteps = 1e-5, 200
		var all float64
		for _, c := range cpu {
			all += c
		}
		around := mbpsAround(len(cpu), links)
		own := make([]float64, len(cpu))
		for i, c := range cpu {
			own[i] = c / cmp.Or(all, 1)
		}
		rank := slices.Clone(own)
		given := make([]float64, len(cpu)) // by each node, for each Mbit/s
		passed := make([]float64, len(cpu))
		for range mostSteps {
			for i := range given {
				given[i] = rank[i] / cmp.Or(around[i], 1)
			}
			clear(passed)
			for _, link := range links {
				passed[link.A] += float64(link.Mbps * given[link.B])
				passed[link.B] += float64(link.Mbps * given[link.A])
			}
			var moved float64
			for i := range rank {
				next := detmath.Lerp(own[i], passed[i], damping)
				moved += float64((next - rank[i]) * (next - rank[i]))
				rank[i] = next
			}
			if math.Sqrt(moved) < tolerance {
				break
			}
		}
		return rank
	}
}

// NRM is the node resource metric of Zhang and others: a node's CPU, times a power of the
// bandwidth around it. Their power is 1.
func NRM(power float64) Rank {
	return func(cpu []float64, links []Link) []float64 {
		rank := mbpsAround(len(cpu), links)
		for i, mbps := range rank {
			if mbps > 0 {
				rank[i] = cpu[i] * detmath.Pow(mbps, power)
			}
		}
		return rank
	}
}

func mbpsAround(nodes int, links []Link) []float64 {
	around := make([]float64, nodes)
	for _, link := range links {
		around[link.A] += link.Mbps
		around[link.B] += link.Mbps
	}
	return around
}

// A Ranking gives each VNF, from the highest rank down, the host of the highest rank that can
// take it. Each link then gets the path of fewest hops that has its bandwidth free.
type Ranking struct {
	Rank  Rank
	Paths int // if not 0, a link tries only so many of the shortest paths between its hosts
}

// Method returns the ranking on a network.
func (k Ranking) Method(a *Atlas) Method {
	rank := k.Rank
	return func(b *book.Book, r *Request) (Embedding, error) {
		free := slices.Clone(b.Free())
		links := slices.Clone(a.Links)
		for i := range links {
			links[i].Mbps = max(free[a.OfLink(i)], 0)
		}
		nodes := falling(rank(free[:len(a.Nodes)], links))
		e := Embedding{Hosts: slices.Repeat([]int{nowhere}, len(r.VNFs))}
		for _, v := range rank.vnfs(r) {
			i := slices.IndexFunc(nodes, func(node int) bool { return a.suits(free, r, e.Hosts, v, node) })
			if i < 0 {
				return Embedding{}, ErrNoHosts
			}
			e.Hosts[v] = nodes[i]
			for resource, need := range r.VNFs[v].Needs {
				free[a.OfNode(resource, nodes[i])] -= need
			}
		}
		for i := range r.Links {
			link := &r.Links[i]
			path, found := a.fewestHops(free, link, e.Hosts[link.From], e.Hosts[link.To])
			if found && k.Paths > 0 {
				path, found = a.amongShortest(free, link, e.Hosts[link.From], e.Hosts[link.To], k.Paths)
			}
			if !found {
				return Embedding{}, ErrNoPaths
			}
			for _, hop := range path {
				free[a.OfLink(int(hop))] -= link.Mbps
			}
			e.Paths = append(e.Paths, path)
		}
		return e, nil
	}
}

// vnfs returns those of a request by falling rank, but with the pinned ones first.
func (rank Rank) vnfs(r *Request) []int {
	cpu := make([]float64, len(r.VNFs))
	for v := range r.VNFs {
		cpu[v] = r.VNFs[v].Needs[CPU]
	}
	links := make([]Link, len(r.Links))
	for i, link := range r.Links {
		links[i].A = link.From
		links[i].B = link.To
		links[i].Mbps = link.Mbps
	}
	ranks := rank(cpu, links)
	for v := range r.VNFs {
		if r.VNFs[v].Pinned {
			ranks[v] = math.Inf(1)
		}
	}
	return falling(ranks)
}

// falling returns the indices of some values, from the greatest down.
func falling(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return order
}

// suits reports whether a node can take a VNF, given the hosts that the others have so far.
func (a *Atlas) suits(free []float64, r *Request, hosts []int, v, node int) bool {
	other := slices.Index(hosts, node)
	if other >= 0 && (!r.VNFs[v].Shares || !r.VNFs[other].Shares) {
		return false
	}
	for i := range r.Links {
		link := &r.Links[i]
		if math.IsInf(link.MaxDelayMS, 1) || link.From != v && link.To != v {
			continue
		}
		there := hosts[link.From+link.To-v]
		if there != nowhere && !link.InTime(a.delays().DelayMS(there, node)) {
			return false
		}
	}
	return a.Takes(free, node, &r.VNFs[v])
}
