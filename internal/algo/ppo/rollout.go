package ppo

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A Rollout gathers experience. It keeps memory between calls, but no state: each
// call starts every copy of the simulator from a snapshot or a seed.
type Rollout struct {
	model    *Model
	settings Settings
	// open returns the set that holds a shard's copies, and their numbers in it.
	open func(shard int) (vecenv.Set, []int)
	// builtIn means that the sets are a vecenv.Local[int], whose copies step in turn.
	builtIn bool

	params         *Params
	policy, critic *nn.Weights

	tape  nn.Tape
	plays []*play
}

// NewSetRollout returns a rollout of copies that step together, and outlast a call
// of Play. Each shard has copies of its own, so a set that is slow to load can tell
// when they are already where the snapshot wants them.
func NewSetRollout(set vecenv.Set, settings Settings) *Rollout {
	open := func(shard int) (vecenv.Set, []int) {
		return set, numbers(shard, settings.ShardCount(), settings.ShardEnvs(shard))
	}
	return &Rollout{model: settings.Model(set.Shape()), settings: settings, open: open}
}

// NewRolloutOf is NewSetRollout for a user's simulator in this process. Each Play
// has new copies, in which nothing of the last can be left.
func NewRolloutOf[A envs.Action](simulator envs.SimulatorOf[A], settings Settings) *Rollout {
	open := func(shard int) (vecenv.Set, []int) {
		return vecenv.Of(simulator), numbers(0, 1, settings.ShardEnvs(shard))
	}
	return &Rollout{model: settings.Model(simulator.Shape()), settings: settings, open: open}
}

// NewRollout is NewRolloutOf for a built-in simulator. Its copies step in turn, which
// is a tenth faster, and may take any seed, since its task keeps evaluation apart.
func NewRollout(simulator envs.Simulator, settings Settings) *Rollout {
	r := NewRolloutOf(simulator, settings)
	r.builtIn = true
	return r
}

func numbers(first, stride, count int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = first + i*stride
	}
	return list
}

// Model returns the model that the rollout plays.
func (r *Rollout) Model() *Model { return r.model }

// Use sets the parameters to play with. It must be called again if they change.
func (r *Rollout) Use(p *Params) {
	r.params = p
	r.policy = nn.NewWeights(&r.model.policy.Layout, p.Policy)
	r.critic = nn.NewWeights(&r.model.critic.Layout, p.Critic)
}

// A Start is where a shard's round begins.
type Start struct {
	Shard    int
	Snapshot []byte // empty for fresh episodes
	Random   random.Source
}

// An Outcome is what came of a shard's round.
type Outcome struct {
	Batch    *Batch // valid until the rollout plays again
	Snapshot []byte
}

// Play takes a shard's copies of the simulator from a snapshot, or from fresh
// episodes if that is empty, through one round. It returns the experience,
// which is valid until the next call, and the next snapshot.
func (r *Rollout) Play(shard int, snapshot []byte, rng random.Source) (*Batch, []byte, error) {
	outcomes, err := r.PlayAll([]Start{{Shard: shard, Snapshot: snapshot, Random: rng}})
	if err != nil {
		return nil, nil, err
	}
	return outcomes[0].Batch, outcomes[0].Snapshot, nil
}

// Abreast is the most shards that it pays to give PlayAll: those that fill one pass through the policy.
func (r *Rollout) Abreast() int {
	rows := r.settings.ShardEnvs(0)
	if r.model.Described {
		rows *= r.model.Actions
	}
	return max(nn.PassRows/rows, 1)
}

// PlayAll is Play for several shards, whose copies go through the policy together at each step.
// A row's scores do not depend on the rows beside it, so each outcome is the one that Play gives.
func (r *Rollout) PlayAll(starts []Start) ([]Outcome, error) {
	for len(r.plays) < len(starts) {
		r.plays = append(r.plays, &play{Rollout: r})
	}
	plays := r.plays[:len(starts)]
	var copies int
	for i, p := range plays {
		if err := p.begin(starts[i]); err != nil {
			return nil, err
		}
		copies += len(p.copies)
	}
	for step := range r.settings.Horizon {
		if err := r.step(plays, step, copies); err != nil {
			return nil, err
		}
	}
	outcomes := make([]Outcome, len(plays))
	for i, p := range plays {
		p.estimate() // before the snapshot, since it moves the critic's memory on
		snapshot, err := p.snapshot()
		if err != nil {
			return nil, err
		}
		outcomes[i] = Outcome{Batch: &p.batch, Snapshot: snapshot}
	}
	return outcomes, nil
}

// step moves the copies of some plays on by one action each.
func (r *Rollout) step(plays []*play, step, copies int) error {
	m := r.model
	t := &r.tape
	t.Act(r.policy)
	x := t.Vector(copies * m.Observations)[:0]
	allowed := t.Mask(copies * m.maskLength)[:0]
	memory := t.Vector(copies * m.memoryWidth)[:0]
	for _, p := range plays {
		observations, masks, err := p.look(step)
		if err != nil {
			return err
		}
		x = append(x, observations...)
		allowed = append(allowed, masks...)
		memory = append(memory, p.policyMemory...)
	}

	scores := m.score(t, t.Left(m.rows(x), m.Seen()), allowed, past{memory: reshape(memory, m.memoryWidth)}).Matrix
	if r.builtIn {
		scores = t.Probabilities(scores, allowed)
	}
	from := 0
	for _, p := range plays {
		to := from + len(p.copies)
		copy(p.policyMemory, memory[from*m.memoryWidth:])
		if r.builtIn {
			p.actInTurn(step, scores.Slice(from, to))
		} else if err := p.act(step, scores.Slice(from, to), allowed[from*m.maskLength:to*m.maskLength]); err != nil {
			return err
		}
		from = to
	}
	return nil
}
