package network

import (
	"cmp"
	"math"
	"slices"
)

// bundle is all that a file lists between one pair of nodes.
type bundle struct {
	best   [2]Link // by direction, as are the rest
	listed [2]bool
	mbps   [2]float64
}

// worse picks between the two directions' values of an attribute, so that a limit
// that the link keeps is kept whichever way it is crossed.
var worse = map[string]func(a, b float64) float64{
	"snr_db": math.Min, Quality: math.Min, "packets_per_s": math.Min, "load": math.Max, DelayMS: math.Max,
}

// merge sets Links to one link for each pair of different nodes. Parallel links
// add their capacities, and the best of them gives the other attributes. Both
// directions share one capacity in the model, so it is the smaller of the two,
// and likewise the link is only as good as its worse direction. A dead link
// adds nothing to a live one beside it.
func (b *builder) merge(links []Link) {
	bundles := make([]bundle, 0, len(links))
	byPair := make(map[[2]int]int, len(links))
	for _, link := range links {
		source := b.Nodes[link.Source].ID
		target := b.Nodes[link.Target].ID
		if link.Source == link.Target {
			b.note("links from a node to itself, dropped", source)
			continue
		}
		direction := 0
		if !b.undirected && link.Source > link.Target {
			direction = 1
		}
		pair := [2]int{min(link.Source, link.Target), max(link.Source, link.Target)}
		i, seen := byPair[pair]
		switch {
		case !seen:
			i = len(bundles)
			byPair[pair] = i
			bundles = append(bundles, bundle{})
		case bundles[i].listed[direction]:
			b.note("parallel links, merged with their capacities added", source, target)
		default:
			b.note("links listed in both directions, merged with the smaller capacity", source, target)
		}
		bundles[i].add(link, direction)
	}
	b.Links = make([]Link, len(bundles))
	for i, bundle := range bundles {
		b.Links[i] = bundle.link(b.Format)
	}
	slices.SortFunc(b.Links, func(x, y Link) int { return cmp.Or(x.Source-y.Source, x.Target-y.Target) })
}

func (u *bundle) add(link Link, direction int) {
	if !u.listed[direction] || better(link, u.best[direction]) {
		u.best[direction] = link
	}
	u.listed[direction] = true
	if !link.Dead {
		u.mbps[direction] = min(u.mbps[direction]+link.Attrs[Mbps], math.MaxFloat64)
	}
}

func (u *bundle) link(format Format) Link {
	link := u.best[0]
	back := u.best[1]
	if !u.listed[0] || u.listed[1] && better(back, link) {
		link, back = back, link
	}
	for name, pick := range worse {
		if other, given := back.Attrs[name]; given && !format.snapshot() { // where each listing already covers both
			link.Attrs[name] = pick(link.Attrs.Or(name, other), other)
		}
	}
	if back.Dead && !format.snapshot() {
		link.Dead = true
	}
	mbps := min(u.mbps[0], u.mbps[1])
	if mbps == 0 { // one direction is not listed, or has no speed
		mbps = max(u.mbps[0], u.mbps[1])
	}
	if mbps > 0 {
		link.Attrs[Mbps] = mbps
	}
	if link.Source > link.Target {
		link.reverse()
	}
	return link
}

func (l *Link) reverse() {
	l.Source, l.Target = l.Target, l.Source
	forward, hasForward := l.Attrs["source_tq"]
	if back, hasBack := l.Attrs["target_tq"]; hasForward && hasBack {
		l.Attrs["source_tq"] = back
		l.Attrs["target_tq"] = forward
	}
}

// better reports whether a comes before b. Live links come first, and then radio links,
// so that a tunnel beside one does not hide that two nodes are in range of each other.
func better(a, b Link) bool {
	if a.Dead != b.Dead {
		return b.Dead
	}
	if a.Radio() != b.Radio() {
		return a.Radio()
	}
	return cmp.Or(
		cmp.Compare(a.Attrs.Or(DelayMS, math.Inf(1)), b.Attrs.Or(DelayMS, math.Inf(1))),
		cmp.Compare(b.Attrs[Quality], a.Attrs[Quality]),
		cmp.Compare(a.Attrs.Or("cost", math.Inf(1)), b.Attrs.Or("cost", math.Inf(1))),
		cmp.Compare(len(b.Attrs), len(a.Attrs)),
	) < 0
}
