package migration

import (
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// saved is what the policy file holds beside the tensors.
type saved struct {
	Forecaster *bigru.Forecaster  `json:"forecaster"`
	Cost       migration.Settings `json:"cost"`
	TestFrom   int                `json:"test_from"`
	TrainedOn  uint32             `json:"trained_on"` // the fingerprint of the slots before TestFrom
	Step       time.Duration      `json:"step_ns"`
	MaxDelay   time.Duration      `json:"max_delay_ns"`
	Seed       uint64             `json:"scenario_seed"`
	Paper      *paper             `json:"paper,omitempty"`
	Ablation   bool               `json:"ablation"` // there is a second policy

	Forecast    migration.Judgement  `json:"with_forecast"`
	Persistence migration.Judgement  `json:"without_forecast"`
	Older       float64              `json:"older_slot_weight"`
	Thresholds  migration.Thresholds `json:"thresholds"`
}

func fingerprint(t migration.Traffic) uint32 { return crc32.ChecksumIEEE(codec.Marshal(t)) }

type paper struct {
	Band    migration.Band `json:"band"`
	Servers int            `json:"servers"`
}

// ablated names the stage and the tensors of the policy without the forecast.
const ablated = "no-forecast"

// The names of the baselines that learn nothing.
const (
	unlearned   = "no-learning"
	localSearch = "local-search"
)

// trained is a policy file, ready to act.
type trained struct {
	saved
	policy  *ppo.Policy
	ablated *ppo.Policy // or nil
}

func load(file *policyfile.File) (t *trained, err error) {
	t = new(trained)
	if err := file.Settings(&t.saved); err != nil {
		return nil, err
	}
	if err := loadWeights(t.Forecaster, file); err != nil {
		return nil, err
	}
	shape, err := t.shape()
	if err != nil {
		return nil, err
	}
	if t.policy, err = ppo.LoadPolicy(file, shape); err == nil && t.Ablation {
		t.ablated, err = ppo.LoadPolicy(part(file, ablated+"."), shape)
	}
	return t, err
}

func (s *saved) shape() (envs.Shape, error) {
	if s.Paper == nil {
		return migration.Shape, nil
	}
	if err := validate.Between("the number of hosting nodes", s.Paper.Servers, 1, 1<<20); err != nil {
		return envs.Shape{}, err
	}
	return migration.PaperShape(s.Paper.Servers), nil
}

// A method is a way of planning that can be evaluated or deployed.
type method struct {
	name, settings string
	planner        func() (migration.Planner, error)
}

// methods returns the policy and then its baselines, for the scenario's traffic. An
// outlook is worked out once, when the first planner that needs it is made.
func (s *scenario) methods(t *trained) []method {
	type outlook = func() (*migration.Outlook, error)
	forecast := sync.OnceValues(func() (*migration.Outlook, error) { return s.forecast(t.Forecaster, s.traffic, s.test) })
	persistence := sync.OnceValues(func() (*migration.Outlook, error) { return new(migration.MeasuredPersistence(s.traffic, t.Older)), nil })

	m := s.model
	methods := []method(nil)
	add := func(name, settings string, look outlook, planner func(*migration.Outlook) (migration.Planner, error)) {
		methods = append(methods, method{name: name, settings: settings, planner: func() (migration.Planner, error) {
			o, err := look()
			if err != nil {
				return nil, err
			}
			return planner(o)
		}})
	}
	learned := func(name string, look outlook, policy *ppo.Policy, j *migration.Judgement) {
		add(name, "", look, func(o *migration.Outlook) (migration.Planner, error) { return t.learned(policy, m, o, j) })
	}
	search := func(name string, look outlook, j *migration.Judgement) {
		add(name, j.Weights.String(), look, func(o *migration.Outlook) (migration.Planner, error) { return m.Search(o, j), nil })
	}
	learned(t.title(), forecast, t.policy, &t.Forecast)
	if t.Ablation {
		learned(ablated, persistence, t.ablated, &t.Persistence)
	}
	search(unlearned, forecast, &t.Forecast)
	search(localSearch, persistence, &t.Persistence)
	add("thresholds", t.Thresholds.String(), forecast, func(o *migration.Outlook) (migration.Planner, error) { return m.Thresholds(o, t.Thresholds), nil })
	return append(methods, method{name: "never", planner: func() (migration.Planner, error) { return migration.Never, nil }})
}

func (s *saved) title() string {
	if s.Paper != nil {
		return "paper"
	}
	return "dppo"
}

func (s *saved) learned(policy *ppo.Policy, m *migration.Model, o *migration.Outlook, j *migration.Judgement) (migration.Planner, error) {
	switch {
	case s.Paper == nil:
		return m.Learned(o, j, policy.Chooser()), nil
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

// choice is the flag that puts a baseline in the policy's place.
type choice struct {
	Method string `placeholder:"NAME" help:"A baseline to use instead of the policy: no-forecast, no-learning, local-search, thresholds or never."`
}

func (c choice) planner(s *scenario, t *trained) (migration.Planner, error) {
	m, err := task.Choose(c.Method, s.methods(t), func(m method) string { return m.name })
	if err != nil {
		return nil, err
	}
	return m.planner()
}

// part returns the tensors whose names have a prefix, without it.
func part(file *policyfile.File, prefix string) *policyfile.File {
	p := &policyfile.File{Task: file.Task}
	for _, tensor := range file.Tensors {
		if name, ok := strings.CutPrefix(tensor.Name, prefix); ok {
			tensor.Name = name
			p.Tensors = append(p.Tensors, tensor)
		}
	}
	return p
}
