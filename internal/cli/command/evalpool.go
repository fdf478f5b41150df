package command

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/learner"
)

// actorFlags are those by which "policy eval" has actors do its work. They never change the table.
type actorFlags struct {
	Workers     int `placeholder:"N" help:"Local actor processes. Default: none, and this process uses every core until a remote actor joins."`
	serverFlags `embed:""`
}

func (a *actorFlags) wanted() bool { return *a != actorFlags{} }

// check covers flags on both sides of the run's name, which the parser sees apart.
func (a *actorFlags) check() error {
	if a.Listen != "" && a.NATS != "" {
		return errors.New("--listen and --nats can't be used together")
	}
	_, err := a.access(a.NATS)
	return validate.First(validate.Between("--workers", a.Workers, 0, maxWorkers), err)
}

// gather returns a context whose calls go to actors. Remote ones use the credentials of the run's training.
func (a *actorFlags) gather(ctx context.Context, dir string, log hclog.Logger) (_ context.Context, dismiss func(), err error) {
	flags := &machineFlags{Workers: a.Workers, serverFlags: a.serverFlags}
	link, err := flags.link(log)
	if err != nil {
		return nil, nil, err
	}
	own, err := link.learner(dir, log)
	if err != nil {
		link.close()
		return nil, nil, err
	}
	var watched atomic.Pointer[learner.Learner]
	watched.Store(own)
	stopHTTP, err := ServeHTTP(a.HTTP, readyOnceConnected(link.conn.Connected), learnerMetrics(&watched), log)
	if err != nil {
		link.close()
		return nil, nil, err
	}
	if invitation := link.invitation(false); invitation != "" {
		log.Info("to add an actor: " + invitation)
	}
	ctx, fail := context.WithCancelCause(ctx)
	stopActors := link.startActors(own, external.Program{}, log, fail)
	dismiss = func() {
		stopActors()
		own.Finish()
		stopHTTP()
		link.close()
		fail(nil)
	}
	return calls.On(ctx, own, nil), dismiss, nil
}
