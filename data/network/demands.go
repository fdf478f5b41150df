package network

import (
	"fmt"

	"github.com/troupe/troupe/internal/data/demands"
)

// A Demand is the traffic from one node to another.
type Demand struct {
	Source, Target int // indices into Nodes
	Mbps           float64
}

// Demands returns those that the network's file lists: in the order of an SNDlib file, or by the
// names of their ends in TopoHub's JSON. Any other file has none.
func (n *Network) Demands() ([]Demand, error) {
	listed, err := demands.Parse(n.name, n.text)
	if err != nil {
		return nil, err
	}
	finder := demands.NewFinder(n.read)
	var found []Demand
	for _, demand := range listed {
		ends, err := finder.Ends(demand.Source, demand.Target)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", n.name, err)
		}
		found = append(found, Demand{Source: ends[0], Target: ends[1], Mbps: demand.Mbps})
	}
	return found, nil
}
