package migration

import (
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
)

// saved is what the policy file holds beside the tensors.
type saved struct {
	Forecaster *bigru.Forecaster  `json:"forecaster"`
	Cost       migration.Settings `json:"cost"`
	Timing     migration.Timing   `json:"timing,omitzero"`
	Failed     bool               `json:"failures,omitempty"` // the run's scenario has some
	TestFrom   int                `json:"test_from"`
	TrainedOn  uint32             `json:"trained_on"`        // the fingerprint of the slots before TestFrom
	Problem    uint32             `json:"problem,omitempty"` // the fingerprint of the network, the chains and the cost
	PolicySeed uint64             `json:"seed,omitempty"`
	ReLU       bool               `json:"relu,omitempty"`
	Step       time.Duration      `json:"step_ns"`
	MaxDelay   time.Duration      `json:"max_delay_ns"`
	Seed       uint64             `json:"scenario_seed"`
	Paper      *paper             `json:"paper,omitempty"`
	Worth      bool               `json:"worth,omitempty"` // the policy is a search with a learned worth, and not PPO's
	Ablation   bool               `json:"ablation"`        // there is a second policy

	Forecast    migration.Tuning     `json:"with_forecast"`
	Persistence migration.Tuning     `json:"without_forecast"`
	Older       float64              `json:"older_slot_weight"`
	Thresholds  migration.Thresholds `json:"thresholds"`
}

func fingerprint[T migration.Traffic | migration.Problem](input T) uint32 {
	return crc32.ChecksumIEEE(codec.Marshal(input))
}

type paper struct {
	Band    migration.Band `json:"band"`
	Servers int            `json:"servers"`
}

// trained is a policy file, ready to act.
type trained struct {
	saved
	deployed   string
	policy     *ppo.Policy
	untrained  *ppo.Policy // has the weights that the policy's training began with
	noForecast *ppo.Policy // or nil

	worth, noForecastWorth migration.Worth // in place of those
}

func load(file *policyfile.File) (*trained, error) {
	t := &trained{deployed: file.Deployed}
	if err := file.Settings(&t.saved); err != nil {
		return nil, err
	}
	if err := loadWeights(t.Forecaster, file); err != nil {
		return nil, err
	}
	if t.Worth {
		return t, t.loadWorths(file)
	}
	shape, err := t.shape()
	if err != nil {
		return nil, err
	}
	t.policy, err = ppo.LoadPolicy(file, shape)
	if err != nil {
		return nil, err
	}
	model := ppo.Settings{Hidden: file.HiddenWidths("policy"), ReLU: t.ReLU, Attention: ppo.Attends(file)}.Model(shape)
	t.untrained = model.Policy(new(model.Initial(t.PolicySeed)))
	if t.Ablation {
		t.noForecast, err = ppo.LoadPolicy(part(file, noForecast+"."), shape)
	}
	return t, err
}

// worthTensor names the weights of a migration.Worth.
const worthTensor = "worth"

func (t *trained) loadWorths(file *policyfile.File) (err error) {
	t.worth, err = loadWorth(file)
	if err == nil && t.Ablation {
		t.noForecastWorth, err = loadWorth(part(file, noForecast+"."))
	}
	return err
}

func loadWorth(file *policyfile.File) (migration.Worth, error) {
	vector := file.Vector(worthTensor)
	if len(vector) != migration.WorthSize {
		return migration.Worth{}, fmt.Errorf("the policy's worth has %d weights, not %d", len(vector), migration.WorthSize)
	}
	return migration.WorthOf([migration.WorthSize]float64(vector)), nil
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
