package ppo

import (
	"testing"

	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/numeric/random"
)

// BenchmarkRound times the two halves of the PPO workload, without a network.
func BenchmarkRound(b *testing.B) {
	s := settings(1 << 20)
	s.Envs = 64
	s.Horizon = 128
	s.Shards = 16
	s.Hidden = []int{64, 64}
	s.Minibatch = 2048
	s.LearningRate = 1e-6
	rollout := NewRollout(cartpole.Simulator{}, s)
	trainer := NewTrainer(rollout.Model(), s, 1)
	rollout.Use(&trainer.Params)
	starts := make([]Start, s.Shards)
	batches := make([]*Batch, s.Shards)
	for i := range starts {
		starts[i] = Start{Shard: i, Random: random.Source(i)}
	}
	play := func() error {
		outcomes, err := rollout.PlayAll(starts)
		for i, outcome := range outcomes {
			batches[i] = outcome.Batch
			starts[i].Snapshot = outcome.Snapshot
		}
		return err
	}
	update := func() error {
		_, err := trainer.Update(0, batches)
		return err
	}
	_ = play()
	for name, half := range map[string]func() error{"play": play, "update": update} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := half(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkChoose times one decision of a trained policy.
func BenchmarkChoose(b *testing.B) {
	m := NewModel(cartpole.Simulator{}.Shape(), []int{64, 64})
	params := m.Initial(1)
	choose := m.Policy(&params).Chooser()
	observation := []float32{0.1, -0.2, 0.3, 0.4}
	for b.Loop() {
		choose(observation, nil)
	}
}
