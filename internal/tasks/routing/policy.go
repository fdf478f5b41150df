package routing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	madeup "github.com/troupe/troupe/internal/data/netfill"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
	"github.com/troupe/troupe/internal/tasks/routing/burstfit"
	"github.com/troupe/troupe/internal/tasks/routing/linkfit"
	"github.com/troupe/troupe/internal/tasks/task"
)

// format is the version of what a routing policy file holds.
const format = 2

// A policy is a fit, which can route any network, and the values learnt on one.
type policy struct {
	Format    int            `json:"format"`
	Limits    routing.Limits `json:"limits"`
	Fit       *linkfit.Model `json:"fit"`
	Measured  bool           `json:"measured"`   // the samples were the user's
	LearnedOn string         `json:"learned_on"` // the fingerprint of the values' problem

	// Format 2 added these. Without them, a policy plans all packets as Poisson.
	Bursts   *burstfit.Model            `json:"bursts,omitzero"`
	Trained  routing.Burst              `json:"trained_for,omitzero"` // the bursts that a flow which states none may have
	Margins  map[string]routing.Margins `json:"margins,omitzero"`     // by method
	Slower   float64                    `json:"slower,omitzero"`      // --margin, for the methods that go by the formula
	ForPairs string                     `json:"for_pairs,omitzero"`   // the method; the file's Deployed is for flows

	source *policyfile.File
}

// The tensors of routing.Values, for one destination after another. They hold
// whole numbers, which are exact in float32 at these sizes.
const (
	countTensor = "q.count"
	startTensor = "q.start"
	arcTensor   = "q.arc"
	nextTensor  = "q.next"
)

func fingerprint(p *routing.Problem) string {
	return task.Fingerprint(codec.Marshal(p.First, p.From, p.Cost, p.Delay, p.MaxDelay))
}

func convert[To, From int32 | float32](dst []To, values []From) []To {
	for _, v := range values {
		dst = append(dst, To(v))
	}
	return dst
}

// tensors returns those of the models.
func (p *policy) tensors() []policyfile.Tensor {
	if p.Bursts == nil {
		return p.Fit.Tensors()
	}
	return append(p.Fit.Tensors(), p.Bursts.Tensors()...)
}

// file returns the policy's file, which becomes its source.
func (p *policy) file(plan *routing.Plan) (*policyfile.File, error) {
	var count, start, arc, next []float32
	for _, v := range plan.Values {
		count = append(count, float32(len(v.Arc)))
		start = convert(start, v.Start)
		arc = convert(arc, v.Arc)
		next = convert(next, v.Next)
	}
	p.LearnedOn = fingerprint(&plan.Problem)
	var err error
	p.source, err = policyfile.New(name, append(p.tensors(),
		policyfile.Tensor{Name: countTensor, Shape: []int{len(count)}, Data: count},
		policyfile.Tensor{Name: startTensor, Shape: []int{len(count), len(count)}, Data: start},
		policyfile.Tensor{Name: arcTensor, Shape: []int{len(arc)}, Data: arc},
		policyfile.Tensor{Name: nextTensor, Shape: []int{len(next)}, Data: next},
	), p)
	return p.source, err
}

func load(file *policyfile.File) (*policy, error) {
	p := &policy{source: file}
	if err := file.Settings(p); err != nil {
		return nil, err
	}
	if p.Format > format {
		return nil, errors.New("a later release wrote the routing policy: upgrade Troupe")
	}
	if p.Fit == nil {
		return nil, errors.New("the policy has no fit")
	}
	for method, m := range p.Margins {
		if min(m.LossHeadroom, m.DelayHeadroom, m.Slack, m.Deviations, m.Smoothing) < 0 || max(m.LossHeadroom, m.DelayHeadroom, m.Slack, m.Smoothing) > 1 {
			return nil, fmt.Errorf("the policy's margins for %.40q are out of range", method)
		}
	}
	if p.Slower < 0 {
		return nil, errors.New("the policy's margin is negative")
	}
	if p.Bursts != nil {
		if err := cmp.Or(p.Bursts.Load(file), checkBurst(p.Trained.PeakToMean), validate.Between("--burst-packets", p.Trained.Packets, 1, maxBurstPackets)); err != nil {
			return nil, err
		}
	}
	return p, p.Fit.Load(file)
}

// recall gives a plan the values in the policy's file.
func (p *policy) recall(plan *routing.Plan) error {
	count := p.source.Tensor(countTensor)
	start := p.source.Tensor(startTensor)
	arc := p.source.Tensor(arcTensor)
	next := p.source.Tensor(nextTensor)
	nodes := plan.Nodes()
	errMissing := errors.New("the policy lacks some of its learned values")
	if slices.Contains([]*policyfile.Tensor{count, start, arc, next}, nil) || len(count.Data) != nodes || len(start.Data) != nodes*nodes || len(arc.Data) != len(next.Data) {
		return errMissing
	}
	from := 0
	for d := range nodes {
		to := from + int(count.Data[d])
		if to < from || to > len(arc.Data) {
			return errMissing
		}
		v := routing.Values{Start: convert[int32](nil, start.Data[d*nodes:][:nodes]), Arc: convert[int32](nil, arc.Data[from:to]), Next: convert[int32](nil, next.Data[from:to])}
		if err := plan.Check(d, &v); err != nil {
			return err
		}
		plan.Values = append(plan.Values, v)
		from = to
	}
	return nil
}

// plan routes all pairs, by the stored values if they were learnt on just this problem.
func (p *policy) plan(ctx context.Context, m routing.Method, n *routing.Network, limits routing.Limits) (*routing.Plan, error) {
	plan := m.Pose(n, limits)
	if m == p.method() && fingerprint(&plan.Problem) == p.LearnedOn {
		return plan, p.recall(plan)
	}
	return plan, plan.Learn(ctx)
}

// The baselines.
const (
	closedForm = "closed-form"
	leastDelay = "least-delay"
	fewestHops = "fewest-hops"
)

func (p *policy) method() routing.Method {
	if p.Fit.Plain {
		return routing.Method{Name: "paper", Model: p.Fit, OneValue: true}
	}
	m := routing.Method{Name: "irsml", Model: p.Fit}
	m.Margins = p.Margins[m.Name]
	if p.Bursts != nil {
		m.Bursts = p.Bursts
		m.Thorough = true
	}
	return m
}

// methods has the policy first. The simple baselines get the best delays that there
// are: the closed form's, unless measurements say that the links are otherwise.
func (p *policy) methods() []routing.Method {
	formula := routing.Exact{Portable: p.Format > 1}
	var delays routing.Model = formula
	slower := p.Slower
	if p.Measured {
		delays = p.Fit
		slower = 0 // the fit has its own margin
	}
	return []routing.Method{
		p.method(),
		{Name: closedForm, Model: formula, Slower: p.Slower, Margins: p.Margins[closedForm], Thorough: p.Bursts != nil},
		{Name: leastDelay, Model: delays, Slower: slower, Aim: routing.LeastDelay, Margins: p.Margins[leastDelay], Thorough: p.Bursts != nil},
		{Name: fewestHops, Model: delays, Slower: slower, Aim: routing.FewestHops},
	}
}

// named returns one of the methods, or the policy's own for no name.
func (p *policy) named(name string) (routing.Method, error) {
	return task.Choose(name, p.methods(), func(m routing.Method) string { return m.Name })
}

func (p *policy) burstNote() string {
	q := p.Bursts.HeldOut
	return fmt.Sprintf("On %d held-out simulations of mixed traffic, bursty flows' blocking is off by %.1f%%, their mean delay by %.1f%% and its 99th percentile by %.1f%%. Taken as Poisson, the first two would be off by %.0f%% and %.0f%%.",
		q.Samples, 100*q.Fitted.Blocking, 100*q.Fitted.Delay, 100*q.Fitted.Tail, 100*q.Poisson.Blocking, 100*q.Poisson.Delay)
}

func (p *policy) fitNote() string {
	q := p.Fit.HeldOut
	blocking := fmt.Sprintf("has R² %.5f", q.BlockingR2)
	if q.Uniform {
		blocking = "was the same in all"
	}
	return fmt.Sprintf("On %d held-out samples, blocking %s, %.0f%% of its predictions leave [0, 1], and delay is off by %.2f%% on average.",
		q.Samples, blocking, 100*q.Improper, 100*q.DelayError)
}

// choice is the flags that "policy route" and "policy serve" share.
type choice struct {
	Network     config.File    `placeholder:"FILE" help:"The network to route. Default: the run's. Another needs no new fit."`
	MinSNR      *float64       `name:"min-snr" placeholder:"DB" help:"Least SNR of a link on a route. Default: the run's."`
	MaxDelay    *time.Duration `placeholder:"20ms" help:"Longest mean delay of a route. Default: the run's."`
	Burst       *float64       `placeholder:"RATIO" help:"A flow that states no peak_to_mean is as likely to have this one as to be Poisson. Default: the run's."`
	task.Choice `embed:""`
}

func (c *choice) open(run string, file *policyfile.File) (rt router, err error) {
	if rt.policy, err = load(file); err != nil {
		return rt, fmt.Errorf("%s: %w", run, err)
	}
	rt.limits = rt.Limits
	task.Override(&rt.limits.MinSNRdB, c.MinSNR)
	if c.MaxDelay != nil {
		rt.limits.MaxDelayMS = milliseconds(*c.MaxDelay)
	}
	burst := rt.Trained
	task.Override(&burst.PeakToMean, c.Burst)
	rt.unstated = routing.Poisson
	if rt.Bursts != nil {
		rt.unstated = burst.Halfway()
	}
	if c.Burst != nil {
		if err := checkBurst(*c.Burst); err != nil {
			return rt, err
		}
		if rt.Bursts == nil {
			return rt, errors.New("--burst needs a policy that has learnt what bursts do: train again, with the default --preset and --mixes")
		}
	}
	if rt.forFlows, err = rt.named(cmp.Or(c.Method, file.Deployed)); err != nil {
		return rt, err
	}
	rt.forPairs, err = rt.named(cmp.Or(c.Method, rt.ForPairs, file.Deployed))
	if err = cmp.Or(err, checkLimits(rt.limits)); err != nil {
		return rt, err
	}
	given := c.Network
	if given.Path == "" && !runfolder.Exists(run) { // a server's requests may bring one
		return rt, nil
	}
	if err := task.FromRun(run, "--network", task.RunFile{Given: &given, Name: networkFile}); err != nil {
		return rt, err
	}
	if rt.topology, err = readTopology(given, madeup.Read); err != nil {
		return rt, err
	}
	return rt, rt.covered()
}
