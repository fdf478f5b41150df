package placement

import (
	"context"
	"errors"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/task"
)

// This file learns the worth of capacity, for requests that arrive online.

const (
	worthKind = "placement-worth"

	// requestsPerRound sizes this training by the models' --rounds, of which it then takes a small part.
	requestsPerRound = 156

	// Each stream of training has a load between these.
	lightestLoad, heaviestLoad = 0.2, 1.2

	// carriedWeight is the part of the score that is for CPU time, and not for the number of
	// requests. Without it the policy would turn away many long requests to gain a few short ones.
	carriedWeight = 0.05

	trainingWidth = 4 // of the beam
)

// worthFigures are those of an episode, in the record of a run.
var worthFigures = []string{"accepted", "carried"}

// A worthSpec is all that the tickets depend on.
type worthSpec struct {
	Network   placement.Network
	Mix       placement.Mix
	Usual     placement.Usual
	Requests  int // in an episode
	Evolution evolution.Settings
}

// Worker implements task.Spec. An episode is a fresh stream, on the empty network.
func (s *worthSpec) Worker() (actor.Worker, error) {
	if err := placement.CheckWeights(s.Evolution.Start); err != nil {
		return nil, err
	}
	if len(s.Mix) == 0 {
		return nil, errors.New("the job has no requests to draw from")
	}
	model := modelOf(s.Network)
	return actor.NewTrials(s.Evolution, func(weights []float64, rng random.Source) evolution.Outcome {
		search := placement.Priced{Weights: weights, Usual: s.Usual, Width: trainingWidth, Refuses: true}
		load := rng.Uniform(lightestLoad, heaviestLoad)
		requests, stays := model.Stream(s.Mix, s.Requests, load, rng)
		b := model.NewBook()
		var tally placement.Tally
		for i, stay := range stays {
			_, err := model.Arrive(b, &requests[i], stay).Admit(search.Place)
			tally.Add(&requests[i], stay, err == nil)
		}
		return evolution.Outcome{
			Score:   float64((1-carriedWeight)*tally.Accepted()) + float64(carriedWeight*tally.Carried()),
			Steps:   len(requests),
			Figures: []float64{tally.Accepted(), tally.Carried()},
		}
	})
}

// learnWorth returns the weights of placement.Priced.
func (t *trainer) learnWorth(ctx context.Context, run *task.Run, usual placement.Usual) ([]float64, error) {
	// An episode lasts a few lifetimes, so that most of what a choice costs later requests falls inside it.
	const lifetimes, shortest, longest = 4, 150, 1000
	episode := int(max(shortest, min(lifetimes*t.model.Room(t.mix), longest)))
	requests := t.Reinforce.Rounds * requestsPerRound
	episode = max(1, min(episode, requests/(2*evolution.Shards))) // so that a short run stays short
	seeds := random.New(run.Seed, "worth")
	settings := evolution.Settings{
		Start:   placement.StartWeights(),
		Spreads: placement.WeightSpreads(),
		Trials:  max(1, requests/(2*episode)),
		Seed:    seeds.Uint64(),
	}
	spec := &worthSpec{Network: t.model.Network, Mix: t.mix, Usual: usual, Requests: episode, Evolution: settings}
	return task.Evolve(ctx, run, task.Job{Kind: worthKind, Stage: "worth", Spec: spec, Show: worthFigures}, settings)
}

// onlineWinner is the priced search, unless the method that is deployed for single requests
// accepts more, on a stream that neither training nor the test draws.
func (t *trainer) onlineWinner(ctx context.Context, a arena, learned *trained, deployed string) (string, error) {
	const load, most = 0.75, 512
	rival, err := learned.deployed(deployed, 1)
	if err != nil {
		return "", err
	}
	rival.role = compare.Baseline
	arrivals := max(stretches, min(t.Reinforce.Rounds, most))
	entries := t.draw(arrivals, random.New(t.seed, "online validation"))
	t.arrive(entries, load, random.New(t.seed, "validation arrivals"))
	players, err := a.playOnline(ctx, entries, []method{learned.pricedMethods(1, true)[0], rival})
	if err != nil {
		return "", err
	}
	contest := t.onlineContest(entries, players)
	contest.Measures = contest.Measures[:delayMeasure]
	return contest.Winner(), nil
}
