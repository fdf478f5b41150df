package command

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/inspect"
	"github.com/troupe/troupe/internal/progress"
	"github.com/troupe/troupe/internal/rival"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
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
	actions := map[string]task.Action{}
	var options []kong.Option
	add := func(c task.Command) {
		actions[c.Name] = c.New()
		options = append(options, kong.DynamicCommand(c.Name, c.Help, "", actions[c.Name]))
	}
	add(task.Command{Name: "eval", Help: "Set a policy beside its baselines, on the run's test inputs or on others.",
		New: func() task.Action { return &evaluate{tasks: tasks} }})
	for _, t := range tasks {
		for _, c := range t.Commands {
			add(c)
		}
	}
	add(task.Command{Name: "serve", Help: "Answer with a policy over HTTP, in JSON.", New: func() task.Action { return &serving{tasks: tasks} }})
	add(task.Command{Name: "report", Help: "Write one page that shows a run, or compares several.", New: func() task.Action { return &reporting{tasks: tasks} }})
	add(task.Command{Name: "export", Help: "Write a policy as an ONNX model.", New: func() task.Action { return &export{tasks: tasks} }})
	add(task.Command{Name: "inspect", Help: "Show how a series or a network is read.", New: func() task.Action { return new(inspection) }})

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

// evaluate is the command "policy eval". Its flags depend on the run's task, so
// all that follows the run is parsed once that is known.
type evaluate struct {
	JSON  bool        `help:"Print the results as one JSON object."`
	Own   rival.Flags `embed:"" group:"Your own method"`
	Run   string      `arg:"" passthrough:"partial" help:"A run folder."`
	Flags []string    `arg:"" optional:"" help:"What to change in the run's scenario. \"policy eval RUN --help\" lists the flags."`
	tasks []task.Task
}

func (e *evaluate) Act(ctx context.Context, streams task.Streams) error {
	policy, err := runfolder.ReadPolicy(e.Run)
	if err != nil {
		return err
	}
	t, err := findTask(e.tasks, policy.Task)
	if err != nil {
		return err
	}
	if err := runfolder.Require(e.Run); err != nil {
		return err
	}
	var flags struct {
		JSON         bool        `help:"Print the results as one JSON object."`
		ScenarioSeed uint64      `help:"Seed of the inputs that the task generates."`
		Own          rival.Flags `embed:"" group:"Your own method"`
		kong.Plugins
	}
	evaluator := t.Evaluator()
	flags.Plugins = kong.Plugins{evaluator}
	parser := newParser("policy eval RUN", "Flags that are left out keep the run's values.", &flags, t.Defaults)
	parsed, err := parse(parser, e.Flags, func(ctx *kong.Context) ([]*config.Config, error) {
		c, err := runConfig(e.Run, ctx.Model.Node)
		if err != nil {
			return nil, err
		}
		for _, flag := range flagsOf(&e.Own) {
			c.Forget(flag.Name) // the run may be somebody else's, and must not choose a program to start
		}
		return []*config.Config{c}, nil
	})
	if err != nil {
		return err
	}
	takeLater(&e.Own, parsed)
	own, err := admit(e.Own, evaluator, t.Name)
	if err != nil {
		return err
	}
	if err := fetch(evaluator, ""); err != nil {
		return err
	}
	if err := evaluator.Prepare(task.Seeds{ScenarioSeed: flags.ScenarioSeed}, streams.Log); err != nil {
		return err
	}
	if own != nil && !own.IsFile() { // so that Ctrl-C ends the program too
		var cancel context.CancelCauseFunc
		ctx, cancel = interruptible()
		defer cancel(nil)
	}
	table, err := evaluator.Evaluate(ctx, policy)
	if err != nil {
		return err
	}
	return show(e.JSON || flags.JSON, results{Run: e.Run}, policy, table)
}

// runConfig loads a run's settings for some commands. The run may be somebody else's, so it
// must not name a server to fetch from, which would be sent whatever credential it chose.
func runConfig(dir string, commands ...*kong.Node) (*config.Config, error) {
	path := filepath.Join(dir, runfolder.Config)
	c, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		for _, flag := range command.Flags {
			if flag.Tag.Has("replaces") && c.Value(flag.Name) != "" {
				return nil, fmt.Errorf("%s sets %q, but a run keeps its inputs and may not fetch any", path, flag.Name)
			}
		}
	}
	return c, nil
}

// admit gives an evaluator the user's own method, if the flags name one.
func admit(flags rival.Flags, evaluator task.Evaluator, name string) (*rival.Rival, error) {
	own, err := flags.Open()
	if own == nil || err != nil {
		return nil, err
	}
	referee, ok := evaluator.(task.Referee)
	if !ok {
		return nil, fmt.Errorf("the task %s takes neither --answers nor --controller", name)
	}
	return own, referee.Admit(own)
}

func flagsOf(fields any, options ...kong.Option) []*kong.Flag {
	return kong.Must(fields, append(options, kong.NoDefaultHelp())...).Model.Flags
}

// takeLater gives the flags that were parsed before the run any values that followed it.
func takeLater(fields any, later *kong.Context) {
	for _, flag := range flagsOf(fields) {
		if value := given(later, flag.Name); value != nil {
			flag.Target.Set(reflect.ValueOf(value))
		}
	}
}
