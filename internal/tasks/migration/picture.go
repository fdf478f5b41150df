package migration

import (
	"context"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// shownSlots bounds the test slots in the pictures: a day of five minutes.
const shownSlots = 288

// A recording is one method's plan for the slots that are shown. It is made while the table's figures are, so nothing is played twice.
type recording struct {
	Awake, Watts []float64
	Hosts        [2][]int // in the quietest slot and in the busiest
}

// add takes in the next slot, if it is shown.
func (r *recording) add(hosts []int, score migration.Score, extremes [2]int) {
	if len(r.Watts) == shownSlots {
		return
	}
	for i, slot := range extremes {
		if slot == len(r.Watts) {
			r.Hosts[i] = slices.Clone(hosts)
		}
	}
	r.Awake = append(r.Awake, score.Awake)
	r.Watts = append(r.Watts, score.Watts)
}

// shown returns the scenario with the believed traffic, up to the last slot that is shown.
func (s *scenario) shown() *scenario {
	shown := *s
	shown.traffic = s.traffic.Before(min(s.test+shownSlots, s.traffic.Slots())).Believed()
	return &shown
}

// findExtremes returns the quietest and the busiest of the slots that are shown, counted from the first.
func (s *scenario) findExtremes() [2]int {
	_, total := s.shown().demand()
	return [2]int{slices.Index(total.Y, slices.Min(total.Y)), slices.Index(total.Y, slices.Max(total.Y))}
}

// Illustrate implements task.Illustrator, with the first test slots as Evaluate played them.
func (s *scenario) Illustrate(ctx context.Context, file *policyfile.File) ([]report.Picture, error) {
	t, err := load(file)
	if err != nil {
		return nil, err
	}
	believed := s.shown()
	when, total := believed.demand()
	awake := &report.Chart{X: when, Y: report.Axis{Title: "nodes", FromZero: true}}
	watts := &report.Chart{X: when, Y: report.Axis{Title: "watts", FromZero: true}}
	for _, m := range s.methods(ctx, t) {
		if m.name == noForecast || m.name == untrained { // which would crowd the charts
			continue
		}
		r := s.played[m.name].Shown
		awake.Series = append(awake.Series, report.Series{Name: m.name, Mark: report.Steps, X: total.X, Y: r.Awake})
		watts.Series = append(watts.Series, report.Series{Name: m.name, X: total.X, Y: r.Watts})
	}
	hosts := s.played[t.title()].Shown.Hosts
	return []report.Picture{
		{Title: "Traffic", Caption: fmt.Sprintf("All the chains together, in the first %d test slots.", len(total.Y)),
			Chart: &report.Chart{X: when, Y: report.Axis{Title: "Mbit/s", FromZero: true}, Series: []report.Series{total}}},
		{Title: "Nodes awake", Chart: awake, Caption: "A node sleeps when it hosts nothing."},
		{Title: "Power", Chart: watts, Caption: "It includes the cost of waking nodes and of putting them to sleep."},
		believed.usage("The quietest of those slots", s.test+s.extremes[0], hosts[0]),
		believed.usage("The busiest of those slots", s.test+s.extremes[1], hosts[1]),
	}, nil
}

// demand returns the sum of the chains' traffic in each test slot, and the axis of their times.
func (s *scenario) demand() (when report.Axis, total report.Series) {
	from := s.test
	if s.grid.Start.IsZero() {
		from = 0 // the axis counts from the first test slot
	}
	total = report.Series{Mark: report.Area, Backdrop: true}
	when, total.X = task.RowAxis("time into the test slots", s.grid, from, from+s.traffic.Slots()-s.test)
	for slot := s.test; slot < s.traffic.Slots(); slot++ {
		var sum float64
		for _, mbps := range s.traffic.Row(slot) {
			sum += mbps
		}
		total.Y = append(total.Y, sum)
	}
	return when, total
}

// usage maps the share of each node's CPU that some hosts use in a slot.
func (s *scenario) usage(title string, slot int, hosts []int) report.Picture {
	n := report.NetworkOf(s.network)
	n.NodeLoad = "CPU in use"
	for c, chain := range s.model.Chains {
		for i, host := range s.model.Of(c, hosts) {
			n.Nodes[host].Load += chain.VNFs[i].CPUPerMbps * s.traffic.Row(slot)[c] / s.model.Nodes[host].CPU
		}
	}
	awake := len(slices.Compact(slices.Sorted(slices.Values(hosts))))
	return report.Picture{Title: title, Network: n, Caption: fmt.Sprintf("In slot %d the policy keeps %d of the %d nodes awake.", slot, awake, len(n.Nodes))}
}
