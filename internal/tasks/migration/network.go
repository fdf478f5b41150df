package migration

import (
	"errors"
	"fmt"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/network"
	"github.com/troupe/troupe/internal/random"
	"github.com/troupe/troupe/internal/topology"
)

// A completion is a network with every attribute that the problem needs.
type completion struct {
	*topology.Filler
	problem migration.Problem
	unsized []int // the links whose capacity was drawn
}

func complete(n *network.Network, seed uint64) (*completion, error) {
	filler, err := topology.NewFiller(n)
	if err != nil {
		return nil, err
	}
	if parts := n.Components(); len(parts) > 1 {
		return nil, fmt.Errorf("the network is disconnected: it has %d parts, and no path joins %s to %s",
			len(parts), filler.NodeName(parts[1][0]), filler.NodeName(parts[0][0]))
	}
	c := &completion{Filler: filler}
	if err := c.nodes(random.New(seed, "nodes")); err != nil {
		return nil, err
	}
	return c, c.links(random.New(seed, "links"))
}

func (c *completion) nodes(rng random.Source) error {
	for _, r := range migration.NodeRanges {
		c.FillNodes(r.Name, topology.MedianOr(c.OfNodes(r.Name), func() float64 { return r.Draw(&rng) }))
	}
	var peak float64
	for i, node := range c.Nodes {
		a := node.Attrs
		n := migration.Node{ID: node.ID, CPU: a["cpu"], Memory: a["memory"], Speed: 1, IdleWatts: a["idle_watts"], PeakWatts: a["peak_watts"], SwitchWatts: a["switch_watts"]}
		if speed, given := a["speed"]; given || node.Junction {
			n.Speed = speed
		}
		if node.Junction {
			n.CPU = 0
		}
		if n.PeakWatts < n.IdleWatts {
			return fmt.Errorf("node %s has peak_watts of %g, under its idle_watts of %g: give both", c.NodeName(i), n.PeakWatts, n.IdleWatts)
		}
		if err := topology.InRange("node "+c.NodeName(i), n.CPU, n.Memory, n.Speed, n.PeakWatts, n.SwitchWatts); err != nil {
			return err
		}
		if c.problem.Nodes = append(c.problem.Nodes, n); n.CanHost() {
			peak += n.PeakWatts
		}
	}
	if peak == 0 {
		return errors.New("no node can host a VNF: one needs cpu, memory and peak_watts above 0")
	}
	return nil
}

func (c *completion) links(rng random.Source) (err error) {
	if c.unsized, err = c.FillLinks(func() float64 { return migration.LinkRange.Draw(&rng) }); err != nil {
		return err
	}
	for i, link := range c.Links {
		if link.Attrs[network.Mbps] == 0 {
			return fmt.Errorf("%s has mbps of 0: give it a capacity, or remove it", c.LinkName(i))
		}
		c.problem.Links = append(c.problem.Links, migration.Link{Edge: c.Edge(i), Mbps: link.Attrs[network.Mbps]})
	}
	return nil
}
