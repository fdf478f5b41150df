package migration

import (
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"time"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/codec"
	"github.com/troupe/troupe/internal/fedgru"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/ppo"
)

// saved is what the policy file holds beside the tensors.
type saved struct {
	Forecaster *fedgru.Forecaster `json:"forecaster"`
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

// A method is a way of planning that can be evaluated or deployed.
type method struct {
	name, settings string
	planner        func() (migration.Planner, error)
}

// methods returns a file's policy and then its baselines, for the scenario's traffic.
func (s *scenario) methods(file *policyfile.File, kept *saved) ([]method, error) {
	forecaster, err := loadForecaster(file)
	if err != nil {
		return nil, err
	}
	m, own := s.model, "dppo"
	if kept.Paper != nil {
		own = "paper"
	}
	type outlook = func() (*migration.Outlook, error)
	forecast := sync.OnceValues(func() (*migration.Outlook, error) { return s.forecast(forecaster, s.traffic) })
	persistence := sync.OnceValues(func() (*migration.Outlook, error) { return new(migration.Persistence(s.traffic, kept.Older)), nil })

	rule := func(name string, settings fmt.Stringer, look outlook, planner func(*migration.Outlook) migration.Planner) method {
		return method{name, settings.String(), func() (migration.Planner, error) {
			o, err := look()
			if err != nil {
				return nil, err
			}
			return planner(o), nil
		}}
	}
	learned := func(name string, file *policyfile.File, look outlook, j *migration.Judgement) method {
		return method{name: name, planner: func() (migration.Planner, error) {
			o, err := look()
			if err != nil {
				return nil, err
			}
			return kept.learned(file, m, o, j)
		}}
	}
	methods := []method{learned(own, file, forecast, &kept.Forecast)}
	if kept.Ablation {
		methods = append(methods, learned(ablated, part(file, ablated+"."), persistence, &kept.Persistence))
	}
	return append(methods,
		rule(unlearned, kept.Forecast.Weights, forecast, func(o *migration.Outlook) migration.Planner { return m.Search(o, &kept.Forecast) }),
		rule(localSearch, kept.Persistence.Weights, persistence, func(o *migration.Outlook) migration.Planner { return m.Search(o, &kept.Persistence) }),
		rule("thresholds", kept.Thresholds, forecast, func(o *migration.Outlook) migration.Planner { return m.Thresholds(o, kept.Thresholds) }),
		method{name: "never", planner: func() (migration.Planner, error) { return migration.Never, nil }},
	), nil
}

func (s *saved) learned(file *policyfile.File, m *migration.Model, o *migration.Outlook, j *migration.Judgement) (migration.Planner, error) {
	shape := migration.Shape
	if s.Paper != nil {
		if shape = m.PaperShape(); s.Paper.Servers != m.Servers() {
			return nil, fmt.Errorf("a policy of the paper's preset is tied to the %d hosting nodes that it was trained on, and this network has %d", s.Paper.Servers, m.Servers())
		}
	}
	policy, err := ppo.LoadPolicy(file, shape)
	switch {
	case err != nil:
		return nil, err
	case s.Paper != nil:
		return m.Paper(o, s.Paper.Band, policy.Chooser()), nil
	}
	return m.Learned(o, j, policy.Chooser()), nil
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
