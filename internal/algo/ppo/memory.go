package ppo

import (
	"errors"
	"fmt"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// With --recurrent, each of the two networks has a GRU of its own, which reads the
// observations of an episode from a memory of 0. The layers then see both:
//
//	hₜ = GRU(xₜ, hₜ₋₁)      yₜ = layers(xₜ, hₜ)
//
// To learn, each copy's steps in a round are cut into sequences of one length. A sequence
// starts from the memory that the actor had there, and the gradient goes back to its start.

// memoryName follows a network's name in those of its GRU's tensors.
const memoryName = ".memory"

// memoryWidth is that of each network's memory, or 0 if they have none.
func (s Settings) memoryWidth() int {
	if !s.Recurrent || len(s.Hidden) == 0 {
		return 0
	}
	return s.Hidden[0]
}

// RefuseRecurrent returns an error if the settings ask for a memory. A task calls it,
// with its name, if the commands that deploy its policies would not carry one.
func (s Settings) RefuseRecurrent(task string) error {
	if s.Recurrent {
		return fmt.Errorf("--recurrent is not for %s, whose policies are deployed without a memory: it is for outside, and for simulators of your own", task)
	}
	return nil
}

// checkRecurrent returns an error if the settings ask for a memory, and a shape cannot have one.
func (s Settings) checkRecurrent(shape envs.Shape) error {
	if s.Recurrent && shape.Described {
		return errors.New("--recurrent is not for described actions, whose rows may stand for other things at each step")
	}
	return nil
}

// A past is what some sequences bring to a pass, whose row t·n + i is step t of sequence i.
// A network without a memory needs none.
type past struct {
	memory nn.Matrix // a row for each sequence, which the pass moves on
	ended  []bool    // whether each row is its episode's last; it may be empty for a single step
}

// run is the network's forward pass, with its memory if it has one.
func (n *network) run(t *nn.Tape, rows nn.Matrix, p past) *nn.Value {
	x := t.Input(rows)
	if n.memory != nil {
		states := n.memory.Resume(t, x, p.memory, p.ended)
		copy(p.memory.Data, states.Data[len(states.Data)-len(p.memory.Data):])
		x = nn.Concat(t, x, states)
	}
	return n.Forward(t, x)
}

// A cutting divides a copy's steps in a round into the fewest sequences of at most --unroll
// steps. If they do not come out even, the last overlaps the one before it.
type cutting struct{ horizon, count, length int }

func (s Settings) cutting() cutting {
	if !s.Recurrent || s.Horizon == 0 { // a policy that only acts has no rounds
		return cutting{horizon: s.Horizon, length: 1}
	}
	count := (s.Horizon + s.Unroll - 1) / s.Unroll
	return cutting{horizon: s.Horizon, count: count, length: (s.Horizon + count - 1) / count}
}

// start returns the step at which a sequence begins.
func (c cutting) start(sequence int) int { return min(sequence*c.length, c.horizon-c.length) }

// keep records the memories that a shard's copies have before a step, if a sequence begins
// there. Row s·n + i of kept is for sequence s of copy i.
func (c cutting) keep(kept []float32, memory nn.Matrix, step int) {
	switch {
	case c.count == 0:
	case step == c.start(c.count-1):
		copy(kept[(c.count-1)*len(memory.Data):], memory.Data)
	case step%c.length == 0 && step/c.length < c.count-1:
		copy(kept[step/c.length*len(memory.Data):], memory.Data)
	}
}

// A sequence is some steps of one copy, as rows of a Batch.
type sequence struct{ first, stride int32 }

// sequences appends those of a shard's experience, whose rows begin at the given one.
func (c cutting) sequences(dst []sequence, firstRow, rows int) []sequence {
	for s := range c.count {
		copies := rows / c.horizon
		for i := range copies {
			dst = append(dst, sequence{first: int32(firstRow + c.start(s)*copies + i), stride: int32(copies)})
		}
	}
	return dst
}

// A sample is what minibatches are drawn from: a sequence or, without a memory, a row.

// minibatchSamples is how many make up --minibatch steps, or one if that is longer.
func (s Settings) minibatchSamples() int { return max(s.Minibatch/s.cutting().length, 1) }

// samples is how many a batch has.
func (m *Model) samples(b *Batch) int {
	if m.memoryWidth > 0 {
		return len(b.sequences)
	}
	return len(b.Returns)
}

// rowsOf returns the rows of some samples, step by step.
func (m *Model) rowsOf(s *nn.Scratch, b *Batch, samples []int32) []int32 {
	if m.memoryWidth == 0 {
		return samples
	}
	rows := s.Indices(len(samples) * m.cutting.length)
	for i, sample := range samples {
		q := b.sequences[sample]
		for step := range m.cutting.length {
			rows[step*len(samples)+i] = q.first + int32(step)*q.stride
		}
	}
	return rows
}

// pastOf returns that of some samples and their rows, given one network's memories in the batch.
func (m *Model) pastOf(t *nn.Tape, b *Batch, memories []float32, samples, rows []int32) past {
	if m.memoryWidth == 0 {
		return past{}
	}
	ended := t.Mask(len(rows))
	for i, row := range rows {
		ended[i] = b.Ended[row]
	}
	return past{memory: t.Gather(reshape(memories, m.memoryWidth), samples, m.memoryWidth), ended: ended}
}
