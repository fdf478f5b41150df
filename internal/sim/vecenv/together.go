package vecenv

import (
	"errors"
	"iter"

	"github.com/troupe/troupe/envs"
)

// A Share is a Set for one of several players whose copies differ. While they play Together,
// their steps reach the set behind it in one call, and so do their resets. That spreads the cost
// of a call to another process. Otherwise it is just that set.
type Share struct {
	Set
	wait func(*call) bool // nil unless it is playing together
}

// A call is a Step, or a Reset if it has seeds.
type call struct {
	copies  []int
	seeds   []uint64
	actions []float32
	steps   []envs.Step
}

var errAbandoned = errors.New("a player beside this one has failed")

// Reset implements Set.
func (s *Share) Reset(copies []int, seeds []uint64) error {
	if s.wait == nil || len(copies) == 0 {
		return s.Set.Reset(copies, seeds)
	}
	if !s.wait(&call{copies: copies, seeds: seeds}) {
		return errAbandoned
	}
	return nil
}

// Step implements Set.
func (s *Share) Step(copies []int, actions []float32) ([]envs.Step, error) {
	if s.wait == nil {
		return s.Set.Step(copies, actions)
	}
	c := &call{copies: copies, actions: actions}
	if !s.wait(c) {
		return nil, errAbandoned
	}
	return c.steps, nil
}

// A player is a coroutine, and the call that it waits on.
type player struct {
	resume  func() (*call, bool)
	waiting *call // nil once it has ended
}

// Together calls play for each of some shares of one set, as coroutines. It ends them all at the first error.
func Together(shares []*Share, play func(i int) error) (err error) {
	players := make([]*player, len(shares))
	for i, share := range shares {
		resume, stop := iter.Pull(func(wait func(*call) bool) {
			share.wait = wait
			defer func() { share.wait = nil }()
			if fault := play(i); err == nil {
				err = fault
			}
		})
		defer stop()
		players[i] = &player{resume: resume}
	}
	served := players
	for err == nil && len(served) > 0 {
		for _, p := range served {
			if err == nil {
				p.waiting, _ = p.resume()
			}
		}
		if err == nil {
			served, err = serve(shares[0].Set, players)
		}
	}
	return err
}

// serve makes one call for the players that wait on a reset or, if none does, on a step. It returns those.
func serve(set Set, players []*player) (served []*player, _ error) {
	resetting := false
	for _, p := range players {
		resetting = resetting || p.waiting != nil && p.waiting.seeds != nil
	}
	var all call
	for _, p := range players {
		if p.waiting != nil && resetting == (p.waiting.seeds != nil) {
			served = append(served, p)
			all.copies = append(all.copies, p.waiting.copies...)
			all.seeds = append(all.seeds, p.waiting.seeds...)
			all.actions = append(all.actions, p.waiting.actions...)
		}
	}
	switch {
	case len(served) == 0:
		return nil, nil
	case resetting:
		return served, set.Reset(all.copies, all.seeds)
	}
	steps, err := set.Step(all.copies, all.actions)
	if err != nil {
		return nil, err
	}
	for _, p := range served {
		count := len(p.waiting.copies)
		p.waiting.steps = steps[:count]
		steps = steps[count:]
	}
	return served, nil
}
