package forecast

import (
	"slices"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/protocol"
)

// A localFit does a client's part in a round, given the shared weights, which
// it must not change. It returns a value for the learner.
type localFit func(ticket *protocol.Ticket, shared []float32) (any, error)

// encoded is such a value that is in its form for the wire already.
type encoded []byte

// A worker does the work of federated averaging: fit locally, and send the change.
type worker struct {
	settings bigru.Settings
	network  *bigru.Network
	local    localFit
	shared   actor.Decoded[codec.Floats]
}

// newWorker returns a worker for a federated learner.
func newWorker(settings bigru.Settings, local localFit) actor.Worker {
	return &worker{settings: settings, network: bigru.NewNetwork(settings.Architecture), local: local}
}

// knownRound marks the known ticket, which is fitted on made-up rows so that the
// learner can do it too, and so that its hash tells nothing of a site's own.
const knownRound = -1

func (w *worker) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{Round: knownRound}, &protocol.Params{Data: codec.Marshal(codec.Floats(w.network.Start(0)))}
}

func (w *worker) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	shared, err := w.shared.Get(params, actor.WeightsOfSize(w.network.Size))
	if err != nil {
		return nil, err
	}
	local := w.local
	if ticket.Round == knownRound {
		local = w.known
	}
	value, err := local(ticket, *shared)
	if err != nil {
		return nil, err
	}
	if data, ready := value.(encoded); ready {
		return &protocol.Result{Data: data}, nil
	}
	return &protocol.Result{Data: codec.Marshal(value)}, nil
}

func (w *worker) known(_ *protocol.Ticket, shared []float32) (any, error) {
	return knownUpdate(w.settings, shared), nil
}

// knownUpdate is that of a short fit on made-up rows.
func knownUpdate(settings bigru.Settings, shared []float32) fedavg.Update {
	c := forecast.Slices{Rows: 400, Train: 400}.Client(0)
	c.Columns = slices.Repeat(c.Columns[:1], max(settings.Columns, 1))
	settings.LocalWindows = 32
	settings.Batch = 16
	return bigru.NewFitter(settings, 0, c).Round(0, shared)
}
