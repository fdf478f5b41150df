package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/config"
)

// attributes are those of a network that placement uses.
var attributes = []string{"cpu", "speed", network.Mbps, network.DelayMS}

// A filling decides what a network gets of the attributes that it lacks. The policy
// keeps it, so that a bare topology is completed as it was in training.
type filling struct {
	Seed  uint64          `json:"seed"`
	Scale placement.Scale `json:"scale"` // of the requests
}

// A substrate is a completed network, with the names by which files refer to its nodes.
type substrate struct {
	*netfill.Filler
	model *placement.Model
	nodes map[string]int
}

// lastModel saves a process from working out one network's paths for each job and function.
var lastModel atomic.Pointer[placement.Model]

func modelOf(n placement.Network) *placement.Model {
	m := lastModel.Load()
	if m == nil || !slices.Equal(m.Nodes, n.Nodes) || !slices.Equal(m.Links, n.Links) {
		m = placement.NewModel(n)
		lastModel.Store(m)
	}
	return m
}

// complete fills in a network. If any node has a CPU, those that have none are taken
// for switches: a capacity that was made up beside real ones could be broken.
func (f filling) complete(n *network.Network) (*substrate, error) {
	filler, err := netfill.NewFiller(n, netfill.MaxLinks)
	if err != nil {
		return nil, err
	}
	rng := random.New(f.Seed, "capacities")
	cpu := cmp.Or(f.Scale.CPU, placement.UsualScale.CPU)
	mbps := cmp.Or(f.Scale.Mbps, placement.UsualScale.Mbps)
	if len(filler.OfNodes("cpu")) == 0 {
		filler.FillNodes("cpu", func() float64 { return cpu * float64(2+rng.IntN(7)) / 4 })
		filler.FillNodes("speed", netfill.MedianOr(filler.OfNodes("speed"), func() float64 { return netfill.Range{Low: 0.7, High: 2}.Draw(&rng) }))
	} else if switches := len(n.Nodes) - len(filler.OfNodes("cpu")); switches > 0 {
		n.Notes = append(n.Notes, fmt.Sprintf("nodes without cpu, which host nothing: %d", switches))
	}
	if _, err := filler.FillLinks(func() float64 { return mbps * []float64{1.5, 1.5, 2, 3, 5}[rng.IntN(5)] }); err != nil {
		return nil, err
	}

	var built placement.Network
	var servers int
	for i, given := range n.Nodes {
		node := placement.Node{ID: given.ID, CPU: given.Attrs["cpu"], Speed: given.Attrs.Or("speed", 1), Offline: given.Offline}
		if err := netfill.InRange("node "+filler.NodeName(i), node.CPU, node.Speed); err != nil {
			return nil, err
		}
		built.Nodes = append(built.Nodes, node)
		if node.CanHost() {
			servers++
		}
	}
	if servers == 0 {
		return nil, errors.New("no node can host a VNF: one needs cpu and speed above 0, and must be online")
	}
	for i, link := range n.Links {
		if n.Live(link) {
			built.Links = append(built.Links, placement.Link{Edge: filler.Edge(i), Mbps: link.Attrs[network.Mbps]})
		}
	}
	return &substrate{Filler: filler, model: modelOf(built), nodes: n.Index()}, nil
}

// read parses and completes a network file.
func (f filling) read(file config.File) (*substrate, error) {
	n, err := netfill.Read(file, attributes...)
	if err != nil {
		return nil, err
	}
	s, err := f.complete(n)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return s, nil
}

// scale sizes generated requests to a network's own capacities: the median host holds
// the largest VNF, and every link carries the highest rate.
func scale(n *network.Network) placement.Scale {
	f := &netfill.Filler{Network: n.InService()}
	s := placement.UsualScale
	if cpu := f.OfNodes("cpu"); len(cpu) > 0 {
		s.CPU = netfill.Rounded(0.8 * cpu[len(cpu)/2])
	}
	if mbps := f.OfLinks(network.Mbps); len(mbps) > 0 {
		s.Mbps = netfill.Rounded(mbps[0] / 1.5)
	}
	return s
}

// names returns the nodes' ids, or their labels where those are wanted and name them.
func (s *substrate) names(nodes []int, numbers, labels bool) (names []network.Name) {
	for _, node := range nodes {
		name := s.Nodes[node].ID
		if labels && s.HasOwnLabel(s.nodes, node) {
			name = s.Nodes[node].Label
		}
		names = append(names, network.Name{Text: name, Number: numbers})
	}
	return names
}
