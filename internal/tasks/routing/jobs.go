package routing

import (
	"context"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/task"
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

func simulate(ctx context.Context, run *task.Run, s *surveySpec) ([]routing.Sample, error) {
	c := &learner.Collect[routing.Sample]{Count: s.Count, Shards: s.Shards}
	c.Check = func(_ int, sample *routing.Sample) error { return s.Survey.Check(sample) }
	c.Measure = func([]routing.Sample) []learner.Metric {
		return []learner.Metric{{Name: "steps", Value: float64(len(c.Values) * s.Survey.Packets)}, {Name: "samples", Value: float64(len(c.Values))}}
	}
	run.Steps += s.Count * s.Survey.Packets
	err := task.Train(ctx, run, task.Job{Kind: surveyKind, Spec: s, Plan: c.Plan(), Stage: "links", Show: []string{"samples"}}, c)
	return c.Values, err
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

func learn(ctx context.Context, run *task.Run, s *valuesSpec) ([]routing.Values, error) {
	c := &learner.Collect[routing.Values]{Count: s.Problem.Nodes(), Shards: s.Shards, Check: s.Problem.Check}
	c.Measure = func([]routing.Values) []learner.Metric {
		var entries int
		for _, v := range c.Values {
			entries += len(v.Arc)
		}
		return []learner.Metric{{Name: "destinations", Value: float64(len(c.Values))}, {Name: "q_values", Value: float64(entries)}}
	}
	err := task.Train(ctx, run, task.Job{Kind: name, Spec: s, Plan: c.Plan(), Show: []string{"destinations"}}, c)
	for _, v := range c.Values {
		run.Steps += len(v.Arc)
	}
	return c.Values, err
}
