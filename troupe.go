package troupe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/cli/command"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// A Task is a problem whose simulator is a *S, and whose actions are of type A.
//
// The exported fields of S are its settings. Each is a flag and a config key, with
// the tags of github.com/alecthomas/kong, and travels to the actors:
//
//	type Network struct {
//		Load  float64     `default:"0.7" help:"Share of the capacity that is offered."`
//		Trace troupe.File `help:"Arrival times, one a line."`
//	}
//
// If *S has a method Prepare() error, each process calls it on the settings as
// they were given. It may refuse them, and fill in unexported fields.
type Task[S any, A envs.Action] struct {
	Name string // in small letters, digits and hyphens
	Help string

	// Baselines join the policy and random actions in the table. Each is called
	// before every episode, so its controller may remember what it has seen.
	Baselines map[string]func(simulator *S) Controller[A]

	// InformedBaselines are Baselines that see more than the policy does, such as a
	// search or an oracle. The table says so beside each.
	InformedBaselines map[string]func(simulator *S) InformedController[A]

	// Defaults replace those of PPO's flags, as in {"steps": "2000000"}.
	Defaults map[string]string
}

// A Controller chooses an action from what the policy would see. Unless the
// simulator masks, allowed is empty.
type Controller[A envs.Action] = func(observation []float32, allowed []bool) A

// An InformedController is a Controller whose observation has the hints too. Each call
// of clone returns a new copy of the episode as it stands, with the random numbers to
// come, which it may read and step without changing the episode.
type InformedController[A envs.Action] = func(observation []float32, allowed []bool, clone func() envs.EnvOf[A]) A

// A File is a setting that names an input. Its field Text, a []byte, holds the
// file unpacked and as UTF-8, and is empty if the flag was not given. The run folder
// keeps a copy, and the actors need none.
type File = config.File

// Main is the programs learner, actor and policy for a task, and never returns. It
// acts as the one that its executable is named after, or else as the one that its
// first argument names. Call it first in main, since a learner starts its own
// executable for each local actor.
func Main[S any, A envs.Action, P interface {
	*S
	envs.SimulatorOf[A]
}](t Task[S, A]) {
	programs := map[string]func([]task.Task, []string) error{"learner": command.Learner, "actor": command.Actor, "policy": command.Policy}
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	args := os.Args[1:]
	switch {
	case command.IsLocalActor(args):
		name = "learner"
	case programs[name] != nil:
	case len(args) > 0 && programs[args[0]] != nil:
		name = args[0]
		args = args[1:]
	case len(args) == 1 && (args[0] == "--help" || args[0] == "-h"):
		fmt.Printf(usage, name, t.Help)
		command.Exit(name, nil)
	case len(args) == 1 && args[0] == "--version":
		name = "learner"
	default:
		command.Exit(name, errors.New("the first argument must be learner, actor or policy; --help says more"))
	}
	own, err := t.assemble()
	if err != nil {
		command.Exit(name, fmt.Errorf("troupe.Task %q: %w", t.Name, err))
	}
	command.Exit(name, programs[name]([]task.Task{own}, args))
}

const usage = `Usage: %[1]s learner | actor | policy ...

%[2]s

  %[1]s learner --out RUN    Train a policy, and set it beside its baselines.
  %[1]s actor --nats URL     Do tickets for a learner on another machine.
  %[1]s policy eval RUN      Judge, serve or export a trained policy.

Each takes --help.
`
