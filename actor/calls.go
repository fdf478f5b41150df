package actor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/internal/calls"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/protocol"
)

// keptWorks is how many functions, each with its data, stay decoded.
const keptWorks = 16

// caller is the worker of a job of protocol.Calls.
type caller struct {
	services []calls.Service
	opened   []openWork // with the longest unused first
}

type openWork struct {
	input int
	do    calls.Encoded
}

// NewCaller returns the worker of a job of protocol.Calls, which knows some functions.
func NewCaller(services []calls.Service) Worker { return &caller{services: services} }

// Known returns a ticket that does nothing, since each function has a known call of its own.
func (*caller) Known() (*protocol.Ticket, *protocol.Params) {
	return new(protocol.Ticket), new(protocol.Params)
}

func (c *caller) Do(ticket *protocol.Ticket, _ *protocol.Params) (*protocol.Result, error) {
	if ticket.Input == protocol.NoInput {
		return new(protocol.Result), nil
	}
	work, err := c.take(ticket)
	if err != nil {
		return nil, err
	}
	c.opened = append(slices.Delete(c.opened, 0, max(0, len(c.opened)+1-keptWorks)), work)

	data, err := work.do(context.Background(), ticket.Request)
	if err != nil {
		return nil, err
	}
	if len(data) > protocol.MaxPayloadBytes {
		return &protocol.Result{TooLarge: true}, nil
	}
	return &protocol.Result{Data: data}, nil
}

// take removes a ticket's work from those that are kept, or else opens it.
func (c *caller) take(ticket *protocol.Ticket) (openWork, error) {
	i := slices.IndexFunc(c.opened, func(w openWork) bool { return w.input == ticket.Input })
	if i < 0 {
		do, err := c.open(ticket.InputData)
		return openWork{input: ticket.Input, do: do}, err
	}
	work := c.opened[i]
	c.opened = slices.Delete(c.opened, i, i+1)
	return work, nil
}

func (c *caller) open(input []byte) (calls.Encoded, error) {
	var work calls.Work
	if err := codec.Unmarshal(input, &work); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(c.services, func(s calls.Service) bool { return s.Serves() == work.Function })
	if i < 0 {
		return nil, fmt.Errorf("this actor was built without the function %q", work.Function)
	}
	do, probe, err := c.services[i].Open(work.Shared)
	if err == nil && !bytes.Equal(probe, work.Probe) {
		err = errors.New("this actor's result for a known call differs from the learner's: run the same build on both")
	}
	return do, err
}
