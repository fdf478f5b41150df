package command

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/identity"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// A storedRun is a run folder that a command is about to rely on.
type storedRun struct {
	*identity.Folder
	dir   string
	tasks []task.Task
}

// openStored reads a run's folder, and writes nothing.
func openStored(tasks []task.Task, dir string) (*storedRun, error) {
	folder, err := identity.Examine(dir)
	if err != nil {
		return nil, err
	}
	return &storedRun{Folder: folder, dir: dir, tasks: tasks}, nil
}

// checkKeys returns an error if the config sets one of some flags that no run may. The run may be
// somebody else's, so it must not name a program, or a server, which would be sent whatever credential it chose.
func (s *storedRun) checkKeys(flags []*kong.Flag) error {
	for _, flag := range flags {
		if flag.Tag.Has("replaces") && s.Config.Value(flag.Name) != "" {
			return fmt.Errorf("%s sets %q, but a run keeps its inputs and may not fetch any", filepath.Join(s.dir, runfolder.Config), flag.Name)
		}
		if err := s.Config.CheckLocal(flag); err != nil {
			return err
		}
	}
	return nil
}

// changes returns all that is known to have changed in the folder since the run began.
func (s *storedRun) changes() []identity.Difference {
	settings := s.Present.SettingsSince(s.Earlier)
	if len(settings) > 0 && s.Present.Task == s.Earlier.Task {
		settings = s.inEffect(settings)
	}
	for i := range settings {
		settings[i].Text = "in " + runfolder.Config + ", " + settings[i].Text
	}
	return slices.Concat(s.Inputs, settings)
}

// inEffect leaves out the settings that are only written otherwise, as 60s is for 1m,
// or a default for no line at all. If either config cannot be used, it leaves out none.
func (s *storedRun) inEffect(settings []identity.Difference) []identity.Difference {
	before, err := s.parse(s.Config.With(s.Earlier.Settings))
	if err != nil {
		return settings
	}
	now, err := s.parse(s.Config)
	if err != nil {
		return settings
	}
	return slices.DeleteFunc(settings, func(d identity.Difference) bool {
		return config.Equal(before.setting(d.Key), now.setting(d.Key))
	})
}

// task returns the one that the config names.
func (s *storedRun) task() (task.Task, error) {
	t, err := findTask(s.tasks, s.Config.Task)
	if err != nil {
		return t, fmt.Errorf("%s: %w", filepath.Join(s.dir, runfolder.Config), err)
	}
	return t, nil
}

// parse returns the command line that a config of the run stands for. It fetches and starts nothing.
func (s *storedRun) parse(c *config.Config) (*learnerLine, error) {
	t, err := s.task()
	if err != nil {
		return nil, err
	}
	return parseTask(s.tasks, []string{t.Name}, c, nil)
}

// setting returns one of the line's flags, or nil.
func (l *learnerLine) setting(key string) *kong.Flag {
	flags := l.parsed.Flags()
	if at := slices.IndexFunc(flags, named(key)); at >= 0 {
		return flags[at]
	}
	return nil
}

// refuse returns an error that names some changes and says what to do, or nil if there are none.
func (s *storedRun) refuse(changes []identity.Difference, advice string) error {
	if len(changes) == 0 {
		return nil
	}
	since := "the run was started"
	if !s.Kept {
		since = "its " + runfolder.Report + " was written"
	}
	return fmt.Errorf("%s has changed since %s: %s. Undo that, or %s", s.dir, since, identity.Describe(changes), advice)
}
