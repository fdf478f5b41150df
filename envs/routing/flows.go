package routing

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A Flow is traffic between two nodes, on top of the links' own loads.
type Flow struct {
	Source, Target int
	PacketsPerS    float64
	Path           []int32 // the nodes that it now goes by, if it has a route
}

// A Controller routes flows by a Method, again and again. It is for one goroutine.
//
// It takes each flow off the network in turn, and puts it back where it adds least to
//
//	Φ = Σ over arcs of (the flows' packets a second) · (what a packet pays at that load)
//
// without taking any flow past the limit. A flow moves only if that lowers Φ, so no
// set of routes can come twice, and the routes settle.
type Controller struct {
	Method
	Limits
	curves map[int]*curve // by queue
}

const (
	inertia    = 0.02  // the share of its cost that a flow must save by moving
	delayPrice = 0.002 // in loss, of the whole limit: it stops detours that save next to nothing and leave no slack
	tableError = 0.001 // the share of the limit that is set aside for a curve's error
	detours    = 6     // how often a flow is sent round an arc on which it would make another late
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
	outlooks := s.Graph.outlooks(c.Model, s.added)
	routes := make([]Route, len(flows))
	for f, flow := range flows {
		routes[f].Source = flow.Source
		routes[f].Target = flow.Target
		s.finish(&routes[f], s.routes[f], outlooks)
	}
	return Assignment{Routes: routes, Passes: s.passes, Settled: s.settled}, context.Cause(ctx)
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

// A settlement is flows on their way to their routes.
type settlement struct {
	*Plan
	router *Router
	flows  []Flow
	order  []int     // of the flows: the largest first, while there is most choice
	routes [][]int32 // each flow's arcs

	// By arc.
	curves      []*curve
	users       [][]int32
	added       []float64 // the users' packets a second
	loss, delay []float64 // with those; the delay is the bound

	passes  int
	settled bool
}

func (c *Controller) settle(ctx context.Context, n *Network, flows []Flow) *settlement {
	p := c.Pose(n, c.Limits)
	arcs := len(p.From)
	s := &settlement{
		Plan: p, router: p.Router(), flows: flows, routes: make([][]int32, len(flows)),
		users: make([][]int32, arcs), added: make([]float64, arcs), loss: make([]float64, arcs), delay: make([]float64, arcs),
	}
	if c.curves == nil {
		c.curves = map[int]*curve{}
	}
	for _, l := range p.links {
		if c.curves[l.Queue] == nil {
			c.curves[l.Queue] = &curve{model: c.Model, queue: l.Queue}
		}
		s.curves = append(s.curves, c.curves[l.Queue])
	}
	for f := range flows {
		s.order = append(s.order, f)
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(flows[b].PacketsPerS, flows[a].PacketsPerS) })
	if c.Aim == FewestHops {
		for f, flow := range flows {
			s.put(f, s.router.between(flow.Source, flow.Target))
		}
		s.passes = 1
		s.settled = true
		return s
	}

	for f, flow := range flows {
		s.put(f, p.arcs(flow.Path))
	}
	s.shed()
	s.admit(ctx)
	s.repeat(ctx, s.order, func(f int) bool {
		return s.improve(f, c.Aim) || s.routes[f] == nil && s.improve(f, LeastDelay)
	})
	return s
}

// admit gives the flows without a route the quickest ones, which leave room for the
// most of them. Had the first ones the best routes, they would use up all their slack.
//
// Taken in turn, one flow that is nearly late can shut out many. So if none had a
// route to lose, it also tries letting them all in and shedding the latest, and
// keeps whichever way refuses fewer packets.
func (s *settlement) admit(ctx context.Context) {
	fresh := slices.DeleteFunc(slices.Clone(s.order), func(f int) bool { return s.routes[f] != nil })
	hurry := func() { s.repeat(ctx, fresh, func(f int) bool { return s.improve(f, LeastDelay) }) }
	hurry()
	inTurn := slices.Clone(s.routes)
	refused := s.refused()
	if refused == 0 || len(fresh) < len(s.flows) {
		return
	}
	s.MaxDelay = math.MaxFloat64
	hurry()
	s.shed()
	hurry()
	if s.refused() >= refused {
		for f, arcs := range inTurn {
			s.put(f, arcs)
		}
	}
}

// refused is the packets a second that have no route.
func (s *settlement) refused() (sum float64) {
	for f, flow := range s.flows {
		if s.routes[f] == nil {
			sum += flow.PacketsPerS
		}
	}
	return sum
}

// repeat passes over some flows until none moves.
func (s *settlement) repeat(ctx context.Context, flows []int, move func(f int) bool) {
	s.settled = false
	for s.passes = 0; !s.settled && s.passes < maxPasses; s.passes++ {
		s.settled = true
		for _, f := range flows {
			if ctx.Err() == nil && move(f) {
				s.settled = false
			}
		}
	}
}

// shed takes off the flows that are late, the latest first, and sets the limit for any to come.
func (s *settlement) shed() {
	s.MaxDelay = s.limits.MaxDelayMS * (1 - tableError)
	order := slices.Clone(s.order)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(total(s.delay, s.routes[a]), total(s.delay, s.routes[b])) })
	for _, f := range slices.Backward(order) {
		if s.late(f) {
			s.put(f, nil)
		}
	}
}

// with returns an arc's loss and delay if flows put so many packets a second on it.
func (s *settlement) with(a int, added float64) (loss, delayMS float64) {
	l := s.links[a]
	loss, bound := s.curves[a].at(l.Load + added/l.PacketsPerS)
	return loss, bound*1000/l.PacketsPerS + l.TravelMS
}

// put moves a flow to some arcs, or with none takes it off the network.
func (s *settlement) put(f int, arcs []int32) {
	before := s.routes[f]
	for _, a := range before {
		at, _ := slices.BinarySearch(s.users[a], int32(f))
		s.users[a] = slices.Delete(s.users[a], at, at+1)
	}
	for _, a := range arcs {
		at, _ := slices.BinarySearch(s.users[a], int32(f))
		s.users[a] = slices.Insert(s.users[a], at, int32(f))
	}
	s.routes[f] = arcs
	for _, changed := range [][]int32{before, arcs} {
		for _, a := range changed {
			var sum float64 // afresh and in order, so that it does not depend on the moves before
			for _, user := range s.users[a] {
				sum += s.flows[user].PacketsPerS
			}
			s.added[a] = sum
			s.loss[a], s.delay[a] = s.with(int(a), sum)
		}
	}
}

func total(of []float64, arcs []int32) (sum float64) {
	for _, a := range arcs {
		sum += of[a]
	}
	return sum
}

func (s *settlement) late(f int) bool { return total(s.delay, s.routes[f]) > s.MaxDelay*(1+1e-9) }

// price sets what each arc would add to Φ, and its delay, if it took a flow that is off the network.
func (s *settlement) price(f int, aim Aim) {
	perLoss := 1.0
	perMS := delayPrice / s.limits.MaxDelayMS
	if aim == LeastDelay {
		perLoss = 0
		perMS = 1
	}
	paid := func(added, loss, delayMS float64) float64 {
		return float64(added * (float64(perLoss*loss) + float64(perMS*delayMS)))
	}
	rate := max(s.flows[f].PacketsPerS, 1e-6) // so that an idle flow too has a best route
	for a, added := range s.added {
		loss, delay := s.with(a, added+rate)
		s.Cost[a] = max(paid(added+rate, loss, delay)-paid(added, s.loss[a], s.delay[a]), 0)
		s.Delay[a] = delay
	}
}

// improve reports whether it found a flow a better route.
func (s *settlement) improve(f int, aim Aim) bool {
	old := s.routes[f]
	toBeat := math.Inf(1)
	s.put(f, nil)
	s.price(f, aim)
	if old != nil {
		toBeat = total(s.Cost, old) * (1 - inertia)
	}
	for range detours {
		arcs := s.router.between(s.flows[f].Source, s.flows[f].Target)
		if arcs == nil || total(s.Cost, arcs) >= toBeat {
			break
		}
		s.put(f, arcs)
		victim := s.victim(arcs)
		if victim == none {
			return true
		}
		s.put(f, nil)
		shared := slices.DeleteFunc(arcs, func(a int32) bool { return !slices.Contains(s.routes[victim], a) })
		if len(shared) == 0 { // the flow itself, by a rounding
			break
		}
		worst := slices.MaxFunc(shared, func(a, b int32) int { return cmp.Compare(s.Delay[a]-s.delay[a], s.Delay[b]-s.delay[b]) })
		s.Delay[worst] = math.Inf(1)
	}
	s.put(f, old)
	return false
}

// victim returns a flow that uses one of some arcs and is late, or none.
func (s *settlement) victim(arcs []int32) int {
	for _, a := range arcs {
		for _, user := range s.users[a] {
			if s.late(int(user)) {
				return int(user)
			}
		}
	}
	return none
}
