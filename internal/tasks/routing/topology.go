package routing

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/troupe/troupe/envs/routing"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/routing/linkfit"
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
	names []string // what answers call the nodes
	notes []string // what was read, filled in or left out
}

// A networkReader is Read or ReadAsTrained, of package netfill.
type networkReader func(file config.File, attributes ...string) (*network.Network, error)

func readTopology(file config.File, read networkReader) (*topology, error) {
	n, err := read(file, snrAttr, travelAttr, loadAttr, queueAttr, rateAttr)
	if err != nil {
		return nil, err
	}
	preferLabels(n)
	if !file.StoredBefore(madeup.StrictFormat) {
		markCables(n)
	}
	return complete(file.Name(), n)
}

// markCables says that SNDlib's networks are wired, so that positions in a drawing are not taken for those of radios.
func markCables(n *network.Network) {
	if n.Format == network.SNDlibNative || n.Format == network.SNDlibXML {
		for i := range n.Links {
			n.Links[i].Type = "cable"
		}
	}
}

// preferLabels swaps the ids and labels of a GML file whose ids only count its nodes. NetworkX
// makes up such ids when it writes, and goes by the labels when it reads. A swap lasts into
// the run folder's copy, and either name still finds a node.
func preferLabels(n *network.Network) {
	if n.Format != network.GML {
		return
	}
	index := n.Index()
	for i, node := range n.Nodes {
		if node.ID != strconv.Itoa(i) || !n.HasOwnLabel(index, i) {
			return
		}
	}
	for i, node := range n.Nodes {
		n.Nodes[i].ID, n.Nodes[i].Label = node.Label, node.ID
	}
}

// named returns the topology with its nodes called by their ids, or else by
// the labels that tell them apart. No two get the same name either way.
func (t *topology) named(byLabel bool) *topology {
	if !byLabel {
		return t
	}
	labelled := *t
	labelled.names = slices.Clone(t.names)
	for i, node := range t.Nodes {
		if t.HasOwnLabel(t.index, i) {
			labelled.names[i] = node.Label
		}
	}
	return &labelled
}

// generate returns radios on a square, whose links have loads.
func generate(nodes int, seed uint64) (*topology, error) {
	field := routing.Field{Nodes: nodes, Loaded: true, Seed: seed}
	places := field.Places(0)
	n := new(network.Network)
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

func (t *topology) linkName(l routing.Link) string {
	return fmt.Sprintf("%.40q to %.40q", t.names[l.A], t.names[l.B])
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
