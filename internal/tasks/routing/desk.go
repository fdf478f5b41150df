package routing

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
)

// choice is the flags that "policy route" and "policy serve" share.
type choice struct {
	Network  config.File    `placeholder:"FILE" help:"The network to route. Default: the run's. Another needs no new fit."`
	MinSNR   *float64       `name:"min-snr" placeholder:"DB" help:"Least SNR of a link on a route. Default: the run's."`
	MaxDelay *time.Duration `placeholder:"20ms" help:"Longest mean delay of a route. Default: the run's."`
	Method   string         `placeholder:"NAME" help:"A baseline to use instead of the policy: closed-form, least-delay or fewest-hops."`
}

// A desk is a method at work on a network, under limits.
type desk struct {
	*policy
	method   routing.Method
	limits   routing.Limits
	topology *topology // nil if a policy file came on its own
}

func (c *choice) open(run string, file *policyfile.File) (d desk, err error) {
	if d.policy, err = load(file); err != nil {
		return d, fmt.Errorf("%s: %w", run, err)
	}
	d.limits = d.Limits
	task.Override(&d.limits.MinSNRdB, c.MinSNR)
	if c.MaxDelay != nil {
		d.limits.MaxDelayMS = milliseconds(*c.MaxDelay)
	}
	d.method, err = task.Choose(c.Method, d.methods(), func(m routing.Method) string { return m.Name })
	if err = cmp.Or(err, checkLimits(d.limits)); err != nil {
		return d, err
	}
	given := c.Network
	if given.Path == "" && !runfolder.Exists(run) { // a server's requests may bring one
		return d, nil
	}
	if err := task.FromRun(run, "--network", task.RunFile{Given: &given, Name: networkFile}); err != nil {
		return d, err
	}
	if d.topology, err = readTopology(given.Name(), given.Text); err != nil {
		return d, err
	}
	return d, d.covered()
}

func (d *desk) covered() error {
	if d.method.Model != routing.Model(d.Fit) {
		return nil
	}
	return d.topology.coveredBy(d.Fit, d.limits)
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

func (d *desk) routeFlows(ctx context.Context, s *flowSet) (answer, error) {
	assigned, err := (&routing.Controller{Method: d.method, Limits: d.limits}).Route(ctx, d.topology.links, s.flows)
	a := answer{things: "Flows", byLabel: s.byLabel, notes: s.notes(), routes: func(yield func(*routing.Route, asker) bool) {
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

// A view is the form in which an answer is wanted.
type view struct {
	tables bool
	keeps  func(*routing.Route) bool
}

// write gives out an answer's objects, in memory that is used again, and returns all that there is to say of it.
func (d *desk) write(a answer, v view, object func([]byte)) (notes []string) {
	t := d.topology.named(a.byLabel)
	counts, p := tally{}, newPrinter(t)
	var whose asker
	routes := func(yield func(*routing.Route) bool) {
		for r, next := range a.routes {
			if counts.add(r); v.keeps(r) && (!v.tables || !next.repeats) {
				if whose = next; !yield(r) {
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
	return slices.Concat(a.notes, t.faults(d.limits), counts.notes(t, a.things, d.limits))
}
