package command

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/cli/inspect"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/task"
)

const policyDescription = `Use a trained policy, or see how a file will be read.

  policy eval RUN
  policy eval RUN --controller 'python3 mine.py'
  policy serve RUN --listen 127.0.0.1:8080
  policy inspect requests.csv`

// taskExamples are of our own tasks, which a user's program lacks.
const taskExamples = "\n  policy eval RUN --boot 30s\n  policy scale RUN < readings.jsonl"

// Policy is the program policy.
func Policy(tasks []task.Task, args []string) error {
	if IsLocalActor(args) {
		return runLocalActor(tasks)
	}
	subprocess.EndWithParent()
	commands := []task.Command{{Name: "eval", Help: "Set a policy beside its baselines, on the run's test inputs or on others.",
		New: func() task.Action { return &evaluate{tasks: tasks} }}}
	for _, t := range tasks {
		commands = append(commands, t.Commands...)
	}
	commands = append(commands, simulateCommand(tasks)...)
	commands = append(commands, []task.Command{
		{Name: "serve", Help: "Answer with a policy over HTTP, in JSON.", New: func() task.Action { return &serving{tasks: tasks} }},
		{Name: "report", Help: "Show a run, or compare several: as a page, or as CSV, LaTeX and SVG.", New: func() task.Action { return &reporting{tasks: tasks} }},
		{Name: "export", Help: "Write a policy as an ONNX model.", New: func() task.Action { return &export{tasks: tasks} }},
		{Name: "inspect", Help: "Show how a series or a network is read.", New: func() task.Action { return new(inspection) }},
	}...)
	actions := map[string]task.Action{}
	var options []kong.Option
	for _, c := range commands {
		if !slices.Contains(args, c.Name) {
			options = append(options, listed(c.Name, c.Help))
			continue
		}
		actions[c.Name] = c.New()
		options = append(options, kong.DynamicCommand(c.Name, c.Help, "", actions[c.Name]))
	}

	description := policyDescription
	if len(tasks) > 1 {
		description += taskExamples
	}
	ctx, err := parse(newParser("policy", description, new(struct{}), options...), args, nil)
	if err != nil {
		return err
	}
	streams := task.Streams{In: os.Stdin, Out: os.Stdout, Log: progress.NewLog(os.Stderr, hclog.Info)}
	return actions[ctx.Selected().Name].Act(context.Background(), streams)
}

type inspection struct {
	inspect.Command `embed:""`
}

func (i *inspection) Act(_ context.Context, streams task.Streams) error { return i.Run(streams.Out) }

// openPolicy reads the policy of a run folder, or a policy file, and finds its task.
func openPolicy(tasks []task.Task, run string) (*policyfile.File, task.Task, error) {
	policy, err := runfolder.ReadPolicy(run)
	if err != nil {
		return nil, task.Task{}, err
	}
	t, err := findTask(tasks, policy.Task)
	if err != nil {
		return nil, t, fmt.Errorf("%w; use the program that trained %s", err, run)
	}
	return policy, t, nil
}
