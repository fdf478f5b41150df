package routing

import (
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/routing"
)

// faults says what in the network no route can use.
func (t *topology) faults(limits routing.Limits) (notes []string) {
	count := func(what string, matches func(routing.Link) bool) {
		if links := slices.DeleteFunc(slices.Clone(t.links.Links), func(l routing.Link) bool { return !matches(l) }); len(links) > 0 {
			notes = append(notes, fmt.Sprintf("%s: %d (first: %s).", what, len(links), t.linkName(links[0])))
		}
	}
	count("Dead links", func(l routing.Link) bool { return l.Dead })
	count(fmt.Sprintf("Links under %g dB", limits.MinSNRdB), func(l routing.Link) bool { return !l.Dead && !limits.Allow(l) })
	sizes := map[int]int{}
	largest := 0
	islands := t.links.Islands(limits.Allow)
	for _, island := range islands {
		sizes[island]++
		if sizes[island] > sizes[largest] {
			largest = island
		}
	}
	if cut := slices.IndexFunc(islands, func(island int) bool { return island != largest }); cut >= 0 {
		notes = append(notes, fmt.Sprintf("The links that may be used leave %d islands, and the largest cannot reach %d of the nodes (first: %.40q).",
			len(sizes), len(islands)-sizes[largest], t.names[cut]))
	}
	return notes
}

// A tally counts pairs or flows by what became of them.
type tally map[routing.Refusal]*kind

// A kind is a count, and the first case.
type kind struct{ count, source, target int }

func (c tally) add(r *routing.Route) {
	if c[r.Refusal] == nil {
		c[r.Refusal] = &kind{count: 0, source: r.Source, target: r.Target}
	}
	c[r.Refusal].count++
}

// notes has a sentence for each kind of refusal.
func (c tally) notes(t *topology, things string, limits routing.Limits) (notes []string) {
	for _, r := range []struct {
		refusal routing.Refusal
		why     string
	}{
		{routing.Offline, "an end is offline"},
		{routing.Island, "no live links join them"},
		{routing.Weak, fmt.Sprintf("every path has a link under %g dB", limits.MinSNRdB)},
		{routing.Slow, fmt.Sprintf("none was found that is sure to be within %g ms", limits.MaxDelayMS)},
	} {
		if k := c[r.refusal]; k != nil {
			notes = append(notes, fmt.Sprintf("%s without a route, as %s: %d (first: %s).", things, r.why, k.count, t.linkName(routing.Link{A: k.source, B: k.target})))
		}
	}
	return notes
}
