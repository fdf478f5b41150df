package routing

import (
	"fmt"
	"math"
	"strconv"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/linkfit"
	"github.com/troupe/troupe/internal/network"
)

// Limits on a network.
const (
	maxNodes, maxLinks = 2000, 40_000
	maxWork            = 10_000_000 // nodes × links, as each destination's search goes over every link
	maxGenerated       = 1000       // nodes, which are within that
	maxQueue           = 100_000
	maxLoad            = 1e6
	minRate, maxRate   = 1e-3, 1e12
)

// A topology is a network with every attribute that routing needs.
type topology struct {
	*network.Network
	name  string
	links *routing.Network // in the same order
	index map[string]int
	notes []string // what was read, filled in or left out
}

func readTopology(name string, text []byte) (*topology, error) {
	n, err := network.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return complete(name, n)
}

// generate returns radios on a square, whose links have loads.
func generate(nodes int, seed uint64) (*topology, error) {
	field := routing.Field{Nodes: nodes, Loaded: true, Seed: seed}
	places, n := field.Places(0), new(network.Network)
	for i, at := range places {
		places[i] = routing.Point{X: math.Round(at.X), Y: math.Round(at.Y)}
		n.Nodes = append(n.Nodes, network.Node{ID: radioID(i), Attrs: network.Attrs{"x": places[i].X, "y": places[i].Y}})
	}
	for _, l := range field.Network(places).Links {
		attrs := network.Attrs{loadAttr: l.Load, queueAttr: float64(l.Queue), rateAttr: l.PacketsPerS, snrAttr: math.Round(100*l.SNRdB) / 100}
		n.Links = append(n.Links, network.Link{Source: l.A, Target: l.B, Attrs: attrs})
	}
	return complete("the generated network", n)
}

func radioID(i int) string { return "n" + strconv.Itoa(i) }

func (t *topology) ids() (ids []string) {
	for _, node := range t.Nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

func (t *topology) linkName(l routing.Link) string {
	return fmt.Sprintf("%.40q to %.40q", t.Nodes[l.A].ID, t.Nodes[l.B].ID)
}

// coveredBy returns an error for the first link that a route might use and a fit cannot speak for.
func (t *topology) coveredBy(fit *linkfit.Model, limits routing.Limits) error {
	for _, l := range t.links.Links {
		if err := fit.Covers(l.Load, l.Queue); err != nil && limits.Allow(l) {
			return fmt.Errorf("%s: the link from %s %w: add samples like it, or train with the default simulations", t.name, t.linkName(l), err)
		}
	}
	return nil
}
