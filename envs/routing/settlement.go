package routing

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A settlement is flows on their way to their routes.
type settlement struct {
	*Plan
	method Method
	router *Router
	flows  []Flow
	order  []int // of the flows: the largest first, while there is most choice

	// By flow.
	routes [][]int32 // its arcs
	legs   [][2]leg  // on its first link, and on those after

	// By arc.
	curves    []*curve
	users     [][]int32
	carried   []demand   // the users' together
	crossings []Crossing // with those; the delay is the bound, in milliseconds

	scratch
	passes  int
	settled bool
}

func (c *Controller) newSettlement(n *Network, flows []Flow) *settlement {
	p := c.Pose(n, c.Limits)
	arcs := len(p.From)
	s := &settlement{
		Plan:      p,
		method:    c.Method,
		router:    p.Router(),
		flows:     flows,
		routes:    make([][]int32, len(flows)),
		users:     make([][]int32, arcs),
		carried:   make([]demand, arcs),
		crossings: make([]Crossing, arcs),
		scratch:   newScratch(arcs),
	}
	if c.curves == nil {
		c.curves = map[int]*curve{}
	}
	for _, l := range p.links {
		if c.curves[l.Queue] == nil {
			c.curves[l.Queue] = &curve{model: c.Method, queue: l.Queue}
		}
		s.curves = append(s.curves, c.curves[l.Queue])
	}
	for f, flow := range flows {
		burst := cmp.Or(flow.Burst, c.Unstated)
		s.order = append(s.order, f)
		smoothed := burst
		smoothed.PeakToMean -= float64(c.Margins.Smoothing * (burst.PeakToMean - 1))
		s.legs = append(s.legs, [2]leg{newLeg(f, flow.PacketsPerS, burst), newLeg(f, flow.PacketsPerS, smoothed)})
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(flows[b].PacketsPerS, flows[a].PacketsPerS) })
	return s
}

func (c *Controller) settle(ctx context.Context, n *Network, flows []Flow) *settlement {
	s := c.newSettlement(n, flows)
	if c.Aim == FewestHops {
		for f, flow := range flows {
			s.put(f, s.router.between(flow.Source, flow.Target))
		}
		s.passes = 1
		s.settled = true
		return s
	}

	for f, flow := range flows {
		s.put(f, s.arcs(flow.Path))
	}
	s.shed()
	s.admit(ctx)
	move := func(f int) bool { return s.improve(f, c.Aim) || s.routes[f] == nil && s.improve(f, LeastDelay) }
	s.repeat(ctx, s.order, move)
	for rounds := 0; c.Thorough && s.settled && ctx.Err() == nil && s.relieve(c.Aim); rounds++ {
		s.repeat(ctx, s.order, move)
		s.settled = s.settled && rounds < maxPasses
	}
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
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.delay(a), s.delay(b)) })
	for _, f := range slices.Backward(order) {
		if s.late(f) {
			s.put(f, nil)
		}
	}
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
	s.refresh(before)
	s.refresh(arcs)
}

func total(of []float64, arcs []int32) (sum float64) {
	for _, a := range arcs {
		sum += of[a]
	}
	return sum
}

func (s *settlement) late(f int) bool { return s.delay(f) > s.MaxDelay*(1+1e-9) }

// improve reports whether it found a flow a better route.
func (s *settlement) improve(f int, aim Aim) bool { return s.reroute(f, aim, none) }

// reroute reports whether it moved a flow: to a better route, or if it must leave an arc, to the best without that.
func (s *settlement) reroute(f int, aim Aim, leave int32) bool {
	old := s.routes[f]
	s.put(f, nil)
	s.price(f, aim)
	toBeat := math.Inf(1)
	if leave != none {
		s.Delay[leave] = math.Inf(1)
	} else if old != nil {
		toBeat = s.charge(f, old, aim) * (1 - inertia)
	}
	best := old
	moved := false
	within := s.MaxDelay
	for range hurries {
		arcs := s.search(f, within, toBeat)
		if arcs == nil {
			break
		}
		if cost := s.charge(f, arcs, aim); cost < toBeat {
			best = arcs
			toBeat = cost
			moved = true
		}
		// The search does not know the flow's own risk, so a quicker route may yet be better.
		within = total(s.Delay, arcs)
		slack := s.quotedSlack(arcs)
		if s.risk(within, slack) == 0 {
			break
		}
		within -= float64(slack / (hurries - 1))
	}
	s.put(f, best)
	return moved
}

// search returns the cheapest route within a delay for a flow that is off the network,
// if it costs less than some bound and makes no flow late.
func (s *settlement) search(f int, withinMS, toBeat float64) []int32 {
	limit := s.MaxDelay
	for range detours {
		s.MaxDelay = withinMS
		arcs := s.router.between(s.flows[f].Source, s.flows[f].Target)
		s.MaxDelay = limit
		if arcs == nil || total(s.Cost, arcs) >= toBeat {
			return nil
		}
		s.put(f, arcs)
		victim := s.victim(arcs)
		s.put(f, nil)
		if victim == none {
			return arcs
		}
		shared := slices.DeleteFunc(arcs, func(a int32) bool { return !slices.Contains(s.routes[victim], a) })
		if len(shared) == 0 { // the flow itself, by a rounding
			return nil
		}
		worst := slices.MaxFunc(shared, func(a, b int32) int { return cmp.Compare(s.slowing(victim, a), s.slowing(victim, b)) })
		s.Delay[worst] = math.Inf(1)
	}
	return nil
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
