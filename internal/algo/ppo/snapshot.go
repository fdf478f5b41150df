package ppo

import (
	"errors"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// snapshot returns what each copy has earned in its episode, the list of their states
// and, if the model needs them, their ages and memories.
func (p *play) snapshot() ([]byte, error) {
	states, err := p.set.Save(p.copies)
	return codec.Marshal(p.carried(&states)...), err
}

// carried returns pointers to what a snapshot holds, in order.
func (p *play) carried(states *[][]byte) []any {
	pointers := []any{&p.earned, states}
	if p.model.clocked {
		pointers = append(pointers, &p.ages)
	}
	if p.model.memoryWidth > 0 {
		pointers = append(pointers, &p.policyMemory, &p.criticMemory)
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
func (p *play) restore(snapshot []byte) error {
	if len(snapshot) == 0 {
		return p.restart(p.copies)
	}
	var states [][]byte
	err := codec.Unmarshal(snapshot, p.carried(&states)...)
	if err != nil && p.builtIn {
		states, err = p.readUnlisted(snapshot)
	}
	n := len(p.copies)
	remembered := n * p.model.memoryWidth
	if err != nil || len(p.earned) != n || len(states) != n || len(p.ages) != n || len(p.policyMemory) != remembered || len(p.criticMemory) != remembered {
		return errors.New("the snapshot is not one of this shard")
	}
	return p.set.Load(p.copies, states)
}

// readUnlisted reads a snapshot whose states follow one another with no list around
// them. Stored checkpoints of the built-in tasks may hold those.
func (p *play) readUnlisted(snapshot []byte) ([][]byte, error) {
	states := make([][]byte, len(p.copies))
	pointers := []any{&p.earned}
	for i := range states {
		pointers = append(pointers, (*msgpack.RawMessage)(&states[i]))
	}
	return states, codec.Unmarshal(snapshot, pointers...)
}
