package command

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// CheckTask returns an error if a task's name or flags would not work in the
// commands. Those of our own tasks are tested; a user's must get one line.
func CheckTask(t task.Task) error {
	if slices.Contains(otherCommands, t.Name) {
		return errors.New("the name is that of a command")
	}
	var all struct {
		machineFlags `embed:""`
		startFlags   `embed:""`
		Sweep        sweepFlags       `embed:""`
		Own          usermethod.Flags `embed:""`
		Format       string           // these two are keys of a config file
		Task         string
		kong.Plugins
	}
	all.Plugins = kong.Plugins{t.Trainer(), new(questions)}
	parser, err := kong.New(&all, t.Defaults, kong.Vars{"workers": "0"})
	if err != nil {
		return fmt.Errorf("its settings cannot be flags: %w", err)
	}
	if len(parser.Model.Children)+len(parser.Model.Positional) > 0 {
		return errors.New("its settings must be flags, not commands or arguments")
	}
	for _, flag := range parser.Model.Flags {
		if flag.Target.Kind() == reflect.Map {
			return fmt.Errorf("--%s is a map, which has no order: use a slice", flag.Name)
		}
		if !config.Recordable(flag) {
			return fmt.Errorf("--%s is a %v, which a run folder cannot keep: take a string, and read it in Prepare", flag.Name, flag.Target.Type())
		}
	}
	return nil
}
