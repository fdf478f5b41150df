package migration

import (
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/migration"
)

// A roster names what the numbers in a stored state stand for.
type roster struct {
	Nodes     []string
	Links     []string // all of the network's, those out of service too, in the order of their names
	LiveLinks []string // the model's
	Chains    []string
	VNFs      []int // how many each chain has
}

func linkName(a, b string) string { return fmt.Sprintf("%q to %q", min(a, b), max(a, b)) }

func rosterOf(s *scenario) (r roster) {
	m := s.model
	for _, node := range m.Nodes {
		r.Nodes = append(r.Nodes, node.ID)
	}
	for _, link := range s.network.Links {
		r.Links = append(r.Links, linkName(r.Nodes[link.Source], r.Nodes[link.Target]))
	}
	slices.Sort(r.Links)
	for _, link := range m.Links {
		r.LiveLinks = append(r.LiveLinks, linkName(r.Nodes[link.A], r.Nodes[link.B]))
	}
	for _, chain := range m.Chains {
		r.Chains = append(r.Chains, chain.ID)
		r.VNFs = append(r.VNFs, len(chain.VNFs))
	}
	return r
}

// A translation carries a stored state over to a scenario whose files may have been edited since.
type translation struct {
	model     *migration.Model
	nodes     []int // the present number of each stored node
	sameLinks bool
	chains    []int // the stored number of each present chain, or absent
	vnfs      []int // the same of each VNF
	notes     []string
}

const absent = -1

// translation returns an error unless the network has the same nodes and links. Their order and attributes may differ.
func (stored *roster) translation(s *scenario) (*translation, error) {
	now := rosterOf(s)
	if err := sameParts("the node %q", stored.Nodes, now.Nodes); err != nil {
		return nil, err
	}
	if err := sameParts("a link from %s", stored.Links, now.Links); err != nil {
		return nil, err
	}
	t := &translation{model: s.model, sameLinks: slices.Equal(stored.LiveLinks, now.LiveLinks)}
	index := s.network.Index()
	for _, id := range stored.Nodes {
		t.nodes = append(t.nodes, index[id])
	}
	first := []int{0} // of each stored chain's VNFs
	for c, count := range stored.VNFs {
		first = append(first, first[c]+count)
	}
	var resized []string
	for c, id := range now.Chains {
		was := slices.Index(stored.Chains, id)
		t.chains = append(t.chains, was)
		kept := was != absent && stored.VNFs[was] == now.VNFs[c]
		if was != absent && !kept {
			resized = append(resized, id)
		}
		for i := range now.VNFs[c] {
			if kept {
				t.vnfs = append(t.vnfs, first[was]+i)
			} else {
				t.vnfs = append(t.vnfs, absent)
			}
		}
	}
	t.noteChains("that are new, and start on the hosts of the chains file", lacking(now.Chains, stored.Chains))
	t.noteChains("whose number of VNFs has changed, and which start on the hosts of the chains file", resized)
	t.noteChains("that are gone, and have been forgotten", lacking(stored.Chains, now.Chains))
	return t, nil
}

// lacking returns those of some names that others lack.
func lacking(names, others []string) []string {
	has := map[string]bool{}
	for _, other := range others {
		has[other] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return has[name] })
}

func sameParts(part string, stored, now []string) error {
	if gone := lacking(stored, now); len(gone) > 0 {
		return fmt.Errorf("it is of another network, which has "+part, gone[0])
	}
	if added := lacking(now, stored); len(added) > 0 {
		return fmt.Errorf("it is of another network, which does not have "+part, added[0])
	}
	return nil
}

func (t *translation) noteChains(which string, ids []string) {
	if len(ids) > 0 {
		t.notes = append(t.notes, fmt.Sprintf("Chains %s: %d, the first %q.", which, len(ids), ids[0]))
	}
}

func (t *translation) past(stored migration.Past) migration.Past {
	past := stored
	past.Meters = t.model.NewPast().Meters
	for c, was := range t.chains {
		if was != absent {
			past.Meters[c] = stored.Meters[was]
		}
	}
	return past
}

func (t *translation) traffic(stored migration.Traffic) migration.Traffic {
	traffic := migration.NewTraffic(stored.Slots(), len(t.chains))
	traffic.Starts = stored.Starts
	for slot := range stored.Slots() {
		for c, was := range t.chains {
			traffic.Row(slot)[c] = math.NaN()
			if was != absent {
				traffic.Row(slot)[c] = stored.Row(slot)[was]
			}
		}
	}
	return traffic
}

func (t *translation) progress(stored migration.Progress) migration.Progress {
	p := migration.Progress{Slot: stored.Slot, Opening: t.state(stored.Opening), Planned: t.state(stored.Planned)}
	var e effect
	t.model.Vacate(p.Opening)
	e.noteStranded(t.model.Vacate(p.Planned))
	t.notes = append(t.notes, e.notes...)
	return p
}

func (t *translation) state(stored *migration.State) *migration.State {
	s := stored.Clone()
	s.Hosts = t.hosts(stored.Hosts)
	s.Running = t.hosts(stored.Running)
	s.Habits.Chains = nil
	for _, was := range t.chains {
		var habit migration.Habit
		if was != absent && was < len(stored.Habits.Chains) {
			habit = stored.Habits.Chains[was]
		}
		s.Habits.Chains = append(s.Habits.Chains, habit)
	}
	s.Moves = nil
	for _, move := range stored.Moves {
		move.VNF = slices.Index(t.vnfs, move.VNF)
		move.To = t.nodes[move.To]
		if move.VNF != absent {
			s.Moves = append(s.Moves, move)
		}
	}
	s.Down = migration.Down{}
	for _, n := range stored.Down.Nodes {
		s.Down.Nodes = append(s.Down.Nodes, t.nodes[n])
	}
	slices.Sort(s.Down.Nodes)
	if t.sameLinks { // or else the next update tells them
		s.Down.Links = stored.Down.Links
	}
	return s
}

func (t *translation) hosts(stored []int) []int {
	hosts := t.model.Start()
	for v, was := range t.vnfs {
		switch {
		case was == absent:
		case stored[was] == migration.Lost:
			hosts[v] = migration.Lost
		default:
			hosts[v] = t.nodes[stored[was]]
		}
	}
	return hosts
}
