package migration

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/tasks/task"
)

// The names of the methods other than the policy.
const (
	noForecast  = "no-forecast" // also names that policy's stage and tensors
	untrained   = "untrained"
	noLearning  = "no-learning"
	localSearch = "local-search"
	thresholds  = "thresholds"
	never       = "never"
	foresight   = "foresight"
)

// A lookout works out an outlook.
type lookout func() (*migration.Outlook, error)

// blind is the lookout of a method that needs no outlook.
func blind() (*migration.Outlook, error) { return nil, nil }

// A method is a way of planning.
type method struct {
	name, settings string
	role           compare.Role
	outlook        lookout
	forecasts      bool // its outlook is the forecaster's
	plan           func(*migration.Outlook) (migration.Planner, error)
}

func (m method) planner() (migration.Planner, error) {
	o, err := m.outlook()
	if err != nil {
		return nil, err
	}
	return m.plan(o)
}

// methods returns them all, for the scenario's traffic. An outlook is worked out
// once, when the first planner that needs it is made.
func (s *scenario) methods(ctx context.Context, t *trained) []method {
	forecast, persistence := s.sights(t)
	return t.methods(s.model, s.recorded(ctx, forecast), s.recorded(ctx, persistence))
}

// recorded returns the lookout of the test slots, as a deployment would see each.
func (s *scenario) recorded(ctx context.Context, sight migration.Sight) lookout {
	return sync.OnceValues(func() (*migration.Outlook, error) { return s.model.Record(ctx, sight, s.traffic, s.test) })
}

// methods returns the policy, its ablations and the baselines.
func (t *trained) methods(m *migration.Model, forecast, persistence lookout) []method {
	type planning = func(*migration.Outlook) (migration.Planner, error)
	learned := func(policy *ppo.Policy, worth *migration.Worth, tuning *migration.Tuning) planning {
		return func(o *migration.Outlook) (migration.Planner, error) {
			if t.Worth {
				return m.Foreseeing(o, tuning, worth), nil
			}
			return t.learned(policy, m, o, tuning)
		}
	}
	search := func(tuning *migration.Tuning) planning {
		return func(o *migration.Outlook) (migration.Planner, error) { return m.Search(o, tuning), nil }
	}
	byBand := func(o *migration.Outlook) (migration.Planner, error) { return m.Thresholds(o, t.Thresholds), nil }
	stay := func(*migration.Outlook) (migration.Planner, error) { return migration.Never, nil }

	methods := []method{{name: t.title(), role: compare.Learned, forecasts: true, plan: learned(t.policy, &t.worth, &t.Forecast)}}
	if t.Ablation {
		methods = append(methods, method{name: noForecast, role: compare.Ablation, outlook: persistence, plan: learned(t.noForecast, &t.noForecastWorth, &t.Persistence)})
	}
	if t.Paper == nil && !t.Worth { // an untrained worth is 0, which is no-learning
		methods = append(methods, method{name: untrained, role: compare.Ablation, forecasts: true, plan: learned(t.untrained, nil, &t.Forecast)})
	}
	searchRole := compare.Ablation
	if t.Paper != nil { // whose method has no search in it
		searchRole = compare.Baseline
	}
	methods = append(methods,
		method{name: noLearning, settings: t.Forecast.String(), role: searchRole, forecasts: true, plan: search(&t.Forecast)},
		method{name: localSearch, settings: t.Persistence.String(), role: compare.Baseline, outlook: persistence, plan: search(&t.Persistence)},
		method{name: thresholds, settings: t.Thresholds.String(), role: compare.Baseline, forecasts: true, plan: byBand},
		method{name: never, role: compare.Baseline, outlook: blind, plan: stay})
	for i := range methods {
		if methods[i].forecasts {
			methods[i].outlook = forecast
		}
	}
	return methods
}

// deployable leaves out the untrained policy, whose weights the policy file does not hold.
func deployable(methods []method) []method {
	return slices.DeleteFunc(methods, func(m method) bool { return m.name == untrained })
}

func (s *saved) title() string {
	switch {
	case s.Paper != nil:
		return "paper"
	case s.Worth:
		return worthAgent
	}
	return dppoAgent
}

func (s *saved) learned(policy *ppo.Policy, m *migration.Model, o *migration.Outlook, tuning *migration.Tuning) (migration.Planner, error) {
	switch {
	case s.Paper == nil:
		return m.Learned(o, tuning, policy.Chooser()), nil
	case s.Paper.Servers != m.Servers():
		return nil, fmt.Errorf("a policy of the paper's preset is tied to the %d hosting nodes that it was trained on, and this network has %d", s.Paper.Servers, m.Servers())
	}
	return m.Paper(o, s.Paper.Band, policy.Chooser()), nil
}

func planners(methods []method) (all []migration.Planner, err error) {
	all = make([]migration.Planner, len(methods))
	for i, m := range methods {
		if all[i], err = m.planner(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// chosen returns the planner of the method that --method names, or else of the deployed one.
func (s *scenario) chosen(ctx context.Context, c task.Choice, t *trained) (migration.Planner, error) {
	return choose(cmp.Or(c.Method, t.deployed), s.methods(ctx, t))
}

func choose(name string, methods []method) (migration.Planner, error) {
	m, err := task.Choose(name, deployable(methods), func(m method) string { return m.name })
	if err != nil {
		return nil, err
	}
	return m.planner()
}
