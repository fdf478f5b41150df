package ppo

import (
	"errors"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
)

// snapshot returns what each copy has earned in its episode, and then the list of their states.
func (r *Rollout) snapshot() ([]byte, error) {
	states, err := r.set.Save(r.copies)
	return codec.Marshal(r.earned, states), err
}

// restore sets the copies from a snapshot, or starts fresh episodes if that is empty.
func (r *Rollout) restore(snapshot []byte, rng *random.Source) error {
	if len(snapshot) == 0 {
		return r.restart(r.copies, rng)
	}
	var states [][]byte
	err := codec.Unmarshal(snapshot, &r.earned, &states)
	if err != nil {
		states, err = r.readUnlisted(snapshot)
	}
	if err != nil || len(r.earned) != len(r.copies) || len(states) != len(r.copies) {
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
