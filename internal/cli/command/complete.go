package command

import (
	"embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A shell's script runs the words before the cursor as a command line, with the
// word at the cursor in this variable. So the candidates come from the parser that
// would have run, whose flags can depend on a config file or on a run's task.
const completeVariable = "TROUPE_COMPLETE"

//go:embed completion
var scripts embed.FS

// printScript uses the name that the program was run by, which a user's own may choose.
func printScript(w io.Writer, shell string) error {
	script, err := scripts.ReadFile("completion/" + shell)
	if err != nil {
		return fmt.Errorf("--completion must be bash, zsh or fish, not %q", shell)
	}
	program := unixQuote(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"))
	_, err = io.WriteString(w, strings.ReplaceAll(string(script), "PROGRAM", program))
	return err
}

// complete prints what a word could become, a line each, with a tab before any
// description. If it prints nothing, the shell offers files.
func complete(ctx *kong.Context, typed []string, word string) {
	offer := func(candidate, help string) {
		if sentence, _, _ := strings.Cut(help, ". "); strings.HasPrefix(candidate, word) {
			fmt.Fprintln(ctx.Stdout, strings.TrimSpace(candidate+"\t"+strings.TrimSuffix(sentence, ".")))
		}
	}
	flags := slices.DeleteFunc(ctx.Flags(), func(f *kong.Flag) bool { return f.Hidden })
	name, _, joined := strings.Cut(word, "=")
	prefix := name + "="
	if !joined && len(typed) > 0 {
		name = typed[len(typed)-1]
		prefix = ""
	}
	wanting := slices.IndexFunc(flags, func(f *kong.Flag) bool { return "--"+f.Name == name && !f.IsBool() })
	switch selected := ctx.Selected(); {
	case wanting >= 0:
		for _, value := range flags[wanting].EnumSlice() {
			if value != "" {
				offer(prefix+value, "")
			}
		}
	case strings.HasPrefix(word, "-"):
		for _, f := range flags {
			offer("--"+f.Name, f.Help)
			if f.Tag.Negatable != "" {
				offer("--no-"+f.Name, "")
			}
		}
	case selected == nil || !slices.Contains(typed, selected.Name): // as the learner's default task is not
		for _, c := range ctx.Model.Children {
			if !slices.Contains(typed, "sweep") || !slices.Contains(otherCommands, c.Name) {
				offer(c.Name, c.Help)
			}
		}
	}
}
