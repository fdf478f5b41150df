// Package placement is the task of placing service chains: a Seq2Seq model with
// attention, trained by REINFORCE, beside heuristics, tabu search and the optimum.
package placement

import (
	"context"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name = "placement"

// Task is the task's entry in the list.
var Task = task.Task{
	Name: name, Help: "Give the VNFs of service chains their hosts, for the least delay.",
	Presets: map[string]string{
		"paper": "{mask: false, polish: false, tries: 1, batch: 128, entropy: 0, penalty: 1, penalty-step: 0, worth: false," +
			" optimiser: adam, learning-rate: 0.004, rounds: 2000, shards: 8}",
	},
	Trainer:   func() task.Trainer { return new(trainer) },
	Evaluator: func() task.Evaluator { return new(evaluator) },
	Server:    func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "place", Help: "Print each request's hosts, a line of JSON.",
		New: func() task.Action { return new(place) },
	}},
	Workers:   task.Workers{name: task.Worker[spec], worthKind: task.Worker[worthSpec]},
	Functions: []calls.Service{tryingTabu, playing},
}

type trainer struct {
	evaluator
	Preset    string           `default:"default" enum:"default,paper" help:"paper is our reimplementation of the paper's method: fixed penalties and the learned baseline, with no mask and no polish."`
	Worth     bool             `default:"true" negatable:"" help:"Learn what capacity is worth to later requests, for online placement."`
	Reinforce seq2seq.Settings `embed:"" group:"REINFORCE"`

	Samples     int     `default:"31" group:"Finding an answer" help:"Placements that each model samples, beside its greedy one."`
	Temperature float64 `default:"2" group:"Finding an answer" help:"Temperature of the hottest of those samples."`
	Polish      bool    `default:"true" negatable:"" group:"Finding an answer" help:"Finish the best samples with local search."`
}

func (*trainer) Help() string {
	return `Examples:

  learner placement
  learner placement --network Geant2012.graphml
  learner placement --network net.json --requests sample.jsonl --out my-placement`
}

func (t *trainer) decoding() seq2seq.Decoding {
	return seq2seq.Decoding{Samples: t.Samples, Temperature: t.Temperature, Masked: t.Reinforce.Mask, Polish: t.Polish}
}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.First(t.Reinforce.Check(), t.decoding().Check()); err != nil {
		return err
	}
	if err := t.evaluator.Prepare(seeds, log); err != nil {
		return err
	}
	if err := t.assemble(placement.Scale{}); err != nil {
		return err
	}
	var hopeless error
	for i := range t.mix {
		if hopeless = t.model.Case(&t.mix[i], t.model.Whole()).Hopeless(); hopeless == nil {
			log.Info("scenario", "nodes", len(t.model.Nodes), "links", len(t.model.Links))
			return nil
		}
	}
	return fmt.Errorf("no request fits on the network, so there is nothing to learn. Of the last: %w", hopeless)
}

// Keep implements task.Keeper.
func (t *trainer) Keep(run *task.Run) error { return t.keep(run) }

// Train sees only requests that it draws from the mix, and none of the test's.
func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	var usual placement.Usual
	var worth []float64
	if t.Worth {
		var err error
		usual = t.model.Usual(t.mix)
		worth, err = t.learnWorth(ctx, run, usual)
		if err != nil {
			return nil, err
		}
	}
	method := newReinforce(t.Reinforce, run.Seed)
	job := task.Job{Kind: name, Spec: &spec{Network: t.model.Network, Mix: t.mix, Settings: t.Reinforce, Seed: run.Seed}, Plan: method.Plan(), Show: []string{"delay_ms", "fitted"}}
	if err := task.Train(ctx, run, job, method); err != nil {
		return nil, err
	}
	run.Steps += method.Steps()
	ctx, end := calls.Show(ctx, "tuning tabu search, and choosing the method to deploy", 0)
	defer end()
	tabu, err := t.tuneTabu(ctx, random.New(run.Seed, "tuning"))
	if err != nil {
		return nil, err
	}
	learned := &trained{policy: method.Policy(), worth: worth, saved: saved{
		Models:    t.Reinforce.Models,
		Hidden:    t.Reinforce.Hidden,
		Decoding:  t.decoding(),
		Paper:     t.Preset == "paper",
		Tabu:      tabu,
		TabuSteps: tabuBudget(t.Reinforce.Models * (t.Samples + 1)),
		TunedOn:   t.problem(),
		Filling:   t.filling,
		Usual:     usual,
		Sample:    task.Fingerprint(t.Requests.Text),
	}}
	return t.deploy(ctx, learned)
}

// deploy returns the policy file, with the methods that win on validation requests.
func (t *trainer) deploy(ctx context.Context, learned *trained) (*policyfile.File, error) {
	a, err := t.arena(learned)
	if err != nil {
		return nil, err
	}
	deployed := learned.name()
	if !learned.Paper {
		deployed, err = t.winner(ctx, a, learned)
		if err != nil {
			return nil, err
		}
	}
	if learned.worth != nil {
		learned.Online, err = t.onlineWinner(ctx, a, learned, deployed)
		if err != nil {
			return nil, err
		}
	}
	file, err := learned.file()
	if err != nil {
		return nil, err
	}
	file.Deployed = deployed
	return file, context.Cause(ctx)
}

// validationRequests is how many fresh requests decide which method is deployed.
const validationRequests = 128

// winner is the best method on requests that neither training nor the test draws.
func (t *trainer) winner(ctx context.Context, a arena, learned *trained) (string, error) {
	requests := t.draw(validationRequests, random.New(t.seed, "validation"))
	players, err := a.play(ctx, requests, learned.methods(1))
	if err != nil {
		return "", err
	}
	return t.contest(requests, players).Winner(), nil
}

// A spec is all that the tickets depend on.
type spec struct {
	Network  placement.Network
	Mix      placement.Mix
	Settings seq2seq.Settings
	Seed     uint64
}

// Worker implements task.Spec.
func (s *spec) Worker() (actor.Worker, error) {
	if err := s.Settings.Check(); err != nil {
		return nil, err
	}
	sampler := &seq2seq.Sampler{Model: seq2seq.NewModel(s.Settings.Hidden), Settings: s.Settings, Network: modelOf(s.Network), Mix: s.Mix}
	return newWorker(sampler, s.Seed), nil
}
