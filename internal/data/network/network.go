// Package network reads a topology from any of the usual file formats into one
// model: an undirected graph with at most one link between two nodes. It
// reports what the file says and knows nothing of the tasks, so it invents no
// capacities and finds no paths.
//
// A format's reader only turns text into records. The builder alone decides
// what they mean, so a network is the same whichever way it was saved.
package network

import (
	"cmp"
	"slices"

	"github.com/troupe/troupe/internal/data/paths"
)

// Limits on a file. Reading stops as soon as one is passed.
const (
	maxNodes   = 100_000
	maxLinks   = 500_000   // as listed, before parallel links are merged
	maxFields  = 1_000     // attributes of one node or link
	maxNumbers = 4_000_000 // numeric attributes in all
	maxDepth   = 64        // brackets or elements inside one another
)

// Attributes of a link. The reader works out Mbps and Quality when the file gives them in another form.
const (
	// DelayMS is the time that a packet takes to travel its length.
	DelayMS = "delay_ms"
	// Mbps is the capacity in Mbit/s.
	Mbps = "mbps"
	// Quality is the chance that a packet and its acknowledgement both cross a mesh link: 1/ETX.
	Quality = "quality"
)

// Format is a file format, by the name that users know.
type Format string

// The formats that Parse reads.
const (
	NodeLink     Format = "node-link JSON"
	NetJSON      Format = "NetJSON"
	Meshviewer   Format = "meshviewer"
	GraphML      Format = "GraphML"
	GML          Format = "GML"
	SNDlibNative Format = "SNDlib native"
	SNDlibXML    Format = "SNDlib XML"
	LinkList     Format = "list of links"
)

// snapshot reports whether files of this format are dumps of a live mesh. Nobody
// edits those, so their stale entries are dropped instead of being refused.
func (f Format) snapshot() bool { return f == NetJSON || f == Meshviewer }

// Network is a topology. Its nodes are in the order of the file. Its links are
// sorted by Source and then Target, since programs that convert files shuffle them.
type Network struct {
	Format Format
	Nodes  []Node
	Links  []Link
	Notes  []string // what was merged, dropped or assumed, for the user to read

	Unbuilt bool     // no link has a capacity installed, so each has that of one of SNDlib's modules
	LeftOut []string // the names of the nodes that KeepLargest left out

	doubts    []doubt
	numberIDs map[string]bool // see ParseAsGiven
}

// ID returns a node's id as JSON is to have it.
func (n *Network) ID(node int) Name {
	id := n.Nodes[node].ID
	return Name{Text: id, Number: n.numberIDs[id]}
}

// Node is a site or a junction.
type Node struct {
	ID       string    // unique and never empty
	Label    string    // may be empty or repeated
	Location *Location // nil if unknown; a position on a plane is in the attributes x and y
	Junction bool      // a point where links meet, which hosts nothing
	Offline  bool      // it neither hosts nor forwards
	Attrs    Attrs
}

// Location is a place on Earth, in degrees.
type Location struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

// Link joins two different nodes in both directions.
type Link struct {
	Source, Target int    // indices into Nodes, with Source < Target
	Type           string // in lower case, such as "wifi" or "vpn"; may be empty
	Dead           bool   // it carries nothing; see also Network.Live
	Attrs          Attrs
}

// Radio reports whether its type says that it is a radio's.
func (l Link) Radio() bool { return l.Type == "wifi" || l.Type == "wireless" }

// Attrs holds finite numbers by lower-case name. True is 1 and false is 0.
// The reader never leaves it nil.
type Attrs map[string]float64

// Or returns an attribute, or a fallback if it is not given.
func (a Attrs) Or(name string, fallback float64) float64 {
	if value, given := a[name]; given {
		return value
	}
	return fallback
}

// Index maps each name that another file may use for a node to its index in
// Nodes: every id, and every label that belongs to one node and is not an id.
func (n *Network) Index() map[string]int {
	uses := map[string]int{}
	for _, node := range n.Nodes {
		uses[node.Label]++
	}
	index := make(map[string]int, len(n.Nodes))
	for i, node := range n.Nodes {
		if node.Label != "" && uses[node.Label] == 1 {
			index[node.Label] = i
		}
	}
	for i, node := range n.Nodes {
		index[node.ID] = i
	}
	return index
}

// HasOwnLabel reports whether a node's label finds that node in the network's Index.
func (n *Network) HasOwnLabel(index map[string]int, node int) bool {
	found, known := index[n.Nodes[node].Label]
	return known && found == node
}

// Components returns the connected parts as ascending node indices, largest
// part first and equal parts in file order. A node without links is a part.
func (n *Network) Components() [][]int {
	islands := paths.Islands(len(n.Nodes), func(yield func(a, b int) bool) {
		for _, link := range n.Links {
			if !yield(link.Source, link.Target) {
				return
			}
		}
	})
	parts := make([][]int, len(n.Nodes))
	for node, island := range islands {
		parts[island] = append(parts[island], node)
	}
	parts = slices.DeleteFunc(parts, func(part []int) bool { return part == nil })
	slices.SortFunc(parts, func(a, b []int) int { return cmp.Or(len(b)-len(a), a[0]-b[0]) })
	return parts
}
