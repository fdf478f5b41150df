package migration

import (
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A completion is a network with every attribute that the problem needs.
type completion struct {
	*netfill.Filler
	problem migration.Problem
	unsized []int          // the problem's links whose capacity was filled in
	live    []network.Link // the same as the problem's links, as the network has them
}

// attributes are those of a network that migration uses.
var attributes = []string{"cpu", "memory", "speed", "idle_watts", "peak_watts", "switch_watts", network.Mbps, network.DelayMS}

// outages says why each node is out of service, if it is. Offline nodes and dead links
// may cut a network into parts, and then the largest is the one in service.
func outages(n *network.Network) []migration.Outage {
	outages := slices.Repeat([]migration.Outage{migration.CutOff}, len(n.Nodes))
	for _, part := range n.InService().Components() {
		if n.Nodes[part[0]].Offline {
			continue
		}
		for _, node := range part {
			outages[node] = ""
		}
		break
	}
	for i, node := range n.Nodes {
		if node.Offline {
			outages[i] = migration.Offline
		}
	}
	return outages
}

func complete(n *network.Network, seed uint64) (*completion, error) {
	filler, err := netfill.NewFiller(n, netfill.MaxLinks)
	if err != nil {
		return nil, err
	}
	if parts := n.Components(); len(parts) > 1 && !n.HasOutages() {
		return nil, fmt.Errorf("the network is disconnected: it has %d parts, and no path joins %s to %s; --largest-component uses the largest",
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
		c.FillNodes(r.Name, netfill.MedianOr(c.OfNodes(r.Name), func() float64 { return r.Draw(&rng) }))
	}
	var peak float64
	var cutOff []string
	out := outages(c.Network)
	for i, node := range c.Nodes {
		a := node.Attrs
		n := migration.Node{ID: node.ID, CPU: a["cpu"], Memory: a["memory"], Speed: 1, IdleWatts: a["idle_watts"], PeakWatts: a["peak_watts"], SwitchWatts: a["switch_watts"]}
		if speed, given := a["speed"]; given || node.Junction {
			n.Speed = speed
		}
		if node.Junction {
			n.CPU = 0
			n.Junction = true
		}
		n.Outage = out[i]
		if n.Outage == migration.CutOff {
			cutOff = append(cutOff, c.NodeName(i))
		}
		if n.PeakWatts < n.IdleWatts {
			return fmt.Errorf("node %s has peak_watts of %g, under its idle_watts of %g: give both", c.NodeName(i), n.PeakWatts, n.IdleWatts)
		}
		if err := netfill.InRange("node "+c.NodeName(i), n.CPU, n.Memory, n.Speed, n.PeakWatts, n.SwitchWatts); err != nil {
			return err
		}
		c.problem.Nodes = append(c.problem.Nodes, n)
		if n.CanHost() {
			peak += n.PeakWatts
		}
	}
	if cutOff != nil {
		c.Network.Notes = append(c.Network.Notes, fmt.Sprintf("nodes that are %s, which host nothing: %d (first: %s)", migration.CutOff, len(cutOff), cutOff[0]))
	}
	if peak == 0 {
		return errors.New("no node can host a VNF: one needs cpu, memory and peak_watts above 0, and must be online")
	}
	return nil
}

func (c *completion) links(rng random.Source) error {
	unsized, err := c.FillLinks(func() float64 { return migration.LinkRange.Draw(&rng) })
	if err != nil {
		return err
	}
	for i, link := range c.Links {
		if !c.Live(link) {
			continue
		}
		if slices.Contains(unsized, i) {
			c.unsized = append(c.unsized, len(c.live))
		}
		c.live = append(c.live, link)
		c.problem.Links = append(c.problem.Links, migration.Link{Edge: c.Edge(i), Mbps: link.Attrs[network.Mbps]})
	}
	return nil
}
