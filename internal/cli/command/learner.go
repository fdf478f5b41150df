package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/base/subprocess"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// machineFlags are those that change where and how a run is done, but never its result.
type machineFlags struct {
	Workers     int `default:"${workers}" placeholder:"N" help:"Local actor processes (default: ${default}, one a core). 0 waits for remote actors."`
	serverFlags `embed:""`
	JSON        bool `help:"Print the results as one JSON object."`
}

// serverFlags say where a learner meets its actors.
type serverFlags struct {
	Listen          string `placeholder:"HOST:PORT" xor:"server" help:"Address of the embedded NATS server, which beyond loopback is encrypted. Default: a free port on loopback."`
	NATS            string `name:"nats" placeholder:"URL" xor:"server" help:"Use this NATS server instead of an embedded one."`
	connectionFlags `embed:""`
}

const maxWorkers = 1024

// startFlags are those of a new run, other than its task's.
type startFlags struct {
	task.Seeds     `embed:""`
	Config         string `placeholder:"FILE" help:"A YAML file whose keys are these flags. The command line wins."`
	Out            string `type:"path" placeholder:"DIR" help:"The run folder. Default: a new one under runs/."`
	ResumeIfExists bool   `help:"If --out already holds this run, continue it."`
}

const learnerDescription = `Train a controller for a network, and set it beside its baselines.

  learner --workers 16
  learner upf --trace requests.csv --trace-kind count --boot 10s
  learner sweep upf --vary boot=5s,30s --seeds 3
  learner resume runs/upf-20270102-150405

Without a command, the task is the first below. "learner TASK --help" lists a task's flags.`

// Learner is the program learner. It turns its command line into a request (request.go),
// starts a pool of actors (pool.go), and trains on them (train.go).
func Learner(tasks []task.Task, args []string) error {
	subprocess.EndWithParent()
	if IsLocalActor(args) {
		return runLocalActor(tasks)
	}
	if len(args) > 0 && args[0] == "sweep" {
		return sweep(tasks, args[1:])
	}
	line, err := parseLearner(tasks, args, nil)
	if err != nil {
		return err
	}
	var r *request
	switch line.parsed.Selected().Name {
	case "enrol":
		return line.enrol.do(os.Stdout)
	case "sweep":
		return errors.New("sweep must come first, and once")
	case "resume":
		r, err = line.resumption(tasks)
	default:
		if r, err = line.request(); err == nil {
			r, err = r.inFolder(tasks)
		}
	}
	if err != nil {
		return err
	}
	return r.train()
}

// A learnerLine is a command line of learner, parsed.
type learnerLine struct {
	parsed *kong.Context
	flags  struct {
		machineFlags `embed:""`
		startFlags   `embed:""`
		kong.Plugins
	}

	file    *config.Config // of --config, or nil
	task    task.Task
	trainer task.Trainer // nil unless the command is a task

	resume struct {
		Run string `arg:"" help:"The run folder."`
		kong.Plugins
	}
	program programFlags // of resume
	enrol   enrolment
}

// parseLearner reads a command line, with any config file and preset under it. It takes a
// sweep's flags too, unless those are nil.
func parseLearner(tasks []task.Task, args []string, sweep *sweepFlags) (*learnerLine, error) {
	args, configFile, err := withTask(tasks, args)
	if err != nil {
		return nil, err
	}
	return parseTask(tasks, args, configFile, sweep)
}

// parseTask is parseLearner for arguments that begin with their command, and a config that is loaded or nil.
func parseTask(tasks []task.Task, args []string, configFile *config.Config, sweep *sweepFlags) (_ *learnerLine, err error) {
	line := &learnerLine{file: configFile}
	line.resume.Plugins = line.program.plugins(tasks)
	if sweep != nil {
		line.flags.Plugins = kong.Plugins{sweep}
	}
	options := []kong.Option{kong.Vars{"workers": strconv.Itoa(min(parallel.Cores(), 16))}}
	for _, t := range tasks {
		if t.Name != args[0] {
			options = append(options, listed(t.Name, t.Help))
			continue
		}
		var tags []string
		for name, value := range t.Defaults {
			tags = append(tags, fmt.Sprintf("set:%q", name+"="+value))
		}
		line.task = t
		line.trainer = t.Trainer()
		options = append(options, kong.DynamicCommand(t.Name, t.Help, "", line.trainer, tags...))
	}
	options = append(options,
		kong.DynamicCommand("resume", "Continue a run from its checkpoint, to the weights of an unbroken one.", "", &line.resume),
		listed("sweep", "Train a task with lists of values and seeds, and compare them. The task follows it: learner sweep TASK."),
		kong.DynamicCommand("enrol", "Issue or revoke the credentials of a run's sites, before or while it runs.", "", &line.enrol),
	)
	parser := newParser("learner", learnerDescription, &line.flags, options...)
	line.parsed, err = parse(parser, args, func(ctx *kong.Context) ([]*config.Config, error) {
		if line.trainer == nil {
			return nil, nil
		}
		above, err := layers(ctx, line.task, configFile)
		if err != nil {
			return nil, err
		}
		below, err := inherited(ctx, line.task)
		return append(below, above...), err
	})
	if err == nil && line.trainer != nil {
		task.ChooseDefaults(line.trainer, line.sets)
	}
	return line, err
}

// sets reports whether the command line, or any config under it, gives a flag.
func (l *learnerLine) sets(flag string) bool {
	return slices.ContainsFunc(l.parsed.Path, func(step *kong.Path) bool { return step.Flag != nil && step.Flag.Name == flag })
}

// inherited returns the settings that a run takes over from the policy that --from names, if it does.
func inherited(ctx *kong.Context, t task.Task) ([]*config.Config, error) {
	from, continues := given(ctx, "from").(config.Policy)
	if !continues || t.Inherited == nil {
		return nil, nil
	}
	text, err := t.Inherited(from)
	if err != nil {
		return nil, err
	}
	c, err := config.Parse(from.Path, text)
	return []*config.Config{c}, err
}

// layers returns what lies under a task's command line: any preset, and then
// any config file.
func layers(ctx *kong.Context, t task.Task, file *config.Config) (configs []*config.Config, err error) {
	preset, _ := given(ctx, "preset").(string)
	if file != nil {
		if file.Task != "" && file.Task != t.Name {
			return nil, fmt.Errorf("the config file is for %s, not %s", file.Task, t.Name)
		}
		if err := file.Check(slices.DeleteFunc(ctx.Flags(), named("help", "config"))); err != nil {
			return nil, err
		}
		configs = append(configs, file)
		preset = cmp.Or(preset, file.Value("preset"))
	}
	if text, ok := t.Presets[preset]; ok {
		c, err := config.Parse("the preset", []byte(text))
		return append([]*config.Config{c}, configs...), err
	}
	return configs, nil
}

// withTask loads any config file, and puts a command first in the arguments: the
// one that they name, or else the config's task, or else the default.
func withTask(tasks []task.Task, args []string) (_ []string, file *config.Config, err error) {
	name := tasks[0].Name
	at := -1
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(flag, "-"):
			if _, err := findTask(tasks, flag); at < 0 && (i == 0 || err == nil || slices.Contains(otherCommands, flag)) {
				at = i
			}
			continue
		case !joined && !slices.Contains(switches, flag) && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			i++
			value = args[i]
		}
		if flag == "--config" && value != "" {
			if file, err = config.Load(value); err != nil {
				return nil, nil, err
			}
			name = cmp.Or(file.Task, name)
			if file.Task != "" {
				_, err = findTask(tasks, name)
			}
		}
	}
	switch {
	case at >= 0:
		return slices.Concat(args[at:at+1], args[:at], args[at+1:]), file, err
	case len(tasks) > 1 && len(args) == 1 && (args[0] == "--help" || args[0] == "-h"): // with one task, its flags are the help
		return args, nil, nil
	}
	return append([]string{name}, args...), file, err
}

// otherCommands are those of learner that are not tasks.
var otherCommands = []string{"resume", "enrol", "sweep"}

// switches are the flags without a value that may come before a task's name.
var switches = []string{"--json", "--plaintext", "--resume-if-exists", "--help", "-h"}
