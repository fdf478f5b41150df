package routing

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/tasks/routing/linkfit"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/learner"
)

// surveySpec is the supervised phase's job, in which a ticket is a simulation of one link.
type surveySpec struct {
	Survey        routing.Survey
	Count, Shards int
}

func (s *surveySpec) Worker() (actor.Worker, error) {
	return actor.Items[routing.Sample]{Count: s.Count, Shards: s.Shards, Item: s.Survey.Sample}, nil
}

func simulate(ctx context.Context, run *task.Run, s *surveySpec, settings linkfit.Settings) ([]routing.Sample, error) {
	c := &learner.Collect[routing.Sample]{Count: s.Count, Shards: s.Shards}
	c.Check = func(_ int, sample *routing.Sample) error { return s.Survey.Check(sample) }
	c.Measure = func(fresh []routing.Sample) []learner.Metric {
		count := len(c.Values)
		metrics := []learner.Metric{{Name: "steps", Value: float64(count * s.Survey.Packets)}}
		// The curve's fits cost about twice the last, as there is one each time that the samples double.
		if count < s.Count && bits.Len(uint(count)) == bits.Len(uint(count-len(fresh))) {
			return metrics
		}
		fit, err := linkfit.Fit(c.Values, s.Survey.Range, settings, run.Seed)
		if err != nil { // too few as yet
			return metrics
		}
		q := fit.HeldOut
		return append(metrics, learner.Metric{Name: "blocking_error", Value: q.BlockingError},
			learner.Metric{Name: "delay_error", Value: q.DelayError}, learner.Metric{Name: "delay_margin", Value: q.DelayMargin})
	}
	run.Steps += s.Count * s.Survey.Packets
	err := task.Train(ctx, run, task.Job{Kind: surveyKind, Spec: s, Plan: c.Plan(), Stage: "links", Show: []string{"delay_margin"}}, c)
	return c.Values, err
}

// mixesSpec is the job in which a ticket is some simulations of one link with mixed traffic.
type mixesSpec struct {
	Survey        routing.MixSurvey
	Count, Shards int
}

// mixesInTicket makes a ticket last some milliseconds.
const mixesInTicket = 16

func (s *mixesSpec) tickets() int { return (s.Count + mixesInTicket - 1) / mixesInTicket }

func (s *mixesSpec) size(ticket int) int { return min(mixesInTicket, s.Count-ticket*mixesInTicket) }

func (s *mixesSpec) Worker() (actor.Worker, error) {
	simulate := func(ticket int) []routing.MixSample {
		samples := make([]routing.MixSample, s.size(ticket))
		for i := range samples {
			samples[i] = s.Survey.Sample(ticket*mixesInTicket + i)
		}
		return samples
	}
	return actor.Items[[]routing.MixSample]{Count: s.tickets(), Shards: s.Shards, Item: simulate}, nil
}

func simulateMixes(ctx context.Context, run *task.Run, s *mixesSpec) ([]routing.MixSample, error) {
	c := &learner.Collect[[]routing.MixSample]{Count: s.tickets(), Shards: s.Shards}
	c.Check = func(ticket int, samples *[]routing.MixSample) error {
		if len(*samples) != s.size(ticket) {
			return errors.New("the result has the wrong number of samples")
		}
		for i := range *samples {
			if err := s.Survey.Check(&(*samples)[i]); err != nil {
				return err
			}
		}
		return nil
	}
	c.Measure = func([][]routing.MixSample) []learner.Metric {
		return []learner.Metric{{Name: "steps", Value: float64(min(len(c.Values)*mixesInTicket, s.Count) * s.Survey.Packets)}}
	}
	run.Steps += s.Count * s.Survey.Packets
	err := task.Train(ctx, run, task.Job{Kind: mixesKind, Spec: s, Plan: c.Plan(), Stage: "bursts"}, c)
	return slices.Concat(c.Values...), err
}

// valuesSpec is the reinforcement phase's job, in which a ticket is Q-routing to one destination.
type valuesSpec struct {
	Problem routing.Problem
	Shards  int
}

func (s *valuesSpec) Worker() (actor.Worker, error) {
	learn := func(destination int) routing.Values { return s.Problem.Router().Learn(destination) }
	return actor.Items[routing.Values]{Count: s.Problem.Nodes(), Shards: s.Shards, Item: learn}, nil
}

// learn gives a plan its Values. Its metrics are the share of all the pairs that have a
// route so far, and those routes' mean blocking by the fit.
func learn(ctx context.Context, run *task.Run, plan *routing.Plan, shards int) error {
	nodes := plan.Nodes()
	c := &learner.Collect[routing.Values]{Count: nodes, Shards: shards, Check: plan.Check}
	var counted int // destinations, which after a resume are not only the round's
	var routed, blocking float64
	c.Measure = func([]routing.Values) []learner.Metric {
		for plan.Values = c.Values; counted < len(c.Values); counted++ {
			for source := range nodes {
				if r := plan.Route(source, counted); r.Refusal == "" {
					routed++
					blocking += r.Blocking
				}
			}
		}
		return []learner.Metric{{Name: "routed", Value: routed / float64(nodes*(nodes-1))}, {Name: "blocking", Value: blocking / max(routed, 1)}}
	}
	err := task.Train(ctx, run, task.Job{Kind: name, Spec: &valuesSpec{Problem: plan.Problem, Shards: shards}, Plan: c.Plan(), Show: []string{"routed"}}, c)
	plan.Values = c.Values
	for _, v := range c.Values {
		run.Steps += len(v.Arc)
	}
	return err
}
