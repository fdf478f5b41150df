package external

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/python"
)

// Program is the flags that name a simulator's program. The tag "local" keeps them
// out of config files, and no job carries them: only a process's own command line
// can make it start a program.
type Program struct {
	Simulator string        `local:"" placeholder:"CMD" help:"A program that speaks the simulator protocol. The shell runs it."`
	Gymnasium string        `local:"" placeholder:"ID" help:"A Gymnasium environment, such as Pendulum-v1, or \"MODULE:ID KEY=VALUE...\" for your own."`
	Python    string        `local:"" default:"python3" placeholder:"PATH" help:"The Python that has Gymnasium (default: ${default}, which on Windows stands for python)."`
	Timeout   time.Duration `local:"" name:"simulator-timeout" default:"1m" help:"Longest that the simulator may take to start, or to answer."`

	// Joint asks the adapter for one action for each combination of some discrete parts.
	Joint bool `kong:"-"`
}

// For returns the program that plays a simulator as it was described before.
func (p Program) For(d vecenv.Description) Program {
	p.Joint = d.Parts.Len() == 0
	return p
}

// Named reports whether the flags name a program.
func (p Program) Named() bool { return p.Simulator != "" || p.Gymnasium != "" }

// Check returns an error unless the flags name one program.
func (p Program) Check() error {
	switch {
	case p.Simulator != "" && p.Gymnasium != "":
		return errors.New("give --simulator or --gymnasium, not both")
	case strings.TrimSpace(p.Simulator+p.Gymnasium) == "":
		return errors.New("name the simulator with --simulator CMD or --gymnasium ID: only this command line can, so that no run folder or learner starts a program")
	}
	return validate.Between("--simulator-timeout", p.Timeout, time.Millisecond, 24*time.Hour)
}

// bootstrap runs the adapter from the environment, which keeps the process list
// readable. It takes the working folder off the path: Python itself tries modules that
// may not exist, such as msvcrt, and the folder may be somebody else's run.
const bootstrap = "import sys; sys.path[:] = filter(None, sys.path); import os; exec(compile(os.environ.pop('TROUPE_ADAPTER'), 'troupe_gymnasium.py', 'exec'))"

func (p Program) command() *exec.Cmd {
	environment := append(os.Environ(), "TROUPE_JOINT_ACTIONS="+strconv.FormatBool(p.Joint))
	if p.Simulator != "" {
		cmd := subprocess.Shell(p.Simulator)
		cmd.Env = environment
		return cmd
	}
	interpreter := p.Python
	if runtime.GOOS == "windows" && interpreter == "python3" { // neither Python's installer nor a virtual environment has that name there
		interpreter = "python"
	}
	cmd := exec.Command(interpreter, append([]string{"-c", bootstrap}, strings.Fields(p.Gymnasium)...)...)
	// The first two are defaults: sets of strings get one order, and each actor one core.
	cmd.Env = slices.Concat([]string{"PYTHONHASHSEED=0", "OMP_NUM_THREADS=1"}, environment, []string{"TROUPE_ADAPTER=" + python.Adapter})
	return cmd
}
