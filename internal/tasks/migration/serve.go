package migration

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// server implements task.Server. It does what "policy migrate --next" does.
type server struct {
	fileFlags   `embed:""`
	task.Choice `embed:""`
}

type request struct {
	Traffic history `json:"traffic" range:"-1e30,1e30" help:"Each chain's Mbit/s in the slots so far, oldest first, under its id."`
	Hosts   layout  `json:"hosts,omitzero" help:"Where each chain runs now. Default: as in the chains file."`
}

type reply struct {
	slotPlan
	Notes []string `json:"notes,omitzero" help:"The suspect values that were left out, and the chains whose traffic is stuck."`
}

const exampleSlots = 3

func (c *server) Endpoints(run string, file *policyfile.File, log hclog.Logger) ([]serve.Endpoint, error) {
	t, err := load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	s := &scenario{fileFlags: c.fileFlags, MaxDelay: t.MaxDelay, Cost: t.Cost, Disruptions: t.disruptions(), Slots: exampleSlots}
	if err := task.FromRun(run, "--network and --chains",
		task.RunFile{Given: &s.Network, Name: networkFile}, task.RunFile{Given: &s.Chains, Name: chainsFile}); err != nil {
		return nil, err
	}
	if err := s.assemble(t.Seed); err != nil {
		return nil, err
	}
	task.Tell(log, s.notes...)
	s.grid.Step = t.Step
	s.model.Timing = t.Timing
	if t.Forecaster != nil && len(t.Forecaster.Members) > 0 { // a request's slots are like those of training
		s.seasons = t.Forecaster.Members[0].Calendar
	}
	if _, err := s.chosen(context.Background(), c.Choice, t); err != nil {
		return nil, err
	}

	nodes := s.network.Index()
	next := func(ctx context.Context, r *request) (reply, error) {
		now := *s // each request has traffic of its own
		hosts := s.model.Start()
		err := now.take(r.Traffic)
		if err == nil && r.Hosts != nil {
			err = r.Hosts.fillPresent(s.model, nodes, hosts)
		}
		if err != nil {
			return reply{}, err
		}
		plan, err := now.chosen(ctx, c.Choice, t)
		if err != nil {
			return reply{}, err
		}
		stranded := s.model.Evacuate(hosts)
		state := s.model.NewState(hosts)
		s.model.Decide(plan, now.test, state)
		notes := s.trafficNotes(now.traffic.Before(now.test), func(slot int) string { return fmt.Sprint("slot ", slot) })
		if stranded > 0 {
			notes = append(notes, fmt.Sprintf("VNFs whose hosts are offline, cut off or without CPU, and which had to move: %d", stranded))
		}
		return reply{slotPlan: slotPlan{Slot: &now.test, Hosts: layoutOf(s.model, state.Hosts)}, Notes: notes}, nil
	}
	help := fmt.Sprintf("Choose the hosts for the slot after the traffic's last. A slot lasts %v.", t.Step)
	return []serve.Endpoint{serve.Post("/migrate", help, request{Traffic: historyOf(s.model, s.traffic, 0, exampleSlots), Hosts: layoutOf(s.model, s.model.Start())}, next)}, nil
}

// take makes a history the scenario's traffic, and the slot that follows it the one to plan.
// That slot's own traffic has no say in its hosts, so zeros stand for it.
func (s *scenario) take(h history) error {
	if err := everyChain(s.model, "traffic", h); err != nil {
		return err
	}
	chains := s.model.Chains
	slots := len(h[chains[0].ID])
	if most := maxFigures / len(chains); slots < 1 || slots > most {
		return strictjson.Errorf("traffic."+chains[0].ID, "must have 1 to %d slots, not %d", most, slots)
	}
	s.traffic = migration.NewTraffic(slots+1, len(chains))
	s.test = slots
	for c, chain := range chains {
		if len(h[chain.ID]) != slots {
			return strictjson.Errorf("traffic."+chain.ID, "has %d slots, but %q has %d", len(h[chain.ID]), chains[0].ID, slots)
		}
		if slot := impossible(h[chain.ID]); slot >= 0 {
			return strictjson.Errorf(fmt.Sprintf("traffic.%s[%d]", chain.ID, slot), "must be a number from 0 to %g, not %g", maxValue, h[chain.ID][slot])
		}
		for slot, mbps := range h[chain.ID] {
			s.traffic.Row(slot)[c] = mbps
		}
	}
	return nil
}
