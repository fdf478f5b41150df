package migration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/serve"
	"github.com/troupe/troupe/internal/store/journal"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// server implements task.Server. It does what "policy migrate --next" does.
type server struct {
	fileFlags   `embed:""`
	task.Choice `embed:""`
	States      string `placeholder:"DIR" help:"Where the states of named networks are kept, so that they survive a restart. Default: states in the run folder, or FILE.states beside a policy file."`
}

const exampleSlots = 3

func (c *server) Endpoints(run string, file *policyfile.File, log hclog.Logger) ([]serve.Endpoint, error) {
	if c.Failures.Path != "" {
		return nil, errors.New(`a server takes no --failures: send what has failed in each request's "down"`)
	}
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
	d := newDeployer(s, t, c.Choice, run, file)
	if _, err := d.deploy(s.seasons, s.model.NewPast(), migration.Progress{}); err != nil {
		return nil, err
	}
	all := &networks{deployer: d, dir: cmp.Or(c.States, journal.Folder(run, "states")), log: log, byName: map[string]*servedNetwork{}}
	log.Info("the states of named networks are kept", "in", all.dir)

	const path = "/migrate/{network}"
	example := request{Traffic: historyOf(s.model, s.traffic, 0, exampleSlots), Hosts: layoutOf(s.model, s.model.Start())}
	trial := serve.Post(path, "", *example.asSlotRequest(), func(ctx context.Context, r *slotRequest) (reply, error) { return d.once(ctx, r, true) })
	return []serve.Endpoint{
		serve.Post("/migrate", fmt.Sprintf("Choose the hosts for the slot after the traffic's last, and remember nothing. A slot lasts %v.", t.Step), example,
			func(ctx context.Context, r *request) (reply, error) { return d.once(ctx, r.asSlotRequest(), false) }),
		serve.WithBody(http.MethodPost, path, "Run a network slot by slot, under a name of your choice: take in its latest traffic, and choose its next hosts.", all.next).ShownAs(trial),
		serve.OnPath(http.MethodGet, path, "Show a network's last plan, and what that was made from.", all.status),
		serve.OnPath(http.MethodDelete, path, "Forget a network, so that its next request starts afresh.", all.forget),
	}, nil
}

// once answers a request without keeping its deployment. If named, the answer is that of a network's first request.
func (d *deployer) once(ctx context.Context, r *slotRequest, named bool) (reply, error) {
	u, err := d.scenario.updateOf(r)
	if err != nil {
		return reply{}, err
	}
	notes, err := d.scenario.historyNotes(u)
	if err != nil {
		return reply{}, err
	}
	p, e, err := d.begin(ctx, u)
	if err != nil {
		return reply{}, err
	}
	if named {
		notes = slices.Insert(notes, 0, firstNote(u))
	}
	return reply{slotPlan: p.plan(), Notes: append(notes, e.notes...)}, nil
}
