// Package migration is the task of moving VNFs ahead of demand: FedBi-GRU across
// the chains' slices, then DPPO on its forecasts, set beside tuned baselines.
package migration

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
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

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Move VNFs ahead of forecast demand, to save energy and balance load.",
	Defaults: kong.Vars{
		"steps": "393216", "envs": "16", "horizon": "256", "hidden": "32,32", "epochs": "3", "minibatch": "1024",
		"learning_rate": "0.015", "entropy": "0.005", "discount": "0.9", "gae_lambda": "0.7", "dppo": "true", "global_step": "4",
	},
	Presets:     map[string]string{"paper": "{steps: 4194304, hidden: [64, 64], learning-rate: 0.002, global-step: 2, entropy: 0.01}"},
	Trainer:     func() task.Trainer { return new(trainer) },
	Evaluator:   func() task.Evaluator { return new(scenario) },
	Environment: func() task.Environment { return new(scenario) },
	Server:      func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "migrate", Help: "Print each slot's hosts, a line of JSON, chosen from the traffic before it.",
		New: func() task.Action { return new(migrate) },
	}},
	Workers:      workers(),
	Alternatives: []string{noForecast, noLearning, localSearch, thresholds, never},
}

func workers() task.Workers {
	w := task.Workers{name: task.Worker[task.PPOSpec[*migration.Simulator]], paperKind: task.Worker[task.PPOSpec[*migration.PaperSimulator]]}
	maps.Copy(w, forecasting.Workers)
	return w
}

type trainer struct {
	scenario `embed:""`
	Preset   string         `default:"default" enum:"default,paper" help:"paper is our reimplementation of the paper's method: a threshold trigger, and a penalty for infeasible actions."`
	Band     migration.Band `embed:"" prefix:"band-"`
	Ablation bool           `default:"true" negatable:"" help:"Train a second policy without the forecast, for the table."`
	HoldBack float64        `default:"0.125" help:"Share of the slots before the test that nothing is trained or tuned on, and that pick the method to deploy. At 0, training slots pick it."`
	PPO      ppo.Settings   `embed:"" group:"PPO"`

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
	if err := validate.First(t.PPO.Check(), t.PPO.RefuseRecurrent(name), t.Band.Check(), validate.Between("--hold-back", t.HoldBack, 0, 0.5)); err != nil {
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

// validationSlots bounds the slots on which the method to deploy is picked: a week of five minutes.
const validationSlots = 2016

// trainingSlots are those before the test, less the ones that are held back. Traffic too short to spare any keeps them all.
func (t *trainer) trainingSlots() int {
	held := min(int(t.HoldBack*float64(t.test)), validationSlots)
	if held < leastTest || t.test-held < forecast.MinRows {
		return t.test
	}
	return t.test - held
}

// Train reads no slot from the first test slot on.
func (t *trainer) Train(ctx context.Context, run *task.Run) (_ *policyfile.File, err error) {
	m := t.model
	measured := t.traffic.Before(t.trainingSlots())
	traffic := measured.Believed()
	if t.forecaster == nil {
		clients, _ := t.slices(measured)
		if t.forecaster, err = forecasting.Federate(ctx, run, "forecaster", clients, t.FedGRU); err != nil {
			return nil, err
		}
	}
	forecast, err := t.forecast(ctx, t.forecaster.Trusting(), traffic, 0)
	if err != nil {
		return nil, err
	}

	run.Display.Log.Info("tuning the baselines, on training slots")
	s := saved{
		Forecaster: t.forecaster,
		Cost:       t.Cost,
		Timing:     m.Timing,
		Failed:     len(m.Failures) > 0,
		TestFrom:   t.test,
		TrainedOn:  fingerprint(t.traffic.Before(t.test)),
		Problem:    fingerprint(m.Problem),
		PolicySeed: run.Seed,
		ReLU:       t.PPO.ReLU,
		Step:       t.grid.Step,
		MaxDelay:   t.MaxDelay,
		Seed:       t.seed,
		Ablation:   t.Ablation,
		Older:      m.TunePersistence(ctx, traffic),
	}
	persistence := migration.Persistence(traffic, s.Older)
	s.Forecast = m.TuneSearch(ctx, traffic, forecast)
	s.Persistence = m.TuneSearch(ctx, traffic, &persistence)
	s.Thresholds = m.TuneThresholds(ctx, traffic, forecast)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if t.Preset == "paper" {
		s.Paper = &paper{Band: t.Band, Servers: m.Servers()}
	}

	tensors := t.forecaster.Tensors()
	if t.Ablation {
		policy, err := t.learn(ctx, run, noForecast, &persistence, s.Persistence)
		if err != nil {
			return nil, err
		}
		for _, tensor := range policy.Tensors() {
			tensor.Name = noForecast + "." + tensor.Name
			tensors = append(tensors, tensor)
		}
	}
	policy, err := t.learn(ctx, run, "", forecast, s.Forecast)
	if err != nil {
		return nil, err
	}
	file, err := policyfile.New(name, slices.Concat(tensors, policy.Tensors()), s)
	if err != nil {
		return nil, err
	}
	file.Deployed = s.title()
	if s.Paper == nil {
		file.Deployed, err = t.winner(ctx, file)
	}
	return file, err
}

// winner picks the method to deploy, on the slots that were held back or, without any, on the last ones of training.
func (t *trainer) winner(ctx context.Context, file *policyfile.File) (string, error) {
	trained, err := load(file)
	if err != nil {
		return "", err
	}
	validation := t.scenario
	validation.traffic = t.traffic.Before(t.test)
	validation.test = t.trainingSlots()
	if validation.test == t.test {
		validation.test = max(t.test-validationSlots, 1)
	}
	contest, err := validation.contest(ctx, deployable(validation.methods(ctx, trained)))
	if err != nil {
		return "", err
	}
	return contest.Winner(), nil
}

func (t *trainer) learn(ctx context.Context, run *task.Run, stage string, o *migration.Outlook, tuning migration.Tuning) (*ppo.Policy, error) {
	problem := t.model.Problem
	problem.Failures = problem.Failures.Before(t.trainingSlots())
	traffic := t.traffic.Before(t.trainingSlots()).Believed()
	if t.Preset == "paper" {
		simulator := &migration.PaperSimulator{Replay: migration.Replay{Problem: problem, Traffic: traffic, Outlook: *o}, Band: t.Band}
		return task.TrainPPOStage(ctx, run, stage, paperKind, simulator, t.PPO)
	}
	simulator := &migration.Simulator{Replay: migration.Replay{Problem: problem, Traffic: traffic, Outlook: *o}, Tuning: tuning}
	return task.TrainPPOStage(ctx, run, stage, name, simulator, t.PPO)
}
