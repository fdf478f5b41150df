package routing

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Graph has an arc for each direction of some links. Values spread back from a
// destination, so the arcs are in the order of the nodes that they enter.
type Graph struct {
	First    codec.Vector[int32] // the arcs into node v are First[v] to First[v+1]
	From, To codec.Vector[int32]
	Back     codec.Vector[int32] // the arc in the other direction
	links    []*Link
}

func newGraph(n *Network, keep func(Link) bool) Graph {
	g := Graph{First: make([]int32, n.Nodes+1)}
	for _, l := range n.Links {
		if keep(l) {
			g.First[l.A+1]++
			g.First[l.B+1]++
		}
	}
	for v := range n.Nodes {
		g.First[v+1] += g.First[v]
	}
	arcs := g.First[n.Nodes]
	free := slices.Clone(g.First)
	g.From = make([]int32, arcs)
	g.To = make([]int32, arcs)
	g.Back = make([]int32, arcs)
	g.links = make([]*Link, arcs)
	for i, l := range n.Links {
		if !keep(l) {
			continue
		}
		g.Back[free[l.A]] = free[l.B]
		g.Back[free[l.B]] = free[l.A]
		for _, ends := range [2][2]int{{l.A, l.B}, {l.B, l.A}} {
			a := free[ends[1]]
			g.From[a] = int32(ends[0])
			g.To[a] = int32(ends[1])
			g.links[a] = &n.Links[i]
			free[ends[1]]++
		}
	}
	return g
}

// Nodes is how many there are.
func (g *Graph) Nodes() int { return len(g.First) - 1 }

// arcs returns those along a path of nodes, or nil if one is missing.
func (g *Graph) arcs(path []int32) (arcs []int32) {
	for i := 1; i < len(path); i++ {
		first := g.First[path[i]]
		at := slices.Index(g.From[first:g.First[path[i]+1]], path[i-1])
		if at < 0 {
			return nil
		}
		arcs = append(arcs, first+int32(at))
	}
	return arcs
}

// follow fills in a route from its arcs, reusing the memory of its path.
func (g *Graph) follow(r *Route, arcs []int32, outlooks []Outlook) {
	r.Path = append(r.Path[:0], int32(r.Source))
	r.Outlook = Outlook{}
	r.Refusal = ""
	for _, a := range arcs {
		r.Path = append(r.Path, g.To[a])
		r.Outlook = r.then(outlooks[a])
	}
}

// outlooks returns each arc's, under its own load.
func (g *Graph) outlooks(m Model) []Outlook {
	outlooks := make([]Outlook, len(g.links))
	for a, l := range g.links {
		outlooks[a] = l.inMS(m.Predict(l.Load, l.Queue))
	}
	return outlooks
}

// Values are what has been learnt of the ways to one destination. An entry is a
// Q(s, a, d): an arc from s to a, and the entry of a's that the route goes on by.
// A node has several where its own best way would make another's route too slow.
type Values struct {
	Start     codec.Vector[int32] // the entry of each node's own route, or none
	Arc, Next codec.Vector[int32] // Next is an earlier entry, or none if Arc arrives
}

const none = -1

// appendArcs appends the arcs of a source's route.
func (v *Values) appendArcs(arcs []int32, source int) []int32 {
	for e := v.Start[source]; e != none; e = v.Next[e] {
		arcs = append(arcs, v.Arc[e])
	}
	return arcs
}

// Check returns an error unless every entry leads along the graph to the destination.
func (g *Graph) Check(destination int, v *Values) error {
	if len(v.Start) != g.Nodes() || len(v.Arc) != len(v.Next) || v.Start[destination] != none {
		return errMisfit
	}
	for e, arc := range v.Arc {
		next := v.Next[e]
		if arc < 0 || int(arc) >= len(g.To) || next < none || int(next) >= e {
			return errMisfit
		}
		to := int32(destination)
		if next != none {
			to = g.From[v.Arc[next]]
		}
		if g.To[arc] != to {
			return errMisfit
		}
	}
	for s, e := range v.Start {
		if e != none && (e < 0 || int(e) >= len(v.Arc) || int(g.From[v.Arc[e]]) != s) {
			return errMisfit
		}
	}
	return nil
}

var errMisfit = errors.New("the learned values do not fit the network")
