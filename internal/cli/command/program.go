package command

import (
	"crypto/sha256"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/sim/external"
	"github.com/troupe/troupe/internal/tasks/task"
)

// programFlags name a simulator's program, in a command that has no task of its own.
type programFlags struct {
	Program external.Program `embed:"" group:"A simulator that is a program"`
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

// program returns the one that the command line names, if the task runs any.
func (r *request) program() (program external.Program) {
	if l, ok := r.trainer.(task.Launcher); ok {
		program = *l.Program()
	}
	return program
}

// programSum tells one program from another without naming it, and is empty if there is none.
func (r *request) programSum() string {
	p := r.program()
	if !p.Named() {
		return ""
	}
	return fmt.Sprintf("\nsimulator %x", sha256.Sum256(fmt.Appendf(nil, "%q %q", p.Simulator, p.Gymnasium)))
}

// resumeWith gives a resumed run its program, which its folder cannot.
func (r *request) resumeWith(program external.Program) error {
	if l, ok := r.trainer.(task.Launcher); ok {
		*l.Program() = program
	} else if program.Named() {
		return fmt.Errorf("a %s run takes neither --simulator nor --gymnasium", r.task.Name)
	}
	return nil
}
