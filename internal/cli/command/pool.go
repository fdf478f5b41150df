package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/base/disk"
	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/cli/supervisor"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/learner"
)

// A work is what a pool of actors is kept for: one run, or a sweep.
type work interface {
	// folder makes the work's folder, or takes hold of it again.
	folder() (*runfolder.Folder, error)
	do(ctx context.Context, run *task.Run, live *livePage) error
	// continuation returns the command that takes up the work in a folder, if it was cut short.
	continuation(dir string) string
}

// withPool keeps a server, a learner and its actors up for some work. The notes are
// logged once the work has its folder.
func (r *request) withPool(w work, notes *bytes.Buffer) error {
	parallel.PreferThroughput()
	display := progress.New(os.Stderr, hclog.Info)
	link, err := r.link(display.Log)
	if err != nil {
		return err
	}
	defer link.close()
	live := newLivePage(r.task.Name, display)
	ready := readyOnceConnected(func() bool { return live.learner.Load() != nil && link.conn.Connected() })
	stopHTTP, err := serveHTTP(r.HTTP, ready, learnerMetrics(&live.learner), live, progress.NewLog(notes, hclog.Info))
	if err != nil {
		return err
	}
	defer stopHTTP()
	ctx, stop := interruptible()
	defer stop(nil)
	folder, err := w.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	_, _ = notes.WriteTo(display)

	run := &task.Run{Seeds: r.Seeds, Folder: folder, Display: display}
	stopActors, err := r.gather(run, link, stop)
	if err != nil {
		return err
	}
	live.learner.Store(run.Learner)
	defer stopActors()
	// Remote actors are told only of a finished run. Otherwise they wait for its resumption.
	run.Dismiss = sync.OnceFunc(func() {
		stopActors()
		run.Learner.Finish()
	})
	err = w.do(ctx, run, live)
	live.stop(err, w.continuation(folder.Dir))
	switch {
	case errors.Is(err, errInterrupted), disk.IsFull(err):
		return fmt.Errorf("%w; to continue: %s", err, w.continuation(folder.Dir))
	case errors.Is(err, learner.ErrDeadly):
		return fmt.Errorf("%w: %s", err, cmp.Or(stopActors(), "their logs have the cause"))
	}
	return err
}

// gather gives a run its learner and its local actors.
func (r *request) gather(run *task.Run, link *link, fail func(error)) (stopActors func() (cause string), err error) {
	log := run.Display.Log
	federated := r.sites() > 0
	if federated {
		r.Workers = 0 // local actors have no data
	}
	run.Learner, err = link.learner(run.Folder.Dir, log)
	if err != nil {
		return nil, err
	}
	run.Learner.Widen = r.widen
	log.Info("starting", "task", r.task.Name, "run", run.Folder.Dir, "workers", r.Workers, "kernels", kernel.InstructionSet())
	if invitation := link.invitation(federated); invitation != "" && federated {
		log.Info("to add an actor: " + invitation + " --data FILE --out DIR")
		log.Info("once any site has a credential of its own, each needs its " + broker.SiteToken("NAME") + " as the --token-file: learner enrol " + shellQuote(run.Folder.Dir) + " NAME...")
	} else if invitation != "" {
		log.Info("to add an actor: " + invitation)
	}
	return link.startActors(run.Learner, r.program(), log, fail), nil
}

// learner completes the link, and returns the learner of a run folder.
func (l *link) learner(dir string, log hclog.Logger) (*learner.Learner, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := l.complete(dir); err != nil {
		return nil, err
	}
	l.run = filepath.Base(absolute)
	own, err := learner.New(l.conn, l.run, log)
	if err != nil {
		return nil, err
	}
	own.Shared = l.NATS != ""
	own.Staffed = l.Workers > 0
	return own, nil
}

// startActors starts the local ones.
func (l *link) startActors(own *learner.Learner, program external.Program, log hclog.Logger, fail func(error)) (stop func() (cause string)) {
	return supervisor.Start(l.Workers, []string{localActorArgument}, briefing{Access: l.local, Run: own.ID, Program: program}, log, fail)
}

// A briefing tells a local actor which learner to serve. It goes down a pipe from
// the actor's parent, and never over NATS.
type briefing struct {
	Access  broker.Access
	Run     string
	Program external.Program // that the learner's command line names
}

// IsLocalActor reports whether a learner has started this program as a local actor, which Learner and Policy see to.
func IsLocalActor(args []string) bool { return slices.Equal(args, []string{localActorArgument}) }

// localActorArgument makes the program learner act as one of its own local actors, so
// that "go run ./cmd/learner" needs no other program.
const localActorArgument = "local-actor"

func runLocalActor(tasks []task.Task) error {
	var b briefing
	if err := supervisor.Briefing(&b); err != nil {
		return err
	}
	return act(tasks, actor.Config{Access: b.Access, Run: b.Run, Log: progress.NewLog(os.Stderr, hclog.Error)}, b.Program, nil)
}
