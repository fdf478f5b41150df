package routing

import (
	"context"
	"iter"
	"math"

	"github.com/troupe/troupe/internal/numeric/parallel"
)

// An Aim is what a Method keeps low.
type Aim int

// FewestHops is the plain baseline: it looks at delay only to break ties, and at flows not at all.
const (
	LeastBlocking Aim = iota
	LeastDelay
	FewestHops
)

// A Method is a way of routing: a policy or a baseline.
type Method struct {
	Name     string
	Model    Model
	Aim      Aim
	OneValue bool    // as in Problem
	Slower   float64 // the share by which it takes each link's delay in the queue to be longer than its Model says

	// These are for flows.
	Bursts   BurstModel // or nil, to plan all packets as Poisson
	Margins  Margins
	Thorough bool // it also tries moves that pay only once other flows have moved too
}

// Margins are how far a method stays from trouble when it routes flows.
type Margins struct {
	// These take a bursty flow's rate to be its mean plus a share of the way to its
	// peak: the first when loss is worked out, and the second when delay is.
	LossHeadroom  float64 `json:"loss_headroom"`
	DelayHeadroom float64 `json:"delay_headroom"`

	// Slack is the last share of a route's time for queueing, which a flow uses only if other routes would cost more.
	Slack float64 `json:"slack"`
	// Deviations adds to that so many standard deviations of the flow's mean delay, if a BurstModel gives them.
	Deviations float64 `json:"deviations"`

	// Smoothing is the share of a burst's rise over the mean rate that is taken to be gone after a flow's first link.
	Smoothing float64 `json:"smoothing"`
}

// Predict is the Model's, with the bound made Slower.
func (m Method) Predict(load float64, queue int) Outlook {
	o := m.Model.Predict(load, queue)
	o.Bound *= 1 + m.Slower
	return o
}

// cost is what a packet pays to cross an arc.
func (a Aim) cost(o Outlook) float64 {
	switch a {
	case LeastDelay:
		return o.Bound
	case FewestHops:
		return 1
	}
	return loss(o.Blocking)
}

// A Plan is a method's routes between all the pairs of a network.
type Plan struct {
	Problem
	Values   []Values // by destination
	limits   Limits
	outlooks []Outlook
	refusal  func(source, target int) Refusal
}

// Pose returns a plan that lacks only its Values.
func (m Method) Pose(n *Network, limits Limits) *Plan {
	p := &Plan{Problem: Problem{Graph: newGraph(n, limits.Allow), MaxDelay: limits.MaxDelayMS, OneValue: m.OneValue}, limits: limits, refusal: n.refusals(limits)}
	p.outlooks = p.Graph.outlooks(m)
	for _, o := range p.outlooks {
		p.Cost = append(p.Cost, m.Aim.cost(o))
		p.Delay = append(p.Delay, o.Bound)
	}
	if m.Aim == FewestHops {
		p.MaxDelay = math.MaxFloat64
	}
	return p
}

// Learn finds the Values in this process, on all its cores.
func (p *Plan) Learn(ctx context.Context) error {
	p.Values = make([]Values, p.Nodes())
	parts := min(p.Nodes(), 4*parallel.Cores())
	parallel.For(parts, func(part int) {
		r := p.Router()
		for d := part; d < p.Nodes() && ctx.Err() == nil; d += parts {
			p.Values[d] = r.Learn(d)
		}
	})
	return context.Cause(ctx)
}

// Routes yields every ordered pair's route, by source and then by target. Its
// memory is used again for the next.
func (p *Plan) Routes() iter.Seq[*Route] {
	return func(yield func(*Route) bool) {
		var r Route
		var arcs []int32
		for r.Source = 0; r.Source < p.Nodes(); r.Source++ {
			for r.Target = 0; r.Target < p.Nodes(); r.Target++ {
				if r.Source == r.Target {
					continue
				}
				arcs = p.Values[r.Target].appendArcs(arcs[:0], r.Source)
				p.finish(&r, arcs, p.outlooks)
				if !yield(&r) {
					return
				}
			}
		}
	}
}

// Route returns the route between two nodes. A node has none to itself.
func (p *Plan) Route(source, target int) Route {
	r := Route{Source: source, Target: target}
	p.finish(&r, p.Values[target].appendArcs(nil, source), p.outlooks)
	return r
}

// finish makes a route of some arcs, or refuses it. Every route that is given out
// passes through here, so none is over the limit, whatever found it.
func (p *Plan) finish(r *Route, arcs []int32, outlooks []Outlook) {
	p.follow(r, arcs, outlooks)
	if len(arcs) == 0 || !p.limits.within(r.Bound) {
		r.Path = r.Path[:0]
		r.Outlook = Outlook{}
		r.Refusal = p.refusal(r.Source, r.Target)
	}
}

func (l Limits) within(delayMS float64) bool { return delayMS <= l.MaxDelayMS*leeway }
