package routing

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/routing"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// The attributes of a link.
const (
	loadAttr   = "load"
	queueAttr  = "queue"
	rateAttr   = "packets_per_s"
	snrAttr    = "snr_db"
	travelAttr = network.DelayMS
)

// What a link is taken to be if no link of its network says.
const (
	usualLoad, usualQueue, usualRate = 0.5, 32, 4000
	packetBits                       = 1500 * 8
)

// A filler gives links the attributes that they lack, and counts what it did.
type filler struct {
	*network.Network
	medians map[string]float64
	radio   bool // some link says how good its signal is
	counts  map[string]int
}

func complete(name string, n *network.Network) (*topology, error) {
	if len(n.Nodes) < 2 || len(n.Nodes) > maxNodes || len(n.Links) > min(maxLinks, maxWork/len(n.Nodes)) {
		return nil, fmt.Errorf("%s has %d nodes and %d links, and routing takes 2 to %d nodes, %d links, and %d of the two multiplied",
			name, len(n.Nodes), len(n.Links), maxNodes, maxLinks, maxWork)
	}
	f := filler{Network: n, medians: map[string]float64{}, counts: map[string]int{}}
	for _, link := range n.Links { // before the medians, which these rates count towards
		if mbps, given := link.Attrs[network.Mbps]; given {
			f.fill(link.Attrs, rateAttr, rateOf(mbps), "from mbps, at 1,500 bytes a packet")
		}
	}
	for _, attr := range []string{loadAttr, queueAttr, rateAttr, snrAttr, network.Quality} {
		var known []float64
		for _, link := range n.Links {
			if value, given := link.Attrs[attr]; given && (value > 0 || attr != queueAttr && attr != rateAttr) {
				known = append(known, value)
			}
		}
		slices.Sort(known)
		if len(known) > 0 {
			f.medians[attr] = known[len(known)/2]
			f.radio = f.radio || attr == snrAttr || attr == network.Quality
		}
	}
	f.fillTravel()

	t := &topology{Network: n, name: name, links: &routing.Network{Nodes: len(n.Nodes)}, index: n.Index(), notes: n.Notes}
	for _, node := range n.Nodes {
		t.names = append(t.names, node.ID)
	}
	for _, link := range n.Links {
		l, err := f.link(link)
		if err != nil {
			return nil, fmt.Errorf("%s: the link from %s %w", name, t.linkName(l), err)
		}
		t.links.Links = append(t.links.Links, l)
	}
	for _, what := range slices.Sorted(maps.Keys(f.counts)) {
		t.notes = append(t.notes, fmt.Sprintf("links %s: %d", what, f.counts[what]))
	}
	return t, nil
}

// rateOf returns a link's packets a second.
func rateOf(mbps float64) float64 {
	if mbps == 0 {
		return 0
	}
	return min(max(mbps*1e6/packetBits, minRate), maxRate)
}

// fillTravel gives delays to a backbone on the map. A radio's links are too short for theirs to count.
func (f *filler) fillTravel() {
	located := func(l network.Link) bool {
		return f.Nodes[l.Source].Location != nil && f.Nodes[l.Target].Location != nil
	}
	if f.radio || !slices.ContainsFunc(f.Links, located) {
		return
	}
	if measured, guessed := madeup.FillDelays(f.Network); measured+guessed > 0 {
		f.counts["whose "+travelAttr+" was filled in from positions, or as the median of the others"] = measured + guessed
	}
}

func (f *filler) link(link network.Link) (routing.Link, error) {
	l := routing.Link{A: link.Source, B: link.Target, TravelMS: link.Attrs[travelAttr]}
	a := link.Attrs
	zero := func(attrs network.Attrs, name string) bool { return attrs.Or(name, 1) == 0 }
	// But for the queue, Live knows all these too, unless the network was read literally.
	l.Dead = !f.Live(link) || zero(a, queueAttr) || zero(a, network.Quality) || zero(a, rateAttr) || zero(a, network.Mbps) ||
		zero(f.Nodes[l.A].Attrs, "is_online") || zero(f.Nodes[l.B].Attrs, "is_online")
	quality := cmp.Or(a[network.Quality], 1)
	if quality < 0 || quality > 1 {
		if _, given := a[snrAttr]; !given {
			return l, fmt.Errorf("has a quality of %g, which is no share from 0 to 1: rescale it, or give snr_db", quality)
		}
		quality = 1
	}
	for attr, median := range f.medians {
		if attr != snrAttr && attr != network.Quality {
			f.fill(a, attr, median, "as the median of the others")
		}
	}
	// Every link is offered the same traffic, and one that must send a packet again is slower.
	rate := fmt.Sprint("as ", usualRate)
	load := fmt.Sprint("as ", usualLoad, " erlangs")
	if quality < 1 {
		rate += " times their quality"
		load += " divided by their quality"
	}
	f.fill(a, rateAttr, max(usualRate*quality, minRate), rate)
	f.fill(a, loadAttr, min(usualLoad/quality, maxLoad), load)
	f.fill(a, queueAttr, usualQueue, fmt.Sprint("as ", usualQueue))

	l.Load = a[loadAttr]
	l.Queue = int(min(a[queueAttr], maxQueue))
	l.PacketsPerS = a[rateAttr]
	l.SNRdB = f.snr(link)
	switch {
	case float64(l.Queue) != a[queueAttr]:
		return l, fmt.Errorf("has a queue of %g, which must be a whole number up to %d", a[queueAttr], maxQueue)
	case l.Load > maxLoad:
		return l, fmt.Errorf("has a load of %g erlangs, past the limit of %g", l.Load, maxLoad)
	case l.PacketsPerS != 0 && l.PacketsPerS < minRate || l.PacketsPerS > maxRate:
		return l, fmt.Errorf("has packets_per_s of %g, outside the limits of %g and %g", l.PacketsPerS, minRate, maxRate)
	case l.TravelMS > 1e9:
		return l, fmt.Errorf("has delay_ms of %g, past the limit of 1e9", l.TravelMS)
	}
	return l, nil
}

func (f *filler) fill(a network.Attrs, attr string, value float64, how string) {
	if _, given := a[attr]; !given {
		a[attr] = value
		f.counts["whose "+attr+" was filled in "+how]++
	}
}

// cables are the types of link that have no radio.
var cables = []string{"vpn", "tunnel", "ethernet", "cable", "wired", "fiber", "fibre"}

// snr returns −∞ for a link that may be a radio's and says nothing of its signal,
// since no route that used it could be promised to keep to the limit.
func (f *filler) snr(link network.Link) float64 {
	a := link.Attrs
	radio := link.Radio()
	metres, placed := distance(f.Nodes[link.Source], f.Nodes[link.Target], radio)
	quality, rated := a[network.Quality]
	switch {
	case rated:
		f.fill(a, snrAttr, routing.SNROf(quality), "from their quality")
	case placed && !slices.Contains(cables, link.Type):
		f.fill(a, snrAttr, routing.SNRAt(min(metres, 1e12)), "from their length, with x and y in metres")
	case !radio && !f.radio, slices.Contains(cables, link.Type):
		f.fill(a, snrAttr, routing.BestSNRdB, "as a cable's")
	}
	snr, known := a[snrAttr]
	if !known {
		f.counts["that are not used, as they have no snr_db, quality or length"]++
		return math.Inf(-1)
	}
	return snr
}

// distance counts places on Earth only for a radio link: most that have them are a backbone's.
func distance(a, b network.Node, radio bool) (metres float64, known bool) {
	p := a.Location
	q := b.Location
	if p != nil && q != nil {
		const metresPerDegree = 111_195
		_, cos := detmath.Sincos(p.Latitude * (math.Pi / 180))
		return metresPerDegree * routing.Point{}.To(routing.Point{X: cos * math.Remainder(p.Longitude-q.Longitude, 360), Y: p.Latitude - q.Latitude}), radio
	}
	var ends [2]routing.Point
	for i, node := range []network.Node{a, b} {
		x, hasX := node.Attrs["x"]
		y, hasY := node.Attrs["y"]
		ends[i] = (routing.Point{X: x, Y: y})
		if !hasX || !hasY {
			return 0, false
		}
	}
	return ends[0].To(ends[1]), true
}
