package embedding

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/envs/worth"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// The methods.
const (
	learnedName    = "learned"
	noRefusalsName = "no-refusals"
	untrainedName  = "untrained"
	handSetName    = "hand-set"
	grcName        = "grc"
	tunedGRCName   = "grc-tuned"
	nrmName        = "nrm"
)

const (
	// Training's search is quick, so that the actors see more streams. A deployed one works harder.
	trainingEffort = 1
	deployedEffort = 6

	// GRC as the Virne benchmark runs it.
	publishedDamping = 0.85
	publishedPaths   = 10
)

// saved is what a policy file keeps beside the weights.
type saved struct {
	Objective  embedding.Objective `json:"objective"`
	Refuses    bool                `json:"refuses"`
	Usual      embedding.Usual     `json:"usual"`
	GRCDamping float64             `json:"grc_damping"`
	NRMPower   float64             `json:"nrm_power"`
	Extent     extent              `json:"extent"` // of training's network
	Filling    filling             `json:"filling"`
	Sample     string              `json:"sample"`   // the fingerprint of --requests
	TunedOn    string              `json:"tuned_on"` // that of training's network, mix and rate
}

// trained is a policy file, ready to act.
type trained struct {
	saved
	weights, handSet []float64
}

// The tensors of a policy file.
const (
	weightsTensor = "worth"
	handSetTensor = "hand_set"
)

func (t *trained) file() (*policyfile.File, error) {
	tensors := []policyfile.Tensor{policyfile.Vector(weightsTensor, t.weights), policyfile.Vector(handSetTensor, t.handSet)}
	return policyfile.New(name, tensors, t.saved)
}

func load(file *policyfile.File) (*trained, error) {
	t := &trained{weights: file.Vector(weightsTensor), handSet: file.Vector(handSetTensor)}
	if err := file.Settings(&t.saved); err != nil {
		return nil, err
	}
	return t, validate.First(
		worth.Check(t.weights),
		worth.Check(t.handSet),
		validate.Above("the usual lifetime", t.Usual.LifetimeS, 0, 1e16),
		validate.Above("the usual size", t.Usual.Size, 0, 1e100),
		validate.Between("the damping of GRC", t.GRCDamping, 0, 1),
		validate.Between("the power of NRM", t.NRMPower, 0, 8),
	)
}

func (s *saved) search(weights []float64, effort float64) embedding.Search {
	return embedding.Search{Weights: weights, Usual: s.Usual, Objective: s.Objective, Refuses: s.Refuses, Effort: effort}
}

// A method is a row of the table.
type method struct {
	name, settings string
	role           compare.Role
	recipe
}

// methods has the policy first. Every search has the same effort.
func (t *trained) methods(effort float64) []method {
	search := func(weights []float64) recipe { return recipe{Search: new(t.search(weights, effort))} }
	accepting := t.search(t.weights, effort)
	accepting.Refuses = false
	methods := []method{
		{name: learnedName, role: compare.Learned, recipe: search(t.weights)},
		{name: noRefusalsName, role: compare.Ablation, recipe: recipe{Search: &accepting}},
		{name: untrainedName, role: compare.Ablation, recipe: search(worth.Start())},
		{name: handSetName, settings: worth.DescribeHandSet(t.handSet), recipe: search(t.handSet)},
		{name: tunedGRCName, settings: fmt.Sprintf("damping %g", t.GRCDamping), recipe: recipe{Setting: t.GRCDamping}},
		{name: nrmName, settings: fmt.Sprintf("power %g", t.NRMPower), recipe: recipe{NRM: true, Setting: t.NRMPower}},
		{name: grcName, settings: "as published", recipe: recipe{Setting: publishedDamping, Paths: publishedPaths}},
	}
	if !t.Refuses { // it would be the policy again
		methods = slices.DeleteFunc(methods, func(m method) bool { return m.name == noRefusalsName })
	}
	return methods
}

// searching is the flags that change how a policy's search answers.
type searching struct {
	NoRefusals bool    `help:"Never refuse a request that can be embedded."`
	Effort     float64 `default:"1" help:"Multiplies what a search spends on a request. It does not change training."`
}

func (s *searching) check() error { return validate.Between("--effort", s.Effort, 0.01, 1000) }

// methods returns those of a policy, as the flags change them.
func (s *searching) methods(t *trained) []method {
	changed := *t
	changed.Refuses = t.Refuses && !s.NoRefusals
	return changed.methods(deployedEffort * s.Effort)
}

// choice is the flags that say what embeds, and where.
type choice struct {
	Network   config.File `placeholder:"FILE" help:"A network to use instead of the run's, such as the same one with a link down."`
	Method    string      `placeholder:"NAME" help:"learned, no-refusals, untrained, hand-set, grc-tuned, nrm or grc. Default: the one that training deployed."`
	searching `embed:""`
}

// open returns the network and the method that the flags choose.
func (c *choice) open(run string, file *policyfile.File, log hclog.Logger) (*substrate, method, error) {
	t, err := load(file)
	if err != nil {
		return nil, method{}, fmt.Errorf("%s: %w", run, err)
	}
	if err := validate.First(c.check(), task.FromRun(run, "--network", task.RunFile{Given: &c.Network, Name: networkFile})); err != nil {
		return nil, method{}, err
	}
	s, err := t.Filling.read(c.Network)
	if err != nil {
		return nil, method{}, err
	}
	task.Tell(log, s.Notes(c.Network.Name())...)
	task.Tell(log, t.moveTo(s.model)...)
	chosen := cmp.Or(c.Method, file.Deployed)
	if chosen == noRefusalsName && (c.NoRefusals || !t.Refuses) {
		chosen = learnedName
	}
	m, err := task.Choose(chosen, c.methods(t), func(m method) string { return m.name })
	return s, m, err
}
