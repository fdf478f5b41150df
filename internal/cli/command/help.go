package command

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/cli/version"
)

// questions are the flags, beside --help, that ask about the program in place of running it.
type questions struct {
	Version    bool   `help:"Print the version."`
	Completion string `default:"" enum:",bash,zsh,fish" placeholder:"SHELL" help:"Print the script that completes commands and flags in bash, zsh or fish."`
}

// examples are those of this package's own commands, and name no task, since a user's
// program has none of ours. A task's Trainer or Action gives its own
// from a method Help() string, which kong looks for.
var examples = map[string][]string{
	"resume": {"learner resume my-run", "learner resume my-run --workers 4 --json"},
	"sweep":  {"learner sweep --vary entropy=0,0.01 --seeds 5 --out grid", `learner sweep --vary epochs=2,4 --vary 'hidden=32,64\,64'`},
	"enrol":  {"learner enrol my-run north south", "learner enrol my-run north --revoke"},

	"eval":    {"policy eval my-run", "policy eval my-run --json", "policy eval my-run --scenario-seed 2", "policy eval my-run --controller 'python3 mine.py'"},
	"report":  {"policy report my-run", "policy report my-run other-run"},
	"export":  {"policy export my-run", "policy export my-run --client vm-3 --out vm-3.onnx", "policy export my-run --forecaster"},
	"inspect": {"policy inspect requests.csv", "policy inspect vm.csv --columns cpu,memory", "policy inspect Geant2012.graphml --json"},
}

// answer ends the process if its command line asks a question, or is only to be completed.
func answer(ctx *kong.Context) (err error) {
	word, completing := os.LookupEnv(completeVariable)
	shell, wantsScript := given(ctx, "completion").(string)
	switch {
	case completing && !parsesAgain(ctx):
		complete(ctx, os.Args[1:], word)
	case ctx.Error != nil:
		return ctx.Error
	case given(ctx, "help") != nil:
		err = printHelp(ctx)
	case given(ctx, "version") != nil:
		_, err = fmt.Fprintln(ctx.Stdout, version.Line(strings.Fields(ctx.Model.Name)[0]))
	case wantsScript:
		err = printScript(ctx.Stdout, shell)
	default:
		// They are not settings, so a config file may not name them.
		ctx.Path[0].Flags = slices.DeleteFunc(slices.Clone(ctx.Path[0].Flags), named("version", "completion"))
		return nil
	}
	if err == nil {
		ctx.Exit(0)
	}
	return err
}

// parsesAgain reports whether the command line is "policy eval RUN" or "policy serve RUN",
// whose flags a second parser has. That one answers, before anything is done.
func parsesAgain(ctx *kong.Context) bool {
	return ctx.Error == nil && (strings.HasPrefix(ctx.Command(), "eval <run>") || strings.HasPrefix(ctx.Command(), "serve <run>"))
}

func printHelp(ctx *kong.Context) error {
	command := cmp.Or(ctx.Selected(), ctx.Model.Node)
	lines := examples[command.Name]
	if slices.ContainsFunc(ctx.Flags(), named("vary")) { // a sweep is parsed as the learner is, with more flags
		lines = examples["sweep"]
		command.Help = "Train a task with lists of values and seeds, and compare them."
	}
	if lines != nil {
		command.Detail = "Examples:\n\n  " + strings.Join(lines, "\n  ")
	}
	command.Detail = requoted(command.Detail)
	return ctx.PrintUsage(false)
}
