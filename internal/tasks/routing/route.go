package routing

import (
	"bufio"
	"context"
	"errors"
	"time"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// route is the command "policy route".
type route struct {
	Run      string `arg:"" help:"A run folder, or its policy file."`
	choice   `embed:""`
	Flows    config.File `placeholder:"FILE" help:"Route these flows, with the load that they add, instead of all pairs: a line of JSON each, or a network file's own demands."`
	Demands  demandFlags `embed:""`
	Tables   bool        `xor:"form" help:"Print each node's forwarding table instead."`
	Unrouted bool        `xor:"form" help:"Print what has no route instead, with the reason."`
}

func (*route) Help() string {
	return `Examples:

  policy route my-routing
  policy route my-routing --network changed.json --tables
  policy route my-routing --flows flows.jsonl`
}

func (c *route) Act(ctx context.Context, streams task.Streams) error {
	if err := c.Demands.check(c.Flows); err != nil {
		return err
	}
	file, err := task.ReadPolicy(c.Run, name)
	if err != nil {
		return err
	}
	rt, err := c.open(c.Run, file)
	if err != nil {
		return err
	}
	if rt.topology == nil {
		return errors.New("a policy file on its own needs --network")
	}
	start := time.Now()
	a, err := c.answer(ctx, &rt)
	if err != nil {
		return err
	}
	took := time.Since(start)
	out := bufio.NewWriterSize(streams.Out, 1<<16)
	keeps := func(r *routing.Route) bool {
		return (r.Refusal != "") == c.Unrouted || c.Flows.Path != "" && !c.Unrouted // a flow always has its line
	}
	notes := rt.write(a, view{tables: c.Tables, keeps: keeps}, func(object []byte) {
		_, _ = out.Write(object) // Flush reports any failure
		_ = out.WriteByte('\n')
	})
	rt.topology.tell(streams.Log, notes...)
	method := rt.forPairs
	if c.Flows.Path != "" {
		method = rt.forFlows
	}
	streams.Log.Info("routed", "method", method.Name, "took", took.Round(time.Microsecond))
	return out.Flush()
}

func (c *route) answer(ctx context.Context, rt *router) (answer, error) {
	if c.Flows.Path == "" {
		plan, err := rt.plan(ctx, rt.forPairs, rt.topology.links, rt.limits)
		return forPairs(plan.Routes()), err
	}
	flows, err := c.Demands.readFlows(c.Flows, rt.topology, rt.unstated)
	if err != nil {
		return answer{}, err
	}
	return rt.routeFlows(ctx, flows)
}
