// Package command is the three programs: their flags, and how a learner, its
// server, its actors and a task are wired together. It is given the tasks, and
// names none. Each program starts in the file of its name.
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

	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/tasks/task"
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
		if t.Trainer != nil { // and not just some commands of policy
			names = append(names, t.Name)
		}
	}
	return task.Task{}, fmt.Errorf("there is no task %q: the tasks are %s", name, strings.Join(names, ", "))
}
