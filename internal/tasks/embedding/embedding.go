// Package embedding is the task of embedding request graphs that arrive and leave: a
// search whose prices and refusals the actors learn from simulated streams, beside the
// same search with hand-set prices and the field's ranking heuristics.
package embedding

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/envs/worth"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/tasks/task"
)

const name = "embedding"

// Task is the task's entry in the list.
var Task = task.Task{
	Name:         name,
	Help:         "Give request graphs that arrive and leave their hosts and paths, so that few are lost.",
	Alternatives: []string{noRefusalsName, handSetName, untrainedName, tunedGRCName, nrmName},
	Trainer:      func() task.Trainer { return new(trainer) },
	Evaluator:    func() task.Evaluator { return new(evaluator) },
	Environment:  func() task.Environment { return new(environment) },
	Server:       func() task.Server { return new(server) },
	Commands: []task.Command{{
		Name: "embed",
		Help: "Print each request's hosts and paths, a line of JSON.",
		New:  func() task.Action { return new(embed) },
	}},
	Functions: []calls.Service{playing},
	Workers:   task.Workers{name: task.Worker[spec]},
}

// objectives are those of --objective.
var objectives = map[string]embedding.Objective{
	"balanced":   {Acceptance: 0.85, Revenue: 0.15},
	"acceptance": {Acceptance: 1},
	"revenue":    {Revenue: 1},
	"energy":     {Acceptance: 1, Energy: 0.5},
}

type trainer struct {
	evaluator
	Objective string `default:"balanced" enum:"balanced,acceptance,revenue,energy" help:"What to gain: acceptance is the share of requests, revenue the share of what they would earn, and balanced weighs both. energy is acceptance less the hosts' power."`
	Steps     int    `default:"0" help:"Requests to simulate in training, rounded up to whole rounds. Tuning the hand-set prices takes a fifth as many again. 0 is 800,000, or fewer on a network of over 1,000 nodes and links."`
}

func (*trainer) Help() string {
	return `Examples:

  learner embedding
  learner embedding --network Geant2012.graphml
  learner embedding --network net.json --requests sample.jsonl --out my-embedding`
}

func (t *trainer) Prepare(seeds task.Seeds, log hclog.Logger) error {
	if err := validate.Between("--steps", t.Steps, 0, 1e11); err != nil {
		return err
	}
	if err := t.evaluator.Prepare(seeds, log); err != nil {
		return err
	}
	if err := t.assemble(embedding.Scale{}); err != nil {
		return err
	}
	if err := t.anyFits(); err != nil {
		return err
	}
	log.Info("scenario", "nodes", len(t.model.Nodes), "links", len(t.model.Links), "arrivals_a_second", fmt.Sprintf("%.3g", t.rate))
	return nil
}

// anyFits returns an error if none of the first requests of the sample can be embedded on the empty network.
func (t *trainer) anyFits() (err error) {
	const tries = 256
	search := embedding.Search{Weights: worth.Start(), Usual: t.atlas.Usual(t.mix), Effort: 1}.Method(t.atlas)
	for i := range min(len(t.mix.Sample), tries) {
		_, err = t.model.Admit(t.model.NewBook(), &t.mix.Sample[i], search)
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("no request fits on the empty network, so there is nothing to learn. Of the last that was tried: %w", err)
}

// Keep implements task.Keeper.
func (t *trainer) Keep(run *task.Run) error { return t.keep(run) }

// Train sees only streams that it draws from the mix, and none of the test's. It tunes the
// hand-set prices first, and learns from there.
func (t *trainer) Train(ctx context.Context, run *task.Run) (*policyfile.File, error) {
	learned := &trained{saved: saved{
		Objective: objectives[t.Objective],
		Refuses:   !t.NoRefusals,
		Usual:     t.atlas.Usual(t.mix),
		Extent:    extentOf(t.model),
		Filling:   t.filling,
		Sample:    task.Fingerprint(t.Requests.Text),
		TunedOn:   t.problem(),
	}}
	const tuningShare = 5
	var err error
	tuning := evolution.Settings{Start: worth.Start(), Spreads: worth.HandSetSpreads()}
	learned.handSet, err = t.evolve(ctx, run, handSetName, learned, tuning, t.steps()/tuningShare)
	if err != nil {
		return nil, err
	}
	learning := evolution.Settings{Start: learned.handSet, Spreads: worth.Spreads()}
	learned.weights, err = t.evolve(ctx, run, "", learned, learning, t.steps())
	if err != nil {
		return nil, err
	}

	run.Display.Log.Info("tuning the rankings, on training streams")
	if err := t.tuneRankings(ctx, learned, random.New(run.Seed, "rankings")); err != nil {
		return nil, err
	}
	file, err := learned.file()
	if err != nil {
		return nil, err
	}
	run.Display.Log.Info("choosing the method to deploy, on validation streams")
	file.Deployed, err = t.winner(ctx, file)
	return file, err
}

// steps is --steps, or its default. A request takes longer on a larger network.
func (t *trainer) steps() int {
	const usualSteps, usualSize = 800_000, 1000
	if t.Steps > 0 {
		return t.Steps
	}
	return usualSteps * usualSize / max(len(t.model.Nodes)+len(t.model.Links), usualSize)
}

// episode is the number of requests in a stream of training. It lasts several lifetimes, so
// that most of what a choice costs later requests falls inside it.
func (t *trainer) episode() int {
	const lifetimes, shortest, longest = 6, 200, 4000
	return int(max(shortest, min(math.Ceil(lifetimes*t.rate*t.mix.LifetimeS), longest)))
}

// evolve runs one job of about so many requests, and returns its weights.
func (t *trainer) evolve(ctx context.Context, run *task.Run, stage string, learned *trained, settings evolution.Settings, steps int) ([]float64, error) {
	const episodesInTrial = 2
	episode := t.episode()
	if t.Steps > 0 {
		// One round of whole episodes can be many times what was asked for.
		episode = max(1, min(episode, steps/(episodesInTrial*evolution.Shards)))
	}
	settings.Trials = max(1, steps/(episodesInTrial*episode))
	seeds := random.New(run.Seed, "evolution of "+stage)
	settings.Seed = seeds.Uint64()
	job := task.Job{Kind: name, Stage: stage, Show: figureNames, Spec: &spec{
		Network:    t.model.Network,
		Sample:     t.mix.Sample,
		Rate:       t.rate,
		OtherLoads: stage != handSetName,
		Requests:   episode,
		Search:     learned.search(nil, trainingEffort),
		Evolution:  settings,
	}}
	return task.Evolve(ctx, run, job, settings)
}

// tuneRankings gives each ranking the setting with which it scores best.
func (t *trainer) tuneRankings(ctx context.Context, learned *trained, rng random.Source) error {
	var methods []method
	for _, damping := range []float64{publishedDamping, 0.5, 0.7, 0.95} {
		methods = append(methods, method{recipe: recipe{Setting: damping}})
	}
	grcs := len(methods)
	for _, power := range []float64{1, 0.5, 2, 4} {
		methods = append(methods, method{recipe: recipe{NRM: true, Setting: power}})
	}
	players, err := t.play(ctx, "tuning", t.draw(4, t.brief(), rng), methods)
	if err != nil {
		return err
	}
	byScore := func(a, b player) int {
		return cmp.Compare(learned.Objective.Score(embedding.Sum(a.tallies)), learned.Objective.Score(embedding.Sum(b.tallies)))
	}
	learned.GRCDamping = slices.MaxFunc(players[:grcs], byScore).Setting
	learned.NRMPower = slices.MaxFunc(players[grcs:], byScore).Setting
	return nil
}

// brief is the length of a stream for tuning or validation: an episode, unless training itself is shorter.
func (t *trainer) brief() int { return max(1, min(t.episode(), t.steps()/100)) }

// winner is the best method on streams that neither training nor the test draws.
func (t *trainer) winner(ctx context.Context, file *policyfile.File) (string, error) {
	const validationStreams = 8
	learned, err := load(file)
	if err != nil {
		return "", err
	}
	streams := t.draw(validationStreams, t.brief(), random.New(t.seed, "validation"))
	players, err := t.play(ctx, "validating", streams, learned.methods(trainingEffort))
	if err != nil {
		return "", err
	}
	return contest(learned.Objective, players).Winner(), nil
}
