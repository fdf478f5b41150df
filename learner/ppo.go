package learner

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/encoding/codec"
)

// PPO is the Method that learns from the actors' experience.
type PPO struct {
	model    *ppo.Model
	settings ppo.Settings
	trainer  *ppo.Trainer
}

// NewPPO returns PPO for a simulator of the given shape.
func NewPPO(shape envs.Shape, settings ppo.Settings, seed uint64) *PPO {
	model := settings.Model(shape)
	return &PPO{model: model, settings: settings, trainer: ppo.NewTrainer(model, settings, seed)}
}

// Plan returns the rounds that the settings ask for.
func (p *PPO) Plan() Plan {
	plan := Plan{Rounds: p.settings.Updates(), Shards: p.settings.ShardCount(), Async: p.settings.Async}
	if plan.Async {
		plan.Lag = p.settings.Staleness
	} else if !p.settings.DPPO {
		plan.Lag = p.settings.Lag
	}
	return plan
}

// Policy returns the policy as it stands.
func (p *PPO) Policy() *ppo.Policy { return p.model.Policy(&p.trainer.Params) }

// Params implements Method.
func (p *PPO) Params() []byte { return codec.Marshal(&p.trainer.Params) }

// State implements Method.
func (p *PPO) State() any { return &p.trainer.State }

// Read implements Method.
func (p *PPO) Read(from Origin, data []byte) (*ppo.Batch, error) {
	return ReadChecked(data, func(b *ppo.Batch) error { return p.model.CheckBatch(b, p.settings.ShardSteps(from.Shard)) })
}

// Update implements Method.
func (p *PPO) Update(round int, batches []*ppo.Batch) ([]Metric, error) {
	progress, err := p.trainer.Update(round, batches)
	return p.metrics(round, progress), err
}

func (p *PPO) metrics(round int, progress ppo.Progress) []Metric {
	steps := float64(round+1) * float64(p.settings.RoundSteps()) / float64(p.settings.Updates()/p.settings.Rounds())
	metrics := []Metric{{Name: "steps", Value: steps}, {Name: "reward", Value: progress.Reward / progress.Seen.Count}, {Name: "episodes", Value: float64(progress.Episodes)}}
	if progress.Episodes > 0 {
		metrics = append(metrics, Metric{Name: "return", Value: progress.EpisodeReturn / float64(progress.Episodes)})
	}
	if progress.Budget > 0 {
		metrics = append(metrics, Metric{Name: "budget_used", Value: progress.Cost / progress.Budget}, Metric{Name: "multiplier", Value: p.trainer.Multiplier})
	}
	return append(metrics, Metric{Name: "policy_loss", Value: progress.PolicyLoss}, Metric{Name: "critic_loss", Value: progress.CriticLoss})
}

// DPPO is the Method that averages what the actors have learnt from their own experience.
type DPPO struct{ *PPO }

// Read implements Method.
func (p DPPO) Read(from Origin, data []byte) (*ppo.Change, error) {
	return ReadChecked(data, func(c *ppo.Change) error { return p.model.CheckChange(c, p.settings.ShardSteps(from.Shard)) })
}

// Update implements Method.
func (p DPPO) Update(round int, changes []*ppo.Change) ([]Metric, error) {
	progress, err := p.trainer.Apply(round, changes)
	return p.metrics(round, progress), err
}
