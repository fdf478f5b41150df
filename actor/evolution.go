package actor

import (
	"fmt"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/protocol"
)

// trials is the work of an evolution strategy: play an episode on both sides of the weights.
type trials struct {
	settings evolution.Settings
	play     evolution.Episode
	params   Decoded[[]float64]
}

// NewTrials returns a worker for a learner.Evolution.
func NewTrials(settings evolution.Settings, play evolution.Episode) (Worker, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	return &trials{settings: settings, play: play}, nil
}

func (t *trials) Known() (*protocol.Ticket, *protocol.Params) {
	return &protocol.Ticket{}, &protocol.Params{Data: codec.Marshal(t.settings.Start)}
}

func (t *trials) admit(weights *[]float64) error {
	if len(*weights) != len(t.settings.Start) {
		return fmt.Errorf("the parameters have %d weights, not %d", len(*weights), len(t.settings.Start))
	}
	return nil
}

func (t *trials) Do(ticket *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	weights, err := t.params.Get(params, t.admit)
	if err != nil {
		return nil, err
	}
	trial := t.settings.Try(t.play, *weights, ticket.Round, ticket.Shard)
	return &protocol.Result{Data: codec.Marshal(trial)}, nil
}
