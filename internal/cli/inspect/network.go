package inspect

import (
	"fmt"
	"maps"
	"slices"

	"github.com/troupe/troupe/internal/data/network"
)

type networkSummary struct {
	Kind             string         `json:"kind"`
	Format           network.Format `json:"format"`
	Nodes            int            `json:"nodes"`
	Links            int            `json:"links"`
	Components       int            `json:"components"`
	LargestComponent int            `json:"largest_component"`
	Located          int            `json:"nodes_with_coordinates"`
	NodeAttributes   attributes     `json:"node_attributes"`
	LinkAttributes   attributes     `json:"link_attributes"`
	Notes            []string       `json:"notes"`
	demandCount
}

func summariseNetwork(n *network.Network) *networkSummary {
	parts := n.Components()
	s := &networkSummary{
		Kind: "network", Format: n.Format, Nodes: len(n.Nodes), Links: len(n.Links),
		Components: len(parts), LargestComponent: len(parts[0]),
		NodeAttributes: attributes{}, LinkAttributes: attributes{}, Notes: append([]string{}, n.Notes...),
	}
	for _, node := range n.Nodes {
		s.NodeAttributes.add(node.Attrs)
		if node.Location != nil {
			s.Located++
		}
	}
	for _, link := range n.Links {
		s.LinkAttributes.add(link.Attrs)
	}
	s.Notes = append(s.Notes, n.Doubts()...)
	if len(parts) > 1 {
		s.Notes = append(s.Notes, fmt.Sprintf("nodes that the largest component cannot reach: %d (such as %.40q)",
			s.Nodes-s.LargestComponent, n.Nodes[parts[1][0]].ID))
	}
	return s
}

func (s *networkSummary) print(p page) {
	p.row("Read as", fmt.Sprintf("a network (%s)", s.Format))
	p.row("Nodes", fmt.Sprintf("%d, of which %d with longitude and latitude", s.Nodes, s.Located))
	p.row("Links", s.Links)
	p.row("Components", s.Components)
	if s.Demands > 0 {
		p.row("Demands", s.demandCount)
	}
	s.NodeAttributes.print(p, "Node attribute", "Nodes")
	s.LinkAttributes.print(p, "Link attribute", "Links")
	p.notes(s.Notes)
}

// attributes holds the spread of each numeric attribute, by name.
type attributes map[string]spread

func (a attributes) add(attrs network.Attrs) {
	for name, value := range attrs {
		a[name] = a[name].with(value)
	}
}

func (a attributes) print(p page, title, owners string) {
	if len(a) > 0 {
		p.row()
		p.row(title, owners, "Min", "Max")
	}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		p.row(name, a[name].Count, a[name].Min, a[name].Max)
	}
}
