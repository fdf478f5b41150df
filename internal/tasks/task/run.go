package task

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/learner"
)

// A Run is a learner, its actors and its folder, at a Trainer's service.
type Run struct {
	Seeds
	Steps   int           // so far
	Trained time.Duration // so far, from each job's first ticket to its last update

	Learner *learner.Learner
	Folder  *runfolder.Folder
	Display *progress.Display
	// Dismiss lets the actors go, and any later calls are done in this process. A Trainer
	// needs it only if it goes on for long without them.
	Dismiss func()
}

// A Spec is all that a job's tickets depend on, but for its Plan's Inputs. It travels to each actor.
type Spec interface {
	Worker() (actor.Worker, error)
}

// Worker builds the worker of an encoded S, for Task.Workers.
func Worker[S any, P interface {
	*S
	Spec
}](encoded []byte) (actor.Worker, error) {
	spec := P(new(S))
	if err := codec.Unmarshal(encoded, spec); err != nil {
		return nil, err
	}
	return spec.Worker()
}

// A Job is one model's training, as a task sees it.
type Job struct {
	Kind  string // a key of Task.Workers
	Spec  Spec
	Plan  learner.Plan
	Stage string   // for a run with several jobs: the subfolder of any but the last
	Show  []string // the metrics that a person wants to watch
}

// Probe returns the hash of a job's known ticket, which every actor must match.
func Probe(spec Spec) ([]byte, error) {
	worker, err := spec.Worker()
	if err != nil {
		return nil, err
	}
	return actor.Probe(worker)
}

// Train runs a job, showing its progress.
func Train[T any](ctx context.Context, run *Run, job Job, method learner.Method[T]) error {
	probe, err := Probe(job.Spec)
	if err != nil {
		return err
	}
	dir := filepath.Join(run.Folder.Dir, job.Stage)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	stage := run.Display.Begin(strings.TrimSpace("training "+job.Stage), job.Plan.Rounds)
	defer stage.End()
	trained, err := learner.Train(ctx, run.Learner, learner.Job{
		Kind: job.Kind, Spec: codec.Marshal(job.Spec), Probe: probe, Plan: job.Plan, Dir: dir,
		Owner: learner.Owner{Run: run.Folder.Identity, Stage: job.Stage},
		Progress: func(rounds int, metrics []learner.Metric) {
			var details []any
			for _, m := range metrics {
				if slices.Contains(job.Show, m.Name) {
					details = append(details, m.Name, fmt.Sprintf("%.4g", m.Value))
				}
			}
			stage.Set(rounds, details...)
		},
	}, method)
	run.Trained += trained
	return err
}

// A Settler is a Trainer with a flag whose default depends on its inputs.
type Settler interface {
	// Settle sets the flag before the run's settings are recorded. It leaves any fault in the inputs for Prepare to report.
	Settle()
}

// A Keeper is a Trainer that saves its completed scenario in the run folder.
type Keeper interface {
	// Keep writes the files, and changes nothing else. It is called after Prepare and
	// before Train. Before a run is resumed, it is also called with a Run that has
	// only a Folder, which compares each file with the stored one and writes nothing.
	Keep(run *Run) error
}

// Keep saves a file of the run's completed scenario, whole or not at all. FromRun reads it back.
func (r *Run) Keep(name string, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return r.Folder.Write(name, text.Bytes())
}
