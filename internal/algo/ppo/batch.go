package ppo

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// A Batch is experience, ready to learn from. Each vector has a row for each step.
type Batch struct {
	Observations codec.Floats        // normalised
	Allowed      codec.Vector[bool]  // empty unless the simulator masks actions
	Actions      codec.Vector[int32] // the choice of each categorical part
	Chances      codec.Floats        // the probability with which each of those was taken
	Advantages   codec.Floats
	Returns      codec.Floats
	Tally

	// These are for the parts that are numbers.
	Draws        codec.Floats `msgpack:",omitempty"` // before they were clipped
	LogDensities codec.Floats `msgpack:",omitempty"` // of a step's together

	// These are for recurrent networks. The memories have a row for each sequence, from its start.
	Ended          codec.Vector[bool] `msgpack:",omitempty"` // whether the step was its episode's last
	PolicyMemories codec.Floats       `msgpack:",omitempty"`
	CriticMemories codec.Floats       `msgpack:",omitempty"`
	sequences      []sequence         // only where the batch is learnt from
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
func (b *Batch) join(parts []*Batch, c cutting) {
	*b = Batch{
		Observations:   b.Observations[:0],
		Allowed:        b.Allowed[:0],
		Actions:        b.Actions[:0],
		Chances:        b.Chances[:0],
		Advantages:     b.Advantages[:0],
		Returns:        b.Returns[:0],
		Tally:          Tally{Seen: newMoments(len(parts[0].Seen.Sum))},
		Draws:          b.Draws[:0],
		LogDensities:   b.LogDensities[:0],
		Ended:          b.Ended[:0],
		PolicyMemories: b.PolicyMemories[:0],
		CriticMemories: b.CriticMemories[:0],
		sequences:      b.sequences[:0],
	}
	for _, part := range parts {
		b.sequences = c.sequences(b.sequences, len(b.Returns), len(part.Returns))
		b.Observations = append(b.Observations, part.Observations...)
		b.Allowed = append(b.Allowed, part.Allowed...)
		b.Actions = append(b.Actions, part.Actions...)
		b.Chances = append(b.Chances, part.Chances...)
		b.Advantages = append(b.Advantages, part.Advantages...)
		b.Returns = append(b.Returns, part.Returns...)
		b.Draws = append(b.Draws, part.Draws...)
		b.LogDensities = append(b.LogDensities, part.LogDensities...)
		b.Ended = append(b.Ended, part.Ended...)
		b.PolicyMemories = append(b.PolicyMemories, part.PolicyMemories...)
		b.CriticMemories = append(b.CriticMemories, part.CriticMemories...)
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

// lengths are those of a Batch's vectors.
type lengths struct {
	observations, allowed, choices, steps, draws, densities, ends, memories int
}

// lengths returns those for so many steps, which are whole rounds of some copies.
func (m *Model) lengths(steps int) lengths {
	l := lengths{
		observations: steps * m.Observations,
		allowed:      steps * m.maskLength,
		choices:      steps * m.choices,
		steps:        steps,
		draws:        steps * len(m.numbers),
	}
	if len(m.numbers) > 0 {
		l.densities = steps
	}
	if m.memoryWidth > 0 {
		l.ends = steps
		l.memories = steps / m.cutting.horizon * m.cutting.count * m.memoryWidth
	}
	return l
}

// bytes is the size of the vectors together.
func (l lengths) bytes() int {
	return 4*(l.observations+2*l.choices+2*l.steps+l.draws+l.densities+2*l.memories) + l.allowed + l.ends
}

// reset gives the vectors some lengths, with arbitrary contents, and reuses their memory.
func (b *Batch) reset(l lengths, tally Tally) {
	*b = Batch{
		Observations:   resize(b.Observations, l.observations),
		Allowed:        resize(b.Allowed, l.allowed),
		Actions:        resize(b.Actions, l.choices),
		Chances:        resize(b.Chances, l.choices),
		Advantages:     resize(b.Advantages, l.steps),
		Returns:        resize(b.Returns, l.steps),
		Tally:          tally,
		Draws:          resize(b.Draws, l.draws),
		LogDensities:   resize(b.LogDensities, l.densities),
		Ended:          resize(b.Ended, l.ends),
		PolicyMemories: resize(b.PolicyMemories, l.memories),
		CriticMemories: resize(b.CriticMemories, l.memories),
	}
}

func (b *Batch) has(l lengths) bool {
	return len(b.Observations) == l.observations && len(b.Allowed) == l.allowed &&
		len(b.Actions) == l.choices && len(b.Chances) == l.choices &&
		len(b.Advantages) == l.steps && len(b.Returns) == l.steps &&
		len(b.Draws) == l.draws && len(b.LogDensities) == l.densities &&
		len(b.Ended) == l.ends && len(b.PolicyMemories) == l.memories && len(b.CriticMemories) == l.memories
}

// CheckBatch returns an error unless b is so many steps that are safe to learn from.
func (m *Model) CheckBatch(b *Batch, steps int) error {
	if !b.has(m.lengths(steps)) {
		return errShape
	}
	if !codec.Finite(b.Observations, b.Advantages, b.Returns, b.Draws, b.LogDensities, b.PolicyMemories, b.CriticMemories) {
		return errNotFinite
	}
	if slices.ContainsFunc(b.Chances, func(p float32) bool { return !(p > 0 && p <= 1) }) {
		return errors.New("an action's probability is not in (0, 1]")
	}
	if !m.allows(b) {
		return errors.New("an action was not allowed")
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
