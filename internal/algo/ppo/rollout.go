package ppo

import (
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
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
	// inTurn is the set of a built-in simulator, and otherwise nil.
	inTurn *vecenv.Local[int]

	params         *Params
	policy, critic *nn.Weights

	set    vecenv.Set
	copies []int
	earned codec.Vector[float64] // so far in each copy's episode
	ages   codec.Floats          // the steps so far in it; only a clocked model keeps them between rounds
	// What each copy's networks remember of its episode, if they are recurrent.
	policyMemory, criticMemory codec.Floats

	tape   nn.Tape
	batch  Batch
	steps  []transition
	cutOff []float32 // the last observation of each truncated episode
}

// A transition is what the advantages need to know of a step.
type transition struct {
	reward  float32 // less the price of its cost
	instant bool
	ended   bool
	after   int // if it ended: its row in cutOff, or -1 if it was terminated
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
	r := &Rollout{model: settings.Model(simulator.Shape()), settings: settings}
	r.open = func(shard int) (vecenv.Set, []int) {
		r.inTurn = vecenv.Of(simulator)
		return r.inTurn, numbers(0, 1, settings.ShardEnvs(shard))
	}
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

// Play takes a shard's copies of the simulator from a snapshot, or from fresh
// episodes if that is empty, through one round. It returns the experience,
// which is valid until the next call, and the next snapshot.
func (r *Rollout) Play(shard int, snapshot []byte, rng random.Source) (*Batch, []byte, error) {
	r.set, r.copies = r.open(shard)
	r.start(len(r.copies))
	if err := r.restore(snapshot, &rng); err != nil {
		return nil, nil, err
	}
	for t := range r.settings.Horizon {
		if err := r.step(t*len(r.copies), &rng); err != nil {
			return nil, nil, err
		}
	}
	r.estimate() // before the snapshot, since it moves the critic's memory on
	next, err := r.snapshot()
	if err != nil {
		return nil, nil, err
	}
	return &r.batch, next, nil
}

func resize[S ~[]T, T any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// start sizes the batch. Row t·n + i is step t of copy i.
func (r *Rollout) start(n int) {
	rows := n * r.settings.Horizon
	r.batch.reset(r.model.lengths(rows), Tally{Seen: newMoments(r.model.Observations - r.model.described)})
	r.steps = resize(r.steps, rows)
	r.cutOff = r.cutOff[:0]
	r.earned = make([]float64, n)
	r.ages = make([]float32, n)
	r.policyMemory = make([]float32, n*r.model.memoryWidth)
	r.criticMemory = make([]float32, n*r.model.memoryWidth)
}

// step moves every copy on by one action, and records that from the given row.
func (r *Rollout) step(row int, rng *random.Source) error {
	scores, allowed, err := r.look(row)
	if err != nil {
		return err
	}
	if r.inTurn != nil {
		chances := r.tape.Probabilities(scores, allowed)
		for i, env := range r.inTurn.Envs() {
			if r.record(row, i, env.Step(r.batch.choose(row+i, chances.Row(i), rng))) {
				env.Reset(rng.Uint64())
			}
		}
		return nil
	}

	if !codec.Finite(scores.Data) { // another program must not be sent such actions
		return errNotFinite
	}
	actions := r.tape.Matrix(len(r.copies), r.model.Values())
	r.model.draw(&r.tape, actions, scores, allowed, &r.batch, row, rng)
	steps, err := r.set.Step(r.copies, actions.Data)
	if err != nil {
		return err
	}
	var ended []int
	for i, step := range steps {
		if r.record(row, i, step) {
			ended = append(ended, r.copies[i])
		}
	}
	return r.restart(ended, rng)
}

// restart begins a new episode in some copies.
func (r *Rollout) restart(copies []int, rng *random.Source) error {
	if len(copies) == 0 {
		return nil
	}
	seeds := make([]uint64, len(copies))
	for i := range seeds {
		seeds[i] = rng.Uint64()
		if r.inTurn == nil {
			seeds[i] = vecenv.TrainingSeed(seeds[i])
		}
	}
	return r.set.Reset(copies, seeds)
}

// look records what every copy shows, from the given row, and runs the policy on it.
func (r *Rollout) look(row int) (scores nn.Matrix, allowed []bool, err error) {
	b := &r.batch
	n := len(r.copies)
	width := r.model.maskLength
	x := r.model.rows(b.Observations).Slice(row, row+n)
	allowed = b.Allowed[row*width : (row+n)*width]
	for i := range r.copies {
		mask := allowed[i*width : (i+1)*width]
		seen := x.Row(i)
		r.observe(i, seen, mask)
		if width > 0 {
			if err := vecenv.CheckMask(r.model.Shape, mask); err != nil {
				return scores, nil, fmt.Errorf("the simulator %w", err)
			}
		}
		plain := seen[r.model.described:]
		b.Seen.add(plain)
		r.params.Observations.apply(plain)
	}
	memory := reshape(r.policyMemory, r.model.memoryWidth)
	r.model.cutting.keep(b.PolicyMemories, memory, row/n)
	r.tape.Act(r.policy)
	return r.model.score(&r.tape, r.tape.Left(x, r.model.Seen()), allowed, past{memory: memory}).Matrix, allowed, nil
}

// observe fills in what the model is shown of copy i.
func (r *Rollout) observe(i int, observation []float32, allowed []bool) {
	if r.model.clocked {
		last := len(observation) - 1
		observation[last] = r.ages[i]
		observation = observation[:last:last]
	}
	r.set.Observe(r.copies[i], observation, allowed)
}

// record keeps what came of the action of copy i, in the step that begins at a row.
// It reports whether the episode ended.
func (r *Rollout) record(row, i int, step envs.Step) bool {
	b := &r.batch
	b.Reward += step.Reward
	b.Cost += step.Cost
	b.Budget += step.Budget
	r.earned[i] += step.Reward
	r.ages[i]++

	t := transition{
		reward:  float32(step.Reward - r.params.AverageReward - float64(r.params.Multiplier*step.Cost)),
		instant: step.Instant,
		ended:   step.Terminated || step.Truncated,
		after:   -1,
	}
	if t.ended {
		if !step.Terminated {
			t.after = r.keepLast(i)
		}
		b.Episodes++
		b.EpisodeReturn += r.earned[i]
		r.earned[i] = 0
		r.ages[i] = 0
		clear(reshape(r.policyMemory, r.model.memoryWidth).Row(i))
	}
	r.steps[row+i] = t
	return t.ended
}

// keepLast adds what copy i now shows to cutOff, and returns its row.
func (r *Rollout) keepLast(i int) int {
	from := len(r.cutOff)
	r.cutOff = append(r.cutOff, make([]float32, r.model.Observations)...)
	r.observe(i, r.cutOff[from:], make([]bool, r.model.maskLength))
	r.params.Observations.apply(r.cutOff[from+r.model.described:])
	return from / r.model.Observations
}
