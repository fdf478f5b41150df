package learner

import (
	"errors"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// Collect is the Method for work that falls into numbered items, none of which
// depends on another: routing's simulations, and its Q-values for each destination.
// Shard s of round r does item r·Shards + s, so the shards change no result.
type Collect[T any] struct {
	Count, Shards int
	Check         func(item int, value *T) error // refuses what is not safe to keep
	Measure       func(values []T) []Metric      // of one round's

	Values []T // in order
}

// Plan returns the job's. There are no parameters to wait for, so a lag costs nothing.
func (c *Collect[T]) Plan() Plan {
	return Plan{Rounds: (c.Count + c.Shards - 1) / c.Shards, Shards: c.Shards, Lag: 1}
}

// Params implements Method.
func (c *Collect[T]) Params() []byte { return codec.Marshal(nil) }

// State implements Method.
func (c *Collect[T]) State() any { return &c.Values }

// Read implements Method. The last round's spare tickets have no value.
func (c *Collect[T]) Read(from Origin, data []byte) (value *T, err error) {
	item := from.Round*c.Shards + from.Shard
	if err := codec.Unmarshal(data, &value); err != nil || item >= c.Count {
		return nil, err
	}
	if value == nil {
		return nil, errors.New("the result is empty")
	}
	return value, c.Check(item, value)
}

// Update implements Method.
func (c *Collect[T]) Update(_ int, results []*T) ([]Metric, error) {
	before := len(c.Values)
	for _, value := range results[:min(len(results), c.Count-before)] {
		c.Values = append(c.Values, *value)
	}
	return c.Measure(c.Values[before:]), nil
}
