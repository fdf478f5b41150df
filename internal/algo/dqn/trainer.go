package dqn

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Trainer improves the weights from replayed steps. Its exported fields are its state.
type Trainer struct {
	Weights, Target codec.Floats
	Adam            nn.Adam
	Replay          Steps

	model    *Model
	settings Settings
	seed     uint64
	gradient nn.Gradient
}

// NewTrainer returns a trainer that holds the initial weights.
func NewTrainer(m *Model, settings Settings, seed uint64) *Trainer {
	return &Trainer{Weights: m.Initial(random.New(seed, "q")), model: m, settings: settings, seed: seed}
}

// Update adds a round's steps to the replay buffer, and then replays Epochs times
// as many. It returns their mean loss.
func (t *Trainer) Update(round int, parts []*Steps) (loss float64, err error) {
	m := t.model
	s := t.settings.Shared
	for _, part := range parts {
		t.Replay.add(m, part, t.settings.Replay)
	}
	if round%t.settings.TargetEvery == 0 {
		t.Target = slices.Clone(t.Weights)
	}
	rate := s.LearningRate
	if s.Anneal {
		rate *= 1 - float64(round)/float64(s.Rounds())
	}
	w := nn.NewWeights(&m.Layout, t.Weights)
	target := nn.NewWeights(&m.Layout, t.Target)
	rng := random.New(t.seed, "replay", round)
	minibatch := make([]int32, s.Minibatch)
	count := max(s.Epochs*s.RoundSteps()/s.Minibatch, 1)
	for range count {
		for i := range minibatch {
			minibatch[i] = int32(rng.IntN(len(t.Replay.Actions)))
		}
		grad, sum := t.gradient.Sum(w, minibatch, func(tape *nn.Tape, rows []int32) float64 {
			return t.loss(tape, w, target, rows)
		})
		t.Adam.Step(w, grad, rate, s.MaxGradNorm)
		loss += sum / float64(count)
	}
	if !codec.Finite(t.Weights) {
		err = errors.New("the weights are no longer finite: lower --learning-rate")
	}
	return loss, err
}

// loss is half the square of Q(s, a) − r − γ·Q_target(s′, argmax Q(s′)).
func (t *Trainer) loss(tape *nn.Tape, w, target *nn.Weights, rows []int32) (sum float64) {
	m := t.model
	r := &t.Replay
	after := tape.Gather(m.rows(r.After), rows, m.Observations)
	choices := m.fixedValues(tape, w, after)
	worth := m.fixedValues(tape, target, after)
	q := m.values(tape, tape.Gather(m.rows(r.Before), rows, m.Observations))
	dq := tape.Zeros(len(rows), m.Actions)
	share := 1 / float32(t.settings.Shared.Minibatch)
	for i, row := range rows {
		miss := q.Row(i)[r.Actions[row]] - r.Rewards[row]
		if next := nn.Best(choices.Row(i), r.Next[int(row)*m.Actions:][:m.Actions]); next >= 0 {
			miss -= float32(float32(t.settings.Shared.Discount) * worth.Row(i)[next])
		}
		dq.Row(i)[r.Actions[row]] = miss * share
		sum += float64(miss * miss * share / 2)
	}
	tape.AddGrad(q, dq)
	return sum
}

// fixedValues is values at some weights, with no gradient. The result is in the tape's memory.
func (m *Model) fixedValues(tape *nn.Tape, w *nn.Weights, observations nn.Matrix) nn.Matrix {
	acting := nn.Borrow()
	defer acting.Return()
	acting.Act(w)
	return tape.Clone(m.values(acting, observations).Matrix)
}
