package actor

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/dqn"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/protocol"
)

// explore is the work of DQN: act ε-greedily, and send the steps.
type explore struct {
	model     *dqn.Model
	simulator envs.Simulator
	settings  dqn.Settings
	seed      uint64
	weights   Decoded[codec.Floats]
}

// NewExplore returns a worker that plays a simulator for a DQN learner.
func NewExplore(simulator envs.Simulator, settings dqn.Settings, seed uint64) Worker {
	return &explore{model: dqn.NewModel(simulator.Shape(), settings.Shared.Hidden), simulator: simulator, settings: settings, seed: seed}
}

// Known is of the last round, when most actions come from the network.
func (e *explore) Known() (*protocol.Ticket, *protocol.Params) {
	weights := dqn.NewTrainer(e.model, e.settings, e.seed).Weights
	return &protocol.Ticket{Round: e.settings.Shared.Rounds()}, &protocol.Params{Data: codec.Marshal(weights)}
}

func (e *explore) Do(t *protocol.Ticket, params *protocol.Params) (*protocol.Result, error) {
	weights, err := e.weights.Get(params, WeightsOfSize(e.model.Size))
	if err != nil {
		return nil, err
	}
	steps, snapshot, err := e.model.Explore(e.settings, e.simulator, *weights, t.Round, t.Shard, t.Snapshot, random.New(e.seed, "explore", t.Round, t.Shard))
	if err != nil {
		return nil, err
	}
	return &protocol.Result{Data: codec.Marshal(steps), Snapshot: snapshot}, nil
}
