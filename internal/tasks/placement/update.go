package placement

import (
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
	"github.com/troupe/troupe/learner"
)

// reinforce is the learner.Method that follows the actors' policy gradients.
type reinforce struct {
	model    *seq2seq.Model
	settings seq2seq.Settings
	trainer  *seq2seq.Trainer
}

// newReinforce returns one at the start of training.
func newReinforce(settings seq2seq.Settings, seed uint64) *reinforce {
	model := seq2seq.NewModel(settings.Hidden)
	return &reinforce{model: model, settings: settings, trainer: seq2seq.NewTrainer(model, settings, seed)}
}

// Plan returns the rounds that the settings ask for.
func (r *reinforce) Plan() learner.Plan {
	return learner.Plan{Rounds: r.settings.Rounds, Shards: r.settings.Models * r.settings.Shards, Lag: 1}
}

// Policy returns the models as they stand.
func (r *reinforce) Policy() *seq2seq.Policy { return r.model.Policy(r.trainer.Weights) }

// Steps is how many VNFs have been placed in training.
func (r *reinforce) Steps() int { return r.trainer.Steps }

// Params implements learner.Method.
func (r *reinforce) Params() []byte { return codec.Marshal(&r.trainer.Params) }

// State implements learner.Method.
func (r *reinforce) State() any { return r.trainer }

// Read implements learner.Method.
func (r *reinforce) Read(_ learner.Origin, data []byte) (*seq2seq.Gradient, error) {
	return learner.ReadChecked(data, r.model.Check)
}

// Update implements learner.Method.
func (r *reinforce) Update(round int, gradients []*seq2seq.Gradient) ([]learner.Metric, error) {
	all, err := r.trainer.Update(round, gradients)
	metrics := []learner.Metric{{Name: "steps", Value: float64(r.trainer.Steps)}}
	if all.Fitted > 0 {
		metrics = append(metrics, learner.Metric{Name: "delay_ms", Value: all.DelayMS / all.Fitted})
	}
	if all.Tries > 0 {
		metrics = append(metrics, learner.Metric{Name: "fitted", Value: all.Fitted / all.Tries}, learner.Metric{Name: "entropy", Value: all.Entropy / all.Steps}, learner.Metric{Name: "baseline_loss", Value: all.BaselineLoss / all.Tries})
	}
	return append(metrics, learner.Metric{Name: "cpu_multiplier", Value: r.trainer.Multipliers.CPU}, learner.Metric{Name: "bandwidth_multiplier", Value: r.trainer.Multipliers.Mbps}), err
}
