package routing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/troupe/troupe/envs/routing"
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
	return []report.Picture{
		{Title: "Routes", Caption: "The policy's routes between some pairs that are far apart, over the links that are within the limit on SNR.", Network: s.routeMap()},
		{Title: "The fit of blocking", Caption: caption, Chart: fitChart(p.Fit, blocking, func(o routing.Outlook) float64 { return o.Blocking })},
		{Title: "The fit of delay", Caption: caption, Chart: fitChart(p.Fit, delay, func(o routing.Outlook) float64 { return o.Delay })},
	}, nil
}

func (s *scenario) routeMap() *report.Network {
	t := s.topology
	picture := report.NetworkOf(t.Network)
	picture.Links = nil
	picture.LinkLoad = "load"
	for i, node := range t.Nodes {
		if node.Label == strconv.Itoa(i) { // a mere count, as preferLabels leaves
			picture.Nodes[i].Name = node.ID
		}
	}
	for _, l := range t.links.Links {
		if s.limits().Allow(l) {
			picture.Links = append(picture.Links, report.Link{Source: l.A, Target: l.B, Load: min(l.Load, 1)})
		}
	}
	longest := make([][]int32, len(t.Nodes)) // from each node
	for r := range s.plan.Routes() {
		if len(r.Path) > len(longest[r.Source]) {
			longest[r.Source] = slices.Clone(r.Path)
		}
	}
	// Each route shown is the one with most nodes that no route before it has.
	shown := map[int32]bool{}
	fresh := func(path []int32) int {
		return len(slices.DeleteFunc(slices.Clone(path), func(node int32) bool { return shown[node] }))
	}
	for range 4 {
		path := slices.MaxFunc(longest, func(a, b []int32) int { return cmp.Compare(fresh(a), fresh(b)) })
		if fresh(path) < 2 {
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
