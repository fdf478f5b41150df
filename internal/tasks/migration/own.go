package migration

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/eval/usermethod"
)

// Admit implements task.Referee.
func (s *scenario) Admit(own *usermethod.Method) error {
	s.own = own
	return nil
}

// briefing is what a controller is told at its start: the scenario without its traffic.
type briefing struct {
	Task            string            `json:"task"`
	StepS           float64           `json:"step_s"`
	ImbalanceWeight float64           `json:"imbalance_weight"`
	MoveWeight      float64           `json:"move_weight"`
	MaxViolated     float64           `json:"max_violated"`
	Timing          migration.Timing  `json:"timing,omitzero"`
	Network         json.RawMessage   `json:"network"`
	Chains          []json.RawMessage `json:"chains"`
}

func (s *scenario) briefing() (briefing, error) {
	var network, chains bytes.Buffer
	err := errors.Join(s.network.WriteJSON(&network), s.writeChains(&chains))
	b := briefing{
		Task:            name,
		StepS:           s.grid.Step.Seconds(),
		ImbalanceWeight: s.Cost.ImbalanceWeight,
		MoveWeight:      s.Cost.MoveWeight,
		MaxViolated:     s.Cost.MaxViolated,
		Timing:          s.model.Timing,
		Network:         network.Bytes(),
		Chains:          nil,
	}
	for line := range bytes.Lines(chains.Bytes()) {
		b.Chains = append(b.Chains, line)
	}
	return b, err
}

// A question asks for a slot's hosts. Its traffic is that of the earlier slots which
// have not been told yet: all of them at first, and then one at a time.
type question struct {
	Slot int `json:"slot"`
	request
	Violated float64 `json:"violated"`

	Running map[string][]*string `json:"running,omitzero"`
	Down    *downParts           `json:"down,omitzero"`
}

func (s *scenario) playOwn(ctx context.Context) (o outcome, err error) {
	setup, err := s.briefing()
	if err != nil {
		return o, err
	}
	nodes := s.network.Index()
	told := 0
	err = s.own.Play(ctx, setup, func(ctx context.Context, session *usermethod.Session) error {
		plan := func(slot int, state *migration.State) {
			hosts := state.Hosts
			var answer slotPlan
			q := question{Slot: slot, request: request{Traffic: historyOf(s.model, s.traffic, told, slot), Hosts: layoutOf(s.model, hosts)}, Violated: state.Violated}
			q.Running, q.Down = s.situation(state)
			told = slot
			if session.Ask(q, &answer) != nil || session.IsAgent() { // Play returns the fault
				return
			}
			if answer.Slot != nil && *answer.Slot != slot {
				_ = session.Reject(strictjson.Errorf("slot", "must be %d, not %d: the plan is of slots %d to %d, in order", slot, *answer.Slot, s.test, s.traffic.Slots()-1))
			}
			_ = session.Reject(answer.Hosts.fill(s.model, nodes, hosts))
		}
		if s.test == 0 && s.own.IsFile() { // no planner is asked about slot 0, but a plan has a line for it
			state := s.model.NewState(s.model.Start())
			plan(0, state)
			if !slices.Equal(state.Hosts, s.model.Start()) {
				return strictjson.Errorf("hosts", "must be those of the chains file, since nothing is known before slot 0")
			}
		}
		o = s.play(ctx, s.orAgent(ctx, session, plan))
		return nil
	})
	return o, err
}
