package actor

import (
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/forecast/bigru"
	"github.com/troupe/troupe/protocol"
)

// A LocalFit does a client's part in a round, given the shared weights, which
// it must not change. It returns a value for the learner.
type LocalFit func(ticket *protocol.Ticket, shared []float32) (any, error)

// fit is the work of federated averaging: fit locally, and send the change.
type fit struct {
	settings bigru.Settings
	network  *bigru.Network
	local    LocalFit
	shared   decoded[codec.Floats]
}

// NewFit returns a worker for a federated learner.
func NewFit(settings bigru.Settings, local LocalFit) Worker {
	return &fit{settings: settings, network: bigru.NewNetwork(settings.Architecture), local: local}
}

// knownRound marks the known ticket, which is fitted on made-up rows so that the
// learner can do it too, and so that its hash tells nothing of a site's own.
const knownRound = -1

func (f *fit) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{Round: knownRound}, &protocol.Params{Data: codec.Marshal(codec.Floats(f.network.Start(0)))}
}

func (f *fit) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	shared, err := f.shared.get(params, weightsOfSize(f.network.Size))
	if err != nil {
		return nil, err
	}
	local := f.local
	if ticket.Round == knownRound {
		local = f.known
	}
	value, err := local(ticket, *shared)
	if err != nil {
		return nil, err
	}
	return &protocol.Result{Data: codec.Marshal(value)}, nil
}

func (f *fit) known(_ *protocol.Ticket, shared []float32) (any, error) {
	c := forecast.Slices{Rows: 400, Train: 400}.Client(0)
	settings := f.settings
	c.Columns = slices.Repeat(c.Columns[:1], max(settings.Columns, 1))
	settings.LocalWindows = 32
	settings.Batch = 16
	return bigru.NewFitter(settings, 0, c).Round(0, shared), nil
}
