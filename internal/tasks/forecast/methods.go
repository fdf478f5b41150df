package forecast

import (
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// The names of methods, but for the model's own.
const (
	anyModel = "model"  // whatever the table calls it
	served   = "served" // each series by the method that is chosen for it

	linear    = "linear"
	seasonal  = "seasonal"
	weekly    = "weekly"
	pastWeeks = "past-weeks"
	yardstick = "persistence" // which ratios are to

	// The ablations of the model.
	shared = "shared"
	alone  = "alone"
	oneWay = "one-way"
	pooled = "pooled"
)

// A classic is a baseline that needs no weights.
type classic struct {
	name     string
	baseline forecast.Baseline
}

// classics are in every table.
var classics = []classic{
	{name: linear, baseline: forecast.Linear},
	{name: seasonal, baseline: forecast.Seasonal},
	{name: weekly, baseline: forecast.Weekly},
	{name: pastWeeks, baseline: forecast.PastWeeks(medianLevel)},
	{name: yardstick, baseline: forecast.Persistence},
}

func classicNames() (names []string) {
	for _, b := range classics {
		names = append(names, b.name)
	}
	return names
}

const medianLevel = 0.5

// alternatives are the methods that can serve in the model's place.
var alternatives = []string{shared, linear, seasonal, weekly, pastWeeks, yardstick}

// classicNamed returns nil for any other method.
func classicNamed(name string) *classic {
	if i := slices.IndexFunc(classics, func(b classic) bool { return b.name == name }); i >= 0 {
		return &classics[i]
	}
	return nil
}

// A panel is some of a policy's methods, set up for one client.
type panel struct {
	policy        *saved
	client        *forecast.Client
	model, shared *bigru.Predictor // nil if they are not needed
}

// newPanel sets up what the named methods need.
func newPanel(policy *saved, c *forecast.Client, methods ...string) (p *panel, err error) {
	p = &panel{policy: policy, client: c}
	if slices.Contains(methods, served) {
		methods = append(slices.Clip(methods), policy.Method, policy.deployed)
		for _, choices := range policy.Choices[c.Name] {
			methods = append(methods, choices...)
		}
	}
	if slices.Contains(methods, policy.Method) {
		if p.model, err = policy.Forecaster.Predictor(c); err != nil {
			return nil, err
		}
	}
	if slices.Contains(methods, shared) {
		p.shared, err = policy.Forecaster.Shared().Predictor(c)
	}
	return p, err
}

// A subject is one column before a panel. It is for one goroutine.
type subject struct {
	*panel
	index  int
	replay *forecast.Replay
}

func (p *panel) subject(column int) *subject {
	return &subject{panel: p, index: column, replay: forecast.NewReplay(p.client.Columns[column])}
}

// source returns a method as the table has it.
func (s *subject) source(method string) forecast.Source {
	switch method {
	case served:
		return s.chooser().Serve
	case pastWeeks:
		return forecast.PastWeeksSource(s.client, s.replay)
	}
	return s.contender(method).Source
}

// backtest forecasts each test row from so many steps before, with the upper quantile if the table has the method's.
func (s *subject) backtest(method string, steps int) bigru.Forecast {
	var levels []float64
	if s.policy.hasUpper(method) {
		levels = []float64{forecast.Quantile}
	}
	paths := s.source(method).Backtest(s.client.Train, s.client.Rows(), steps, levels)
	return bigru.Forecast{Median: paths.Median, Upper: slices.Concat(paths.Quantiles...)}
}

// contender returns a method as it serves, with quantiles that are calibrated.
func (s *subject) contender(method string) forecast.Contender {
	if b := classicNamed(method); b != nil {
		return forecast.Contender{Name: method, Source: b.baseline.Source(s.client, s.replay)}
	}
	predictor := s.model
	if method == shared {
		predictor = s.shared
	}
	return forecast.Contender{Name: method, Source: func(q forecast.Query) forecast.Paths { return predictor.Paths(s.index, q) }}
}

// chooserAmong returns one whose contenders are the model, the baselines that cost next to nothing, and some others.
func (s *subject) chooserAmong(others ...string) *forecast.Chooser {
	c := &forecast.Chooser{Series: s.replay, Bands: forecast.Bands(s.policy.Forecaster.Architecture.Horizon)}
	for _, name := range slices.Concat([]string{s.policy.Method, yardstick, seasonal, weekly, pastWeeks}, others) {
		if c.Index(name) < 0 {
			c.Contenders = append(c.Contenders, s.contender(name))
		}
	}
	return c
}

// chooser returns the one that serves the column. Methods that must be fitted or run anew
// contend only if they won in training.
func (s *subject) chooser() *forecast.Chooser {
	column := s.client.Columns[s.index]
	prior, validated := s.policy.Choices[s.client.Name][column.Name]
	c := s.chooserAmong(append(slices.Clip(prior), s.policy.deployed)...)
	c.Trained = s.policy.Forecaster.TrainedThrough(column.Values)
	c.Prior = make([]int, len(c.Bands)) // the model, for leads that validation could not judge
	if !validated {
		c.Prior = slices.Repeat([]int{c.Index(s.policy.deployed)}, len(c.Bands))
	}
	for band, name := range prior {
		c.Prior[band] = c.Index(name)
		c.Validated = c.Bands[band].Last
	}
	return c
}
