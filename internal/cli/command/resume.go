package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe/internal/eval/page"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/identity"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/learner"
)

// Nothing in this file writes, so a run that is refused stays as it was.

// resumption is for "learner resume".
func (l *learnerLine) resumption(tasks []task.Task) (*request, error) {
	for _, name := range []string{"seed", "scenario-seed", "config", "out", "resume-if-exists"} {
		if given(l.parsed, name) != nil {
			return nil, fmt.Errorf("resume takes no --%s: a run keeps its settings and its folder", name)
		}
	}
	r, err := storedRequest(tasks, l.resume.Run)
	if err != nil {
		return nil, err
	}
	r.machineFlags = l.flags.machineFlags
	return r, r.resumeWith(l.program.Program)
}

// storedRequest returns the request that continues a run from its own config and inputs.
func storedRequest(tasks []task.Task, dir string) (*request, error) {
	if err := runfolder.Resumable(dir, false); err != nil {
		return nil, err
	}
	stored, err := openStored(tasks, dir)
	if err != nil {
		return nil, err
	}
	t, err := stored.task()
	if err != nil {
		return nil, err
	}
	if err := stored.checkKeys(flagsOf(t.Trainer(), t.Defaults)); err != nil {
		return nil, err
	}
	if err := stored.refuse(stored.changes(), "start a new run with --config"); err != nil {
		return nil, err
	}
	line, err := stored.parse(stored.Config)
	if err != nil {
		return nil, err
	}
	r, err := line.request()
	if err != nil {
		return nil, err
	}
	r.Out = dir
	r.stored = stored
	return r, nil
}

// inFolder returns the request to do in --out: this one if that is vacant, or the
// folder's own if it holds this very run and may be continued.
func (r *request) inFolder(tasks []task.Task) (*request, error) {
	switch {
	case r.Out == "" && r.ResumeIfExists:
		return nil, errors.New("--resume-if-exists needs --out")
	case r.Out == "":
		return r, nil
	case !r.ResumeIfExists || !runfolder.Exists(r.Out):
		return r, runfolder.Vacant(r.Out)
	}
	kept, err := storedRequest(tasks, r.Out)
	if err != nil {
		return nil, err
	}
	if differences := r.since(kept); len(differences) > 0 {
		return nil, fmt.Errorf("%s holds a run with other settings or inputs: %s. Choose another --out, or continue that run with \"learner resume\"",
			r.Out, identity.Describe(differences))
	}
	kept.machineFlags = r.machineFlags
	return kept, kept.resumeWith(r.program())
}

// since returns what a request asks for that a stored one does not have.
func (r *request) since(kept *request) []identity.Difference {
	differences := slices.DeleteFunc(r.identity.SettingsSince(kept.identity), func(d identity.Difference) bool {
		asked := r.line.setting(d.Key)
		if config.Equal(asked, kept.line.setting(d.Key)) {
			return true
		}
		// The same command line gave the run the defaults of its day.
		former, found := kept.stored.Config.FormerDefault(d.Key)
		return found && !r.line.chooses(d.Key) && former == kept.identity.Settings[d.Key]
	})
	if len(differences) > 0 {
		return differences
	}
	for _, d := range r.identity.InputsSince(kept.identity) {
		d.Text = "the file of --" + d.Key + " that the run keeps as " + d.Text
		differences = append(differences, d)
	}
	return differences
}

// chooses reports whether the command line or its config file gives a setting.
func (l *learnerLine) chooses(key string) bool {
	return given(l.parsed, key) != nil || l.file != nil && l.file.Value(key) != ""
}

// checkStored returns an error unless what a prepared run has stored is what it would make.
func (r *request) checkStored() error {
	if err := r.checkSimulator(); err != nil {
		return fmt.Errorf("%s: %w", r.Out, err)
	}
	if keeper, ok := r.trainer.(task.Keeper); ok {
		if err := keeper.Keep(&task.Run{Seeds: r.Seeds, Folder: runfolder.Rehearsal(r.Out)}); err != nil {
			return err
		}
	}
	stages, err := runfolder.Stages(r.Out)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		if err := learner.CheckStored(filepath.Join(r.Out, stage), learner.Owner{Run: r.identity.Sum(), Stage: stage}); err != nil {
			return err
		}
	}
	return r.checkFormat1()
}

func (r *request) checkSimulator() error {
	describer, ok := r.trainer.(task.Describer)
	if !ok {
		return nil
	}
	if r.stored.Kept {
		return r.identity.CheckSimulator(describer.Describe())
	}
	r.identity.Simulator = describer.Describe()
	policy, err := runfolder.ReadPolicy(r.Out)
	if err != nil {
		return nil //nolint:nilerr // without a policy, nothing says what the simulator was
	}
	trained, err := describer.DescribeTrained(policy)
	if err != nil {
		return err
	}
	return (&identity.Identity{Simulator: trained}).CheckSimulator(r.identity.Simulator)
}

// finished returns the policy and the results of a run that has nothing left to do, or nils.
// Such a run is not trained again, since a later release might tune its policy otherwise.
func finished(dir string) (*policyfile.File, *page.Results) {
	policy, err := runfolder.ReadPolicy(dir)
	if err != nil || !learner.CaughtUp(dir) {
		return nil, nil
	}
	results := keptResults(dir, policy)
	if results == nil {
		return nil, nil
	}
	return policy, results
}

// keptResults returns the results that a run keeps of a policy, or nil if it has none that can be read.
func keptResults(dir string, policy *policyfile.File) *page.Results {
	file, _ := os.ReadFile(filepath.Join(dir, runfolder.Results))
	results, err := page.DecodeResults(file)
	if err != nil || results.WeightsSHA256 != policy.WeightsSHA256() {
		return nil
	}
	return results
}
