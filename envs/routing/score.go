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
}

// NewJudge returns the judge of a network.
func NewJudge(ctx context.Context, n *Network, limits Limits) (*Judge, error) {
	j := &Judge{limits: limits, graph: newGraph(n, alive), least: make([]float64, n.Nodes*n.Nodes)}
	j.outlooks = j.graph.outlooks(Exact{}, nil)
	j.Optimum = Method{Model: Exact{}}.Pose(n, limits)
	if err := j.Optimum.Learn(ctx); err != nil {
		return nil, err
	}
	for r := range j.Optimum.Routes() {
		if r.Refusal == "" {
			j.least[r.Source*n.Nodes+r.Target] = r.Blocking
			j.Routable++
		}
	}
	return j, nil
}

// A Score has means over the routes that are within the limits.
type Score struct {
	Routed, OverLimit       int
	Blocking, DelayMS, Hops float64
	Optimum                 float64 // the least blocking that the same pairs could have
}

// Score counts a path with a dead or missing link as over the limit.
func (j *Judge) Score(routes iter.Seq[*Route]) (s Score) {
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
		s.Optimum += j.least[r.Source*j.graph.Nodes()+r.Target]
	}
	for _, sum := range []*float64{&s.Blocking, &s.DelayMS, &s.Hops, &s.Optimum} {
		*sum /= float64(s.Routed)
	}
	return s
}
