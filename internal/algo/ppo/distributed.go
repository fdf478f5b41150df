package ppo

import (
	"errors"

	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/kernel"
)

// A Change is what one shard's own epochs did to the weights, in DPPO. Its size
// does not depend on the steps that it was learnt from.
type Change struct {
	Policy, Critic codec.Floats
	Returns        Moments
	Progress       Progress
}

// A Local runs the epochs of DPPO beside a rollout. It keeps memory between calls, but no state.
type Local struct{ trainer Trainer }

// NewLocal returns one whose minibatches are a shard's share of the whole, so
// that it takes as many steps of Adam in a round as a Trainer would.
func NewLocal(model *Model, settings Settings, seed uint64) *Local {
	settings.Minibatch = max(settings.Minibatch/settings.ShardCount(), 1)
	return &Local{trainer: Trainer{model: model, settings: settings, seed: seed}}
}

// Learn improves a copy of some parameters, which have had so many updates, from
// the experience that they gathered. Adam starts afresh. The change is valid
// until the next call.
func (l *Local) Learn(p *Params, updates, shard int, b *Batch) *Change {
	t := &l.trainer
	t.State = State{Params: Params{Policy: append(t.Policy[:0], p.Policy...), Critic: append(t.Critic[:0], p.Critic...), Returns: p.Returns}}
	b.sequences = t.model.cutting.sequences(b.sequences[:0], 0, len(b.Returns))
	progress := t.improve(updates, shard, b)
	for i, w := range p.Policy {
		t.Policy[i] -= w
	}
	for i, w := range p.Critic {
		t.Critic[i] -= w
	}
	return &Change{Policy: t.Policy, Critic: t.Critic, Returns: b.returns(), Progress: progress}
}

// CheckChange returns an error unless c was learnt from so many steps, and is safe to apply.
func (m *Model) CheckChange(c *Change, steps int) error {
	if len(c.Policy) != m.policy.Size || len(c.Critic) != m.critic.Size || !c.Returns.fit(1, steps) {
		return errShape
	}
	if !codec.Finite(c.Policy, c.Critic) || !codec.Finite(c.Returns.Sum, c.Returns.Squares, []float64{c.Progress.PolicyLoss, c.Progress.CriticLoss}) {
		return errors.New("the change to the weights is not finite: lower --learning-rate")
	}
	return m.checkTally(&c.Progress.Tally, steps)
}

// Apply is Update for DPPO. Each change counts for its share of a round's steps,
// whether a round's come together, in shard order, or one at a time.
func (t *Trainer) Apply(update int, changes []*Change) (Progress, error) {
	progress := Progress{Tally: Tally{Seen: newMoments(len(t.Observations.Mean))}}
	returns := newMoments(1)
	for _, c := range changes {
		share := float32(t.settings.GlobalStep * c.Returns.Count / float64(t.settings.RoundSteps()))
		addScaled(t.Policy, c.Policy, share)
		addScaled(t.Critic, c.Critic, share)
		returns.merge(c.Returns)
		progress.merge(c.Progress.Tally)
		progress.PolicyLoss += c.Progress.PolicyLoss / float64(len(changes))
		progress.CriticLoss += c.Progress.CriticLoss / float64(len(changes))
	}
	t.followReturns(update, returns)
	return progress, t.conclude(update, progress.Tally)
}

// addScaled adds a·x to dst, and spoils x.
func addScaled(dst, x []float32, a float32) {
	kernel.Scale(x, x, a)
	kernel.Add(dst, dst, x)
}
