// Package usersim is what the tasks share whose simulator the user brings, in Go or as
// a program: the policy file, the table, serving and export. It knows a simulator
// only as a vecenv.Set.
package usersim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/encoding/strictjson"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

// Defaults returns those of PPO for a simulator that we know nothing of. Its steps
// are taken to be dearer than ours, so each is learnt from more.
func Defaults() kong.Vars {
	return kong.Vars{
		"steps": "500000", "envs": "32", "horizon": "128", "shards": "16", "hidden": "64,64", "epochs": "10", "minibatch": "256",
		"learning_rate": "0.001", "entropy": "0.01", "discount": "0.99", "gae_lambda": "0.95", "dppo": "false", "global_step": "1",
		"attention": "false", "recurrent": "false", "unroll": "32", "parts_tail": "0.5",
	}
}

// format is the version of the settings. Format 2 lacks mask_by_part and parts, and format 1 the form of the actions too.
const format = 3

// settings are those of the policy file.
type settings struct {
	Format    int                `json:"simulator_format"`
	Simulator vecenv.Description `json:"simulator"`
	Copies    int                `json:"copies"` // that the simulator has been asked to hold at once
}

// Train runs a job, and returns a policy file that needs no simulator in order to act.
func Train(ctx context.Context, run *task.Run, name string, spec task.Spec, d vecenv.Description, s ppo.Settings) (*policyfile.File, error) {
	policy, err := task.TrainPPOJob(ctx, run, task.Job{Kind: name, Spec: spec}, d.Shape, s)
	if err != nil {
		return nil, err
	}
	file, err := policyfile.New(name, policy.Tensors(), settings{Format: format, Simulator: d, Copies: s.ShardEnvs(0)})
	file.Deployed = Trained // a baseline is the user's code and needs the simulator, so the file cannot hold one
	return file, err
}

// Announce logs the limits that training will keep.
func Announce(log hclog.Logger, masked, constrained bool) {
	if masked {
		log.Info("an action mask is on: no method takes an action that it forbids")
	}
	if constrained {
		log.Info("a cost constraint is on: training keeps the sum of the costs within that of the budgets")
	}
}

// A Policy is a trained one, with what it was trained on.
type Policy struct {
	vecenv.Description
	copies  int
	network *ppo.Policy
	// refusesToGuess is false before format 3, when a policy had one size and so no doubt of what was a hint.
	refusesToGuess bool

	idle  sync.Pool // of Act's actors, each with the tape of a pass
	sizes sync.Map  // from a number of rows to what forRows returned for it
}

// Load reads what Train returned.
func Load(file *policyfile.File) (*Policy, error) {
	var s settings
	switch err := file.Settings(&s); {
	case err != nil || s.Format == 0:
		return nil, fmt.Errorf("this is a policy of the task %.40q, not one for a simulator of your own", file.Task)
	case s.Format < 1 || s.Format > format:
		return nil, fmt.Errorf("the policy has format %d and this release reads formats 1 to %d", s.Format, format)
	}
	if err := validate.First(s.Simulator.Check(), validate.Between("copies", s.Copies, 1, 1<<16)); err != nil {
		return nil, fmt.Errorf("the policy's settings: %w", err)
	}
	network, err := ppo.LoadPolicy(file, s.Simulator.Shape)
	if err != nil {
		return nil, err
	}
	p := newPolicy(s.Simulator, s.Copies, network)
	p.refusesToGuess = s.Format >= 3
	return p, nil
}

func newPolicy(d vecenv.Description, copies int, network *ppo.Policy) *Policy {
	p := &Policy{Description: d, copies: copies, network: network}
	p.idle.New = func() any { return p.network.Actor() }
	return p
}

// A Controller appends its action to dst, as a row for vecenv.Set.Step. It may
// spoil the observation.
type Controller func(dst, observation []float32, allowed []bool) ([]float32, error)

// MemoryLength is how many numbers the policy remembers of an episode, which is 0 unless it is recurrent.
func (p *Policy) MemoryLength() int { return p.network.MemoryLength() }

// An actor is what ppo.Policy.Actor returns.
type actor = func(dst, observation []float32, allowed []bool, memory []float32) []float32

// controllers returns what gives a controller for each episode, which takes the most
// probable action. All of them are for one goroutine.
func controllers(network *ppo.Policy) func(episode int) Controller {
	act := network.Actor()
	return func(int) Controller {
		memory := make([]float32, network.MemoryLength())
		return func(dst, observation []float32, allowed []bool) ([]float32, error) {
			return act(dst, observation, allowed, memory), nil
		}
	}
}

// Act checks its arguments, and returns the most probable action as a row, with continuous
// values in the simulator's units. The hints may be left out, and the mask may be given
// part by part. The memory is MemoryLength zeros at the start of an episode, and Act moves it on
// unless it returns an error. Several goroutines may call it, each with its own memory.
func (p *Policy) Act(observation []float32, allowed []bool, memory []float32) ([]float32, error) {
	if p.needsResizing(allowed) {
		sized, err := p.forRows(len(allowed), len(observation))
		if err != nil {
			return nil, err
		}
		return sized.Act(observation, allowed, memory)
	}
	if p.takesAnyRows() && len(allowed) == 0 {
		if err := p.checkUncountedRows(len(observation)); err != nil {
			return nil, err
		}
	}
	allowed = p.JointMask(allowed)
	if err := validate.First(p.checkObservation(observation), p.checkMask(allowed), p.checkMemory(memory)); err != nil {
		return nil, err
	}
	act := p.idle.Get().(actor)
	defer p.idle.Put(act)
	return p.Scale(act(nil, slices.Clone(observation), allowed, memory)), nil
}

func (p *Policy) checkObservation(observation []float32) error {
	switch {
	case len(observation) != p.Seen() && len(observation) != p.Observations:
		return strictjson.Errorf("observation", "%s", strings.TrimSuffix(fmt.Sprintf("must have %d numbers, not %d. %s", p.Seen(), len(observation), p.Layout), ". "))
	case !codec.Finite(observation[:p.Seen()]):
		return strictjson.Errorf("observation", "has a number that is not finite")
	}
	return nil
}

func (p *Policy) checkMask(allowed []bool) error {
	length := p.MaskLength()
	switch {
	case !p.Masked && len(allowed) > 0:
		return strictjson.Errorf("allowed", "is given, but the simulator has no mask")
	case len(allowed) != length && len(p.Sizes) > 1:
		return strictjson.Errorf("allowed", "must have %d values, one for each action, or %d for the parts' choices in turn, not %d", length, p.PartChoices(), len(allowed))
	case len(allowed) != length && p.Parts.Len() > 1:
		return strictjson.Errorf("allowed", "must have %d values, for the parts' choices in turn, not %d", length, len(allowed))
	case len(allowed) != length:
		return strictjson.Errorf("allowed", "must have %d values, not %d", length, len(allowed))
	}
	if err := vecenv.CheckMask(p.Shape, allowed); err != nil {
		return strictjson.Errorf("allowed", "%v", err)
	}
	return nil
}

func (p *Policy) checkMemory(memory []float32) error {
	const most = 1.001 // a GRU's state is within ±1, but for rounding
	switch {
	case p.MemoryLength() == 0 && len(memory) > 0:
		return strictjson.Errorf("memory", "is given, but the policy is not recurrent")
	case len(memory) != p.MemoryLength():
		return strictjson.Errorf("memory", "must have %d numbers, not %d", p.MemoryLength(), len(memory))
	case slices.ContainsFunc(memory, func(x float32) bool { return !(x >= -most && x <= most) }):
		return strictjson.Errorf("memory", "has a number outside ±1, so it is not one that the policy gave")
	}
	return nil
}
