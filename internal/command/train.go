package command

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/crew"
	"github.com/troupe/troupe/internal/kernel"
	"github.com/troupe/troupe/internal/parallel"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/progress"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
	"github.com/troupe/troupe/learner"
)

// train does a request, from checking its inputs to printing its table.
func (r *request) train() error {
	// What the task says of its inputs waits until nothing more can be refused,
	// so that a refusal is one line.
	var notes bytes.Buffer
	if err := r.trainer.Prepare(r.Seeds, progress.NewLog(&notes, hclog.Info)); err != nil {
		return err
	}
	return r.serve(&notes, r.folder, func(folder string) string { return "learner resume " + shellQuote(folder) }, func(ctx context.Context, run *task.Run, live *livePage) error {
		live.dir.Store(&run.Folder.Dir)
		policy, table, err := r.learn(ctx, run)
		if err != nil {
			return err
		}
		run.Display.Log.Info("done", "run", run.Folder.Dir)
		// The results come first, so that nothing that goes wrong in drawing can cost them. Showing adds notes, to a copy.
		err = show(r.JSON, results{Steps: run.Steps, Seconds: run.Trained.Seconds(), Run: run.Folder.Dir}, policy, new(*table))
		if page := r.report(ctx, run, policy, table); page != nil {
			run.Display.Log.Info("wrote the report", "file", filepath.Join(run.Folder.Dir, runfolder.Report))
			live.finish(ctx, page)
		}
		return err
	})
}

// serve keeps a server, a learner and its actors up for some work in a folder. If
// that is cut short, again gives the command that continues it.
func (r *request) serve(notes *bytes.Buffer, open func() (*runfolder.Folder, error), again func(folder string) string, work func(context.Context, *task.Run, *livePage) error) error {
	parallel.PreferThroughput()
	display := progress.New(os.Stderr, hclog.Info)
	link, err := r.link()
	if err != nil {
		return err
	}
	defer link.close()
	live := &livePage{task: r.task.Name, taken: make(chan struct{}, 1)}
	ready := func() bool { return live.learner.Load() != nil && link.conn.Connected() }
	stopHTTP, err := serveHTTP(r.HTTP, ready, learnerMetrics(&live.learner), live, progress.NewLog(notes, hclog.Info))
	if err != nil {
		return err
	}
	defer stopHTTP()
	ctx, stop := interruptible()
	defer stop(nil)
	folder, err := open()
	if err != nil {
		return err
	}
	defer folder.Close()
	_, _ = notes.WriteTo(display)

	run := &task.Run{Seeds: r.Seeds, Folder: folder, Display: display}
	stopCrew, err := r.gather(run, link, stop)
	if err != nil {
		return err
	}
	live.learner.Store(run.Learner)
	defer stopCrew()
	// Remote actors are told only of a finished run. Otherwise they wait for its resumption.
	run.Dismiss = sync.OnceFunc(func() { stopCrew(); run.Learner.Finish() })
	switch err = work(ctx, run, live); {
	case errors.Is(err, errInterrupted), errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("%w; to continue: %s", err, again(folder.Dir)+link.resumption())
	case errors.Is(err, learner.ErrDeadly):
		return fmt.Errorf("%w: %s", err, cmp.Or(stopCrew(), "their logs have the cause"))
	}
	return err
}

func (r *request) folder() (*runfolder.Folder, error) {
	if r.resume != "" {
		return runfolder.Open(r.resume, false)
	}
	return runfolder.Create(r.Out, r.task.Name, r.config, r.inputs)
}

// gather gives a run its learner and its local actors.
func (r *request) gather(run *task.Run, link *link, fail func(error)) (stopCrew func() (cause string), err error) {
	log := run.Display.Log
	dir, err := filepath.Abs(run.Folder.Dir)
	if err != nil {
		return nil, err
	}
	var sites int
	if f, ok := r.trainer.(task.Federator); ok && f.Sites() > 0 {
		sites, r.Workers = f.Sites(), 0 // local actors have no data
	}
	if err := link.complete(run.Folder.Dir); err != nil {
		return nil, err
	}
	if run.Learner, err = learner.New(link.conn, filepath.Base(dir), log); err != nil {
		return nil, err
	}
	run.Learner.Shared, run.Learner.Widen = r.NATS != "", r.widen
	log.Info("starting", "task", r.task.Name, "run", run.Folder.Dir, "workers", r.Workers, "kernels", kernel.InstructionSet())
	if invitation := link.invitation(filepath.Base(dir)); invitation != "" && sites > 0 {
		log.Info("to add an actor: " + invitation + " --data FILE --out DIR")
		log.Info("once any site has a credential of its own, each needs its " + broker.SiteToken("NAME") + " as the --token-file: learner enrol " + shellQuote(run.Folder.Dir) + " NAME...")
	} else if invitation != "" {
		log.Info("to add an actor: " + invitation)
	}
	return crew.Start(r.Workers, []string{crewArgument}, briefing{link.crew, run.Learner.ID, r.program()}, log, fail), nil
}

// learn trains, saves the policy, and evaluates what it saved.
func (r *request) learn(ctx context.Context, run *task.Run) (*policyfile.File, *report.Table, error) {
	// A round allocates about as much as stays live, so without ballast, which is
	// never touched and takes no memory, the collector would run in every other one.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	parallel.KeepResponsive()

	policy, err := r.trainer.Train(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	run.Dismiss()
	if err := run.Folder.Write(runfolder.Policy, policy.Encode()); err != nil {
		return nil, nil, err
	}
	run.Display.Log.Info("evaluating")
	table, err := r.trainer.Evaluate(ctx, policy)
	return policy, table, err
}

// results is what --json prints.
type results struct {
	Task          string        `json:"task"`
	Run           string        `json:"run"`
	Steps         int           `json:"steps,omitempty"`
	Seconds       float64       `json:"seconds,omitempty"`
	WeightsSHA256 string        `json:"weights_sha256"`
	Results       *report.Table `json:"results"`
	Details       *report.Table `json:"details,omitempty"`
	Notes         []string      `json:"notes"`
}

func show(asJSON bool, r results, policy *policyfile.File, table *report.Table) error {
	r.Task, r.WeightsSHA256, r.Results, r.Notes = policy.Task, policy.WeightsSHA256(), table, append([]string{table.Title}, table.Notes...)
	if r.Details = table.Details; asJSON {
		return json.NewEncoder(os.Stdout).Encode(r)
	}
	if r.Steps > 0 {
		table.Notes = append(table.Notes, "", fmt.Sprintf("Trained for %d steps in %.1f s, %.0f a second.", r.Steps, r.Seconds, float64(r.Steps)/r.Seconds))
	}
	table.Notes = append(table.Notes, fmt.Sprintf("Run %s, weights %.16s", r.Run, r.WeightsSHA256))
	return table.Print(os.Stdout)
}

var plainWord = regexp.MustCompile(`^[\w./:,=@+][\w./:,=@+-]*$`)

// shellQuote makes text one word of a command that a person may paste.
func shellQuote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
