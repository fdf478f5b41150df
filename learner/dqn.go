package learner

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/dqn"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// DQN is the Method that replays the actors' steps.
type DQN struct {
	model    *dqn.Model
	settings dqn.Settings
	trainer  *dqn.Trainer
}

// NewDQN returns DQN for a simulator of the given shape.
func NewDQN(shape envs.Shape, settings dqn.Settings, seed uint64) *DQN {
	model := dqn.NewModel(shape, settings.Shared.Hidden)
	return &DQN{model: model, settings: settings, trainer: dqn.NewTrainer(model, settings, seed)}
}

// Plan returns the rounds that the settings ask for.
func (d *DQN) Plan() Plan {
	s := d.settings.Shared
	return Plan{Rounds: s.Rounds(), Shards: s.ShardCount(), Lag: s.Lag}
}

// Tensors returns the network as it stands.
func (d *DQN) Tensors() []policyfile.Tensor {
	return policyfile.Views(&d.model.Layout, d.trainer.Weights)
}

// Params implements Method.
func (d *DQN) Params() []byte { return codec.Marshal(d.trainer.Weights) }

// State implements Method. It includes the replay buffer.
func (d *DQN) State() any { return d.trainer }

// Read implements Method.
func (d *DQN) Read(from Origin, data []byte) (*dqn.Steps, error) {
	return ReadChecked(data, func(s *dqn.Steps) error { return d.model.Check(s, d.settings.Shared.ShardSteps(from.Shard)) })
}

// Update implements Method.
func (d *DQN) Update(round int, parts []*dqn.Steps) ([]Metric, error) {
	var reward float64
	for _, part := range parts {
		for _, r := range part.Rewards {
			reward += float64(r)
		}
	}
	loss, err := d.trainer.Update(round, parts)
	steps := float64(d.settings.Shared.RoundSteps())
	return []Metric{{Name: "steps", Value: float64(round+1) * steps}, {Name: "reward", Value: reward / steps}, {Name: "loss", Value: loss}}, err
}
