package migration

import (
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/encoding/strictjson"
)

// A request is that of POST /migrate, which remembers nothing.
type request struct {
	Traffic history    `json:"traffic" range:"-1e30,1e30" help:"Each chain's Mbit/s in the slots so far, oldest first, under its id."`
	Hosts   layout     `json:"hosts,omitzero" help:"Where each chain runs now. Default: as in the chains file."`
	Down    *downParts `json:"down,omitzero" help:"The nodes and links that have failed. Default: none."`
}

// A slotRequest is that of a network which the server remembers.
type slotRequest struct {
	Slot     *int                  `json:"slot,omitzero" range:"1,1e9" help:"The slot to plan, which follows the traffic's last. Default: the traffic starts at slot 0."`
	Traffic  map[string][]*float64 `json:"traffic" range:"-1e30,1e30" help:"Each chain's Mbit/s in the latest slots, oldest first, with null where it was not measured: the history at first, and then what is new."`
	Hosts    layout                `json:"hosts,omitzero" help:"Where each chain runs now. Default: as last planned, or at first as in the chains file."`
	Down     *downParts            `json:"down,omitzero" help:"The nodes and links that were down in the traffic's last slot. Default: none."`
	Violated *float64              `json:"violated,omitzero" range:"0,1" help:"The share of chains that were late or overloaded in that slot. Default: worked out from the traffic."`
	AfterGap bool                  `json:"after_gap,omitzero" help:"The traffic follows a long gap, so forecasts start afresh from it."`
}

type reply struct {
	slotPlan
	Notes []string `json:"notes,omitzero" help:"What was amiss: suspect values, stuck meters, missed slots, and hosts that were not as planned."`
}

// asSlotRequest returns the first request of a network that says the same.
func (r *request) asSlotRequest() *slotRequest {
	traffic := map[string][]*float64{}
	for id, mbps := range r.Traffic {
		traffic[id] = make([]*float64, len(mbps))
		for slot := range mbps {
			traffic[id][slot] = &mbps[slot]
		}
	}
	return &slotRequest{Traffic: traffic, Hosts: r.Hosts, Down: r.Down}
}

func (s *scenario) updateOf(r *slotRequest) (*update, error) {
	traffic, err := s.trafficOf(r.Traffic)
	if err != nil {
		return nil, err
	}
	u := &update{traffic: traffic, violated: r.Violated}
	if r.AfterGap {
		u.traffic.Starts = []int{0}
	}
	if r.Slot != nil {
		u.first = *r.Slot - traffic.Slots()
	}
	if u.first < 0 {
		return nil, strictjson.Errorf("slot", "is %d, but the traffic has %d slots before it, and slots count from 0", *r.Slot, traffic.Slots())
	}
	nodes := s.network.Index()
	if r.Hosts != nil {
		u.hosts = s.model.Start()
		if err := r.Hosts.fillPresent(s.model, nodes, u.hosts); err != nil {
			return nil, err
		}
	}
	down, err := s.downOf(r.Down, nodes)
	u.down = func(row int) (migration.Down, bool) { return down, row == traffic.Slots()-1 }
	return u, err
}

func (s *scenario) trafficOf(byChain map[string][]*float64) (migration.Traffic, error) {
	if err := everyChain(s.model, "traffic", byChain); err != nil {
		return migration.Traffic{}, err
	}
	chains := s.model.Chains
	slots := len(byChain[chains[0].ID])
	if most := maxFigures / len(chains); slots < 1 || slots > most {
		return migration.Traffic{}, strictjson.Errorf("traffic."+chains[0].ID, "must have 1 to %d slots, not %d", most, slots)
	}
	traffic := migration.NewTraffic(slots, len(chains))
	for c, chain := range chains {
		if len(byChain[chain.ID]) != slots {
			return migration.Traffic{}, strictjson.Errorf("traffic."+chain.ID, "has %d slots, but %q has %d", len(byChain[chain.ID]), chains[0].ID, slots)
		}
		for slot, mbps := range byChain[chain.ID] {
			traffic.Row(slot)[c] = math.NaN()
			if mbps != nil {
				traffic.Row(slot)[c] = *mbps
			}
		}
	}
	return traffic, nil
}

// historyNotes judges the traffic of a first request as a file's is judged. Later figures are never refused,
// since one bad meter must not stop the planning, and a figure cannot be judged well until more have come.
func (s *scenario) historyNotes(u *update) ([]string, error) {
	for c, chain := range s.model.Chains {
		mbps := u.traffic.Column(c)
		measured := slices.DeleteFunc(slices.Clone(mbps), math.IsNaN)
		if i := impossible(measured); i >= 0 {
			field := fmt.Sprintf("traffic.%s[%d]", chain.ID, slices.Index(mbps, measured[i]))
			return nil, strictjson.Errorf(field, "must be a number from 0 to %g, not %g", maxValue, measured[i])
		}
	}
	return s.trafficNotes(u.traffic, func(row int) string { return fmt.Sprint("slot ", u.first+row) }), nil
}

// firstNote tells a client that has lost its state, or mistyped its name, that it has.
func firstNote(u *update) string {
	return fmt.Sprintf("There was no state, so a new one starts from the traffic given. Its slots: %d.", u.traffic.Slots())
}
