package placement

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/internal/tasks/task"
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

	TabuSteps int    `json:"tabu_steps"` // on each request; 0 in a file of the first release
	TunedOn   string `json:"tuned_on"`   // the fingerprint of training's network and mix; empty likewise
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
	t.TabuSteps = cmp.Or(t.TabuSteps, tuningSteps)
	t.policy, err = seq2seq.Load(file, t.Models, t.Hidden)
	return t, err
}

// choice is the flags that say what places, and where.
type choice struct {
	Network     config.File `placeholder:"FILE" help:"A network to use instead of the run's, such as the same one with less free."`
	Method      string      `placeholder:"NAME" help:"seq2seq, untrained, exact, tabu, polished-nearest-fit, nearest-fit or first-fit. Default: the one that training deployed, or seq2seq if one of its settings is given."`
	Polish      *bool       `negatable:"" help:"Finish the policy's best samples with local search. Default: as in the run."`
	Samples     *int        `placeholder:"N" help:"Placements that each model samples, beside its greedy one. Default: as in the run."`
	Temperature *float64    `placeholder:"T" help:"Temperature of the hottest of those samples. Default: as in the run."`
	Effort      float64     `default:"1" help:"Multiplies what exact and tabu may spend on a request."`
}

// open returns the network and the method that the flags choose.
func (c *choice) open(run string, file *policyfile.File, log hclog.Logger) (*substrate, method, error) {
	t, err := load(file)
	if err != nil {
		return nil, method{}, fmt.Errorf("%s: %w", run, err)
	}
	task.Override(&t.Decoding.Polish, c.Polish)
	task.Override(&t.Decoding.Samples, c.Samples)
	task.Override(&t.Decoding.Temperature, c.Temperature)
	if err := validate.First(t.Decoding.Check(), validate.Above("--effort", c.Effort, 0, 1e6),
		task.FromRun(run, "--network", task.RunFile{Given: &c.Network, Name: networkFile})); err != nil {
		return nil, method{}, err
	}
	m, err := c.pick(t, file.Deployed)
	if err != nil {
		return nil, method{}, err
	}
	s, err := t.Filling.read(c.Network)
	if err != nil {
		return nil, method{}, err
	}
	task.Tell(log, s.Notes(c.Network.Name())...)
	return s, m, nil
}

// pick returns the method that the flags name, or else the one that training deployed.
func (c *choice) pick(t *trained, deployed string) (method, error) {
	chosen := cmp.Or(c.Method, deployed)
	adjustsPolicy := c.Polish != nil || c.Samples != nil || c.Temperature != nil
	if c.Method == seq2seqName || c.Method == "" && adjustsPolicy {
		chosen = t.name()
	}
	m, err := task.Choose(chosen, t.methods(c.Effort), func(m method) string { return m.name })
	if c.Method == "" && m.name == exactName {
		m.place = placement.Backed(m.place, t.policy.Method(t.Decoding))
	}
	return m, err
}
