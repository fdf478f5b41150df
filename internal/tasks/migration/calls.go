package migration

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/numeric/parallel"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// A portable is a scenario and a policy file, as an actor gets them.
type portable struct {
	Problem  migration.Problem
	Traffic  migration.Traffic
	Step     time.Duration
	Seasons  forecast.Seasons
	Test     int
	Extremes [2]int
	Policy   []byte

	scenario func() *scenario // made when it is first needed, which in a learner with actors is never
	file     *policyfile.File
}

func (s *scenario) portable(file *policyfile.File) *portable {
	return &portable{
		Problem: s.model.Problem, Traffic: s.traffic, Step: s.grid.Step, Seasons: s.seasons,
		Test: s.test, Extremes: s.extremes, Policy: file.Encode(),
	}
}

// Open is called once in each process.
func (p *portable) Open() (err error) {
	p.scenario = sync.OnceValue(func() *scenario {
		return &scenario{
			model: migration.NewModel(p.Problem), traffic: p.Traffic, grid: &series.Table{Step: p.Step}, seasons: p.Seasons,
			test: p.Test, extremes: p.Extremes,
		}
	})
	p.file, err = policyfile.Decode(p.Policy)
	return err
}

// backtesting gives the forecaster's outlook on the training slots.
var backtesting = &calls.Function[portable, struct{}, *migration.Outlook]{
	Name: "migration: forecast the training slots",
	Do: func(ctx context.Context, p *portable, _ struct{}) (*migration.Outlook, error) {
		f, err := loadForecaster(p.file)
		if err != nil {
			return nil, err
		}
		return p.scenario().forecast(ctx, f.Trusting(), p.Traffic, 0)
	},
	Check: func(p *portable, _ struct{}, o *migration.Outlook) error { return o.Check(p.Traffic) },
}

// backtest returns what a forecaster would have said of each slot of some traffic.
func (s *scenario) backtest(ctx context.Context, f *bigru.Forecaster, p migration.Problem, traffic migration.Traffic) (*migration.Outlook, error) {
	file, err := policyfile.New(name, f.Tensors(), saved{Forecaster: f})
	if err != nil {
		return nil, err
	}
	shared := s.portable(file)
	shared.Traffic = traffic
	shared.Problem = p
	return backtesting.With(shared).Call(ctx, struct{}{})
}

// playing plays some methods, by their names, on the test slots. Those of one call share an outlook.
var playing = &calls.Function[portable, []string, []outcome]{
	Name: "migration: play",
	Do: func(ctx context.Context, p *portable, names []string) ([]outcome, error) {
		t, err := load(p.file)
		if err != nil {
			return nil, err
		}
		s := p.scenario()
		if slices.Equal(names, []string{foresight}) {
			foreseen := *s
			model, plan := s.model.Foresight(s.traffic.Believed())
			foreseen.model = model
			return []outcome{foreseen.play(ctx, plan)}, nil
		}
		plans, err := planners(slices.DeleteFunc(s.methods(ctx, t), func(m method) bool { return !slices.Contains(names, m.name) }))
		if err != nil {
			return nil, err
		}
		return parallel.Map(plans, func(plan migration.Planner) outcome { return s.play(ctx, plan) }), nil
	},
	Check: func(p *portable, names []string, outcomes []outcome) error {
		if len(outcomes) != len(names) {
			return fmt.Errorf("%d methods have %d outcomes", len(names), len(outcomes))
		}
		slots := min(p.Traffic.Slots()-p.Test, shownSlots)
		if slices.ContainsFunc(outcomes, func(o outcome) bool { return len(o.Shown.Awake) != slots || len(o.Shown.Watts) != slots }) {
			return fmt.Errorf("an outcome does not show %d slots", slots)
		}
		return nil
	},
}

// playAll returns the outcome of each of a policy file's methods that are listed.
func (s *scenario) playAll(ctx context.Context, file *policyfile.File, methods []method) (map[string]outcome, error) {
	groups := [][]string{nil} // the first is of those that need the forecast, which takes longest
	for _, m := range methods {
		if m.forecasts {
			groups[0] = append(groups[0], m.name)
		} else {
			groups = append(groups, []string{m.name})
		}
	}
	results, err := playing.With(s.portable(file)).Map(ctx, groups)
	outcomes := map[string]outcome{}
	for i, result := range results {
		for j, name := range groups[i] {
			outcomes[name] = result[j]
		}
	}
	return outcomes, err
}
