package routing

import "context"

// A Flow is traffic between two nodes, on top of the links' own loads.
type Flow struct {
	Source, Target int
	PacketsPerS    float64
	Path           []int32 // the nodes that it now goes by, if it has a route
	Burst          Burst
}

// A Controller routes flows by a Method, again and again. It is for one goroutine.
//
// It takes each flow off the network in turn, and puts it back where it adds least to
//
//	Φ = Σ over arcs of (the flows' packets a second) · (what a packet pays with those flows)
//	  + Σ over flows of (its packets a second) · (the risk that it is late)
//
// without taking any flow past the limit. A flow moves only if that lowers Φ, so no
// set of routes can come twice, and the routes settle.
type Controller struct {
	Method
	Limits
	Unstated Burst          // is taken for a flow that states none
	curves   map[int]*curve // by queue
}

const (
	inertia    = 0.02  // the share of its cost that a flow must save by moving
	delayPrice = 0.002 // in loss, of the whole limit: it stops detours that save next to nothing and leave no slack
	tableError = 0.001 // the share of the limit that is set aside for a curve's error
	detours    = 6     // how often a flow is sent round an arc on which it would make another late
	hurries    = 4     // how many routes, each quicker than the last, are weighed for a flow that risks being late
	maxPasses  = 100
)

// An Assignment is a route for each flow, with what to expect once all are in place.
type Assignment struct {
	Routes  []Route
	Passes  int
	Settled bool // the last pass moved nothing
}

// Route returns the flows' routes. One that has a Path keeps it unless another is clearly better.
func (c *Controller) Route(ctx context.Context, n *Network, flows []Flow) (Assignment, error) {
	s := c.settle(ctx, n, flows)
	s.shed()
	return Assignment{Routes: s.forecast(), Passes: s.passes, Settled: s.settled}, context.Cause(ctx)
}

// Paths is Route for a simulation. It is quicker, and leaves FewestHops its routes
// that are over the limit, since refusing them would only add to its loss.
func (c *Controller) Paths(ctx context.Context, n *Network, flows []Flow) ([][]int32, error) {
	s := c.settle(ctx, n, flows)
	paths := make([][]int32, len(flows))
	for f, arcs := range s.routes {
		if r := (Route{Source: flows[f].Source}); arcs != nil {
			s.follow(&r, arcs, s.outlooks)
			paths[f] = r.Path
		}
	}
	return paths, context.Cause(ctx)
}
