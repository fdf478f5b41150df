package actor

import (
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/protocol"
)

// Items is the Worker for work that falls into numbered items, none of which
// depends on another. Shard s of round r does item r·Shards + s.
type Items[T any] struct {
	Count, Shards int
	Item          func(i int) T
}

// Known implements Worker.
func (Items[T]) Known() (*protocol.Ticket, *protocol.Params) {
	return new(protocol.Ticket), new(protocol.Params)
}

// Do implements Worker.
func (w Items[T]) Do(ticket *protocol.Ticket, _ *protocol.Params) (*protocol.Result, error) {
	var value *T
	if i := ticket.Round*w.Shards + ticket.Shard; i < w.Count {
		value = new(w.Item(i))
	}
	return &protocol.Result{Data: codec.Marshal(value)}, nil
}
