package ppo

import (
	"errors"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// NewSetRollout returns a rollout of copies that step together. Their actions may be continuous.
func NewSetRollout(set vecenv.Set, settings Settings) *Rollout {
	return &Rollout{model: settings.Model(set.Shape()), settings: settings, newSet: func() vecenv.Set { return set }}
}

// NewRolloutOf is NewSetRollout for a simulator in this process, of which each Play has new copies.
func NewRolloutOf[A envs.Action](simulator envs.SimulatorOf[A], settings Settings) *Rollout {
	newSet := func() vecenv.Set { return vecenv.Of(simulator) }
	return &Rollout{model: settings.Model(simulator.Shape()), settings: settings, newSet: newSet}
}

// A member is one copy in a set.
type member struct {
	set    vecenv.Set
	number int
}

func (m member) Observe(observation []float32, allowed []bool) {
	m.set.Observe(m.number, observation, allowed)
}

// playSet is Play for a set. Each shard has copies of its own, so a set that is
// slow to load can tell when they are already where the snapshot wants them.
func (r *Rollout) playSet(shard int, snapshot []byte, rng random.Source) (_ *Batch, _ []byte, err error) {
	n := r.settings.ShardEnvs(shard)
	r.set = r.newSet()
	r.start(n)
	copies := make([]int, n)
	earned := make(codec.Vector[float64], n)
	states := [][]byte(nil)
	for i := range copies {
		copies[i] = shard + i*r.settings.ShardCount()
		r.playing[i] = member{set: r.set, number: copies[i]}
	}
	switch {
	case len(snapshot) == 0:
		err = r.restart(copies, &rng)
	case codec.Unmarshal(snapshot, &earned, &states) != nil || len(earned) != n || len(states) != n:
		err = errors.New("the snapshot is not one of this shard")
	default:
		err = r.set.Load(copies, states)
	}
	for t := 0; t < r.settings.Horizon && err == nil; t++ {
		err = r.stepSet(t*n, copies, earned, &rng)
	}
	if err == nil {
		states, err = r.set.Save(copies)
	}
	if err != nil {
		return nil, nil, err
	}
	r.estimate()
	return &r.batch, codec.Marshal(earned, states), nil
}

func (r *Rollout) restart(copies []int, rng *random.Source) error {
	seeds := make([]uint64, len(copies))
	for i := range seeds {
		seeds[i] = vecenv.TrainingSeed(rng.Uint64())
	}
	return r.set.Reset(copies, seeds)
}

// stepSet is step with every action drawn before any is taken.
func (r *Rollout) stepSet(row int, copies []int, earned []float64, rng *random.Source) error {
	scores, allowed, err := r.look(row)
	if err != nil {
		return err
	}
	if !codec.Finite(scores.Data) {
		return errNotFinite
	}
	actions := r.scratch.Vector(len(copies) * vecenv.Width(r.model.Shape))
	if r.model.Continuous {
		r.draw(row, actions, scores, rng)
	} else {
		chances, _ := nn.Softmax(&r.scratch, scores, allowed)
		for i := range actions {
			actions[i] = float32(r.choose(row+i, chances.Row(i), rng))
		}
	}
	steps, err := r.set.Step(copies, actions)
	if err != nil {
		return err
	}
	var ended []int
	for i, step := range steps {
		if r.record(row+i, step, r.playing[i], &earned[i]) {
			ended = append(ended, copies[i])
		}
	}
	if len(ended) == 0 {
		return nil
	}
	return r.restart(ended, rng)
}
