package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/bridge"
	"github.com/troupe/troupe/internal/task"
)

// programFlags name a simulator's program, in a command that has no task of its own.
type programFlags struct {
	Program bridge.Program `embed:"" group:"A simulator that is a program"`
}

// plugins returns the flags if any of the tasks runs a program.
func (f *programFlags) plugins(tasks []task.Task) kong.Plugins {
	for _, t := range tasks {
		if _, ok := t.Trainer().(task.Launcher); ok {
			return kong.Plugins{f}
		}
	}
	return nil
}

// crewProgram is the variable from which local actors inherit the program that
// their learner's command line names. They are its children; it never travels over NATS.
const crewProgram = "TROUPE_CREW_PROGRAM"

func (r *request) bequeathProgram() error {
	var program bridge.Program
	if l, ok := r.trainer.(task.Launcher); ok {
		program = *l.Program()
	}
	text, err := json.Marshal(program)
	return cmp.Or(err, os.Setenv(crewProgram, string(text)))
}

func inheritedProgram() (program bridge.Program, err error) {
	err = json.Unmarshal([]byte(cmp.Or(os.Getenv(crewProgram), "{}")), &program)
	return program, err
}

// resumeWith gives a resumed run its program, which its folder cannot.
func (r *request) resumeWith(program bridge.Program) error {
	if l, ok := r.trainer.(task.Launcher); ok {
		*l.Program() = program
	} else if program.Named() {
		return fmt.Errorf("a %s run takes neither --simulator nor --gymnasium", r.task.Name)
	}
	return r.bequeathProgram()
}

// withProgram completes the command that an interruption's error ends with.
func (r *request) withProgram(err error) error {
	l, ok := r.trainer.(task.Launcher)
	if !ok || err == nil || !strings.Contains(err.Error(), "; to continue: ") {
		return err
	}
	p := l.Program()
	words := word("simulator", p.Simulator) + word("gymnasium", p.Gymnasium)
	if p.Gymnasium != "" {
		words += word("python", p.Python)
	}
	return fmt.Errorf("%w%s", err, words)
}

// checkSweep refuses to vary a program, since all of a sweep's runs share its actors.
func checkSweep(ctx *kong.Context, moreFlags []any) error {
	for _, flags := range moreFlags {
		if sweep, ok := flags.(*sweepFlags); ok && slices.ContainsFunc(sweep.Vary, func(vary string) bool {
			name, _, _ := strings.Cut(strings.TrimLeft(vary, "-"), "=")
			return slices.ContainsFunc(ctx.Flags(), func(f *kong.Flag) bool { return f.Name == name && f.Tag.Has("local") })
		}) {
			return errors.New("a sweep's runs share their actors, and so their simulator's program: make a sweep for each")
		}
	}
	return nil
}
