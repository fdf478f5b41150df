package ppo

import (
	"errors"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A Rollout gathers experience. It keeps memory between calls, but no state: each
// call plays new copies of the simulator, in which nothing of the last can be left.
type Rollout struct {
	model          *Model
	settings       Settings
	simulator      envs.Simulator    // either this
	newSet         func() vecenv.Set // or this,
	set            vecenv.Set        // with what it last returned
	params         *Params
	policy, critic *nn.Weights
	playing        []observer // the shard's copies
	scratch        nn.Scratch
	batch          Batch
	steps          []transition
	cutOff         []float32 // the last observation of each truncated episode
}

type observer interface {
	Observe(observation []float32, allowed []bool)
}

// A transition is what the advantages need to know of a step.
type transition struct {
	reward  float32 // less the price of its cost
	instant bool
	ended   bool
	after   int // if it ended: its row in cutOff, or -1 if it was terminated
}

// NewRollout returns a rollout of a simulator.
func NewRollout(simulator envs.Simulator, settings Settings) *Rollout {
	return &Rollout{model: settings.Model(simulator.Shape()), settings: settings, simulator: simulator}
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
	if r.newSet != nil {
		return r.playSet(shard, snapshot, rng)
	}
	n := r.settings.ShardEnvs(shard)
	copies := NewCopies(r.simulator, n)
	earned := make(codec.Vector[float64], n) // so far in each episode
	states, err := Restore(copies, snapshot, &rng, &earned)
	if err != nil {
		return nil, nil, err
	}

	r.start(n)
	for i, env := range copies {
		r.playing[i] = env
	}
	for t := range r.settings.Horizon {
		if err := r.step(t*n, copies, earned, &rng); err != nil {
			return nil, nil, err
		}
	}
	r.estimate()
	return &r.batch, codec.Marshal(states...), nil
}

// NewCopies returns so many new copies of a simulator.
func NewCopies(simulator envs.Simulator, n int) []envs.Env {
	copies := make([]envs.Env, n)
	for i := range copies {
		copies[i] = simulator.New()
	}
	return copies
}

// Restore sets copies of a simulator from a snapshot, or starts fresh episodes if
// that is empty. It returns what the next snapshot holds: the caller's own states,
// and then the copies'.
func Restore(copies []envs.Env, snapshot []byte, rng *random.Source, states ...any) ([]any, error) {
	for _, env := range copies {
		if len(snapshot) == 0 {
			env.Reset(rng.Uint64())
		}
		states = append(states, env.State())
	}
	if len(snapshot) == 0 {
		return states, nil
	}
	return states, codec.Unmarshal(snapshot, states...)
}

func resize[S ~[]T, T any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// start sizes the batch. Row t·n + i is step t of copy i.
func (r *Rollout) start(n int) {
	rows := n * r.settings.Horizon
	b := &r.batch
	discrete, continuous := r.model.kinds(rows)
	*b = Batch{
		Observations: resize(b.Observations, rows*r.model.Observations),
		Allowed:      resize(b.Allowed, rows*r.model.maskWidth()),
		Actions:      resize(b.Actions, discrete),
		Chances:      resize(b.Chances, discrete),
		Advantages:   resize(b.Advantages, rows),
		Returns:      resize(b.Returns, rows),
		Tally:        Tally{Seen: newMoments(r.model.Observations - r.model.described)},
		Draws:        resize(b.Draws, continuous*r.model.Actions),
		LogDensities: resize(b.LogDensities, continuous),
	}
	clear(b.Observations) // in case the simulator leaves some unset
	clear(b.Allowed)
	r.steps = resize(r.steps, rows)
	r.cutOff = r.cutOff[:0]
	r.playing = resize(r.playing, n)
}

// step moves every copy on by one action, and records that from the given row.
func (r *Rollout) step(row int, copies []envs.Env, earned []float64, rng *random.Source) error {
	logits, allowed, err := r.look(row)
	if err != nil {
		return err
	}
	chances, _ := nn.Softmax(&r.scratch, logits, allowed)
	for i, env := range copies {
		action := r.choose(row+i, chances.Data[i*chances.Cols:(i+1)*chances.Cols], rng)
		if r.record(row+i, env.Step(action), r.playing[i], &earned[i]) {
			env.Reset(rng.Uint64())
		}
	}
	return nil
}

// look records what every copy shows, from the given row, and runs the policy on it.
func (r *Rollout) look(row int) (scores nn.Matrix, allowed []bool, err error) {
	b := &r.batch
	n := len(r.playing)
	width := r.model.maskWidth()
	x := r.model.rows(b.Observations).Slice(row, row+n)
	allowed = b.Allowed[row*width : (row+n)*width]
	for i, env := range r.playing {
		mask := allowed[i*width : (i+1)*width]
		seen := x.Data[i*x.Cols : (i+1)*x.Cols]
		env.Observe(seen, mask)
		if width > 0 && !slices.Contains(mask, true) {
			return scores, nil, errors.New("the simulator allows no action")
		}
		plain := seen[r.model.described:]
		b.Seen.add(plain)
		r.params.Observations.apply(plain)
	}
	r.scratch.Reset()
	_, scores = r.model.score(&r.scratch, r.policy, r.scratch.Left(x, r.model.Seen()))
	return scores, allowed, nil
}

// choose draws a row's discrete action.
func (r *Rollout) choose(row int, chances []float32, rng *random.Source) int {
	action := nn.Sample(chances, rng.Float64())
	r.batch.Actions[row] = int32(action)
	r.batch.Chances[row] = chances[action]
	return action
}

// record keeps what came of a row's action, and reports whether the episode ended.
func (r *Rollout) record(row int, step envs.Step, env observer, earned *float64) bool {
	b := &r.batch
	b.Reward += step.Reward
	b.Cost += step.Cost
	b.Budget += step.Budget
	*earned += step.Reward

	t := transition{
		reward:  float32(step.Reward - r.params.AverageReward - float64(r.params.Multiplier*step.Cost)),
		instant: step.Instant,
		ended:   step.Terminated || step.Truncated,
		after:   -1,
	}
	if t.ended {
		if !step.Terminated {
			t.after = r.keepLast(env)
		}
		b.Episodes++
		b.EpisodeReturn += *earned
		*earned = 0
	}
	r.steps[row] = t
	return t.ended
}

// keepLast adds what a copy now shows to cutOff, and returns its row.
func (r *Rollout) keepLast(env observer) int {
	from := len(r.cutOff)
	r.cutOff = append(r.cutOff, make([]float32, r.model.Observations)...)
	env.Observe(r.cutOff[from:], make([]bool, r.model.maskWidth()))
	r.params.Observations.apply(r.cutOff[from+r.model.described:])
	return from / r.model.Observations
}

// estimate fills in the returns, and the advantages by generalised advantage
// estimation (Schulman et al., 2016):
//
//	δₜ = rₜ + γ·V(sₜ₊₁) − V(sₜ)      Aₜ = δₜ + γλ·Aₜ₊₁
//
// At the end of an episode Aₜ₊₁ is 0. So is V(sₜ₊₁), unless it was truncated.
// For a step that took no time, γ and λ are 1.
func (r *Rollout) estimate() {
	b := &r.batch
	n := len(r.playing)
	last := len(r.cutOff) / r.model.Observations
	for _, env := range r.playing {
		r.keepLast(env)
	}
	values := r.values(b.Returns, b.Observations) // each is replaced by its return once it is used
	cutOff := r.values(make([]float32, last+n), r.cutOff)

	for i := range n {
		next := cutOff[last+i]
		advantage := float32(0)
		for row := len(values) - n + i; row >= 0; row -= n {
			t := r.steps[row]
			gamma := float32(r.settings.Discount)
			decay := float32(r.settings.Discount * r.settings.GAELambda)
			if t.instant {
				gamma = 1
				decay = 1
			}
			if t.ended {
				next = 0
				advantage = 0
				if t.after >= 0 {
					next = cutOff[t.after]
				}
			}
			advantage = t.reward + float32(gamma*next) - values[row] + float32(decay*advantage)
			next = values[row]
			b.Advantages[row] = advantage
			b.Returns[row] = advantage + next
		}
	}
}

// values sets dst to the critic's value of each observation.
func (r *Rollout) values(dst, observations []float32) []float32 {
	x := r.model.rows(observations)
	for from := 0; from < x.Rows(); from += nn.PassRows {
		r.scratch.Reset()
		part := x.Slice(from, min(from+nn.PassRows, x.Rows()))
		for i, v := range r.model.value(&r.scratch, r.critic, part).Output().Data {
			dst[from+i] = r.params.Returns.Mean[0] + float32(r.params.Returns.Deviation[0]*v)
		}
	}
	return dst
}

func (m *Model) rows(observations []float32) nn.Matrix {
	return reshape(observations, m.Observations)
}
