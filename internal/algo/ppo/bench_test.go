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
	rollouts := make([]*Rollout, s.Shards)
	batches := make([]*Batch, s.Shards)
	for i := range rollouts {
		rollouts[i] = NewRollout(cartpole.Simulator{}, s)
	}
	trainer := NewTrainer(rollouts[0].Model(), s, 1)
	for _, r := range rollouts {
		r.Use(&trainer.Params)
	}
	play := func() (err error) {
		for i := 0; i < s.Shards && err == nil; i++ {
			batches[i], _, err = rollouts[i].Play(i, nil, random.Source(i))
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
