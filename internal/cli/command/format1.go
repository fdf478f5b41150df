package command

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/format1"
	"github.com/troupe/troupe/learner"
)

// checkFormat1 returns an error if a prepared run of the first release no longer
// gives the job that its checkpoint was written for. It writes nothing.
func (r *request) checkFormat1() error {
	recaller, ok := r.trainer.(format1.Recaller)
	if !ok || r.stored.Kept {
		return nil
	}
	if _, err := os.Stat(filepath.Join(r.Out, runfolder.Report)); err == nil {
		return nil // the run has been compared with that page, which tells more
	}

	line, err := r.stored.parse(r.stored.Config) // afresh, since Prepare changes some settings
	if err != nil {
		return err
	}
	run := &format1.Run{Dir: r.Out, Settings: map[string]any{}}
	for _, flag := range line.parsed.Flags() {
		run.Settings[flag.Name] = flag.Target.Interface()
	}
	job := recaller.Format1Job(run)
	if job == nil {
		return nil
	}
	hash := learner.Format1Hash(filepath.Join(r.Out, job.Stage))
	if hash == nil || job.Has(hash) {
		return nil
	}

	changed := "a setting in " + runfolder.Config
	if job.Inputs != "" {
		changed += ", or " + job.Inputs + ","
	}
	return fmt.Errorf("%s has changed since its checkpoint was written: %s is not what the run was trained with. Undo that, or start a new run with --config", r.Out, changed)
}
