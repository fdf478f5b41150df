package external

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// An episode stands for the snapshot of a program that has none: any copy that
// is given its seed and its actions ends up in the same state.
type episode struct {
	Seed    uint64
	Actions codec.Floats
	Sum     uint32 // of all that the program has answered in it
}

const (
	maxReplay    = 100_000 // steps
	replayBatch  = 128     // most steps in one request
	replayValues = 1 << 20 // most values in its answer, which keeps that within a line
)

var errUnrepeatable = errors.New("does not repeat itself: with one seed and the same actions it gave other answers. " +
	"It must be the same simulator everywhere, draw all its randomness from the seed, and keep nothing between episodes or copies; or give up reproducibility with --free-running")

// witness adds one copy's part of a reply to its sums.
func (s *Set) witness(c *played, a *reply, i int) {
	data := s.scratch[:0]
	data = append(data, codec.Floats(c.observation).Bytes()...)
	maskFrom := len(data)
	data = append(data, codec.Vector[bool](c.allowed).Bytes()...)
	maskTo := len(data)
	if i < min(len(a.Rewards), len(a.Terminated), len(a.Truncated)) {
		data = append(data, codec.Vector[float64](a.Rewards[i:i+1]).Bytes()...)
		data = append(data, bitIf(a.Terminated[i], 1), bitIf(a.Truncated[i], 1))
	}
	c.Sum = crc32.Update(c.Sum, crc32.IEEETable, data)
	if s.Masked {
		data = slices.Delete(data, maskFrom, maskTo)
		c.sumWithoutMasks = crc32.Update(c.sumWithoutMasks, crc32.IEEETable, data)
	}
	s.scratch = data
}

func (s *Set) episodes(copies []int) (states [][]byte, _ error) {
	for _, number := range copies {
		e := s.copies[number].episode
		if len(e.Actions) > maxReplay*vecenv.Width(s.Shape()) {
			return nil, fmt.Errorf("an episode is past the %d steps that can be replayed: have the simulator truncate it, or give it snapshots, or use --free-running", maxReplay)
		}
		states = append(states, codec.Marshal(e.Seed, e.Sum, e.Actions))
	}
	return states, nil
}

func (s *Set) readEpisode(state []byte) (e episode, _ error) {
	if codec.Unmarshal(state, &e.Seed, &e.Sum, &e.Actions) != nil || len(e.Actions)%vecenv.Width(s.Shape()) != 0 {
		return e, errors.New("the snapshot is not an episode of this simulator")
	}
	return e, nil
}

// leadsTo reports whether a copy, which may be nil, has played the start of an episode and no more.
func (c *played) leadsTo(e episode) bool {
	return c != nil && c.Seed == e.Seed && slices.Equal(c.Actions, e.Actions[:min(len(c.Actions), len(e.Actions))])
}

// replay brings a copy to the end of an episode. One that is already on the way
// there, from an earlier ticket of its shard, takes only the steps that it lacks.
func (s *Set) replay(number int, state []byte) error {
	e, err := s.readEpisode(state)
	if err != nil {
		return err
	}
	if !s.copies[number].leadsTo(e) {
		if err := s.Reset([]int{number}, []uint64{e.Seed}); err != nil {
			return err
		}
	}
	c := s.copies[number]
	width := vecenv.Width(s.Shape())
	batch := min(replayBatch, replayValues/(s.Observations+s.MaskLength()+width))
	for actions := range slices.Chunk(e.Actions[len(c.Actions):], batch*width) {
		if _, err := s.Step(slices.Repeat([]int{number}, len(actions)/width), actions); err != nil {
			return err
		}
	}
	// A stored run may have begun the episode under an adapter that did not find the masks.
	if c.Sum != e.Sum && (!s.Masked || c.sumWithoutMasks != e.Sum) {
		return s.fault(errUnrepeatable)
	}
	return nil
}

// Rehearse returns an error unless one copy can carry on from where another is. It
// finds most simulators that cannot before a run is begun; each replay checks again.
func (s *Set) Rehearse() error {
	rng := random.New(0, "rehearsal")
	seeds := []uint64{vecenv.TrainingSeed(rng.Uint64()), vecenv.TrainingSeed(rng.Uint64())}
	if err := s.Reset([]int{0, 1}, seeds); err != nil {
		return err
	}
	for step := range 64 {
		if step%16 == 8 {
			states, err := s.Save([]int{0})
			if err == nil {
				err = s.Load([]int{1}, states)
			}
			if err != nil {
				return err
			}
			s.copies[1].Sum = s.copies[0].Sum
		}
		copies := []int{0, 1}[:1+step%16/8]
		action := vecenv.Random(nil, s.Shape(), s.copies[0].allowed, &rng)
		if _, err := s.Step(copies, slices.Repeat(action, len(copies))); err != nil {
			return err
		}
		if len(copies) > 1 && s.copies[0].Sum != s.copies[1].Sum {
			if s.greeting.Snapshots {
				return s.fault(errors.New("goes on differently once it has saved and loaded: its state must hold everything, its random generator too"))
			}
			return s.fault(errUnrepeatable)
		}
		if s.copies[0].ended {
			if err := s.Reset(copies, slices.Repeat([]uint64{vecenv.TrainingSeed(rng.Uint64())}, len(copies))); err != nil {
				return err
			}
		}
	}
	return nil
}
