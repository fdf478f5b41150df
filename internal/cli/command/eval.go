package command

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/progress"
	"github.com/troupe/troupe/internal/eval/usermethod"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/identity"
	"github.com/troupe/troupe/internal/tasks/task"
)

// evaluate is the command "policy eval". Its flags depend on the run's task, so
// all that follows the run is parsed once that is known.
type evaluate struct {
	Output evalOutput       `embed:""`
	Own    usermethod.Flags `embed:"" group:"Your own method"`
	Actors actorFlags       `embed:"" group:"Actors"`
	Run    string           `arg:"" passthrough:"partial" help:"A run folder."`
	Flags  []string         `arg:"" optional:"" help:"What to change in the run's scenario. \"policy eval RUN --help\" lists the flags."`
	tasks  []task.Task
}

func (e *evaluate) Act(ctx context.Context, streams task.Streams) error {
	policy, t, err := openPolicy(e.tasks, e.Run)
	if err != nil {
		return err
	}
	var flags struct {
		Output        evalOutput `embed:""`
		scenarioFlags `embed:""`
		Own           usermethod.Flags `embed:"" group:"Your own method"`
		Actors        actorFlags       `embed:"" group:"Actors"`
		kong.Plugins
	}
	evaluator := t.Evaluator()
	flags.Plugins = kong.Plugins{evaluator}
	parsed, err := parseOverRun(e.tasks, e.Run, t, &flags, e.Flags)
	if err != nil {
		return err
	}
	takeLater(&e.Output, parsed)
	if err := e.Output.check(); err != nil {
		return err
	}
	takeLater(&e.Own, parsed)
	takeLater(&e.Actors, parsed)
	if err := e.Actors.check(); err != nil {
		return err
	}
	own, err := admit(e.Own, evaluator, t.Name)
	if err != nil {
		return err
	}
	if err := fetch(evaluator, ""); err != nil {
		return err
	}
	if err := evaluator.Prepare(flags.seeds(), streams.Log); err != nil {
		return err
	}
	if own != nil && !own.IsFile() || e.Actors.wanted() { // so that Ctrl-C ends the other programs too
		var cancel context.CancelCauseFunc
		ctx, cancel = interruptible()
		defer cancel(nil)
	}
	display := progress.New(os.Stderr, hclog.Info)
	ctx = progress.With(ctx, display)
	if e.Actors.wanted() && len(t.Functions) == 0 {
		display.Log.Info("the task " + t.Name + " evaluates in this process, and uses no actors")
	} else if e.Actors.wanted() {
		var dismiss func()
		ctx, dismiss, err = e.Actors.gather(ctx, e.Run, display.Log)
		if err != nil {
			return err
		}
		defer dismiss()
	}
	table, err := task.Evaluate(ctx, evaluator, policy)
	if err != nil {
		return err
	}
	if err := e.Output.print(e.Run, policy, table); err != nil {
		return err
	}
	return e.Output.draw(ctx, evaluator, policy, table, display.Log)
}

// admit gives an evaluator the user's own method, if the flags name one.
func admit(flags usermethod.Flags, evaluator task.Evaluator, name string) (*usermethod.Method, error) {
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

// scenarioFlags are those of task.Seeds on which an evaluation depends.
type scenarioFlags struct {
	ScenarioSeed uint64 `help:"Seed of the inputs that the task generates."`
}

func (f scenarioFlags) seeds() task.Seeds { return task.Seeds{ScenarioSeed: f.ScenarioSeed} }

// parseOverRun fills in the flags of an evaluation from some arguments, and the rest from a run's config.
// It refuses a run in which anything that the evaluation takes from it has changed.
func parseOverRun(tasks []task.Task, dir string, t task.Task, flags any, args []string) (*kong.Context, error) {
	parser := newParser("policy eval RUN", "Flags that are left out keep the run's values.", flags, t.Defaults)
	return parse(parser, args, func(ctx *kong.Context) ([]*config.Config, error) {
		stored, err := openStored(tasks, dir)
		if err != nil {
			return nil, err
		}
		ownFlags := slices.Concat(flagsOf(new(usermethod.Flags)), flagsOf(new(actorFlags)), flagsOf(new(evalOutput)))
		for _, flag := range ownFlags {
			stored.Config.Forget(flag.Name) // the run may be somebody else's, and must not choose a program to start, a server or a folder to write in
		}
		if err := stored.checkKeys(ctx.Flags()); err != nil {
			return nil, err
		}
		changes := slices.DeleteFunc(stored.changes(), func(d identity.Difference) bool {
			taken := slices.ContainsFunc(ctx.Flags(), named(d.Key)) && !slices.ContainsFunc(ownFlags, named(d.Key))
			return d.Key != "" && (!taken || given(ctx, d.Key) != nil)
		})
		return []*config.Config{stored.Config}, stored.refuse(changes, "give what is to differ as flags of policy eval")
	})
}
