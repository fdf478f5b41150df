package placement

import (
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/internal/tasks/task"
)

const (
	tabuSteps   = 600        // where the answer must not depend on a clock; about the policy's time
	exactEffort = 10_000_000 // some tens of milliseconds
)

// saved is what a policy file keeps beside the weights.
type saved struct {
	Models   int              `json:"models"`
	Hidden   int              `json:"hidden"`
	Decoding seq2seq.Decoding `json:"decoding"`
	Paper    bool             `json:"paper"`
	Tabu     placement.Tabu   `json:"tabu"`
	Filling  filling          `json:"filling"`
	Sample   string           `json:"sample"` // the fingerprint of --requests
}

// trained is a policy file, ready to act.
type trained struct {
	saved
	policy *seq2seq.Policy
}

func load(file *policyfile.File) (t *trained, err error) {
	t = new(trained)
	if err := file.Settings(&t.saved); err != nil {
		return nil, err
	}
	if err := validate.First(t.Decoding.Check(), validate.Between("the tabu tenure", t.Tabu.Tenure, 0, 1<<20)); err != nil {
		return nil, err
	}
	t.policy, err = seq2seq.Load(file, t.Models, t.Hidden)
	return t, err
}

func (t *trained) title() string {
	if t.Paper {
		return "paper"
	}
	return "seq2seq"
}

// choice is the flags that say what places, and where.
type choice struct {
	Network     config.File `placeholder:"FILE" help:"A network to use instead of the run's, such as the same one with less free."`
	Method      string      `default:"seq2seq" enum:"seq2seq,exact,tabu,polished-nearest-fit,nearest-fit,first-fit" help:"The policy, or a baseline: ${enum}."`
	Polish      *bool       `negatable:"" help:"Finish the policy's best samples with local search. Default: as in the run."`
	Samples     *int        `placeholder:"N" help:"Placements that each model samples, beside its greedy one. Default: as in the run."`
	Temperature *float64    `placeholder:"T" help:"Temperature of the hottest of those samples. Default: as in the run."`
	Effort      float64     `default:"1" help:"Multiplies what exact and tabu may spend on a request."`
}

// open returns the network and the method that the flags choose.
func (c *choice) open(run string, file *policyfile.File, log hclog.Logger) (*substrate, placement.Method, error) {
	t, err := load(file)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", run, err)
	}
	task.Override(&t.Decoding.Polish, c.Polish)
	task.Override(&t.Decoding.Samples, c.Samples)
	task.Override(&t.Decoding.Temperature, c.Temperature)
	if err := validate.First(t.Decoding.Check(), validate.Above("--effort", c.Effort, 0, 1e6),
		task.FromRun(run, "--network", task.RunFile{Given: &c.Network, Name: networkFile})); err != nil {
		return nil, nil, err
	}
	s, err := t.Filling.read(c.Network)
	if err != nil {
		return nil, nil, err
	}
	task.Tell(log, s.Notes(c.Network.Name())...)
	return s, map[string]placement.Method{
		"seq2seq":              t.policy.Method(t.Decoding),
		"exact":                exact(int(c.Effort * exactEffort)),
		"tabu":                 t.Tabu.Method(placement.Steps(int(c.Effort * tabuSteps))),
		"polished-nearest-fit": placement.Polished(placement.NearestFit),
		"nearest-fit":          placement.NearestFit,
		"first-fit":            placement.FirstFit,
	}[c.Method], nil
}

func exact(effort int) placement.Method {
	return func(c *placement.Case) ([]int, error) { return c.Exact(effort) }
}
