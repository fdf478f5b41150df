package learner

import (
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/evolution"
)

// Evolution is the Method that learns from the scores of the actors' trials.
type Evolution struct {
	settings evolution.Settings
	figures  []string
	state    evolution.State
}

// NewEvolution returns one at the start of training. The names are those of an episode's figures.
func NewEvolution(settings evolution.Settings, figures []string) *Evolution {
	return &Evolution{settings: settings, figures: figures, state: settings.Initial()}
}

// Plan returns the rounds that the settings ask for.
func (e *Evolution) Plan() Plan {
	return Plan{Rounds: e.settings.Rounds(), Shards: evolution.Shards, Lag: 1}
}

// Weights returns them as they stand.
func (e *Evolution) Weights() []float64 { return e.state.Weights }

// Steps is how many the episodes have simulated.
func (e *Evolution) Steps() int { return e.state.Steps }

// Params implements Method.
func (e *Evolution) Params() []byte { return codec.Marshal(e.state.Weights) }

// State implements Method.
func (e *Evolution) State() any { return &e.state }

// Read implements Method.
func (e *Evolution) Read(_ Origin, data []byte) (*evolution.Trial, error) {
	return ReadChecked(data, func(t *evolution.Trial) error { return t.Check(len(e.figures)) })
}

// Update implements Method.
func (e *Evolution) Update(round int, trials []*evolution.Trial) ([]Metric, error) {
	e.settings.Update(&e.state, round, trials)
	mean := func(figure func(evolution.Outcome) float64) float64 {
		var sum float64
		for _, trial := range trials {
			sum += figure(trial.Plus) + figure(trial.Minus)
		}
		return sum / float64(2*len(trials))
	}
	metrics := []Metric{
		{Name: "steps", Value: float64(e.state.Steps)},
		{Name: "score", Value: mean(func(o evolution.Outcome) float64 { return o.Score })},
	}
	for i, name := range e.figures {
		metrics = append(metrics, Metric{Name: name, Value: mean(func(o evolution.Outcome) float64 { return o.Figures[i] })})
	}
	return metrics, nil
}
