// Package command is the three programs: their flags, and how a learner, its
// server, its actors and a task are wired together. It is given the tasks, and
// names none.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/report"
	"github.com/troupe/troupe/internal/task"
)

// errInterrupted is the cause with which a signal ends a command's context.
var errInterrupted = errors.New("interrupted")

// Exit ends the process as a command's result calls for: with one line and a
// status of 1 for an error, or of 130 for an interruption.
func Exit(program string, err error) {
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintf(os.Stderr, "%s: %s\n", program, report.Printable(strings.ReplaceAll(err.Error(), "\n", "; ")))
	if errors.Is(err, errInterrupted) {
		os.Exit(130)
	}
	os.Exit(1)
}

// interruptible returns a context that Ctrl-C or SIGTERM ends. A second signal
// ends the process at once.
func interruptible() (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
		signal.Stop(signals)
	}()
	return ctx, cancel
}

// newParser panics if the tags are wrong, which any test of the command shows.
func newParser(name, description string, flags any, options ...kong.Option) *kong.Kong {
	return kong.Must(flags, append(options, kong.Name(name), kong.Description(description), kong.Embed(new(questions)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120}))...)
}

// parse is kong's Parse with a step between reading the command line and filling
// in the flags that it left out. That step may return configs to do so from,
// of which the last wins.
func parse(parser *kong.Kong, args []string, configure func(*kong.Context) ([]*config.Config, error)) (*kong.Context, error) {
	ctx, err := kong.Trace(parser, args)
	if err == nil {
		err = answer(ctx)
	}
	if err != nil {
		return nil, err
	}
	if configure != nil {
		configs, err := configure(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range configs {
			c.ForgetReplaced(ctx)
			ctx.AddResolver(c)
		}
	}
	if err := ctx.Reset(); err != nil {
		return nil, err
	}
	if err := ctx.Resolve(); err != nil {
		return nil, err
	}
	if _, err := ctx.Apply(); err != nil {
		return nil, err
	}
	return ctx, ctx.Validate()
}

// given returns the value of a flag that is on the command line, or nil.
func given(ctx *kong.Context, name string) any {
	for _, step := range ctx.Path {
		if step.Flag != nil && !step.Resolved && step.Flag.Name == name {
			return ctx.FlagValue(step.Flag)
		}
	}
	return nil
}

func fetch(flags task.Evaluator, run string) error {
	if f, ok := flags.(task.Fetcher); ok {
		return f.Fetch(context.Background(), run)
	}
	return nil
}

func findTask(tasks []task.Task, name string) (task.Task, error) {
	if i := slices.IndexFunc(tasks, func(t task.Task) bool { return t.Name == name }); i >= 0 {
		return tasks[i], nil
	}
	var names []string
	for _, t := range tasks {
		names = append(names, t.Name)
	}
	return task.Task{}, fmt.Errorf("there is no task %q: the tasks are %s", name, strings.Join(names, ", "))
}
