// Package routing is a wireless network of finite queues: its packet simulators,
// the search for routes under limits on SNR and delay, and the baselines. It
// takes what a link will do from a Model, and knows nothing of how one is fitted,
// of files or of actors.
package routing

import (
	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Link joins two nodes. Each direction has a queue of its own.
type Link struct {
	A, B        int
	Load        float64 // in erlangs, on each direction, before any flows
	Queue       int     // places, with that of the packet in service
	PacketsPerS float64 // the rate of service
	SNRdB       float64
	TravelMS    float64 // after service
	Dead        bool
}

// A Network has at most one link between two nodes.
type Network struct {
	Nodes int
	Links []Link
}

// Limits are what every route must keep to.
type Limits struct {
	MinSNRdB   float64 `json:"min_snr_db"`
	MaxDelayMS float64 `json:"max_delay_ms"`
}

// Allow reports whether a route may use a link.
func (l Limits) Allow(link Link) bool { return !link.Dead && link.SNRdB >= l.MinSNRdB }

// An Outlook is what a queue is expected to do.
type Outlook struct {
	Blocking float64
	Delay    float64 // the mean, of the packets that get in
	Bound    float64 // which Delay is sure not to pass, though the Model errs
}

// A Model predicts an Outlook whose delays are in mean times of service.
type Model interface {
	Predict(load float64, queue int) Outlook
}

// inMS puts a Model's Outlook for this link in milliseconds.
func (l *Link) inMS(o Outlook) Outlook {
	service := 1000 / l.PacketsPerS
	return Outlook{Blocking: o.Blocking, Delay: float64(o.Delay*service) + l.TravelMS, Bound: float64(o.Bound*service) + l.TravelMS}
}

// then returns the Outlook of one stretch of a route followed by another. Its
// blocking is 1 − (1 − B₁)(1 − B₂), in a form that keeps the digits of small ones.
func (o Outlook) then(next Outlook) Outlook {
	return Outlook{Blocking: o.Blocking + float64(next.Blocking*(1-o.Blocking)), Delay: o.Delay + next.Delay, Bound: o.Bound + next.Bound}
}

// loss is −ln(1 − blocking), which adds up along a route.
func loss(blocking float64) float64 {
	if blocking < 1e-6 {
		return blocking + float64(blocking*blocking*0.5)
	}
	return -detmath.Log(max(1-blocking, 1e-300))
}

// A Route is the answer for one ordered pair of nodes.
type Route struct {
	Source, Target int
	Path           []int32 // the nodes, with both ends; empty if Refusal says why
	Outlook                // in milliseconds
	TailMS         float64 // which TailShare of a flow's packets keep to, or 0 if the method cannot say
	Refusal        Refusal
}

// A Refusal is why a pair has no route.
type Refusal string

// The refusals, from the most to the least lasting.
const (
	Offline Refusal = "offline" // one of the two is; a Network cannot tell that from an island
	Island  Refusal = "island"  // no live links join the two
	Weak    Refusal = "snr"     // every path has a link under the limit
	Slow    Refusal = "delay"   // the method found no path that is sure to be within the limit
)

// Islands numbers the parts that some links hold together, and returns each node's.
func (n *Network) Islands(joins func(Link) bool) []int {
	return paths.Islands(n.Nodes, func(yield func(a, b int) bool) {
		for _, l := range n.Links {
			if joins(l) && !yield(l.A, l.B) {
				return
			}
		}
	})
}

// alive reports whether a link carries anything.
func alive(l Link) bool { return !l.Dead }

// refusals returns a function that says why a pair without a route has none.
func (n *Network) refusals(limits Limits) func(source, target int) Refusal {
	joined := n.Islands(alive)
	strong := n.Islands(limits.Allow)
	return func(source, target int) Refusal {
		switch {
		case joined[source] != joined[target]:
			return Island
		case strong[source] != strong[target]:
			return Weak
		}
		return Slow
	}
}
