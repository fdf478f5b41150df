package upf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/algo/dqn"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/internal/tasks/task"
)

// saved is what the policy file holds beside the tensors.
type saved struct {
	Agent        string       `json:"agent"` // correction, ppo, paper, dqn, svm or logistic
	Pool         upf.Settings `json:"pool"`
	PeakRate     float64      `json:"peak_rate"`              // of the training traffic
	TrainedUntil time.Time    `json:"trained_until,omitzero"` // its end, if it has dates
	Measure      upf.Measure  `json:"measure,omitzero"`       // by which methods are ranked, and baselines deployed

	Baselines *upf.Baselines `json:"baselines,omitempty"`
	Rules     *upf.Rules     `json:"rules,omitempty"`

	Lookahead  *upf.Lookahead    `json:"lookahead,omitempty"`
	Forecaster *bigru.Forecaster `json:"forecaster,omitempty"`

	// An agent has one of these, by the problem that it was trained on.
	Correction *upf.Corrected          `json:"correction,omitempty"`
	Ours       *upf.Tuned[upf.Learned] `json:"policy,omitempty"`
	Paper      *paperProblem           `json:"paper,omitempty"`

	Imitation bool `json:"imitation,omitempty"` // PPO added next to nothing to the network that copies the rule
}

// file returns a policy file that deploys the agent.
func (s saved) file(tensors []policyfile.Tensor) (*policyfile.File, error) {
	if s.Lookahead != nil {
		tensors = append(slices.Clip(tensors), savePast(s.Lookahead))
	}
	file, err := policyfile.New(name, tensors, s)
	file.Deployed = s.Agent
	return file, err
}

type paperProblem struct {
	Kappa    float64       `json:"kappa"`
	Headroom float64       `json:"headroom,omitempty"`
	Learning *ppo.Settings `json:"learning,omitempty"` // if it goes on learning as it acts
}

type chooser = func(observation []float32, allowed []bool) int

// Trained is a policy and its tuned baselines, ready to act.
type Trained struct {
	Pool     upf.Settings
	PeakRate float64 // the most requests a second that they were trained on
	Deployed string  // the method that acts unless another is named

	saved     saved
	networks  networks             // for tickets
	methods   []method             // the policy first
	weights   map[string][]float32 // of a correction, by network
	likeliest func() chooser       // of an agent of the paper's problem, as it was saved
}

// Open reads a run folder or its policy file.
func Open(run string) (*Trained, error) {
	file, err := task.ReadPolicy(run, name)
	if err != nil {
		return nil, err
	}
	t, err := load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", run, err)
	}
	return t, nil
}

// decode is Open for the bytes of a policy file.
func decode(path string, data []byte) (*Trained, error) {
	file, err := policyfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if file.Task != name {
		return nil, fmt.Errorf("%s holds a %s policy, and this command needs one of %s", path, file.Task, name)
	}
	t, err := load(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// ScaleFree reports whether a method, or the deployed one if the name is empty, holds
// at any level of traffic, and so needs no other to take over beyond PeakRate.
func (t *Trained) ScaleFree(name string) bool {
	m, err := t.method(name)
	_, corrected := m.acting.Family.(upf.Corrected)
	return err == nil && corrected
}

// Controller returns a new controller for one pool: the named method, or the
// deployed one if the name is empty. It trusts Pool, so a real pool needs a upf.Feedback around it.
func (t *Trained) Controller(name string) (upf.Controller, error) {
	m, err := t.method(name)
	if err != nil {
		return nil, err
	}
	return m.trusting(&t.Pool), nil
}

func (t *Trained) method(name string) (method, error) {
	return task.Choose(cmp.Or(name, t.Deployed), t.methods, func(m method) string { return m.name })
}

func load(file *policyfile.File) (*Trained, error) {
	var s saved
	if err := validate.First(file.Settings(&s), s.Pool.Check()); err != nil {
		return nil, err
	}
	if err := validate.First(s.loadLookahead(file), s.checkRules()); err != nil {
		return nil, err
	}
	t := &Trained{Pool: s.Pool, PeakRate: s.PeakRate, Deployed: cmp.Or(file.Deployed, s.Agent), saved: s}
	t.networks = networks{Agent: s.Agent, Paper: s.Paper, Tensors: file.Tensors}
	policy, err := t.loadPolicy(file)
	if err != nil {
		return nil, err
	}
	t.methods = []method{policy}
	return t.with(s.Lookahead), nil
}

// checkRules returns an error unless the rules that a file holds can be run.
func (s *saved) checkRules() error {
	valid := s.Measure == upf.Running || s.Measure == upf.WithBooting
	var rules []upf.Rule
	if c := s.Correction; c != nil {
		rules = append(rules, c.Reacting.Rule)
		if c.Ahead != nil {
			rules = append(rules, c.Ahead.Rule)
			valid = valid && s.Lookahead != nil
		}
	}
	if s.Rules != nil {
		for _, tuned := range []*upf.TunedRule{&s.Rules.Reactive, s.Rules.DailyRise} {
			if tuned != nil {
				rules = append(rules, tuned.Best[upf.Running].Family, tuned.Best[upf.WithBooting].Family)
			}
		}
	}
	if !valid || slices.ContainsFunc(rules, func(r upf.Rule) bool { return !r.Valid() }) {
		return errors.New("the policy file's rules are damaged")
	}
	return nil
}

// modes returns a controller's, by the names of their networks.
func modes(c *upf.Corrected) map[string]*upf.Mode {
	all := map[string]*upf.Mode{reactingNetwork: &c.Reacting}
	if c.Ahead != nil {
		all[aheadNetwork] = c.Ahead
	}
	return all
}

// loadCorrection gives each of the saved modes its network.
func (t *Trained) loadCorrection(file *policyfile.File) error {
	t.weights = map[string][]float32{}
	for name, mode := range modes(t.saved.Correction) {
		network := newNetwork(name)
		weights, err := network.load(file)
		if err != nil {
			return err
		}
		t.weights[name] = weights
		mode.NewCorrection = network.corrections(weights)
	}
	return nil
}

func (t *Trained) loadPolicy(file *policyfile.File) (m method, err error) {
	s := &t.saved
	switch {
	case s.Correction != nil:
		err := t.loadCorrection(file)
		return only(s.Agent, compare.Learned, *s.Correction, 0), err
	case s.Ours != nil:
		policy, err := ppo.LoadPolicy(file, upf.Shape)
		s.Ours.Family.NewPolicy = policy.Chances
		if s.Agent != "ppo" {
			s.Ours.Family.NewPolicy = certain(policy)
		}
		return only(s.Agent, compare.Learned, s.Ours.Family, s.Ours.Dial), err
	case s.Paper == nil:
		return m, errors.New("the policy file names no agent")
	case s.Agent == "dqn":
		model, weights, loadErr := dqn.Load(file, upf.PaperShape)
		t.likeliest = func() chooser { return model.Greedy(weights) }
		err = loadErr
	default:
		policy, loadErr := ppo.LoadPolicy(file, upf.PaperShape)
		t.likeliest = policy.Chooser
		err = loadErr
	}

	agent := frozen(s.Paper.Kappa, t.likeliest)
	if s.Paper.Learning != nil && err == nil {
		var online *ppo.Online
		online, err = ppo.LoadOnline(file, upf.PaperShape, *s.Paper.Learning)
		agent.NewAgent = online.Agent
	}
	return only(s.Agent, compare.Learned, agent, s.Paper.Headroom), err
}

// frozen returns an agent of the paper's problem that neither learns nor draws lots.
func frozen(kappa float64, newChooser func() chooser) upf.PaperAgent {
	return upf.PaperAgent{Kappa: kappa, NewAgent: func() upf.Agent {
		choose := newChooser()
		return func(x []float32, allowed []bool, _ float64) int { return choose(x, allowed) }
	}}
}

// certain makes a classifier's best action its only one.
func certain(policy *ppo.Policy) func() upf.Policy {
	return func() upf.Policy {
		chances := policy.Chances()
		return func(x []float32, allowed []bool) []float32 {
			p := chances(x, allowed)
			best := nn.Best(p, allowed)
			clear(p)
			p[best] = 1
			return p
		}
	}
}
