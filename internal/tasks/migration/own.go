package migration

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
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

// A question asks for a slot's hosts, with all that a built-in method knows then. Its traffic is that
// of the earlier slots which have not been told yet: all of them at first, and then one at a time.
type question struct {
	Slot    int     `json:"slot"`
	Traffic history `json:"traffic"`
	Hosts   layout  `json:"hosts"`
	situation
	Gaps     []int                    `json:"gaps,omitzero"`    // those of the traffic's slots that follow a long gap
	Suspect  []string                 `json:"suspect,omitzero"` // the chains whose last figure is
	Forecast map[string]chainForecast `json:"forecast,omitzero"`
}

// A chainForecast is one chain's part of a migration.Outlook.
type chainForecast struct {
	Median float64 `json:"median"`
	Spread float64 `json:"spread"`
	Later  float64 `json:"later"`
}

// A questioner puts the questions of the test slots, in order.
type questioner struct {
	*scenario
	forecast *migration.Outlook // nil for a file of answers, which reads no question
	meters   *migration.Lookout
	told     int
}

func (s *scenario) questioner(ctx context.Context, t *trained) (q *questioner, err error) {
	forecast, persistence := s.sights(t)
	q = &questioner{scenario: s, meters: s.model.NewLookout(persistence, s.model.NewPast())}
	if !s.own.IsFile() {
		q.forecast, err = s.model.Record(ctx, forecast, s.traffic, s.test)
	}
	return q, err
}

func (q *questioner) about(ctx context.Context, slot int, state *migration.State) question {
	m := q.model
	from := q.told
	q.told = slot
	asked := question{Slot: slot, Traffic: historyOf(m, q.traffic, from, slot), Hosts: layoutOf(m, state.Hosts), situation: q.situationOf(state)}
	if q.forecast == nil || q.meters.Follow(ctx, q.traffic, from, slot) != nil { // no answer is awaited once the context has ended
		return asked
	}
	for _, start := range q.traffic.Starts {
		if start >= from && start < slot {
			asked.Gaps = append(asked.Gaps, start)
		}
	}
	asked.Forecast = map[string]chainForecast{}
	for c, chain := range m.Chains {
		o := q.forecast
		asked.Forecast[chain.ID] = chainForecast{Median: o.Median.Row(slot)[c], Spread: o.Spread.Row(slot)[c], Later: o.Later.Row(slot)[c]}
		believed := q.meters.Series(c).Believed()
		if math.IsNaN(believed[len(believed)-1]) {
			asked.Suspect = append(asked.Suspect, chain.ID)
		}
	}
	return asked
}

func (s *scenario) playOwn(ctx context.Context, t *trained) (o outcome, err error) {
	setup, err := s.briefing()
	if err != nil {
		return o, err
	}
	nodes := s.network.Index()
	questions, err := s.questioner(ctx, t)
	if err != nil {
		return o, err
	}
	err = s.own.Play(ctx, setup, func(ctx context.Context, session *usermethod.Session) error {
		plan := func(slot int, state *migration.State) {
			hosts := state.Hosts
			var answer slotPlan
			if session.Ask(questions.about(ctx, slot, state), &answer) != nil || session.IsAgent() { // Play returns the fault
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
