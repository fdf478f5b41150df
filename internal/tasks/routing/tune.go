package routing

import (
	"context"
	"slices"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/numeric/random"
)

// candidates returns the margins that a method is tuned among. It has the first if it is not tuned.
func candidates(m routing.Method, a arena) []routing.Margins {
	switch {
	case m.Aim == routing.FewestHops:
		return []routing.Margins{{}}
	case m.Bursts != nil: // it knows what bursts do, and needs slack only for chance and for its own error
		own := routing.Margins{Slack: 0.02, Deviations: 2.5}
		if a != ownNetwork {
			return []routing.Margins{own}
		}
		// Whether queues smooth the bursts that pass through them depends on the network.
		smoothed := own
		smoothed.Smoothing = 0.2
		return []routing.Margins{own, smoothed}
	case m.Aim == routing.LeastDelay:
		return []routing.Margins{{Slack: 0.15}, {DelayHeadroom: 0.25, Slack: 0.15}}
	case a != ownNetwork: // flows are large there, so a little headroom goes far
		return []routing.Margins{
			{LossHeadroom: 0.15, Slack: 0.15},
			{LossHeadroom: 0.1, DelayHeadroom: 0.15, Slack: 0.2},
			{LossHeadroom: 0.25, Slack: 0.15},
			{Slack: 0.15},
		}
	}
	return []routing.Margins{
		{LossHeadroom: 0.1, DelayHeadroom: 0.3, Slack: 0.2},
		{LossHeadroom: 0.2, DelayHeadroom: 0.5, Slack: 0.2},
		{LossHeadroom: 0.3, DelayHeadroom: 0.3, Slack: 0.15},
		{LossHeadroom: 0.15, DelayHeadroom: 0.15, Slack: 0.15},
		{LossHeadroom: 0.15, Slack: 0.3},
		{Slack: 0.15},
	}
}

// tune returns each method with the margins under which fewest packets are lost or late,
// in trials of an arena that are not the test's.
func (g *ground) tune(ctx context.Context, a arena) ([]entrant, error) {
	ctx, end := calls.Show(ctx, "tuning the margins", 0)
	defer end()
	bound := playing.With(g)
	methods := g.policy.methods()
	tuned := make([]entrant, len(methods))
	err := calls.Each(len(methods), func(m int) error {
		margins := candidates(methods[m], a)
		tuned[m] = entrant{Name: methods[m].Name, Margins: margins[0]}
		if len(margins) == 1 {
			return nil
		}
		race := calls.Race{Candidates: len(margins), Samples: g.Flags.Trials, First: 3, Most: 3}
		standings, err := race.Run(func(lap []calls.Heat) ([]float64, error) {
			var heats []heat
			places := make([][2]int, len(lap)) // in the results
			for i, run := range lap {
				at := slices.IndexFunc(heats, func(h heat) bool { return h.Trial == run.Sample })
				if at < 0 {
					at = len(heats)
					heats = append(heats, heat{Arena: a, Purpose: forTuning, Trial: run.Sample})
				}
				places[i] = [2]int{at, len(heats[at].Entrants)}
				heats[at].Entrants = append(heats[at].Entrants, entrant{Name: methods[m].Name, Margins: margins[run.Candidate]})
			}
			outcomes, err := bound.Map(ctx, heats)
			if err != nil {
				return nil, err
			}
			costs := make([]float64, len(lap))
			for i, at := range places {
				costs[i] = lostOrLate(outcomes[at[0]][at[1]])
			}
			return costs, nil
		})
		if err == nil {
			tuned[m].Margins = margins[standings[0].Candidate]
		}
		return err
	})
	return tuned, err
}

// settle tunes the margins of a policy's methods on the scenario's network, and returns the method for flows:
// the one that loses or delays fewest packets in further trials, which are not the test's either.
func (s *scenario) settle(ctx context.Context, p *policy) (winner string, _ error) {
	winner = p.method().Name
	if p.Bursts == nil {
		return p.ForPairs, nil
	}
	p.Margins = map[string]routing.Margins{}
	for _, m := range p.methods() {
		p.Margins[m.Name] = candidates(m, ownNetwork)[0]
	}
	g, err := s.ground(p)
	if err != nil || s.Trials.Trials == 0 || !slices.Contains(g.arenas(), ownNetwork) {
		return winner, err
	}
	entrants, err := g.tune(ctx, ownNetwork)
	if err != nil {
		return "", err
	}
	for _, e := range entrants {
		p.Margins[e.Name] = e.Margins
	}
	if p.Measured { // the simulated links are no judge of those that were measured
		return winner, nil
	}
	// What is deployed refuses a route that is over the limit, and fewest-hops' trials do not.
	entrants = slices.DeleteFunc(entrants, func(e entrant) bool { return e.Name == fewestHops })
	ctx, end := calls.Show(ctx, "choosing the method", s.Trials.Trials)
	defer end()
	outcomes, err := g.playAll(ctx, ownNetwork, forValidation, entrants)
	if err != nil {
		return "", err
	}
	return trialContest(entrants, outcomes).Winner(), nil
}

// playAll returns the outcomes of all the trials, by trial and then by entrant.
func (g *ground) playAll(ctx context.Context, a arena, why purpose, entrants []entrant) ([][]routing.Outcome, error) {
	heats := make([]heat, g.Flags.Trials)
	for i := range heats {
		heats[i] = heat{Arena: a, Purpose: why, Trial: i, Entrants: entrants}
	}
	return playing.With(g).Map(ctx, heats)
}

// winnerForPairs is the best method for all the pairs of the network, under other loads than the test's.
// Only the formula can score routes, so it does not judge a fit to measurements,
// which are given because the links do not follow it.
func (s *scenario) winnerForPairs(ctx context.Context, p *policy) (string, error) {
	if p.Fit.Plain || p.Measured {
		return p.method().Name, nil
	}
	rng := random.New(s.seed, "validation")
	pairs, err := p.playAllPairs(ctx, p.varied(s.topology.links, &rng), p.Limits)
	if err != nil {
		return "", err
	}
	return pairs.Winner(), nil
}
