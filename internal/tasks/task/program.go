package task

import (
	"io"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/sim/external"
)

// A Launcher is a Trainer whose simulator is a program.
type Launcher interface {
	// Program returns the flags that name it. A resumed run gets them anew.
	Program() *external.Program
}

// A Dormant worker is a Launcher's, and cannot work until it is given the program
// that the actor's own command line names.
type Dormant interface {
	actor.Worker
	// Launch starts the program, whose standard error goes to stderr unless that is nil.
	Launch(program external.Program, stderr io.Writer) error
	io.Closer
}
