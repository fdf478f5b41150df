package ppo

import (
	"bytes"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// describedToy is toy with a row of noise for each action.
type describedToy struct{ toy }

func (describedToy) Shape() envs.Shape { return rowsOf(3, 2) }
func (d describedToy) New() envs.Env   { return &d }

func (d *describedToy) Observe(observation []float32, allowed []bool) {
	noise := d.Noise
	copy(observation, nntest.Normal(&noise, 1, len(observation)).Data)
	copy(allowed, d.mask)
}

func TestShardsPlayedTogetherGiveTheBytesOfEachAlone(t *testing.T) {
	masked := toy{mask: []bool{true, false, true}, step: func(action, steps int) envs.Step {
		return envs.Step{Reward: float64(action), Truncated: steps+action > 6}
	}}
	for name, open := range map[string]func(Settings) *Rollout{
		"built in":   func(s Settings) *Rollout { return NewRollout(cartpole.Simulator{}, s) },
		"masked":     func(s Settings) *Rollout { return NewRollout(masked, s) },
		"parts":      func(s Settings) *Rollout { return NewRolloutOf(medley{}, s) },
		"in one set": func(s Settings) *Rollout { return NewSetRollout(vecenv.Of(aim{}), s) },
		"attention": func(s Settings) *Rollout {
			s.Attention = true
			return NewRolloutOf(describedToy{toy: masked}, s)
		},
		"recurrent": func(s Settings) *Rollout {
			s.Recurrent = true
			s.Unroll = 4
			return NewRolloutOf(medley{}, s)
		},
	} {
		s := settings(1)
		s.Envs = 23 // so the shards are uneven
		s.Shards = 5
		s.Horizon = 14
		alone := open(s)
		together := open(s)
		params := alone.Model().Initial(1)
		alone.Use(&params)
		together.Use(&params)
		starts := make([]Start, s.Shards)
		for round := range 2 {
			for i := range starts {
				starts[i].Shard = s.Shards - 1 - i
				starts[i].Random = random.New(1, "together", round, i)
			}
			outcomes, err := together.PlayAll(starts)
			if err != nil {
				t.Fatal(name, err)
			}
			for i, start := range starts {
				batch, snapshot, err := alone.Play(start.Shard, start.Snapshot, start.Random)
				if err != nil {
					t.Fatal(name, err)
				}
				if !bytes.Equal(codec.Marshal(batch), codec.Marshal(outcomes[i].Batch)) || !bytes.Equal(snapshot, outcomes[i].Snapshot) {
					t.Errorf("%s: round %d of shard %d differs", name, round, start.Shard)
				}
				starts[i].Snapshot = snapshot
			}
		}
	}
}
