package migration

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
)

// A situation is how a network stands at the start of a slot, beside its hosts.
type situation struct {
	Violated float64              `json:"violated"`
	Running  map[string][]*string `json:"running,omitzero"` // if any VNF is moving or lost. A lost one runs on no node
	Moves    []moveLine           `json:"moves,omitzero"`
	Down     *downParts           `json:"down,omitzero"`
}

// A moveLine is a move in flight, with the times of a migration.Move.
type moveLine struct {
	Chain string  `json:"chain"`
	VNF   int     `json:"vnf"` // within the chain, from 0
	To    string  `json:"to"`
	WaitS float64 `json:"wait_s"`
	CopyS float64 `json:"copy_s"`
	LeftS float64 `json:"left_s"`
}

// downParts are the nodes and links that have failed.
type downParts struct {
	Nodes []network.Name   `json:"nodes,omitzero"`
	Links [][]network.Name `json:"links,omitzero" help:"The two ends of each. A third item picks one of several links between them, from 1."`
}

// chainOf returns the chain of a VNF, and its place in that.
func chainOf(m *migration.Model, vnf int) (_ *migration.Chain, place int) {
	c := 0
	for vnf >= len(m.Chains[c].VNFs) {
		vnf -= len(m.Chains[c].VNFs)
		c++
	}
	return &m.Chains[c], vnf
}

func (s *scenario) situationOf(state *migration.State) situation {
	m := s.model
	now := situation{Violated: state.Violated, Down: s.partsOf(state.Down)}
	if !slices.Equal(state.Running, state.Hosts) {
		now.Running = map[string][]*string{}
		for c, chain := range m.Chains {
			now.Running[chain.ID] = make([]*string, len(chain.VNFs))
			for i, n := range m.Of(c, state.Running) {
				if n != migration.Lost {
					now.Running[chain.ID][i] = &m.Nodes[n].ID
				}
			}
		}
	}
	for _, move := range state.Moves {
		chain, place := chainOf(m, move.VNF)
		now.Moves = append(now.Moves, moveLine{Chain: chain.ID, VNF: place, To: m.Nodes[move.To].ID, WaitS: move.WaitS, CopyS: move.CopyS, LeftS: move.LeftS})
	}
	return now
}

// partsOf returns nil if nothing is down.
func (s *scenario) partsOf(down migration.Down) *downParts {
	if len(down.Nodes)+len(down.Links) == 0 {
		return nil
	}
	m := s.model
	parts := &downParts{Nodes: []network.Name{}, Links: [][]network.Name{}}
	for _, n := range down.Nodes {
		parts.Nodes = append(parts.Nodes, network.Name{Text: m.Nodes[n].ID})
	}
	for _, i := range down.Links {
		link := m.Links[i]
		ends := []network.Name{{Text: m.Nodes[link.A].ID}, {Text: m.Nodes[link.B].ID}}
		if twins := s.linksBetween(link.A, link.B); len(twins) > 1 {
			ends = append(ends, network.Name{Text: strconv.Itoa(1 + slices.Index(twins, i))})
		}
		parts.Links = append(parts.Links, ends)
	}
	return parts
}

// downOf is the inverse of partsOf.
func (s *scenario) downOf(parts *downParts, nodes map[string]int) (migration.Down, error) {
	if parts == nil {
		return migration.Down{}, nil
	}
	var failures migration.Failures
	add := func(field string, line failureLine) error {
		indices, err := s.failedParts(&line, nodes)
		if err != nil {
			return strictjson.Errorf(field, "cannot be down: %v", err)
		}
		for _, index := range indices {
			failures = append(failures, migration.Failure{Link: line.Link != nil, Index: index, Until: 1})
		}
		return nil
	}
	for i, node := range parts.Nodes {
		if err := add(fmt.Sprintf("down.nodes[%d]", i), failureLine{Node: node}); err != nil {
			return migration.Down{}, err
		}
	}
	for i, ends := range parts.Links {
		field := fmt.Sprintf("down.links[%d]", i)
		line := failureLine{Link: ends}
		if len(ends) == 3 {
			nth, err := strconv.Atoi(ends[2].Text)
			if err != nil || nth < 1 {
				return migration.Down{}, strictjson.Errorf(field, "has %.40q after its two ends, where only a link's number from 1 may stand", ends[2].Text)
			}
			line = failureLine{Link: ends[:2], Nth: nth}
		}
		if err := add(field, line); err != nil {
			return migration.Down{}, err
		}
	}
	return failures.At(0), nil
}
