package network

import (
	"fmt"
	"slices"
)

// A Scope says how much of a network to use. Commands embed it, so its field is a flag.
type Scope struct {
	LargestComponent bool `help:"Use only the largest connected part of the network."`
}

// Apply cuts a network down to the scope.
func (s Scope) Apply(n *Network) {
	if s.LargestComponent {
		n.KeepLargest()
	}
}

// KeepLargest leaves out every node that the largest component does not reach. Of
// components with as many nodes, the one that comes first in the file is kept.
func (n *Network) KeepLargest() {
	parts := n.Components()
	if len(parts) < 2 {
		return
	}
	const outside = -1
	places := slices.Repeat([]int{outside}, len(n.Nodes))
	var nodes []Node
	for place, node := range parts[0] {
		places[node] = place
		nodes = append(nodes, n.Nodes[node])
	}
	for name, node := range n.Index() {
		if places[node] == outside {
			n.LeftOut = append(n.LeftOut, name)
		}
	}
	slices.Sort(n.LeftOut)
	n.Notes = append(n.Notes, fmt.Sprintf("nodes outside the largest component, left out: %d (first: %.40q)",
		len(n.Nodes)-len(nodes), n.Nodes[slices.Index(places, outside)].ID))

	n.Nodes = nodes
	n.Links = slices.DeleteFunc(n.Links, func(link Link) bool { return places[link.Source] == outside })
	for i, link := range n.Links {
		n.Links[i].Source = places[link.Source]
		n.Links[i].Target = places[link.Target]
	}
}
