package ppo

import (
	"bytes"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// aim shows a number x. The best action is (x, −x/2, 1), whose last value would be 3 but for the bounds.
type aim struct {
	X     float32
	Noise random.Source
}

func (aim) Shape() envs.Shape                { return envs.Shape{Observations: 1, Actions: 3, Continuous: true} }
func (aim) New() envs.ContinuousEnv          { return new(aim) }
func (a *aim) State() any                    { return a }
func (a *aim) Observe(o []float32, _ []bool) { o[0] = a.X }

func (a *aim) Reset(seed uint64) {
	a.Noise = random.Source(seed)
	a.X = float32(a.Noise.Uniform(-0.8, 0.8))
}

func (a *aim) Step(action []float32) (step envs.Step) {
	for j, best := range []float32{a.X, -a.X / 2, 3} {
		if !(math.Abs(float64(action[j])) <= 1) {
			panic("an action is out of bounds")
		}
		step.Reward -= math.Abs(float64(action[j] - best))
	}
	a.Reset(a.Noise.Uint64())
	step.Truncated = a.X > 0.7
	return step
}

func trainToAim(t *testing.T, rounds int) (*Trainer, *Rollout) {
	s := settings(rounds)
	s.Discount = 0
	return trainWith(t, NewSetRollout(vecenv.Of(aim{}), s), nil)
}

func TestGaussianGradientsMatchFiniteDifferences(t *testing.T) {
	trainer, rollout := trainToAim(t, 10)
	m := rollout.Model()
	b := &trainer.batch
	rows := []int32{5, 9, 200, 31, 77, 78, 140, 3}
	for i, row := range rows[:4] { // far into the clipped regions, clear of the kinks
		b.LogDensities[row] += []float32{-0.7, 0.7}[i%2]
	}
	w := nn.NewWeights(&m.policy.Layout, trainer.Policy)
	checkLoss(t, w, m.policyLoss(b, rows, 0.2, 0.3), rows)
}

func TestDrawsAreNormalAndHaveTheirDensity(t *testing.T) {
	s := settings(1)
	s.Horizon = 1000
	rollout := NewSetRollout(vecenv.Of(aim{}), s)
	m := rollout.Model()
	params := m.Initial(1)
	last := m.policy.Head()
	want := []distuv.Normal{{Mu: 0.5, Sigma: 0.1}, {Mu: -2, Sigma: 1}, {Mu: 0, Sigma: 3}}
	clear(last.W.In(params.Policy).Data)
	for j, normal := range want {
		last.B.In(params.Policy).Data[j] = float32(normal.Mu)
		m.logDeviation.In(params.Policy).Data[j] = float32(math.Log(normal.Sigma))
	}
	rollout.Use(&params)
	b, _, err := rollout.Play(0, nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	columns := make([][]float64, len(want))
	for row, got := range b.LogDensities {
		density := 1.5 * math.Log(2*math.Pi)
		for j, normal := range want {
			x := float64(b.Draws[3*row+j])
			columns[j] = append(columns[j], x)
			density += normal.LogProb(x)
		}
		if !(math.Abs(float64(got)-density) <= 1e-4) {
			t.Fatalf("row %d has a log density of %v, want %v", row, got, density)
		}
	}
	for j, normal := range want {
		if mean, deviation := stat.MeanStdDev(columns[j], nil); !(math.Abs(mean-normal.Mu) <= 0.05*normal.Sigma) || !(math.Abs(deviation/normal.Sigma-1) <= 0.05) {
			t.Errorf("value %d has mean %v and deviation %v, want %+v", j, mean, deviation, normal)
		}
	}
}

func TestAContinuousPolicyLearnsAndIsSaved(t *testing.T) {
	trainer, rollout := trainToAim(t, 150)
	file, _ := policyfile.New("aim", rollout.Model().Policy(&trainer.Params).Tensors(), nil)
	policy, err := LoadPolicy(file, aim{}.Shape())
	if err != nil {
		t.Fatal(err)
	}
	for _, x := range []float32{-0.6, 0, 0.4} {
		if a := policy.Actor()(nil, []float32{x}, nil, nil); !(math.Abs(float64(a[0]-x)) <= 0.1) || !(math.Abs(float64(a[1]+x/2)) <= 0.1) || a[2] != 1 {
			t.Errorf("the action at %v is %v", x, a)
		}
	}
}

func TestASetsTicketDependsOnItsSnapshotAlone(t *testing.T) {
	trainer, used := trainToAim(t, 2)
	fresh := NewSetRollout(vecenv.Of(aim{}), used.settings)
	fresh.Use(&trainer.Params)
	_, snapshot, _ := used.Play(0, nil, 7)
	var results [2][]byte
	for i, rollout := range []*Rollout{used, fresh} {
		b, next, err := rollout.Play(0, snapshot, 8)
		if err != nil {
			t.Fatal(err)
		}
		results[i] = codec.Marshal(b, next)
	}
	if !bytes.Equal(results[0], results[1]) {
		t.Error("a fresh rollout gave another result")
	}
	if _, _, err := fresh.Play(0, codec.Marshal(codec.Vector[float64]{1}, [][]byte{nil}), 8); err == nil {
		t.Error("the snapshot of a smaller shard was taken")
	}
}

func TestBadContinuousBatchesAreRefused(t *testing.T) {
	for i, spoil := range []func(*Batch){
		func(b *Batch) { b.Draws = b.Draws[1:] },
		func(b *Batch) { b.Draws[2] = float32(math.NaN()) },
		func(b *Batch) { b.LogDensities[2] = float32(math.Inf(-1)) },
		func(b *Batch) { b.Actions = make([]int32, 256) },
	} {
		trainer, rollout := trainToAim(t, 1)
		spoil(&trainer.batch)
		if rollout.Model().CheckBatch(&trainer.batch, 256) == nil {
			t.Errorf("fault %d went unnoticed", i)
		}
	}
}
