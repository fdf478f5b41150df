package routing

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// maxServedNodes bounds an answer that has every pair.
const maxServedNodes = 250

// server implements task.Server.
type server struct {
	choice `embed:""`

	router router
	plan   *routing.Plan // of the router's network, if it has one
}

// A request changes what it names, for itself alone.
type request struct {
	Network    json.RawMessage `json:"network,omitzero" help:"A network in any of the JSON formats. Default: the server's."`
	Pairs      []pairLine      `json:"pairs,omitzero" help:"Pairs to route, which add no load. Default: all."`
	Flows      []flowLine      `json:"flows,omitzero" help:"Flows to route instead, with the load that they add."`
	MinSNRdB   *float64        `json:"min_snr_db,omitzero" range:"-100,200"`
	MaxDelayMS *float64        `json:"max_delay_ms,omitzero" range:"1e-6,3.6e6"`
}

type reply struct {
	Routes []json.RawMessage `json:"routes,omitzero"`
	Tables []json.RawMessage `json:"tables,omitzero"`
	Notes  []string          `json:"notes,omitzero"`
}

func (s *server) Endpoints(run string, file *policyfile.File, log hclog.Logger) (_ []serve.Endpoint, err error) {
	if s.router, err = s.open(run, file); err != nil {
		return nil, err
	}
	rt := &s.router
	log.Info("routing", "method", rt.forFlows.Name, "for_pairs", rt.forPairs.Name)
	example := request{Pairs: []pairLine{{pair: pairOf("a", "b")}}}
	if t := rt.topology; t == nil {
		link := fmt.Sprintf(`{"source":"a","target":"b","load":%g,"queue":%d,"packets_per_s":4000,"snr_db":30}`, rt.Fit.Range.LeastLoad, rt.Fit.Range.MostQueue)
		example.Network = json.RawMessage(`{"nodes":[{"id":"a"},{"id":"b"}],"edges":[` + link + `]}`)
	} else {
		if s.plan, err = rt.plan(context.Background(), rt.forPairs, t.links, rt.limits); err != nil {
			return nil, err
		}
		example.Pairs[0].pair = pairOf(t.Nodes[0].ID, t.Nodes[1].ID)
		t.tell(log, t.faults(rt.limits)...)
	}
	handler := func(tables bool) serve.Handler[request, reply] {
		return func(ctx context.Context, r *request) (reply, error) { return s.reply(ctx, r, tables) }
	}
	return []serve.Endpoint{
		serve.Post("/route", "Route pairs or flows. One without a route has a null path, and the reason.", example, handler(false)),
		serve.Post("/tables", "The same routes, as a forwarding table for each node.", example, handler(true)),
	}, nil
}

func (s *server) reply(ctx context.Context, r *request, tables bool) (reply, error) {
	rt := s.router
	plan := s.plan
	task.Override(&rt.limits.MinSNRdB, r.MinSNRdB)
	task.Override(&rt.limits.MaxDelayMS, r.MaxDelayMS)
	var read []string
	if r.Network != nil && string(r.Network) != "null" {
		t, err := readTopology(config.File{Path: "the network", Text: r.Network}, madeup.Read)
		if err != nil {
			return reply{}, strictjson.Errorf("network", "cannot be used: %v", err)
		}
		rt.topology = t
		read = t.notes
	} else if rt.topology == nil {
		return reply{}, strictjson.Errorf("network", "is missing, and the server was started without one")
	}
	if rt != s.router {
		if err := rt.covered(); err != nil {
			return reply{}, strictjson.Errorf("network", "cannot be used: %v", err)
		}
		plan = nil
	}
	a, err := rt.answerRequest(ctx, r, plan)
	if err != nil {
		return reply{}, err
	}
	objects := []json.RawMessage{}
	notes := rt.write(a, view{tables: tables, keeps: func(*routing.Route) bool { return true }}, func(object []byte) { objects = append(objects, slices.Clone(object)) })
	if tables {
		return reply{Tables: objects, Notes: slices.Concat(read, notes)}, nil
	}
	return reply{Routes: objects, Notes: slices.Concat(read, notes)}, nil
}

// answerRequest makes the plan if it is nil and is needed.
func (rt *router) answerRequest(ctx context.Context, r *request, plan *routing.Plan) (_ answer, err error) {
	switch t := rt.topology; {
	case r.Flows != nil && r.Pairs != nil:
		return answer{}, strictjson.Errorf("flows", `cannot be given with "pairs"`)
	case r.Flows != nil:
		flows := newFlowSet(rt.unstated)
		for i := range r.Flows {
			if err := flows.add(t, fmt.Sprintf("flows[%d].", i), &r.Flows[i]); err != nil {
				return answer{}, err
			}
		}
		return rt.routeFlows(ctx, flows)
	case r.Pairs == nil && len(t.Nodes) > maxServedNodes:
		return answer{}, strictjson.Errorf("pairs", "is needed on a network of more than %d nodes", maxServedNodes)
	}
	if plan == nil {
		if plan, err = rt.plan(ctx, rt.forPairs, rt.topology.links, rt.limits); err != nil {
			return answer{}, err
		}
	}
	if r.Pairs == nil {
		return forPairs(plan.Routes()), nil
	}
	return rt.topology.answerPairs(r.Pairs, plan)
}

func (t *topology) answerPairs(pairs []pairLine, plan *routing.Plan) (answer, error) {
	a := answer{things: "Pairs"}
	seen := map[[2]int]bool{}
	routes := make([]routing.Route, len(pairs))
	askers := make([]asker, len(pairs))
	for i, p := range pairs {
		source, target, err := t.ends(fmt.Sprintf("pairs[%d].", i), p.pair)
		if err != nil {
			return a, err
		}
		routes[i] = plan.Route(source, target)
		askers[i] = asker{id: p.ID, repeats: seen[[2]int{source, target}]}
		seen[[2]int{source, target}] = true
		a.byLabel = a.byLabel || t.usesLabel(p.pair, source, target)
	}
	a.routes = func(yield func(*routing.Route, asker) bool) {
		for i := range routes {
			if !yield(&routes[i], askers[i]) {
				return
			}
		}
	}
	return a, nil
}
