package ppo

import (
	"math"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// gapped is one copy that shows the same at every step and earns 1, but whose third step is void.
type gapped struct {
	vecenv.Set
	steps int
}

func (*gapped) Shape() envs.Shape                              { return envs.Shape{Observations: 1, Actions: 2} }
func (*gapped) Reset([]int, []uint64) error                    { return nil }
func (*gapped) Observe(_ int, observation []float32, _ []bool) { observation[0] = 1 }
func (*gapped) Save([]int) ([][]byte, error)                   { return nil, nil }
func (g *gapped) Void() []bool                                 { return []bool{g.steps == 3} }

func (g *gapped) Step([]int, []float32) ([]envs.Step, error) {
	g.steps++
	return []envs.Step{{Reward: 1, Terminated: g.steps == 3}}, nil
}

func TestAVoidStepTeachesNothingAndTruncatesItsEpisode(t *testing.T) {
	r := NewSetRollout(new(gapped), Settings{Envs: 1, Shards: 1, Horizon: 4, Hidden: []int{4}, Discount: 0.5, GAELambda: 1})
	params := r.Model().Initial(1)
	params.Returns.Mean[0] = 10
	r.Use(&params)
	b, _, err := r.Play(0, nil, random.New(1, "void"))
	if err != nil {
		t.Fatal(err)
	}
	value := b.Returns[2]
	if b.Advantages[2] != 0 || b.Episodes != 0 || b.Reward != 3 || value < 5 {
		t.Errorf("the void step has the advantage %v and the return %v, in %+v", b.Advantages[2], value, b.Tally)
	}
	for row, want := range map[int]float32{0: 1.5 + value/4, 1: 1 + value/2, 3: 1 + value/2} {
		if math.Abs(float64(b.Returns[row]-want)) > 1e-5 {
			t.Errorf("step %d has the return %v, want %v", row, b.Returns[row], want)
		}
	}
}
