package ppo

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Batch is experience, ready to learn from. Each vector has a row for each step.
type Batch struct {
	Observations codec.Floats       // normalised
	Allowed      codec.Vector[bool] // empty unless the simulator masks actions
	Actions      codec.Vector[int32]
	Chances      codec.Floats // the probability with which each action was taken
	Advantages   codec.Floats
	Returns      codec.Floats
	Tally

	// Continuous actions have these in place of Actions and Chances.
	Draws        codec.Floats `msgpack:",omitempty"` // before they were clipped
	LogDensities codec.Floats `msgpack:",omitempty"`
}

// A Tally sums what happened during some experience.
type Tally struct {
	Seen                 Moments // of the observations, before they were normalised
	Reward, Cost, Budget float64
	Episodes             int     // that ended
	EpisodeReturn        float64 // their whole rewards
}

func (t *Tally) merge(other Tally) {
	t.Seen.merge(other.Seen)
	t.Reward += other.Reward
	t.Cost += other.Cost
	t.Budget += other.Budget
	t.Episodes += other.Episodes
	t.EpisodeReturn += other.EpisodeReturn
}

// join makes b the parts, in order, reusing its memory.
func (b *Batch) join(parts []*Batch) {
	*b = Batch{Observations: b.Observations[:0],
		Allowed:      b.Allowed[:0],
		Actions:      b.Actions[:0],
		Chances:      b.Chances[:0],
		Advantages:   b.Advantages[:0],
		Returns:      b.Returns[:0],
		Tally:        Tally{Seen: newMoments(len(parts[0].Seen.Sum))},
		Draws:        b.Draws[:0],
		LogDensities: b.LogDensities[:0]}
	for _, part := range parts {
		b.Observations = append(b.Observations, part.Observations...)
		b.Allowed = append(b.Allowed, part.Allowed...)
		b.Actions = append(b.Actions, part.Actions...)
		b.Chances = append(b.Chances, part.Chances...)
		b.Advantages = append(b.Advantages, part.Advantages...)
		b.Returns = append(b.Returns, part.Returns...)
		b.Draws = append(b.Draws, part.Draws...)
		b.LogDensities = append(b.LogDensities, part.LogDensities...)
		b.merge(part.Tally)
	}
}

func (b *Batch) returns() Moments {
	returns := newMoments(1)
	for i := range b.Returns {
		returns.add(b.Returns[i : i+1])
	}
	return returns
}

// maskWidth is the length of a row of Batch.Allowed.
func (m *Model) maskWidth() int {
	if m.Masked {
		return m.Actions
	}
	return 0
}

// kinds returns how many of so many steps have discrete actions, and how many continuous.
func (m *Model) kinds(steps int) (discrete, continuous int) {
	if m.Continuous {
		return 0, steps
	}
	return steps, 0
}

// CheckBatch returns an error unless b is so many steps that are safe to learn from.
func (m *Model) CheckBatch(b *Batch, steps int) error {
	discrete, continuous := m.kinds(steps)
	if len(b.Observations) != steps*m.Observations || len(b.Allowed) != steps*m.maskWidth() ||
		len(b.Actions) != discrete || len(b.Chances) != discrete || len(b.Advantages) != steps || len(b.Returns) != steps ||
		len(b.Draws) != continuous*m.Actions || len(b.LogDensities) != continuous {
		return errShape
	}
	if !codec.Finite(b.Observations, b.Advantages, b.Returns, b.Draws, b.LogDensities) {
		return errNotFinite
	}
	if slices.ContainsFunc(b.Chances, func(p float32) bool { return !(p > 0 && p <= 1) }) {
		return errors.New("an action's probability is not in (0, 1]")
	}
	for i, action := range b.Actions {
		if action < 0 || int(action) >= m.Actions || m.Masked && !b.Allowed[i*m.Actions+int(action)] {
			return errors.New("an action was not allowed")
		}
	}
	return m.checkTally(&b.Tally, steps)
}

var (
	errShape     = errors.New("the experience has the wrong shape")
	errNotFinite = errors.New("an observation, reward or cost is not finite")
)

func (m *Model) checkTally(t *Tally, steps int) error {
	if !t.Seen.fit(m.Observations-m.described, steps) {
		return errShape
	}
	if !codec.Finite(t.Seen.Sum, t.Seen.Squares, []float64{t.Reward, t.Cost, t.Budget, t.EpisodeReturn}) {
		return errNotFinite
	}
	return nil
}
