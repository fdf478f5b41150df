package routing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/routing/linkfit"
)

// Illustrate implements task.Illustrator.
func (s *scenario) Illustrate(_ context.Context, file *policyfile.File) ([]report.Picture, error) {
	p, err := load(file)
	if err != nil {
		return nil, err
	}
	blocking := report.Axis{Title: "blocking", Scale: report.Share, FromZero: true}
	delay := report.Axis{Title: "delay (times of service)", FromZero: true}
	const caption = "The lines are the fit, for three lengths of queue. The dots are the M/M/1/K queue's closed form, which the fit is never given."
	pictures := []report.Picture{
		{Title: "Routes", Caption: "Some of the policy's routes, over the links that are within the limit on SNR. Each starts at a ring and ends at a square.", Network: s.routeMap()},
		{Title: "The fit of blocking", Caption: caption, Chart: fitChart(p.Fit, blocking, func(o routing.Outlook) float64 { return o.Blocking })},
		{Title: "The fit of delay", Caption: caption, Chart: fitChart(p.Fit, delay, func(o routing.Outlook) float64 { return o.Delay })},
	}
	if p.Bursts != nil && p.Fit.Covers(0, burstChartQueue) == nil {
		caption := fmt.Sprintf("The blocking that a flow meets in a queue of %d places, if it brings a quarter of the load in bursts of %d packets, and the rest is Poisson.",
			burstChartQueue, routing.UsualBurstPackets)
		pictures = append(pictures, report.Picture{Title: "What bursts add", Caption: caption, Chart: p.burstChart(blocking)})
	}
	return pictures, nil
}

const burstChartQueue = 15

func (p *policy) burstChart(y report.Axis) *report.Chart {
	const points = 50
	chart := &report.Chart{X: report.Axis{Title: "load (erlangs)", FromZero: true}, Y: y}
	for _, peak := range []float64{1, 3, 10} {
		burst := routing.Burst{PeakToMean: peak, Packets: routing.UsualBurstPackets}
		line := report.Series{Name: fmt.Sprintf("peak %g × the mean", peak)}
		for i := 1; i <= points; i++ {
			load := float64(i) / points
			line.X = append(line.X, load)
			line.Y = append(line.Y, p.method().Expect(routing.Link{Load: 0.75 * load, Queue: burstChartQueue, PacketsPerS: 1}, 0.25*load, burst))
		}
		chart.Series = append(chart.Series, line)
	}
	return chart
}

func (s *scenario) routeMap() *report.Network {
	t := s.topology
	picture := report.NetworkOf(t.Network)
	picture.Links = nil
	picture.LinkLoad = "load on a link"
	for i, node := range t.Nodes {
		if node.Label == strconv.Itoa(i) { // a mere count, as preferLabels leaves
			picture.Nodes[i].Name = node.ID
		}
	}
	var edges []paths.Edge
	for _, l := range t.links.Links {
		if s.limits().Allow(l) {
			picture.Links = append(picture.Links, report.Link{Source: l.A, Target: l.B, Load: min(l.Load, 1)})
			edges = append(edges, paths.Edge{A: l.A, B: l.B, DelayMS: 1})
		}
	}
	// A long route may be a detour between neighbours, so distance is in the fewest hops.
	hops := paths.New(len(t.Nodes), edges)
	farthest := make([][]int32, len(t.Nodes)) // the route from each node
	distances := make([]float64, len(t.Nodes))
	for r := range s.plan.Routes() {
		if r.Refusal == "" && hops.DelayMS(r.Source, r.Target) > distances[r.Source] {
			distances[r.Source] = hops.DelayMS(r.Source, r.Target)
			farthest[r.Source] = slices.Clone(r.Path)
		}
	}
	// Each route shown is the one with most nodes that no route before it has.
	shown := map[int32]bool{}
	fresh := func(path []int32) int {
		return len(slices.DeleteFunc(slices.Clone(path), func(node int32) bool { return shown[node] }))
	}
	for range 4 {
		path := slices.MaxFunc(farthest, func(a, b []int32) int { return cmp.Compare(fresh(a), fresh(b)) })
		if fresh(path) < max(2, len(path)/3) {
			break
		}
		route := report.Route{Name: picture.Nodes[path[0]].Name + " to " + picture.Nodes[path[len(path)-1]].Name}
		for _, node := range path {
			route.Nodes = append(route.Nodes, int(node))
			shown[node] = true
		}
		picture.Routes = append(picture.Routes, route)
	}
	return picture
}

func fitChart(fit *linkfit.Model, y report.Axis, figure func(routing.Outlook) float64) *report.Chart {
	const points, dotEvery = 60, 3
	chart := &report.Chart{X: report.Axis{Title: "load (erlangs)", FromZero: true}, Y: y}
	r := fit.Range
	queues := []int{5, 15, 40}
	for i, queue := range queues {
		queues[i] = min(max(queue, r.LeastQueue), r.MostQueue)
	}
	exact := report.Series{Name: "closed form", Mark: report.Dots, Backdrop: true}
	for _, queue := range slices.Compact(queues) {
		line := report.Series{Name: fmt.Sprint("queue of ", queue)}
		for i := range points + 1 {
			load := min(r.MostLoad, 1.5) * float64(i) / points
			line.X = append(line.X, load)
			line.Y = append(line.Y, figure(fit.Predict(load, queue)))
			if i%dotEvery == 0 {
				exact.X = append(exact.X, load)
				exact.Y = append(exact.Y, figure(routing.Exact{}.Predict(load, queue)))
			}
		}
		chart.Series = append(chart.Series, line)
	}
	chart.Series = append(chart.Series, exact)
	return chart
}
