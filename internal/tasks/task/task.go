// Package task is what the commands need to know of a task, and what a task gets
// from them. Each folder of internal/tasks puts one together from a simulator,
// a model, an update and baselines. This package names none of them.
package task

import (
	"context"
	"io"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// A Task is one problem that Troupe learns. Its functions return pointers to new
// structs, whose fields with kong tags are its flags and config keys.
type Task struct {
	Name, Help string
	Defaults   kong.Vars         // for the variables in the tags of shared settings
	Presets    map[string]string // config files, by the value of the Trainer's flag --preset; flags and --config win

	// Inherited, if the Trainer has the flag --from, returns the config file of the settings
	// that a run takes over from that policy. Flags, --config and a preset win.
	Inherited func(from config.Policy) ([]byte, error)

	// Alternatives are the methods that training may deploy in place of the learned one.
	Alternatives []string

	Trainer   func() Trainer   // learner NAME
	Evaluator func() Evaluator // policy eval; its flags are some of the Trainer's
	Server    func() Server    // policy serve
	Commands  []Command        // further commands of policy
	Workers   Workers
	Functions []calls.Service // that it calls, in training or in evaluation
	Host      func() Host     // flags of actor, if the task has federations

	Environment func() Environment // policy simulate, if researchers may train agents of their own on the task
}

// Workers build an actor's worker from the spec of a job, by the job's kind.
type Workers map[string]func(spec []byte) (actor.Worker, error)

// Seeds are the flags that every task has.
type Seeds struct {
	Seed         uint64 `default:"1" help:"Seed of the training."`
	ScenarioSeed uint64 `default:"1" help:"Seed of whatever the task generates, such as the traffic that it is evaluated on."`
}

// A Trainer trains a policy.
type Trainer interface {
	Evaluator
	// Train runs the task's jobs. If the run is being resumed, so are they. It names the
	// winner on validation data as the file's Deployed: see compare.Contest.Winner.
	Train(ctx context.Context, run *Run) (*policyfile.File, error)
}

// A Federator is a Trainer that can train on sites instead of on any actors.
type Federator interface {
	// Sites returns how many it expects, or 0 if this run is not a federation.
	Sites() int
	// HandOver gives the policy of a finished federation to the sites that missed its end.
	HandOver(ctx context.Context, run *Run, policy *policyfile.File) error
}

// A Fetcher is an Evaluator or a Trainer whose flags can name an input on a server.
type Fetcher interface {
	// Fetch replaces those flags with a config.File, so that the run folder keeps
	// the input and nothing of the server. If a run is named, what it kept may serve.
	Fetch(ctx context.Context, run string) error
}

// An Evaluator sets a policy beside its baselines, on inputs that it did not train on.
type Evaluator interface {
	// Prepare checks the settings and reads the inputs, before anything is written.
	Prepare(seeds Seeds, log hclog.Logger) error
	// Evaluate returns a table whose first note is the verdict: see package compare.
	Evaluate(ctx context.Context, policy *policyfile.File) (*report.Table, error)
}

// A Host is the flags by which an actor brings data of its own.
type Host interface {
	// Open checks the data, and returns its sites: none if no flag was given.
	// If the actor's credential is a site's, that site is the only one.
	Open(streams Streams, enrolled string) ([]Site, error)
}

// A Site is one client of a federation.
type Site interface {
	Name() string
	// Build makes the site's worker for a job.
	Build(kind string, spec []byte) (actor.Worker, error)
	// Results returns the site's folder and its table, which is nil unless it has finished.
	Results() (*runfolder.Folder, *report.Table)
	Illustrator
	// Close prints the site's results, and returns an error if it has none.
	Close() error
}

// A Command is a way of using a trained policy.
type Command struct {
	Name, Help string
	New        func() Action
}

// An Action is a Command with its flags set.
type Action interface {
	Act(ctx context.Context, streams Streams) error
}

// Streams are a command's standard input and output, and its log.
type Streams struct {
	In  io.Reader
	Out io.Writer
	Log hclog.Logger
}
