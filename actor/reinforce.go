package actor

import (
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/protocol"
)

// reinforce is the work of REINFORCE: draw requests, sample answers, and send the gradient.
type reinforce struct {
	sampler *seq2seq.Sampler
	seed    uint64
	params  decoded[seq2seq.Params]
}

// NewReinforce returns a worker for a REINFORCE learner.
func NewReinforce(sampler *seq2seq.Sampler, seed uint64) Worker {
	return &reinforce{sampler: sampler, seed: seed}
}

func (r *reinforce) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{}, &protocol.Params{Data: codec.Marshal(r.sampler.Model.Initial(r.sampler.Settings, r.seed))}
}

func (r *reinforce) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	p, err := r.params.get(params, func(*seq2seq.Params) error { return nil }) // Sample checks the model that it uses
	if err != nil {
		return nil, err
	}
	gradient, err := r.sampler.Sample(p, ticket.Shard, random.New(r.seed, "requests", ticket.Round, ticket.Shard))
	if err != nil {
		return nil, err
	}
	return &protocol.Result{Data: codec.Marshal(gradient)}, nil
}
