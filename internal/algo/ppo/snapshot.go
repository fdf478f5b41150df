package ppo

import (
	"errors"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
)

// snapshot returns what each copy has earned in its episode, the list of their states
// and, if the model needs them, their ages and memories.
func (r *Rollout) snapshot() ([]byte, error) {
	states, err := r.set.Save(r.copies)
	return codec.Marshal(r.carried(&states)...), err
}

// carried returns pointers to what a snapshot holds, in order.
func (r *Rollout) carried(states *[][]byte) []any {
	pointers := []any{&r.earned, states}
	if r.model.clocked {
		pointers = append(pointers, &r.ages)
	}
	if r.model.memoryWidth > 0 {
		pointers = append(pointers, &r.policyMemory, &r.criticMemory)
	}
	return pointers
}

// carriedBytes is what the model adds to a snapshot for each copy.
func (m *Model) carriedBytes() int {
	values := 2 * m.memoryWidth
	if m.clocked {
		values++
	}
	return 4 * values
}

// restore sets the copies from a snapshot, or starts fresh episodes if that is empty.
func (r *Rollout) restore(snapshot []byte, rng *random.Source) error {
	if len(snapshot) == 0 {
		return r.restart(r.copies, rng)
	}
	var states [][]byte
	err := codec.Unmarshal(snapshot, r.carried(&states)...)
	if err != nil && r.inTurn != nil {
		states, err = r.readUnlisted(snapshot)
	}
	n := len(r.copies)
	remembered := n * r.model.memoryWidth
	if err != nil || len(r.earned) != n || len(states) != n || len(r.ages) != n || len(r.policyMemory) != remembered || len(r.criticMemory) != remembered {
		return errors.New("the snapshot is not one of this shard")
	}
	return r.set.Load(r.copies, states)
}

// readUnlisted reads a snapshot whose states follow one another with no list around
// them. Stored checkpoints of the built-in tasks may hold those.
func (r *Rollout) readUnlisted(snapshot []byte) ([][]byte, error) {
	states := make([][]byte, len(r.copies))
	pointers := []any{&r.earned}
	for i := range states {
		pointers = append(pointers, (*msgpack.RawMessage)(&states[i]))
	}
	return states, codec.Unmarshal(snapshot, pointers...)
}
