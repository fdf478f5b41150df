package report

import "github.com/troupe/troupe/internal/data/network"

// A Picture is a Chart or a Network, whichever is set. It is only data: package page
// chooses the colours, ticks and layout, and keeps every string as text.
type Picture struct {
	Title   string
	Caption string // a sentence or two: what was played, and what to look for
	Chart   *Chart
	Network *Network
}

// A Chart is some series on one pair of axes. Quantities in different units go in
// different charts. Up to six series are easy to tell apart.
type Chart struct {
	X, Y   Axis
	Series []Series // the trained model first. One name has one colour throughout a page
	Limits []Limit
}

// An Axis spans the figures that are drawn against it.
type Axis struct {
	Title    string // with the unit, unless the Scale shows it
	Scale    Scale
	FromZero bool
}

// A Scale says what an axis's figures are, and so how its ticks are placed and written.
type Scale int

// The scales.
const (
	Number  Scale = iota
	Share         // 1 is written as 100%
	Elapsed       // seconds since some start
	Clock         // seconds since 1970, written in UTC
)

// A Series is the points (X[i], Y[i]). A NaN in Y leaves a gap. It may be of any
// length: a long one is thinned in a way that keeps its peaks and troughs.
type Series struct {
	Name      string
	Mark      Mark
	X, Y      []float64 // X rises, except for Dots. If it is nil, it counts from 0
	Low, High []float64 // if set, a band around Y, or without Y a band alone
	Backdrop  bool      // it is no method but what they face, such as the load or the truth, and is grey
}

// A Mark is how a series is drawn.
type Mark int

// The marks.
const (
	Line  Mark = iota
	Steps      // each figure holds until the next
	Area       // a line, filled down to the axis
	Dots       // a scatter
)

// A Limit is a dashed line across a chart, such as a budget.
type Limit struct {
	Name string
	Y    float64
}

// A Network is a map, with chains or routes on it. It stays readable to about 500
// nodes: as it grows, the marks shrink and only the nodes that matter keep their names.
type Network struct {
	Nodes  []Node
	Links  []Link
	Routes []Route // the first six have a colour each, and any others are thin lines beneath them

	// What Load means, for the legend, such as "CPU in use". If empty, it is not shown.
	NodeLoad, LinkLoad string
}

// A Node without a position is placed by its links.
type Node struct {
	Name   string
	Placed bool    // X and Y are known
	X, Y   float64 // east and north, in any one unit
	Load   float64 // from 0 to 1
	Key    bool    // such as a gateway: it is a square, and keeps its name
}

// A Link joins two nodes, which are indices into Network.Nodes.
type Link struct {
	Source, Target int
	Load           float64 // from 0 to 1
}

// A Route is a walk through a network. Routes that share a link run side by side.
type Route struct {
	Name  string
	Nodes []int  // in order, from source to destination. A node may come again
	Stops []Stop // for a chain, where its functions run
}

// A Stop is a function of a chain, on a node.
type Stop struct {
	Node int
	Name string
}

// NetworkOf returns the map of a topology, with its nodes and links in the same
// order, for a task to add loads and routes to.
func NetworkOf(topology *network.Network) *Network {
	n := &Network{Nodes: positions(topology.Nodes)}
	for _, link := range topology.Links {
		n.Links = append(n.Links, Link{Source: link.Source, Target: link.Target})
	}
	return n
}
