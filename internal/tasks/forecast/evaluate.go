package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// A method forecasts each test row of a client, one step ahead.
type method struct {
	name    string
	predict func(c *forecast.Client) ([]bigru.Forecast, error)
}

func learned(name string, f *bigru.Forecaster) method {
	return method{name: name, predict: func(c *forecast.Client) ([]bigru.Forecast, error) { return f.Backtest(c, c.Train, 1) }}
}

// The ablations of the model.
const (
	shared = "shared"
	alone  = "alone"
	oneWay = "one-way"
	pooled = "pooled"
)

// modelMethods returns the model and, if that is another, the model without fine-tuning.
func modelMethods(name string, f *bigru.Forecaster) []method {
	methods := []method{learned(name, f)}
	if slices.ContainsFunc(f.Members, func(m bigru.Member) bool { return m.Tuned }) {
		methods = append(methods, learned(shared, f.Shared()))
	}
	return methods
}

// A classic is a baseline that needs no weights.
type classic struct {
	name     string
	baseline forecast.Baseline
}

func (b classic) backtest(c *forecast.Client) ([]bigru.Forecast, error) { return b.ahead(c, 1), nil }

// ahead forecasts each test row from so many steps before.
func (b classic) ahead(c *forecast.Client, steps int) []bigru.Forecast {
	return parallel.Map(c.Columns, func(column forecast.Column) bigru.Forecast {
		return bigru.Forecast{Median: b.baseline.Backtest(c, column, steps)}
	})
}

// yardstick is the method that ratios are to.
const yardstick = "persistence"

// classics are in every table.
var classics = []classic{
	{name: "linear", baseline: forecast.Linear},
	{name: "seasonal", baseline: forecast.Seasonal},
	{name: yardstick, baseline: forecast.Persistence},
}

func classicMethods() []method {
	var methods []method
	for _, b := range classics {
		methods = append(methods, method{name: b.name, predict: b.backtest})
	}
	return methods
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	policy, err := load(file)
	if err != nil {
		return nil, err
	}
	if s.rowsAreAtSites(policy) {
		if s.own != nil {
			return nil, errors.New("the learner of a true federation has no rows to score your method on: name a site's folder, or give --data")
		}
		return policy.sitesTable(), nil
	}
	card, err := s.scorecard(ctx, policy)
	if err != nil {
		return nil, err
	}
	table := card.table(policy, s.roster.Len())
	if s.own != nil {
		table.Rows[len(table.Rows)-1].Settings = s.own.Name
	}
	if s.overlapsTraining(policy.Forecaster) {
		table.Title = card.title("rows that it partly trained on")
		table.Notes[0] = "The test rows start before the training rows ended, which flatters the model: move --test-from. " + table.Notes[0]
	}
	return table, nil
}

func (s *scenario) overlapsTraining(f *bigru.Forecaster) bool {
	for _, c := range s.roster.Given {
		for _, column := range c.Columns {
			if f.TrainedThrough(column.Values) > c.Train {
				return true
			}
		}
	}
	return false
}

// rowsAreAtSites reports whether the run is the learner's of a true federation, and no file was given.
func (s *scenario) rowsAreAtSites(policy *saved) bool {
	return len(policy.Forecaster.Members) == 0 && len(s.Files.Data) == 0
}

// match gives a client and the member that was trained on it one name, so that it gets its fine-tuned weights.
func (s *scenario) match(f *bigru.Forecaster) {
	for i, file := range s.Files.Data {
		if name, found := memberLike(f, file); found && !slices.ContainsFunc(s.roster.Given, func(c forecast.Client) bool { return c.Name == name }) {
			s.roster.Given[i].Name = name
		}
	}
	if len(f.Members) == 1 && s.roster.Len() == 1 {
		f.Members[0].Name = s.roster.Client(0).Name // the one client, whatever its file is now called
	}
}

func (s *scenario) scorecard(ctx context.Context, policy *saved) (*scorecard, error) {
	s.match(policy.Forecaster)
	scored := s.scored()
	clients := parallel.Map(scored, s.roster.Client)
	methods := modelMethods(policy.Method, policy.Forecaster)
	last := classicMethods()
	if s.own != nil {
		own, err := s.playOwn(ctx, clients, scored)
		if err != nil {
			return nil, err
		}
		last = append(last, own)
	}
	if s.Retrain {
		simulation := &bigru.Simulation{Settings: policy.Training, Seed: policy.Seed, Roster: s.roster}
		if err := simulation.Check(); err != nil {
			return nil, errors.Join(err, errors.New("--no-retrain leaves out the ablations that would train on it"))
		}
		methods = append(methods, retrain(ctx, simulation, scored, policy.AtSite)...)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	card, err := score(clients, append(methods, last...))
	if err != nil {
		return nil, err
	}
	for i, c := range clients {
		card.nameSuspects(c, s.grid(scored[i]))
	}
	return card, nil
}

// retrain trains the ablations that need it, with the model's own settings and
// fine-tuning. A site has only its own rows, and so can only train alone.
func retrain(ctx context.Context, s *bigru.Simulation, scored []int, atSite bool) []method {
	forwards := &bigru.Simulation{Settings: s.Settings, Seed: s.Seed, Roster: s.Roster}
	forwards.Settings.OneWay = true
	trainings := []func() method{
		func() method { return learned(pooled, s.Forecaster(ctx, s.Pooled(ctx), scored)) }, // first, as it keeps one core busy the longest
		func() method { return learned(oneWay, forwards.Forecaster(ctx, forwards.Federated(ctx), scored)) },
		func() method {
			own := map[string]*bigru.Forecaster{}
			for i, f := range parallel.Map(scored, func(i int) *bigru.Forecaster { return s.Forecaster(ctx, s.Alone(ctx, i), []int{i}) }) {
				own[s.Roster.Client(scored[i]).Name] = f
			}
			return method{name: alone, predict: func(c *forecast.Client) ([]bigru.Forecast, error) { return learned("", own[c.Name]).predict(c) }}
		},
	}
	if atSite {
		trainings = trainings[2:]
	}
	methods := parallel.Map(trainings, func(train func() method) method { return train() })
	slices.Reverse(methods)
	return methods
}
