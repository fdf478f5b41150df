package migration

import (
	"cmp"
	"context"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/store/policyfile"
	forecasting "github.com/troupe/troupe/internal/tasks/forecast"
	"github.com/troupe/troupe/internal/tasks/task"
)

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
	if err := t.checkCheckpoints(run); err != nil {
		return nil, err
	}
	measured := t.traffic.Before(t.trainingSlots())
	if t.forecaster == nil {
		clients, _ := t.slices(measured)
		if t.forecaster, err = forecasting.Federate(ctx, run, "forecaster", clients, t.FedGRU); err != nil {
			return nil, err
		}
	}
	model := t.model.Before(measured.Slots())
	traffic := measured.Believed()
	forecast, rules, err := t.tuneRules(ctx, model, traffic)
	if err != nil {
		return nil, err
	}
	s := t.settings(run, rules)

	persistence := migration.Persistence(traffic, rules.Older)
	blind, err := t.tuneSearch(ctx, run, localSearch, model.NewLesson(traffic, &persistence, t.searchTrials(), run.Seed))
	if err != nil {
		return nil, err
	}
	seeing, err := t.tuneSearch(ctx, run, noLearning, model.NewLesson(traffic, forecast, t.searchTrials(), run.Seed))
	if err != nil {
		return nil, err
	}
	s.Persistence = blind.tuning
	s.Persistence.Ahead = 0 // which means nothing where later slots are expected to be like the next
	s.Forecast = seeing.tuning

	tensors := t.forecaster.Tensors()
	if t.Ablation {
		policy, err := t.learn(ctx, run, noForecast, blind, t.searchTrials())
		if err != nil {
			return nil, err
		}
		for _, tensor := range policy {
			tensor.Name = noForecast + "." + tensor.Name
			tensors = append(tensors, tensor)
		}
	}
	policy, err := t.learn(ctx, run, "", seeing, t.trials())
	if err != nil {
		return nil, err
	}
	file, err := policyfile.New(name, slices.Concat(tensors, policy), s)
	if err != nil {
		return nil, err
	}
	if s.Paper != nil {
		file.Deployed = s.title()
		return file, nil
	}
	file.Deployed, err = t.winner(ctx, file)
	return file, err
}

// checkCheckpoints refuses a run of the first release whose settings have been changed, before its searches are tuned and written.
func (t *trainer) checkCheckpoints(run *task.Run) error {
	if t.Learning.Agent != dppoAgent {
		return nil
	}
	shape := migration.Shape
	if t.Preset == "paper" {
		shape = migration.PaperShape(t.model.Servers())
	}
	return cmp.Or(task.CheckPPOStage(run, noForecast, shape, t.PPO), task.CheckPPOStage(run, "", shape, t.PPO))
}

func (t *trainer) searchTrials() int { return (t.trials() + 2) / 3 }

// tuneRules forecasts the training slots, and tunes the baselines' rules on them.
func (t *trainer) tuneRules(ctx context.Context, model *migration.Model, traffic migration.Traffic) (*migration.Outlook, migration.Rules, error) {
	ctx, end := calls.Show(ctx, "tuning the baselines", 0)
	defer end()
	forecast, err := t.backtest(ctx, t.forecaster, model.Problem, traffic)
	if err != nil {
		return nil, migration.Rules{}, err
	}
	rules, err := model.TuneRules(ctx, traffic, forecast)
	return forecast, rules, err
}

// settings returns the policy file's, but for the searches' tunings.
func (t *trainer) settings(run *task.Run, rules migration.Rules) saved {
	m := t.model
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
		Worth:      t.Learning.Agent == worthAgent,
		Ablation:   t.Ablation,
		Older:      rules.Older,
		Thresholds: rules.Thresholds,
	}
	if t.Preset == "paper" {
		s.Paper = &paper{Band: t.Band, Servers: m.Servers()}
	}
	return s
}

// A tunedSearch is a lesson that has been taught, and what came of it.
type tunedSearch struct {
	lesson *migration.Lesson
	dials  []float64
	tuning migration.Tuning
}

func (t *trainer) tuneSearch(ctx context.Context, run *task.Run, stage string, lesson *migration.Lesson) (*tunedSearch, error) {
	dials, err := teach(ctx, run, stage, lesson)
	if err != nil {
		return nil, err
	}
	tuning, _ := lesson.Dials(dials)
	if t.Learning.Agent == dppoAgent {
		tuning = t.model.Before(lesson.Traffic.Slots()).ForPolicy(ctx, lesson.Traffic, &lesson.Outlook, tuning)
	} else {
		tuning.Thorough = true // which would double the time of the many trials, but costs a deployment little
	}
	return &tunedSearch{lesson: lesson, dials: dials, tuning: tuning}, context.Cause(ctx)
}

// learn trains a policy on a search's traffic and outlook. Only a worth has trials.
func (t *trainer) learn(ctx context.Context, run *task.Run, stage string, search *tunedSearch, trials int) ([]policyfile.Tensor, error) {
	l := search.lesson
	if t.Learning.Agent == worthAgent {
		dials, err := teach(ctx, run, stage, l.Further(search.dials, trials))
		_, worth := l.Dials(dials)
		return []policyfile.Tensor{policyfile.Vector(worthTensor, worth.Vector())}, err
	}
	model := t.model.Before(l.Traffic.Slots())
	var policy *ppo.Policy
	var err error
	if t.Preset == "paper" {
		simulator := &migration.PaperSimulator{Replay: model.Replay(l.Traffic, &l.Outlook), Band: t.Band}
		policy, err = task.TrainPPOStage(ctx, run, stage, paperKind, simulator, t.PPO)
	} else {
		simulator := &migration.Simulator{Replay: model.Replay(l.Traffic, &l.Outlook), Tuning: search.tuning}
		policy, err = task.TrainPPOStage(ctx, run, stage, name, simulator, t.PPO)
	}
	if err != nil {
		return nil, err
	}
	return policy.Tensors(), nil
}

// winner picks the method to deploy, on the slots that were held back or, without any, on the last ones of training.
func (t *trainer) winner(ctx context.Context, file *policyfile.File) (string, error) {
	trained, err := load(file)
	if err != nil {
		return "", err
	}
	validation := t.scenario
	validation.validating = true
	validation.traffic = t.traffic.Before(t.test)
	validation.test = t.trainingSlots()
	if validation.test == t.test {
		validation.test = max(t.test-validationSlots, 1)
	}
	contest, err := validation.contest(ctx, file, deployable(validation.methods(ctx, trained)))
	if err != nil {
		return "", err
	}
	return contest.Winner(), nil
}
