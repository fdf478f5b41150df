package embedding

import (
	"context"
	"errors"
	"time"

	"github.com/troupe/troupe/envs/embedding"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// A recipe is a method as it travels to the actors: a search, or else a ranking.
type recipe struct {
	Search *embedding.Search

	NRM     bool    // and not GRC
	Setting float64 // its power, or its damping
	Paths   int     // as in embedding.Ranking
}

// open returns the method, which is for one goroutine.
func (r recipe) open(atlas *embedding.Atlas) embedding.Method {
	if r.Search != nil {
		return r.Search.Method(atlas)
	}
	rank := embedding.GRC
	if r.NRM {
		rank = embedding.NRM
	}
	return embedding.Ranking{Rank: rank(r.Setting), Paths: r.Paths}.Method(atlas)
}

// A ground is a network, and the streams that are played on it.
type ground struct {
	Network   embedding.Network
	Streams   [][]embedding.Request
	Stretches int // of each stream's tally

	atlas *embedding.Atlas
}

// Open is called in each process that plays.
func (g *ground) Open() error {
	g.atlas = embedding.NewAtlas(embedding.NewSubstrate(g.Network))
	return nil
}

// A heat is one method on one stream.
type heat struct {
	Recipe recipe
	Stream int
}

var playing = &calls.Function[ground, heat, []embedding.Tally]{
	Name: "embedding: stream",
	Do: func(ctx context.Context, g *ground, h heat) ([]embedding.Tally, error) {
		return g.atlas.Play(ctx, g.Streams[h.Stream], h.Recipe.open(g.atlas), g.Stretches), nil
	},
	Check: func(g *ground, h heat, tallies []embedding.Tally) error {
		sum := embedding.Sum(tallies)
		if len(tallies) != g.Stretches || sum.Requests != len(g.Streams[h.Stream]) || sum.Accepted > sum.Requests {
			return errors.New("the tallies are not those of the stream")
		}
		return nil
	},
}

// play offers every stream to every method.
func (s *scenario) play(ctx context.Context, doing string, streams [][]entry, methods []method) ([]player, error) {
	var heats []heat
	for _, m := range methods {
		for stream := range streams {
			heats = append(heats, heat{Recipe: m.recipe, Stream: stream})
		}
	}
	ctx, end := calls.Show(ctx, doing, len(heats))
	defer end()
	g := &ground{Network: s.model.Network, Streams: parallel.Map(streams, requestsOf), Stretches: stretches(streams)}
	tallies, err := playing.With(g).Map(ctx, heats)
	if err != nil {
		return nil, err
	}
	players := make([]player, len(methods))
	for i, played := range tallies {
		p := &players[i/len(streams)]
		p.method = methods[i/len(streams)]
		p.tallies = append(p.tallies, played...)
	}
	return players, nil
}

// clock measures how long each player takes to decide, on the start of the test. It does so in this
// process, since a call's result must not depend on where it was done.
func (e *evaluator) clock(ctx context.Context) {
	const divisor = 20
	first := e.streams[0]
	requests := requestsOf(first[:min(len(first), len(first)*len(e.streams)/divisor+1)])
	parallel.For(len(e.players), func(i int) {
		answer := e.players[i].open(e.atlas)
		started := time.Now()
		e.model.Play(ctx, requests, answer, 1)
		e.players[i].took = time.Since(started)
		e.players[i].clocked = len(requests)
	})
}
