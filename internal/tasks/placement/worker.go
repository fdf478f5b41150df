package placement

import (
	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/protocol"
)

// A worker does the work of REINFORCE: draw requests, sample answers, and send the gradient.
type worker struct {
	sampler *seq2seq.Sampler
	seed    uint64
	params  actor.Decoded[seq2seq.Params]
}

// newWorker returns a worker for a REINFORCE learner.
func newWorker(sampler *seq2seq.Sampler, seed uint64) actor.Worker {
	return &worker{sampler: sampler, seed: seed}
}

func (w *worker) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{}, &protocol.Params{Data: codec.Marshal(w.sampler.Model.Initial(w.sampler.Settings, w.seed))}
}

func (w *worker) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	p, err := w.params.Get(params, func(*seq2seq.Params) error { return nil }) // Sample checks the model that it uses
	if err != nil {
		return nil, err
	}
	gradient, err := w.sampler.Sample(p, ticket.Shard, random.New(w.seed, "requests", ticket.Round, ticket.Shard))
	if err != nil {
		return nil, err
	}
	return &protocol.Result{Data: codec.Marshal(gradient)}, nil
}
