package embedding

import (
	"context"
	"errors"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/envs/worth"
	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A spec is all that the tickets depend on.
type spec struct {
	Network    embedding.Network
	Sample     []embedding.Request
	Rate       float64
	OtherLoads bool             // some episodes have another rate
	Requests   int              // in an episode
	Search     embedding.Search // but for its weights
	Evolution  evolution.Settings
}

// figureNames are those of an episode's figures, in the record of a run.
var figureNames = []string{"accepted", "revenue_share"}

// Worker implements task.Spec. An episode is a fresh stream, on the empty network.
func (s *spec) Worker() (actor.Worker, error) {
	if err := worth.Check(s.Evolution.Start); err != nil {
		return nil, err
	}
	if len(s.Sample) == 0 {
		return nil, errors.New("the job has no requests to draw from")
	}
	atlas := embedding.NewAtlas(embedding.NewSubstrate(s.Network))
	mix := atlas.Mix(s.Sample)
	return actor.NewTrials(s.Evolution, func(weights []float64, rng random.Source) evolution.Outcome {
		search := s.Search
		search.Weights = weights
		stream := mix.Stream(s.Requests, s.drawRate(&rng), &rng)
		tally := embedding.Sum(atlas.Play(context.Background(), stream, search.Method(atlas), 1))
		return evolution.Outcome{
			Score:   search.Objective.Score(tally),
			Steps:   tally.Requests,
			Figures: []float64{tally.Acceptance(), tally.RevenueShare()},
		}
	})
}

// drawRate returns an episode's arrivals a second. A policy that met only one load would
// go on refusing at a lighter one.
func (s *spec) drawRate(rng *random.Source) float64 {
	const otherOneIn, lightest, heaviest = 3, 0.5, 1.3
	if !s.OtherLoads || rng.IntN(otherOneIn) > 0 {
		return s.Rate
	}
	return s.Rate * rng.Uniform(lightest, heaviest)
}
