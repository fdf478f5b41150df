package routing

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/troupe/troupe/envs/routing"
)

// A router is a method at work on a network, under limits.
type router struct {
	*policy
	forFlows routing.Method
	forPairs routing.Method
	unstated routing.Burst // is taken for a flow that states none
	limits   routing.Limits
	topology *topology // nil if a policy file came on its own
}

func (rt *router) covered() error {
	if !slices.Contains([]routing.Model{rt.forFlows.Model, rt.forPairs.Model}, routing.Model(rt.Fit)) {
		return nil
	}
	return rt.topology.coveredBy(rt.Fit, rt.limits)
}

// An answer is some routes, each with its asker, and what to say of them.
type answer struct {
	routes  iter.Seq2[*routing.Route, asker]
	byLabel bool // the question named nodes so
	things  string
	notes   []string
}

func forPairs(routes iter.Seq[*routing.Route]) answer {
	return answer{things: "Pairs", routes: func(yield func(*routing.Route, asker) bool) {
		routes(func(r *routing.Route) bool { return yield(r, asker{}) })
	}}
}

func (rt *router) routeFlows(ctx context.Context, s *flowSet) (answer, error) {
	assigned, err := (&routing.Controller{Method: rt.forFlows, Limits: rt.limits, Unstated: rt.unstated}).Route(ctx, rt.topology.links, s.flows)
	a := answer{things: "Flows", byLabel: s.byLabel, notes: append(s.notes(), rt.burstNotes(s)...), routes: func(yield func(*routing.Route, asker) bool) {
		for _, share := range s.shares {
			if !yield(&assigned.Routes[share.flow], share.asker) {
				return
			}
		}
	}}
	if !assigned.Settled {
		a.notes = append(a.notes, fmt.Sprintf("The routes were still improving after %d passes. They are within the limits; hand them back to go on.", assigned.Passes))
	}
	return a, err
}

// burstNotes says where flows were not planned just as they state.
func (rt *router) burstNotes(s *flowSet) (notes []string) {
	var unstated, bursty, beyond int
	for _, share := range s.shares {
		switch b := share.burst; {
		case !b.Stated():
			unstated++
		case b.PeakToMean > routing.SurveyedPeakToMean, b.PeakToMean > 1 && b.Packets > routing.SurveyedPackets:
			beyond++
			bursty++
		case b.PeakToMean > 1:
			bursty++
		}
	}
	if rt.Bursts == nil && bursty > 0 {
		return []string{fmt.Sprintf("Bursty flows that were planned as Poisson, since this policy has not learnt what bursts do: %d.", bursty)}
	}
	if unstated > 0 && rt.unstated.PeakToMean > 1 {
		notes = append(notes, fmt.Sprintf("Flows that state no peak_to_mean, and are taken to have %g: %d. That of a Poisson flow is 1.", rt.unstated.PeakToMean, unstated))
	}
	if beyond > 0 && rt.forFlows.Bursts != nil {
		notes = append(notes, fmt.Sprintf("Flows whose figures are less sure, as training saw no peak_to_mean over %d and no burst_packets over %d: %d.",
			routing.SurveyedPeakToMean, routing.SurveyedPackets, beyond))
	}
	return notes
}

// A view is the form in which an answer is wanted.
type view struct {
	tables bool
	keeps  func(*routing.Route) bool
}

// write gives out an answer's objects, in memory that is used again, and returns all that there is to say of it.
func (rt *router) write(a answer, v view, object func([]byte)) (notes []string) {
	t := rt.topology.named(a.byLabel)
	counts := tally{}
	p := newPrinter(t)
	var whose asker
	routes := func(yield func(*routing.Route) bool) {
		for r, next := range a.routes {
			if t.Nodes[r.Source].Offline || t.Nodes[r.Target].Offline {
				r.Refusal = routing.Offline
			}
			counts.add(r)
			if v.keeps(r) && (!v.tables || !next.repeats) {
				whose = next
				if !yield(r) {
					return
				}
			}
		}
	}
	if v.tables {
		for table := range p.tables(routes) {
			object(table)
		}
	} else {
		var text []byte
		for r := range routes {
			text = p.appendRoute(text[:0], r, whose)
			object(text)
		}
	}
	return slices.Concat(a.notes, t.faults(rt.limits), counts.notes(t, a.things, rt.limits))
}
