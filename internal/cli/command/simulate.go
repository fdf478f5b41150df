package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

// simulation is the command "policy simulate". As with eval, all that follows the task
// is parsed once that is known.
type simulation struct {
	Task  string   `arg:"" passthrough:"partial" help:"A task, or a run folder whose settings and files are to be taken."`
	Flags []string `arg:"" optional:"" help:"The task's settings. \"policy simulate TASK --help\" lists them."`
	tasks []task.Task
}

// simulateCommand is listed only if some task has an environment.
func simulateCommand(tasks []task.Task) []task.Command {
	if len(withEnvironments(tasks)) == 0 {
		return nil
	}
	return []task.Command{{
		Name: "simulate",
		Help: "Play a task's simulator for another program, such as the Python package.",
		New:  func() task.Action { return &simulation{tasks: tasks} },
	}}
}

func withEnvironments(tasks []task.Task) (names []string) {
	for _, t := range tasks {
		if t.Environment != nil {
			names = append(names, t.Name)
		}
	}
	return names
}

func (*simulation) Help() string {
	return `Examples:

  echo '{"do": "reset", "copies": [0], "seeds": [1]}' | policy simulate upf --boot 10s
  learner outside --simulator 'policy simulate embedding --nodes 30'`
}

func (s *simulation) Act(ctx context.Context, streams task.Streams) error {
	t, isRun, err := s.find()
	if err != nil {
		return err
	}
	var flags struct {
		ScenarioSeed uint64 `default:"1" help:"Seed of the inputs that the task generates."`
		kong.Plugins
	}
	environment := t.Environment()
	flags.Plugins = kong.Plugins{environment}
	if isRun {
		_, err = parseOverRun(s.tasks, s.Task, t, &flags, s.Flags)
	} else {
		_, err = parse(newParser("policy simulate "+t.Name, "Speak the simulator protocol on standard input and output.", &flags, t.Defaults), s.Flags, nil)
	}
	if err != nil {
		return err
	}
	if fetcher, ok := environment.(task.Fetcher); ok {
		if err := fetcher.Fetch(ctx, ""); err != nil {
			return err
		}
	}
	if err := environment.Prepare(task.Seeds{ScenarioSeed: flags.ScenarioSeed}, streams.Log); err != nil {
		return err
	}
	simulator, err := environment.Simulator(ctx)
	if err != nil {
		return err
	}
	simulator.Name = t.Name
	return external.Host(streams.In, streams.Out, simulator)
}

// find returns the task that is named, or else that of the run folder.
func (s *simulation) find() (t task.Task, isRun bool, err error) {
	names := withEnvironments(s.tasks)
	switch {
	case slices.Contains(names, s.Task):
		t, err = findTask(s.tasks, s.Task)
	case runfolder.Exists(s.Task):
		isRun = true
		_, t, err = openPolicy(s.tasks, s.Task)
	}
	if err == nil && t.Environment == nil {
		err = fmt.Errorf("%s is neither a task with a simulator to offer (%s) nor the run folder of one", s.Task, strings.Join(names, ", "))
	}
	return t, isRun, err
}
