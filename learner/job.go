package learner

import "github.com/troupe/troupe/internal/encoding/codec"

// A Method is a way of learning from results, which it reads as values of T.
type Method[T any] interface {
	// Params returns the current parameters, in memory that will not change.
	Params() []byte
	// Read decodes a result, and returns an error if it is not safe to learn
	// from. It may run during Update, and so must not touch the state.
	Read(from Origin, data []byte) (T, error)
	// Update learns from a round's results, which are in the order of their
	// shards or sites. A federation that missed its quorum gives it none.
	Update(round int, results []T) ([]Metric, error)
	// State returns a pointer to all that Update changes, for checkpoints.
	State() any
}

// An Origin says which ticket a result answers.
type Origin struct {
	Round, Shard int
	Site         string // in a federation, in place of Shard
}

// A Metric is one figure in the record of a round.
type Metric struct {
	Name  string
	Value float64
}

// A Job is one model's training.
type Job struct {
	Kind  string // names the actors' worker
	Spec  []byte // what that is built from
	Probe []byte // the hash of the worker's result for its known ticket
	Plan

	Dir      string // for the checkpoint and metrics.jsonl
	Owner    Owner  // a checkpoint of any other is refused
	Progress func(rounds int, metrics []Metric)
}

// A Plan is the part of a job that says which tickets there are.
type Plan struct {
	Rounds, Shards int
	Lag            int // round r uses the parameters that have learnt from r − Lag rounds

	// Async gives up reproducibility so as never to wait. Each result is a round of
	// its own, in the order of arrival, and tickets use the newest parameters. A
	// result that would be more than Lag rounds old when learnt from is dropped.
	Async bool
	// Durable is for rounds that must not be repeated. Each is in a checkpoint before its parameters go out.
	Durable bool
	// Extensible is for a job that may be run again with more Rounds. A checkpoint of a later round then just ends it.
	Extensible bool
	// Federation, if set, gives the tickets to sites, and Shards and Lag are 0.
	Federation *Federation
	// Inputs, if set, are sent only to the actors whose tickets need them.
	Inputs Inputs
}

// Inputs are the parts of a job's data, each of which only some tickets need.
type Inputs interface {
	// Of returns the number, from 1, of the input that a ticket needs.
	Of(round, shard int) int
	// Data returns an input, encoded.
	Data(input int) []byte
}

// versions is how many versions of the parameters tickets can be using.
func (p Plan) versions() int {
	if p.Async {
		return 1
	}
	return p.Lag + 1
}

// ReadChecked is a Method's Read for results that are one value, which check may refuse.
func ReadChecked[T any](data []byte, check func(*T) error) (*T, error) {
	result := new(T)
	if err := codec.Unmarshal(data, result); err != nil {
		return nil, err
	}
	return result, check(result)
}
