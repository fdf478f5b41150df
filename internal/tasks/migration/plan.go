package migration

import (
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/encoding/strictjson"
)

// A slotPlan is a line of "policy migrate", and so also the answer of "policy
// serve" and of a user's own method.
type slotPlan struct {
	Slot  *int   `json:"slot,omitzero" range:"0,1e9"`
	Hosts layout `json:"hosts"`
}

func (p slotPlan) print(w io.Writer) error {
	lines := json.NewEncoder(w)
	lines.SetEscapeHTML(false) // a demand's id has a ">"
	return lines.Encode(p)
}

// A layout is the hosts of each chain, by its id.
type layout map[string][]network.Name

func layoutOf(m *migration.Model, hosts []int) layout {
	l := layout{}
	for c, chain := range m.Chains {
		for _, n := range m.Of(c, hosts) {
			l[chain.ID] = append(l[chain.ID], network.Name{Text: m.Nodes[n].ID})
		}
	}
	return l
}

// fill sets the hosts from a layout, given the nodes by their ids. Any node that can
// host will do: a late or overloaded chain is paid for in the score.
func (l layout) fill(m *migration.Model, nodes map[string]int, hosts []int) error {
	if err := l.fillPresent(m, nodes, hosts); err != nil {
		return err
	}
	for c, chain := range m.Chains {
		for _, n := range m.Of(c, hosts) {
			if m.Nodes[n].Outage != "" {
				return strictjson.Errorf("hosts."+chain.ID, "has %.100q, which is %s", m.Nodes[n].ID, m.Nodes[n].Outage)
			}
			if !m.Nodes[n].CanHost() {
				return strictjson.Errorf("hosts."+chain.ID, "has %.100q, which has no CPU or memory", m.Nodes[n].ID)
			}
		}
	}
	return nil
}

// fillPresent is fill for where the VNFs are now, which may be on nodes that have gone out of service.
func (l layout) fillPresent(m *migration.Model, nodes map[string]int, hosts []int) error {
	if err := everyChain(m, "hosts", l); err != nil {
		return err
	}
	for c, chain := range m.Chains {
		field := "hosts." + chain.ID
		own := m.Of(c, hosts)
		if len(l[chain.ID]) != len(own) {
			return strictjson.Errorf(field, "has %d nodes for %d VNFs", len(l[chain.ID]), len(own))
		}
		for i, id := range l[chain.ID] {
			n, known := nodes[id.Text]
			if !known {
				return strictjson.Errorf(field, "has %.100q, which is not a node of the network", id.Text)
			} else if m.Nodes[n].Junction {
				return strictjson.Errorf(field, "has %.100q, which is a junction", id.Text)
			}
			own[i] = n
		}
	}
	return nil
}

// everyChain requires that a field's keys are just the ids of the chains.
func everyChain[V any](m *migration.Model, field string, byChain map[string]V) error {
	others := maps.Clone(byChain)
	missing := error(nil)
	for _, chain := range slices.Backward(m.Chains) {
		if _, given := byChain[chain.ID]; !given {
			missing = strictjson.Errorf(field+"."+chain.ID, "is missing")
		}
		delete(others, chain.ID)
	}
	if len(others) > 0 { // which is said first, as it may be a slip for one that is missing
		return strictjson.Errorf(field+"."+slices.Min(slices.Collect(maps.Keys(others))), "is not a chain")
	}
	return missing
}

// A history is each chain's Mbit/s in some slots, by its id.
type history map[string][]float64

func historyOf(m *migration.Model, traffic migration.Traffic, from, to int) history {
	h := history{}
	for c, chain := range m.Chains {
		for slot := from; slot < to; slot++ {
			h[chain.ID] = append(h[chain.ID], traffic.Row(slot)[c])
		}
	}
	return h
}
