package dqn

import (
	"math"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/algo/ppo"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A shop pays 1 a step for staying open, under a time limit, and 2 for selling up.
// The third action would pay more, but is never allowed.
type shop struct{ Steps int }

func (shop) Shape() envs.Shape { return envs.Shape{Observations: 1, Actions: 3, Masked: true} }
func (shop) New() envs.Env     { return new(shop) }
func (s *shop) Reset(uint64)   { s.Steps = 0 }
func (s *shop) State() any     { return s }

func (*shop) Observe(x []float32, allowed []bool) {
	x[0] = 1
	allowed[0] = true
	allowed[1] = true
	allowed[2] = false
}

func (s *shop) Step(action int) envs.Step {
	s.Steps++
	return envs.Step{Reward: []float64{1, 2, 100}[action], Terminated: action == 1, Truncated: s.Steps == 3}
}

func TestValuesConvergeToTheBellmanSolution(t *testing.T) {
	s := Settings{Replay: 1000, TargetEvery: 1, Epsilon: 0.3, Shared: ppo.Settings{
		Steps: 150 * 64, Envs: 4, Horizon: 16, Shards: 1, Epochs: 4, Minibatch: 32, LearningRate: 0.02, Anneal: true, Discount: 0.8, MaxGradNorm: 10,
	}}
	m := NewModel(shop{}.Shape(), []int{16})
	trainer := NewTrainer(m, s, 1)
	snapshot := []byte(nil)
	for round := range s.Shared.Rounds() {
		steps, next, err := m.Explore(s, shop{}, trainer.Weights, round, 0, snapshot, random.New(1, "test", round))
		snapshot = next
		if err == nil {
			err = m.Check(steps, 64)
		}
		if err == nil {
			_, err = trainer.Update(round, []*Steps{steps})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	q := m.fixedValues(new(nn.Tape), nn.NewWeights(&m.Layout, trainer.Weights), m.rows([]float32{1})).Data
	if !(math.Abs(float64(q[0])-1/(1-0.8)) <= 0.05) || !(math.Abs(float64(q[1])-2) <= 0.05) || m.Check(&trainer.Replay, 1000) != nil {
		t.Errorf("the values are %v, from %d steps", q, len(trainer.Replay.Actions))
	}
}
