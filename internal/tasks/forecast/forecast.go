// Package forecast is the task of forecasting demand with FedBi-GRU: across
// simulated slices, across files on one machine, or across sites that keep
// their rows to themselves.
package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name = "forecast"

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Forecast demand with a bidirectional GRU, federated across slices or sites.",
	Defaults: kong.Vars{"gru_hidden": "16", "gru_reads": "12", "gru_tuning_gain": "0.05"},
	Presets: map[string]string{
		"paper": "{framing: plain, hidden: 32, horizon: 1, decay: 0, anneal: false, personal: false, learning-rate: 0.001}",
		"benchmark": "{framing: raw, hidden: 32, horizon: 1, decay: 0, anneal: false, personal: false, learning-rate: 0.001," +
			" rounds: 40, local-windows: 2048, waves: true, retrain: false}",
	},
	Trainer:   func() task.Trainer { return new(trainer) },
	Evaluator: func() task.Evaluator { return new(evaluator) },
	Server:    func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "forecast", Help: "Forecast a series' next rows, its peaks or when it will pass a capacity, as CSV.",
		New: func() task.Action { return new(predict) },
	}},
	Workers:      task.Workers{name: Workers[name], privateKind: task.Worker[private]},
	Functions:    []calls.Service{training, tuning, validating, scoring, tallying},
	Alternatives: alternatives,
	Host:         func() task.Host { return new(host) },
}

// Workers are what an actor needs for the jobs of Federate.
var Workers = task.Workers{name: task.Worker[simulated]}

// FineTuning is what it needs for the calls of Federate, if there are several clients.
var FineTuning calls.Service = tuning

type trainer struct {
	scenario `embed:""`
	Preset   string         `default:"default" enum:"default,paper,benchmark" help:"paper is our reimplementation of the paper's method, and benchmark the workload that speed is measured on."`
	Model    bigru.Settings `embed:"" group:"Training"`

	Federation struct {
		Clients    int           `placeholder:"N" help:"Train on this many sites, which bring their own data. The first round waits for them."`
		Quorum     int           `placeholder:"N" help:"Fewest sites whose round counts. Default: half of a round's, and with secure aggregation at least 3."`
		Deadline   time.Duration `default:"30s" help:"Longest that a round waits for a site."`
		RoundEvery time.Duration `placeholder:"5m" help:"Least time between the starts of two rounds."`
	} `embed:"" group:"A true federation"`

	Privacy privacyFlags `embed:"" group:"Privacy"`
}

func (*trainer) Help() string {
	return `Examples:

  learner forecast --slices 8
  learner forecast --data vm-*.csv --columns cpu,memory --out my-forecast
  learner forecast --clients 3 --workers 0 --listen 127.0.0.1:4222 --out my-federation`
}

func (t *trainer) Sites() int { return t.Federation.Clients }

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	f := &t.Federation
	if f.Clients != 0 {
		half := (min(f.Clients, t.Model.Sample) + 1) / 2
		if t.Privacy.SecureAggregation {
			half = max(half, leastMasked)
		}
		f.Quorum = cmp.Or(f.Quorum, half)
		if t.Files.given() || t.ClientBy != "" {
			return errors.New("with --clients the learner sees no rows: give --data and the flags for reading it to each site's actor")
		}
		if t.Model.Framing != "relative" && t.Model.Columns == 0 {
			return fmt.Errorf("the %s framing needs --column-count in a true federation", t.Model.Framing)
		}
		if err := t.Model.Check(); err != nil {
			return err
		}
		err := validate.First(
			validate.Between("--clients", f.Clients, 1, 4096),
			t.Privacy.checkSites(t.Model, f.Clients, f.Quorum),
			validate.Between("--quorum", f.Quorum, 1, min(f.Clients, t.Model.Sample)),
			validate.Between("--deadline", f.Deadline, 100*time.Millisecond, 24*time.Hour),
			validate.Between("--round-every", f.RoundEvery, 0, 30*24*time.Hour))
		if err != nil {
			return err
		}
		return checkModel(t.Model, f.Clients, "")
	}
	if t.Model.Online || f.Quorum != 0 || f.RoundEvery != 0 {
		return errors.New("--online, --quorum and --round-every are for a true federation, which needs --clients")
	}
	if err := validate.First(t.Model.Check(), t.scenario.Prepare(seeds, log)); err != nil {
		return err
	}
	if t.Model.Framing != "relative" {
		t.Model.Columns = len(t.roster.Client(0).Columns)
	}
	simulation := &bigru.Simulation{Settings: t.Model, Roster: t.roster}
	if err := simulation.Check(); err != nil {
		return err
	}
	return validate.First(CheckSizes(simulation, ""), t.checkTable(t.Model), t.Privacy.checkBudget(t.Model, t.roster.Len()))
}

// Keep implements task.Keeper.
func (t *trainer) Keep(run *task.Run) error { return t.keep(run) }

func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	s := &saved{Method: "fedbi-gru", Training: t.Model, Seed: run.Seed, Reading: t.Files.Options, ClientBy: t.ClientBy}
	if t.Preset == "paper" {
		s.Method = "paper"
	}
	s.deployed = s.Method
	if t.Preset == "default" {
		s.Choices = choices{}
	}
	if t.Sites() != 0 {
		if err := t.federateSites(ctx, run, s); err != nil {
			return nil, err
		}
		return s.file()
	}
	if t.Privacy.Epsilon != nil {
		if err := t.trainPrivately(ctx, run, s); err != nil {
			return nil, err
		}
		return s.file()
	}
	simulation := &bigru.Simulation{Settings: t.Model, Seed: run.Seed, Roster: t.roster}
	method, err := simulate(ctx, run, "", simulation)
	if err != nil {
		return nil, err
	}
	run.Steps += method.Spent.Windows
	s.Spent = method.Spent

	ctx, end := calls.Show(ctx, "fine-tuning, and picking each series' method", 0)
	defer end()
	err = calls.All(
		func() error {
			if t.Preset != "default" {
				return nil
			}
			return s.pick(ctx, &t.roster)
		},
		func() (err error) {
			s.Forecaster, err = fineTune(ctx, simulation, method.Server.Weights, simulation.All())
			return err
		},
	)
	if err != nil {
		return nil, err
	}
	return s.file()
}

// Federate trains a forecaster across some clients, as an earlier stage of
// another task's run. That task needs Workers, and FineTuning, among its own.
func Federate(ctx context.Context, run *task.Run, stage string, clients []bigru.Client, settings bigru.Settings) (*bigru.Forecaster, error) {
	simulation := &bigru.Simulation{Settings: settings, Seed: run.Seed}
	simulation.Roster.Given = clients
	method, err := simulate(ctx, run, stage, simulation)
	if err != nil {
		return nil, err
	}
	return fineTune(ctx, simulation, method.Server.Weights, simulation.All())
}
