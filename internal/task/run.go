package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/codec"
	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/input"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/progress"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/learner"
)

// A Run is a learner, its actors and its folder, at a Trainer's service.
type Run struct {
	Seeds
	Effort  // so far
	Learner *learner.Learner
	Folder  *runfolder.Folder
	Display *progress.Display
	// Dismiss lets the actors go. A Trainer calls it after its last job.
	Dismiss func()
}

// A Spec is all that a job's tickets depend on. It travels to each actor.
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

// Train runs a job, showing its progress.
func Train[T any](ctx context.Context, run *Run, job Job, method learner.Method[T]) error {
	worker, err := job.Spec.Worker()
	if err != nil {
		return err
	}
	probe, err := actor.Probe(worker)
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

// ReadPolicy reads a run's policy, which must be one of the named task.
func ReadPolicy(run, task string) (*policyfile.File, error) {
	file, err := runfolder.ReadPolicy(run)
	if err == nil && file.Task != task {
		return nil, fmt.Errorf("%s holds a %s policy, and this command needs one of %s", run, file.Task, task)
	}
	return file, err
}

// A RunFile is a flag, and the file of a run folder that stands in for it.
type RunFile struct {
	Given *config.File
	Name  string // from the folder, with slashes
}

// FromRun reads the run's own file for each flag that was not given. A policy file on
// its own has none, and the error then says which flags it needs.
func FromRun(run, flags string, files ...RunFile) (err error) {
	for _, own := range files {
		if own.Given.Path != "" {
			continue
		}
		if !runfolder.Exists(run) {
			return errors.New("a policy file on its own needs " + flags)
		}
		own.Given.Path = filepath.Join(run, filepath.FromSlash(own.Name))
		if own.Given.Text, err = input.Read(own.Given.Path); err != nil {
			return err
		}
	}
	return nil
}
