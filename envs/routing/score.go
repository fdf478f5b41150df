package routing

import (
	"context"
	"iter"
)

// A Judge scores routes by the closed form, beside the exact optimum.
type Judge struct {
	Optimum  *Plan
	Routable int // pairs that have a route within the limits

	limits   Limits
	graph    Graph // of all the live links
	outlooks []Outlook
	least    []float64 // each pair's least blocking
	bySource []float64 // the sum of those from each node
	targets  []int     // how many nodes each has a route to
}

// NewJudge returns the judge of a network.
func NewJudge(ctx context.Context, n *Network, limits Limits) (*Judge, error) {
	j := &Judge{limits: limits, graph: newGraph(n, alive), least: make([]float64, n.Nodes*n.Nodes)}
	j.outlooks = j.graph.outlooks(Exact{})
	j.Optimum = Method{Model: Exact{}}.Pose(n, limits)
	if err := j.Optimum.Learn(ctx); err != nil {
		return nil, err
	}
	j.bySource = make([]float64, n.Nodes)
	j.targets = make([]int, n.Nodes)
	for r := range j.Optimum.Routes() {
		if r.Refusal != "" {
			continue
		}
		j.least[r.Source*n.Nodes+r.Target] = r.Blocking
		j.bySource[r.Source] += r.Blocking
		j.Routable++
		j.targets[r.Source]++
	}
	return j, nil
}

// A Score has means over the routes that are within the limits.
type Score struct {
	Routed, OverLimit       int
	Blocking, DelayMS, Hops float64
	Optimum                 float64 // the least blocking that the same pairs could have

	// These have a sample for each node that can reach another, and their mean is that over
	// the routable pairs. In Losses, a pair without a route within the limits loses all
	// its packets. In Blockings it counts at the optimum, so only the routes given differ.
	Losses, Blockings []float64
}

// Score counts a path with a dead or missing link as over the limit.
func (j *Judge) Score(routes iter.Seq[*Route]) (s Score) {
	routed := make([]int, j.graph.Nodes())
	blocking := make([]float64, j.graph.Nodes())
	optimum := make([]float64, j.graph.Nodes())
	for r := range routes {
		if len(r.Path) == 0 {
			continue
		}
		arcs := j.graph.arcs(r.Path)
		o := Outlook{}
		allowed := arcs != nil
		for _, a := range arcs {
			o = o.then(j.outlooks[a])
			allowed = allowed && j.limits.Allow(*j.graph.links[a])
		}
		if !allowed || !j.limits.within(o.Delay) {
			s.OverLimit++
			continue
		}
		s.Routed++
		s.Blocking += o.Blocking
		s.DelayMS += o.Delay
		s.Hops += float64(len(arcs))
		least := j.least[r.Source*j.graph.Nodes()+r.Target]
		s.Optimum += least
		routed[r.Source]++
		blocking[r.Source] += o.Blocking
		optimum[r.Source] += least
	}
	for source, targets := range j.targets {
		if targets > 0 {
			s.Losses = append(s.Losses, blocking[source]+float64(targets-routed[source]))
			s.Blockings = append(s.Blockings, blocking[source]+(j.bySource[source]-optimum[source]))
		}
	}
	for i := range s.Losses {
		pairs := float64(j.Routable) / float64(len(s.Losses))
		s.Losses[i] /= pairs
		s.Blockings[i] /= pairs
	}
	for _, sum := range []*float64{&s.Blocking, &s.DelayMS, &s.Hops, &s.Optimum} {
		*sum /= float64(s.Routed)
	}
	return s
}
