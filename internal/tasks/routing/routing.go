// Package routing is the task of routing a wireless network under limits on SNR
// and delay, by IRSML: a link's blocking and delay are fitted to samples, and
// Q-routing learns the routes from that fit. Flows are planned with a second model,
// of what their bursts change.
package routing

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/routing/burstfit"
	"github.com/troupe/troupe/internal/tasks/routing/linkfit"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name, surveyKind, mixesKind = "routing", "routing-survey", "routing-mixes"

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Route a wireless network for the least blocking, under limits on SNR and delay.",
	Trainer:   func() task.Trainer { return new(trainer) },
	Evaluator: func() task.Evaluator { return new(scenario) },
	Server:    func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "route", Help: "Print the route of each pair of nodes or of each flow, or the forwarding tables.",
		New: func() task.Action { return new(route) },
	}},
	Workers:   task.Workers{surveyKind: task.Worker[surveySpec], mixesKind: task.Worker[mixesSpec], name: task.Worker[valuesSpec]},
	Functions: []calls.Service{playing},
}

type trainer struct {
	scenario `embed:""`
	Preset   string `default:"default" enum:"default,paper" help:"paper is our reimplementation of the paper's method: a plain polynomial of degree 5, and one Q-value a neighbour."`
	Shards   int    `default:"32" help:"Tickets in a round, which is the most actors that can be used. It changes no result."`

	Samples config.File `placeholder:"FILE" group:"Your own measurements" help:"Measurements to fit instead of simulating: a table of load, queue, blocking, delay_ms, packets_per_s and optionally packets."`
	Decimal string      `placeholder:"point|comma" group:"Your own measurements" help:"Decimal mark in samples such as 1,234."`

	Simulations int      `default:"1020" group:"The fit" help:"Simulations of one link, a fifth of which are held out."`
	Packets     int      `default:"1000000" group:"The fit" help:"Packets in each."`
	Mixes       int      `default:"4000" group:"The fit" help:"Shorter simulations of one link with bursty and mixed traffic. 0 plans all flows as Poisson, as the paper's preset does."`
	Margin      *float64 `placeholder:"SHARE" group:"The fit" help:"Share by which every method takes a link's delay to be longer. Default: 0.002 for the fit, beyond five of its standard errors, and 0 for the formula."`

	survey   routing.Survey
	measured []routing.Sample
}

func (*trainer) Help() string {
	return `Examples:

  learner routing
  learner routing --network mesh.json --min-snr 23 --max-delay 10ms --out my-routing
  learner routing --network mesh.json --samples measured.csv`
}

// paperRange is the least that the paper's polynomial is fitted over. It is widened
// only as far as the network needs, since a wider range makes a worse fit.
var paperRange = routing.Range{LeastLoad: 0.05, MostLoad: 1.2, LeastQueue: 5, MostQueue: 50}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) (err error) {
	if err := validate.First(
		validate.Between("--shards", t.Shards, 1, 1024), validate.Between("--simulations", t.Simulations, 200, 20_000),
		validate.Between("--packets", t.Packets, 10_000, 1e9), validate.Between("--margin", t.settings().Margin, 0, 1),
	); err != nil {
		return err
	}
	if t.Mixes != 0 {
		if err := validate.Between("--mixes", t.Mixes, leastMixes, 100_000); err != nil {
			return fmt.Errorf("%w, or else 0", err)
		}
	}
	if err := t.scenario.Prepare(seeds, log); err != nil {
		return err
	}
	t.survey = routing.Survey{Range: routing.Wide, Packets: t.Packets, Seed: seeds.Seed}
	switch r := &t.survey.Range; {
	case t.Samples.Path != "":
		if t.measured, err = readSamples(t.Samples, t.Decimal, log); err != nil {
			return err
		}
		*r = linkfit.Span(t.measured)
	case t.Decimal != "":
		return errors.New("--decimal needs --samples")
	case t.Preset == "paper":
		*r = paperRange
		t.survey.Even = true
		for _, l := range t.topology.links.Links {
			if t.limits().Allow(l) {
				r.MostLoad = min(max(r.MostLoad, l.Load), routing.Wide.MostLoad)
				r.LeastQueue = min(r.LeastQueue, l.Queue)
				r.MostQueue = min(max(r.MostQueue, l.Queue), routing.Wide.MostQueue)
			}
		}
	}
	return t.topology.coveredBy(&linkfit.Model{Settings: t.settings(), Range: t.survey.Range}, t.limits())
}

// leastMixes is about the fewest from which the model of bursts is any use.
const leastMixes = 200

func (t *trainer) settings() linkfit.Settings {
	s := linkfit.Settings{Plain: t.Preset == "paper", AnyQueue: t.measured == nil && !t.survey.Even, Margin: 0.002}
	task.Override(&s.Margin, t.Margin)
	return s
}

func (t *trainer) learnsBursts() bool { return t.Mixes > 0 && t.Preset != "paper" }

// Keep implements task.Keeper.
func (t *trainer) Keep(run *task.Run) error { return t.keep(run, t.learnsBursts()) }

func (t *trainer) Train(ctx context.Context, run *task.Run) (_ *policyfile.File, err error) {
	samples := t.measured
	if samples == nil {
		if samples, err = simulate(ctx, run, &surveySpec{Survey: t.survey, Count: t.Simulations, Shards: t.Shards}, t.settings()); err != nil {
			return nil, err
		}
		if err := run.Folder.Write(samplesFile, samplesText(samples)); err != nil {
			return nil, err
		}
	}
	p := policy{Format: format, Limits: t.limits(), Measured: t.measured != nil}
	task.Override(&p.Slower, t.Margin)
	if p.Fit, err = linkfit.Fit(samples, t.survey.Range, t.settings(), run.Seed); err != nil {
		return nil, fmt.Errorf("the supervised phase: %w", err)
	}
	run.Display.Log.Info(p.fitNote())

	if t.learnsBursts() {
		if err := t.learnBursts(ctx, run, &p); err != nil {
			return nil, err
		}
	}

	plan := p.method().Pose(t.topology.links, p.Limits)
	if err := learn(ctx, run, plan, t.Shards); err != nil {
		return nil, err
	}
	if p.ForPairs, err = t.winnerForPairs(ctx, &p); err != nil {
		return nil, err
	}
	winner, err := t.settle(ctx, &p)
	if err != nil {
		return nil, err
	}
	file, err := p.file(plan)
	if err != nil {
		return nil, err
	}
	file.Deployed = winner
	return file, nil
}

// learnBursts gives a policy its model of what bursts change.
func (t *trainer) learnBursts(ctx context.Context, run *task.Run, p *policy) error {
	// The model needs many situations more than it needs exact figures.
	const shorter, leastPackets = 25, 4000
	survey := routing.MixSurvey{Packets: max(t.Packets/shorter, leastPackets), Seed: run.Seed}
	samples, err := simulateMixes(ctx, run, &mixesSpec{Survey: survey, Count: t.Mixes, Shards: t.Shards})
	if err != nil {
		return err
	}
	// The change is from what the simulated link does with Poisson packets, which a fit to measurements does not say.
	var poisson routing.Model = p.Fit
	if p.Measured {
		poisson = routing.Exact{Portable: true}
	}
	if p.Bursts, err = burstfit.Fit(samples, poisson, run.Seed); err != nil {
		return fmt.Errorf("learning what bursts do: %w", err)
	}
	p.Trained = t.Trials.burst()
	run.Display.Log.Info(p.burstNote())
	return nil
}
