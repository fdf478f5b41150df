// Package network reads a topology for a simulator of your own, as Troupe's tasks do: from
// GraphML, GML, node-link JSON, NetJSON, meshviewer JSON or SNDlib. It reports what the
// file says, and invents no capacities. docs/networks.md has the rules.
//
// In a troupe.Task, take the file as a setting, so that the run keeps it and actors get it:
//
//	type simulator struct {
//		Network troupe.File
//		graph   *network.Network
//	}
//
//	func (s *simulator) Prepare() (err error) {
//		s.graph, err = network.Parse("--network", s.Network.Text)
//		return err
//	}
package network

import (
	"fmt"

	reader "github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/textfile"
)

// These attributes of a link have one name and one unit, however the file gives them.
const (
	Mbps    = reader.Mbps    // the capacity in Mbit/s
	DelayMS = reader.DelayMS // the time that a packet takes to travel the link
	Quality = reader.Quality // the chance that a packet and its acknowledgement both cross a mesh link
)

// A Network is an undirected graph, with at most one link between two nodes. It
// is the same whichever format it was saved in.
type Network struct {
	Nodes []Node   // in the order of the file
	Links []Link   // by Source, and then by Target
	Notes []string // what was merged, dropped or assumed, for your user to read

	name  string
	text  []byte
	read  *reader.Network
	index map[string]int
}

// A Node is a site or a junction.
type Node struct {
	ID       string    // unique and never empty
	Label    string    // may be empty or repeated
	Location *Location // nil if unknown; a position on a plane is in the attributes x and y
	Junction bool      // a point where links meet, which hosts nothing
	Offline  bool      // it neither hosts nor forwards

	// Attributes are the node's finite numbers, by lower-case name. True is 1 and false is 0.
	Attributes map[string]float64
}

// A Location is a place on Earth, in degrees.
type Location struct{ Latitude, Longitude float64 }

// A Link joins two different nodes in both directions.
type Link struct {
	Source, Target int                // indices into Nodes, with Source < Target
	Type           string             // in lower case, such as "wifi"; may be empty
	Live           bool               // it is not dead, and neither end is offline
	Attributes     map[string]float64 // as a node's
}

// Read reads the file at path, which may be gzipped, and in UTF-8, UTF-16 or Windows-1252.
func Read(path string) (*Network, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(textfile.Name(path), text)
}

// Parse reads UTF-8 text, such as a troupe.File's, in the format that its content shows.
// Errors start with name, and give a line and a column when one place is at fault.
// It refuses a status that says neither that a node or a link is up nor that it is down.
func Parse(name string, text []byte) (*Network, error) {
	read, err := reader.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if err := read.Misnamed(); err != nil { // a status that cannot be read, which would pass for "up"
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	n := &Network{Notes: read.Notes, name: name, text: text, read: read, index: read.Index()}
	for _, given := range read.Nodes {
		node := Node{ID: given.ID, Label: given.Label, Junction: given.Junction, Offline: given.Offline, Attributes: given.Attrs}
		if given.Location != nil {
			node.Location = &Location{Latitude: given.Location.Latitude, Longitude: given.Location.Longitude}
		}
		n.Nodes = append(n.Nodes, node)
	}
	for _, link := range read.Links {
		n.Links = append(n.Links, Link{Source: link.Source, Target: link.Target, Type: link.Type, Live: read.Live(link), Attributes: link.Attrs})
	}
	return n, nil
}

// Find returns the index of the node that has an id, or else a label that no other has.
func (n *Network) Find(name string) (int, error) { return reader.Find(n.index, name) }

// LinkValues returns an attribute of each link, such as Mbps. If a link lacks it, the
// error names that link, or what the file seems to give in its place.
func (n *Network) LinkValues(attribute string) ([]float64, error) {
	values := make([]float64, len(n.Links))
	for i, link := range n.Links {
		value, given := link.Attributes[attribute]
		if !given {
			return nil, n.lacks(attribute, fmt.Sprintf("the link between %q and %q", n.Nodes[link.Source].ID, n.Nodes[link.Target].ID))
		}
		values[i] = value
	}
	return values, nil
}

// NodeValues is LinkValues for an attribute of each node.
func (n *Network) NodeValues(attribute string) ([]float64, error) {
	values := make([]float64, len(n.Nodes))
	for i, node := range n.Nodes {
		value, given := node.Attributes[attribute]
		if !given {
			return nil, n.lacks(attribute, fmt.Sprintf("the node %q", node.ID))
		}
		values[i] = value
	}
	return values, nil
}

func (n *Network) lacks(attribute, owner string) error {
	if err := n.read.Misnamed(attribute); err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return fmt.Errorf("%s: %s has no %s", n.name, owner, attribute)
}
