package learner

import (
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/placement/seq2seq"
)

// Reinforce is the Method that follows the actors' policy gradients.
type Reinforce struct {
	model    *seq2seq.Model
	settings seq2seq.Settings
	trainer  *seq2seq.Trainer
}

// NewReinforce returns one at the start of training.
func NewReinforce(settings seq2seq.Settings, seed uint64) *Reinforce {
	model := seq2seq.NewModel(settings.Hidden)
	return &Reinforce{model: model, settings: settings, trainer: seq2seq.NewTrainer(model, settings, seed)}
}

// Plan returns the rounds that the settings ask for.
func (r *Reinforce) Plan() Plan {
	return Plan{Rounds: r.settings.Rounds, Shards: r.settings.Models * r.settings.Shards, Lag: 1}
}

// Policy returns the models as they stand.
func (r *Reinforce) Policy() *seq2seq.Policy { return r.model.Policy(r.trainer.Weights) }

// Steps is how many VNFs have been placed in training.
func (r *Reinforce) Steps() int { return r.trainer.Steps }

// Params implements Method.
func (r *Reinforce) Params() []byte { return codec.Marshal(&r.trainer.Params) }

// State implements Method.
func (r *Reinforce) State() any { return r.trainer }

// Read implements Method.
func (r *Reinforce) Read(_ Origin, data []byte) (*seq2seq.Gradient, error) {
	return readChecked(data, r.model.Check)
}

// Update implements Method.
func (r *Reinforce) Update(round int, gradients []*seq2seq.Gradient) ([]Metric, error) {
	all, err := r.trainer.Update(round, gradients)
	metrics := []Metric{{Name: "steps", Value: float64(r.trainer.Steps)}}
	if all.Fitted > 0 {
		metrics = append(metrics, Metric{Name: "delay_ms", Value: all.DelayMS / all.Fitted})
	}
	if all.Tries > 0 {
		metrics = append(metrics, Metric{Name: "fitted", Value: all.Fitted / all.Tries}, Metric{Name: "entropy", Value: all.Entropy / all.Steps}, Metric{Name: "baseline_loss", Value: all.BaselineLoss / all.Tries})
	}
	return append(metrics, Metric{Name: "cpu_multiplier", Value: r.trainer.Multipliers.CPU}, Metric{Name: "bandwidth_multiplier", Value: r.trainer.Multipliers.Mbps}), err
}
