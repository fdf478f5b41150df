package command

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
)

// A request is one run that a command line asks for.
type request struct {
	machineFlags
	startFlags
	task    task.Task
	trainer task.Trainer
	config  []byte            // the settings that decide the result,
	inputs  map[string][]byte // and the files that they name
	widen   string            // the flag that makes more shards, if the task has one
	resume  string            // the run folder, if it is to be continued
}

// request is for a line whose command is a task. It fetches any input that is on a server.
func (l *learnerLine) request() (r *request, err error) {
	r = &request{machineFlags: l.flags.machineFlags, startFlags: l.flags.startFlags, task: l.task, trainer: l.trainer}
	if slices.ContainsFunc(l.parsed.Flags(), named("shards")) {
		r.widen = "--shards"
	}
	var continued string
	if r.ResumeIfExists {
		continued = r.Out
	}
	if err := fetch(r.trainer, continued); err != nil {
		return nil, err
	}
	seeds := slices.DeleteFunc(l.parsed.Flags(), func(f *kong.Flag) bool { return !named("seed", "scenario-seed")(f) })
	r.config, r.inputs, err = config.Record(r.task.Name, append(seeds, l.parsed.Selected().Flags...))
	return r, err
}

// resumption is for "learner resume". Resuming is starting from the run's own config.
func (l *learnerLine) resumption(tasks []task.Task) (*request, error) {
	for _, name := range []string{"seed", "scenario-seed", "config", "out", "resume-if-exists"} {
		if given(l.parsed, name) != nil {
			return nil, fmt.Errorf("resume takes no --%s: a run keeps its settings and its folder", name)
		}
	}
	dir := l.resume.Run
	var flags []*kong.Flag
	for _, t := range tasks {
		flags = append(flags, flagsOf(t.Trainer(), t.Defaults)...)
	}
	stored, err := runConfig(dir, flags)
	if err != nil {
		return nil, err
	}
	kept, err := parseLearner(tasks, []string{"--config", filepath.Join(dir, runfolder.Config)}, nil)
	if err != nil {
		return nil, err
	}
	stored.MarkStored(kept.parsed)
	r, err := kept.request()
	if err != nil {
		return nil, err
	}
	r.machineFlags, r.resume = l.flags.machineFlags, dir
	return r, r.resumeWith(l.program.Program)
}

// chooseFolder returns an error unless --out is vacant, or holds this very run and may be continued.
func (r *request) chooseFolder() error {
	switch {
	case r.Out == "" && r.ResumeIfExists:
		return errors.New("--resume-if-exists needs --out")
	case r.Out == "":
		return nil
	case !r.ResumeIfExists || !runfolder.Exists(r.Out):
		return runfolder.Vacant(r.Out)
	}
	r.resume = r.Out
	kept := map[string][]byte{runfolder.Config: r.config}
	maps.Copy(kept, r.inputs)
	for name, want := range kept {
		if got, err := os.ReadFile(filepath.Join(r.Out, name)); err != nil || !bytes.Equal(got, want) {
			return fmt.Errorf("%s holds a run with other settings or inputs: choose another --out, or continue that run with \"learner resume\"", r.Out)
		}
	}
	return nil
}

// runConfig loads a run's settings for some flags. The run may be somebody else's, so it
// must not name a server to fetch from, which would be sent whatever credential it chose.
func runConfig(dir string, flags []*kong.Flag) (*config.Config, error) {
	if err := runfolder.Require(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, runfolder.Config)
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	for _, flag := range flags {
		if flag.Tag.Has("replaces") && c.Value(flag.Name) != "" {
			return nil, fmt.Errorf("%s sets %q, but a run keeps its inputs and may not fetch any", path, flag.Name)
		}
	}
	return c, nil
}
