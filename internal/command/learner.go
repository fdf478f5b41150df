package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/bridge"
	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/parallel"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
)

// Machine is the flags that change where and how a run is done, but never its result.
type Machine struct {
	Workers    int    `default:"${workers}" placeholder:"N" help:"Local actor processes (default: ${default}, one a core). 0 waits for remote actors."`
	Listen     string `placeholder:"HOST:PORT" xor:"server" help:"Address of the embedded NATS server, which beyond loopback is encrypted. Default: a free port on loopback."`
	NATS       string `name:"nats" placeholder:"URL" xor:"server" help:"Use this NATS server instead of an embedded one."`
	Connection `embed:""`
	JSON       bool `help:"Print the results as one JSON object."`
}

const maxWorkers = 1024

// Start is the flags of a new run, other than its task's.
type Start struct {
	task.Seeds     `embed:""`
	Config         string `placeholder:"FILE" help:"A YAML file whose keys are these flags. The command line wins."`
	Out            string `type:"path" placeholder:"DIR" help:"The run folder. Default: a new one under runs/."`
	ResumeIfExists bool   `help:"If --out already holds this run, continue it."`
}

// A request is a command line that trains, once it has been understood.
type request struct {
	Machine
	Start
	task    task.Task
	trainer task.Trainer
	config  []byte            // the settings that decide the result,
	inputs  map[string][]byte // and the files that they name
	widen   string            // the flag that makes more shards, if the task has one
	resume  string            // the run folder, if it is to be continued
}

const learnerDescription = `Train a controller for a network, and set it beside its baselines.

  learner --workers 16
  learner upf --trace requests.csv --trace-kind count --boot 10s
  learner sweep upf --vary boot=5s,30s --seeds 3
  learner resume runs/upf-20270102-150405

Without a command, the task is the first below. "learner TASK --help" lists a task's flags.`

// Learner is the program learner.
func Learner(tasks []task.Task, args []string) error {
	if IsCrew(args) {
		return crewMember(tasks)
	}
	if len(args) > 0 && args[0] == "sweep" {
		return sweep(tasks, args[1:])
	}
	r, err := understand(tasks, args)
	if r == nil || err != nil {
		return err
	}
	if r.resume == "" && r.Out != "" {
		if err := r.chooseFolder(); err != nil {
			return err
		}
	} else if r.ResumeIfExists {
		return errors.New("--resume-if-exists needs --out")
	}
	return r.withProgram(r.train())
}

func (r *request) chooseFolder() error {
	if !r.ResumeIfExists || !runfolder.Exists(r.Out) {
		return runfolder.Vacant(r.Out)
	}
	r.resume = r.Out
	kept := map[string][]byte{runfolder.Config: r.config}
	maps.Copy(kept, r.inputs)
	for name, want := range kept {
		if got, err := os.ReadFile(filepath.Join(r.Out, name)); err != nil || !bytes.Equal(got, want) {
			return fmt.Errorf("%s holds a run with other settings or inputs: choose another --out, or continue that run with \"learner resume\"", r.Out)
		}
	}
	return nil
}

// understand parses a command line. Resuming is starting from the run's own config.
// A command that does not train is done here, and leaves no request.
func understand(tasks []task.Task, args []string, moreFlags ...any) (*request, error) {
	var flags struct {
		Machine `embed:""`
		Start   `embed:""`
		kong.Plugins
	}
	flags.Plugins = moreFlags
	var resume struct {
		Run string `arg:"" help:"The run folder."`
		kong.Plugins
	}
	var again programFlags
	resume.Plugins = again.plugins(tasks)
	args, configFile, err := withTask(tasks, args)
	if err != nil {
		return nil, err
	}
	options := []kong.Option{kong.Vars{"workers": strconv.Itoa(min(parallel.Cores(), 16))}}
	trainers := map[string]task.Trainer{}
	for _, t := range tasks {
		var tags []string
		for name, value := range t.Defaults {
			tags = append(tags, fmt.Sprintf("set:%q", name+"="+value))
		}
		trainers[t.Name] = t.Trainer()
		options = append(options, kong.DynamicCommand(t.Name, t.Help, "", trainers[t.Name], tags...))
	}
	options = append(options, kong.DynamicCommand("resume", "Continue a run from its checkpoint, to the weights of an unbroken one.", "", &resume))
	options = append(options, kong.DynamicCommand("sweep", "Train a task with lists of values and seeds, and compare them. It must come first.", "", new(struct{})))
	var enrol enrolment
	options = append(options, kong.DynamicCommand("enrol", "Issue or revoke the credentials of a run's sites, before or while it runs.", "", &enrol))

	ctx, err := parse(newParser("learner", learnerDescription, &flags, options...), args, func(ctx *kong.Context) ([]*config.Config, error) {
		if trainers[ctx.Selected().Name] == nil {
			return nil, nil
		}
		t, _ := findTask(tasks, ctx.Selected().Name)
		return layers(ctx, t, configFile)
	})
	if err != nil {
		return nil, err
	}

	switch ctx.Selected().Name {
	case "enrol":
		return nil, enrol.do(os.Stdout)
	case "sweep":
		return nil, errors.New("sweep must come first, and once")
	}
	r := &request{Machine: flags.Machine, Start: flags.Start, trainer: trainers[ctx.Selected().Name]}
	if r.trainer == nil {
		return resumption(tasks, ctx, resume.Run, flags.Machine, again.Program)
	}
	if err := checkSweep(ctx, moreFlags); err != nil {
		return nil, err
	}
	r.task, _ = findTask(tasks, ctx.Selected().Name)
	if slices.ContainsFunc(ctx.Flags(), named("shards")) {
		r.widen = "--shards"
	}
	for _, f := range ctx.Flags() {
		if file := f.Tag.Get("replaces"); file != "" && !f.Target.IsZero() && moreFlags != nil {
			return nil, fmt.Errorf("a sweep takes no --%s, since its runs need the same input: train once, and give --%s the file in that run's inputs folder", f.Name, file)
		}
	}
	var continued string
	if r.ResumeIfExists {
		continued = r.Out
	}
	if err := fetch(r.trainer, continued); err != nil {
		return nil, err
	}
	seeds := slices.DeleteFunc(ctx.Flags(), func(f *kong.Flag) bool { return !named("seed", "scenario-seed")(f) })
	r.config, r.inputs, err = config.Record(r.task.Name, append(seeds, ctx.Selected().Flags...))
	return r, err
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
		configs, preset = append(configs, file), cmp.Or(preset, file.Value("preset"))
	}
	if text, ok := t.Presets[preset]; ok {
		c, err := config.Parse("the preset", []byte(text))
		return append([]*config.Config{c}, configs...), err
	}
	return configs, nil
}

func resumption(tasks []task.Task, ctx *kong.Context, dir string, machine Machine, program bridge.Program) (*request, error) {
	for _, name := range []string{"seed", "scenario-seed", "config", "out", "resume-if-exists"} {
		if given(ctx, name) != nil {
			return nil, fmt.Errorf("resume takes no --%s: a run keeps its settings and its folder", name)
		}
	}
	if err := runfolder.Require(dir); err != nil {
		return nil, err
	}
	if _, err := runConfig(dir, ctx.Model.Children...); err != nil {
		return nil, err
	}
	r, err := understand(tasks, []string{"--config", filepath.Join(dir, runfolder.Config)})
	if err != nil {
		return nil, err
	}
	r.Machine, r.resume = machine, dir
	return r, r.resumeWith(program)
}

// withTask loads any config file, and puts a command first in the arguments: the
// one that they name, or else the config's task, or else the default.
func withTask(tasks []task.Task, args []string) (_ []string, file *config.Config, err error) {
	name, at := tasks[0].Name, -1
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
			if name = cmp.Or(file.Task, name); file.Task != "" {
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

func named(names ...string) func(*kong.Flag) bool {
	return func(f *kong.Flag) bool { return slices.Contains(names, f.Name) }
}
