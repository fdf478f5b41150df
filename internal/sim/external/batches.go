package external

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// leastBatchSteps is how long a batch runs before it may be seeded afresh. Its snapshot has all
// its actions since then, so that must happen now and then, though it breaks off some episodes.
const leastBatchSteps = 1024

// Batches is the vecenv.Set of a program that steps many copies as one simulator, with one
// generator. Every call must be for all of one batch's copies, but for a Reset after a Step.
//
// A copy whose episode has ended starts the next by itself, in place of its next step. That
// step is void. To the Set behind, a copy's episode is all that it has done since the seed.
type Batches struct {
	*Set
	stepped []int // the copies of the last Step
	void    []bool
}

// Batches returns the program's other way of playing its copies.
func (s *Set) Batches() (*Batches, error) {
	if !s.greeting.Vector || !s.greeting.Binary || !s.Replays() {
		return nil, errors.New("the simulator has no batched form: --vector needs a Gymnasium environment that is given by its ID")
	}
	return &Batches{Set: s}, nil
}

// Reset implements vecenv.Set. It leaves a part of a batch to start by itself.
func (b *Batches) Reset(copies []int, seeds []uint64) error {
	if len(copies) < len(b.stepped) && slices.Contains(b.stepped, copies[0]) {
		return nil
	}
	return b.reset(request{Copies: copies, vector: true}, seeds)
}

// Step implements vecenv.Set. A void step is also an end.
func (b *Batches) Step(copies []int, actions []float32) (steps []envs.Step, err error) {
	b.stepped = copies
	isDue := b.isDue(copies)
	b.void = b.void[:0]
	for _, number := range copies {
		b.void = append(b.void, isDue || b.copies[number].ended)
	}
	if isDue {
		steps = make([]envs.Step, len(copies))
	} else {
		steps, err = b.step(request{Copies: copies, vector: true}, actions)
	}
	for i := range steps {
		if b.void[i] {
			steps[i] = envs.Step{Terminated: true}
		}
	}
	return steps, err
}

// isDue reports whether a batch should be seeded afresh. Each copy must have played a whole
// episode, or else training would never see the late parts of long ones.
func (b *Batches) isDue(copies []int) bool {
	if len(b.copies[copies[0]].Actions) < leastBatchSteps*vecenv.Width(b.Shape()) {
		return false
	}
	return !slices.ContainsFunc(copies, func(number int) bool { return !b.copies[number].hasEnded })
}

// Void implements vecenv.Voider.
func (b *Batches) Void() []bool { return b.void }

// Load implements vecenv.Set. A batch that is on the way to its snapshot takes only the steps that it lacks.
func (b *Batches) Load(copies []int, states [][]byte) error {
	episodes := make([]episode, len(copies))
	seeds := make([]uint64, len(copies))
	isOnTheWay := true
	for i, number := range copies {
		e, err := b.readEpisode(states[i])
		if err != nil || i > 0 && len(e.Actions) != len(episodes[0].Actions) {
			return errors.New("the snapshot is not a batch of this simulator")
		}
		episodes[i] = e
		seeds[i] = e.Seed
		isOnTheWay = isOnTheWay && b.copies[number].leadsTo(e)
	}
	if !isOnTheWay {
		if err := b.Reset(copies, seeds); err != nil {
			return err
		}
	}
	width := vecenv.Width(b.Shape())
	for from := len(b.copies[copies[0]].Actions); from < len(episodes[0].Actions); from += width {
		var actions []float32
		for _, e := range episodes {
			actions = append(actions, e.Actions[from:from+width]...)
		}
		if _, err := b.step(request{Copies: copies, vector: true}, actions); err != nil {
			return err
		}
	}
	for i, number := range copies {
		if b.copies[number].Sum != episodes[i].Sum {
			return b.fault(errUnrepeatable)
		}
	}
	return nil
}

// Rehearse returns an error unless the batch that stepped last does the same again.
func (b *Batches) Rehearse() error {
	states, err := b.Save(b.stepped)
	if err != nil {
		return err
	}
	clear(b.copies)
	return b.Load(b.stepped, states)
}
