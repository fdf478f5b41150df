// Package migration is the task of moving VNFs ahead of demand: FedBi-GRU across
// the chains' slices, then a search with a learned worth, or DPPO, on its forecasts, set beside tuned baselines.
package migration

import (
	"fmt"
	"maps"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	forecasting "github.com/troupe/troupe/internal/tasks/forecast"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

const (
	name      = "migration"
	paperKind = "migration-paper"
)

var defaults = kong.Vars{
	"steps": "393216", "envs": "16", "horizon": "256", "hidden": "32,32", "epochs": "3", "minibatch": "1024",
	"learning_rate": "0.015", "entropy": "0.005", "discount": "0.9", "gae_lambda": "0.7", "dppo": "true", "global_step": "4",
}

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Move VNFs ahead of forecast demand, to save energy and balance load.",
	Defaults:    defaults,
	Presets:     map[string]string{"paper": "{agent: dppo, steps: 4194304, hidden: [64, 64], learning-rate: 0.002, global-step: 2, entropy: 0.01}"},
	Trainer:     func() task.Trainer { return new(trainer) },
	Evaluator:   func() task.Evaluator { return new(scenario) },
	Environment: func() task.Environment { return new(scenario) },
	Server:      func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "migrate", Help: "Print each slot's hosts, a line of JSON, chosen from the traffic before it.",
		New: func() task.Action { return new(migrate) },
	}},
	Workers:      workers(),
	Functions:    append([]calls.Service{forecasting.FineTuning, backtesting, playing}, migration.Functions...),
	Alternatives: []string{noForecast, noLearning, localSearch, thresholds, never},
}

func workers() task.Workers {
	w := task.Workers{name: task.Worker[task.PPOSpec[*migration.Simulator]], paperKind: task.Worker[task.PPOSpec[*migration.PaperSimulator]]}
	w[lessonKind] = task.Worker[lessonSpec]
	maps.Copy(w, forecasting.Workers)
	return w
}

type trainer struct {
	scenario `embed:""`
	Preset   string         `default:"default" enum:"default,paper" help:"paper is our reimplementation of the paper's method: a threshold trigger, and a penalty for infeasible actions."`
	Learning agentFlags     `embed:""`
	Band     migration.Band `embed:"" prefix:"band-"`
	Ablation bool           `default:"true" negatable:"" help:"Train a second policy without the forecast, for the table."`
	HoldBack float64        `default:"0.125" help:"Share of the slots before the test that nothing is trained or tuned on, and that pick the method to deploy. At 0, training slots pick it."`
	PPO      ppo.Settings   `embed:"" group:"PPO, for --agent dppo"`

	Forecaster config.Policy  `placeholder:"RUN" group:"The forecaster" help:"Use the forecaster of this forecast or migration run, instead of training one."`
	FedGRU     bigru.Settings `embed:"" prefix:"forecast-" group:"The forecaster"`

	forecaster *bigru.Forecaster
}

func (*trainer) Help() string {
	return `Examples:

  learner migration
  learner migration --network Geant2012.graphml
  learner migration --network geant.xml --traffic geant-matrices
  learner migration --network net.json --chains chains.jsonl --traffic traffic.csv --out my-migration`
}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.First(t.PPO.Check(), t.PPO.RefuseRecurrent(name), t.checkAgent(), t.Band.Check(), validate.Between("--hold-back", t.HoldBack, 0, 0.5)); err != nil {
		return err
	}
	if err := t.scenario.Prepare(seeds, log); err != nil {
		return err
	}
	if t.test < forecast.MinRows {
		return fmt.Errorf("%s has %d slots to train on, and needs at least %d", t.grid.Name, t.test, forecast.MinRows)
	}
	if err := t.checkSizes(); err != nil {
		return err
	}
	if t.Forecaster.Path != "" {
		return t.reuse(log)
	}
	if t.FedGRU.Framing != "relative" {
		return errNoQuantile
	}
	clients, _ := t.slices(t.traffic.Before(t.trainingSlots()))
	simulation := &bigru.Simulation{Settings: t.FedGRU, Roster: forecast.Roster{Given: clients}}
	if err := simulation.Check(); err != nil {
		return err
	}
	return forecasting.CheckSizes(simulation, "forecast-")
}

// reuse loads the forecaster of another run, which may not have seen the test slots.
func (t *trainer) reuse(log hclog.Logger) error {
	file, err := policyfile.Decode(t.Forecaster.Text)
	if err == nil {
		t.forecaster, err = loadForecaster(file)
	}
	if err != nil {
		return fmt.Errorf("--forecaster: %s: %w", t.Forecaster.Path, err)
	}
	var seen int
	clients, _ := t.slices(t.traffic)
	for _, c := range clients {
		for _, column := range c.Columns {
			seen = max(seen, t.forecaster.TrainedThrough(column.Values))
		}
	}
	if seen <= t.test {
		return nil
	}
	if t.TestFrom != "" || t.traffic.Slots()-seen < leastTest {
		return fmt.Errorf("the forecaster was trained on this traffic up to slot %d, and the test starts at %d: give both the same --test-from", seen-1, t.test)
	}
	log.Info("the test starts later, where the forecaster's training ended", "slot", seen)
	t.test = seen
	return nil
}

// Keep implements task.Keeper.
func (t *trainer) Keep(run *task.Run) error { return t.keep(run) }
