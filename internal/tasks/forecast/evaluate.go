package forecast

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// evaluator is the flags of "policy eval".
type evaluator struct {
	scenario `embed:""`
	Steps    int `default:"1" group:"The closing table" help:"How many steps ahead each test row is forecast."`
}

// Prepare implements task.Evaluator.
func (e *evaluator) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.Between("--steps", e.Steps, 1, mostSteps); err != nil {
		return err
	}
	e.ahead = e.Steps
	return e.scenario.Prepare(seeds, log)
}

// steps returns how far ahead the table looks.
func (s *scenario) steps() int { return max(s.ahead, 1) }

// A method forecasts each test row of a client.
type method struct {
	name    string
	predict func(c *forecast.Client) ([]bigru.Forecast, error)
}

// methodOf returns one of a policy's, so many steps ahead.
func methodOf(policy *saved, name string, steps int) method {
	var levels []float64
	if name == pastWeeks || classicNamed(name) == nil && policy.hasQuantiles() {
		levels = []float64{forecast.Quantile}
	}
	return method{name: name, predict: func(c *forecast.Client) ([]bigru.Forecast, error) {
		p, err := newPanel(policy, c, name)
		if err != nil {
			return nil, err
		}
		return parallel.Map(forecast.Span(0, len(c.Columns)), func(j int) bigru.Forecast {
			paths := p.subject(j).source(name).Backtest(c.Train, c.Rows(), steps, levels)
			return bigru.Forecast{Median: paths.Median, Upper: slices.Concat(paths.Quantiles...)}
		}), nil
	}}
}

// learned returns a forecaster as a method.
func learned(name string, f *bigru.Forecaster, steps int) method {
	const model = "learned"
	m := methodOf(&saved{Method: model, Forecaster: f}, model, steps)
	m.name = name
	return m
}

// modelMethods returns the model, what is served, and the model without fine-tuning, unless those are the same.
func modelMethods(policy *saved, steps int) []method {
	methods := []method{methodOf(policy, policy.Method, steps)}
	if policy.Choices != nil {
		methods = append(methods, methodOf(policy, served, steps))
	}
	if policy.tuned() {
		methods = append(methods, methodOf(policy, shared, steps))
	}
	return methods
}

// classicMethods returns the baselines, one step ahead.
func classicMethods() []method { return classicsAhead(1) }

func classicsAhead(steps int) (methods []method) {
	for _, b := range classics {
		methods = append(methods, methodOf(&saved{}, b.name, steps))
	}
	return methods
}

// Evaluate implements task.Evaluator.
func (s *scenario) Evaluate(ctx context.Context, file *policyfile.File) (*report.Table, error) {
	policy, err := load(file)
	if err != nil {
		return nil, err
	}
	if err := policy.Forecaster.Architecture.Reaches(s.steps()); err != nil {
		return nil, err
	}
	if s.rowsAreAtSites(policy) {
		if s.steps() > 1 {
			return nil, errors.New("the sites of a true federation report only one step ahead: for --steps, name a site's folder, or give --data")
		}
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
	if policy.Forecaster.Architecture.Horizon > 1 {
		leads, err := s.leadCard(ctx, policy)
		if err != nil {
			return nil, err
		}
		table.Details.Details = leads.table()
		table.Verdict.Also = leads.verdict()
	}
	if policy.Choices != nil {
		table.Verdict.Deployed = "Where another method forecasts a series better than the deployed one, it serves that series."
	}
	if s.own != nil {
		table.Rows[len(table.Rows)-1].Settings = s.own.Name
	}
	if s.overlapsTraining(policy.Forecaster) {
		table.Title = card.title("rows that it partly trained on")
		table.Verdict.Caution = "The test rows start before the training rows ended, which flatters the model: move --test-from."
	}
	return table, nil
}

// leadCard scores the leads once, for the table and the pictures.
func (s *scenario) leadCard(ctx context.Context, policy *saved) (*leadCard, error) {
	if s.leads != nil {
		return s.leads, nil
	}
	card, err := scoreLeads(ctx, policy, parallel.Map(s.scored(), s.roster.Client))
	if err != nil {
		return nil, err
	}
	s.leads = card
	return card, nil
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
	return len(policy.Forecaster.Members) == 0 && len(s.Files.Data) == 0 && !policy.Privacy.Simulated
}

// match gives a client and the member that was trained on it one name, so that it gets its fine-tuned weights.
func (s *scenario) match(f *bigru.Forecaster) {
	if isLabel(s.ClientBy) { // whose clients have their names from the rows
		return
	}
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
	methods := modelMethods(policy, s.steps())
	last := classicsAhead(s.steps())
	if s.own != nil {
		own, err := s.playOwn(ctx, clients, scored)
		if err != nil {
			return nil, err
		}
		last = append(last, own)
	}
	if s.Retrain && (policy.Privacy.Epsilon == 0 || policy.AtSite) { // or they would differ from the model by its noise too
		simulation := &bigru.Simulation{Settings: policy.Training, Seed: policy.Seed, Roster: s.roster}
		if err := simulation.Check(); err != nil {
			return nil, errors.Join(err, errors.New("--no-retrain leaves out the ablations that would train on it"))
		}
		methods = append(methods, s.retrain(ctx, simulation, policy)...)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	card, err := score(clients, append(methods, last...))
	if err != nil {
		return nil, err
	}
	card.steps = s.steps()
	for i, c := range clients {
		card.nameSuspects(c, s.grid(scored[i]))
	}
	return card, nil
}

// retrain trains the ablations that need it, with the model's own settings and
// fine-tuning. A site has only its own rows, and so can only train alone.
func (s *scenario) retrain(ctx context.Context, both *bigru.Simulation, policy *saved) []method {
	scored := s.scored()
	forwards := &bigru.Simulation{Settings: both.Settings, Seed: both.Seed, Roster: both.Roster}
	forwards.Settings.OneWay = true
	trainPooled := func() method { return learned(pooled, both.Forecaster(ctx, both.Pooled(ctx), scored), s.steps()) }
	trainOneWay := func() method {
		return learned(oneWay, forwards.Forecaster(ctx, forwards.Federated(ctx), scored), s.steps())
	}
	trainAlone := func() method {
		own := map[string]method{}
		for i, f := range parallel.Map(scored, func(i int) *bigru.Forecaster { return both.Forecaster(ctx, both.Alone(ctx, i), []int{i}) }) {
			own[both.Roster.Client(scored[i]).Name] = learned(alone, f, s.steps())
		}
		return method{name: alone, predict: func(c *forecast.Client) ([]bigru.Forecast, error) { return own[c.Name].predict(c) }}
	}
	switch {
	case policy.AtSite:
		return []method{trainAlone()}
	case s.trainedAlone(policy):
		return []method{learned(alone, policy.Forecaster, s.steps()), trainOneWay(), learned(pooled, policy.Forecaster, s.steps())}
	}
	trainings := []func() method{trainPooled, trainOneWay, trainAlone} // the first keeps one core busy the longest
	methods := parallel.Map(trainings, func(train func() method) method { return train() })
	slices.Reverse(methods)
	return methods
}

// trainedAlone reports whether the model was trained on the one client's training rows and no others.
func (s *scenario) trainedAlone(policy *saved) bool {
	f := policy.Forecaster
	if len(f.Members) != 1 || s.roster.Len() != 1 {
		return false
	}
	c := s.roster.Client(0)
	trained := func(column forecast.Column) bool { return f.TrainedThrough(column.Values) == c.Train }
	return slices.Equal(f.Members[0].Columns, c.Names()) && slices.ContainsFunc(c.Columns, trained)
}
