package ppo

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// toy is a simulator that shows noise, and whose steps and mask are given.
type toy struct {
	step func(action, steps int) envs.Step
	mask []bool

	Steps int
	Noise random.Source
}

func (t toy) Shape() envs.Shape {
	return envs.Shape{Observations: 2, Actions: 3, Masked: t.mask != nil}
}
func (t toy) New() envs.Env { return &t }
func (t *toy) State() any   { return t }
func (t *toy) Reset(seed uint64) {
	t.Steps = 0
	t.Noise = random.Source(seed)
}

func (t *toy) Observe(o []float32, allowed []bool) {
	noise := t.Noise
	o[0] = float32(100 + 20*noise.Normal())
	o[1] = float32(noise.Normal())
	copy(allowed, t.mask)
}

func (t *toy) Step(action int) envs.Step {
	t.Steps++
	t.Noise = random.Source(t.Noise.Uint64())
	return t.step(action, t.Steps)
}

func settings(rounds int) Settings {
	return Settings{
		Steps: rounds * 256, Envs: 8, Horizon: 32, Shards: 1, Hidden: []int{16}, Epochs: 4, Minibatch: 128,
		LearningRate: 0.003, Entropy: 0.01, Anneal: true, Discount: 0.9, GAELambda: 0.95, PartsTail: 1, Clip: 0.2, MaxGradNorm: 0.5,
	}
}

// train returns the trainer and the rollout as they stand after the last round.
func train(t *testing.T, simulator envs.Simulator, s Settings, each func(round int, b *Batch)) (*Trainer, *Rollout) {
	t.Helper()
	return trainWith(t, NewRollout(simulator, s), each)
}

func trainWith(t *testing.T, rollout *Rollout, each func(round int, b *Batch)) (*Trainer, *Rollout) {
	t.Helper()
	s := rollout.settings
	trainer := NewTrainer(rollout.Model(), s, 1)
	var snapshot []byte
	for round := range s.Rounds() {
		rollout.Use(&trainer.Params)
		batch, next, err := rollout.Play(0, snapshot, random.New(1, "test", round))
		if err == nil {
			err = rollout.Model().CheckBatch(batch, s.RoundSteps())
		}
		if err == nil {
			_, err = trainer.Update(round, []*Batch{batch})
		}
		if err != nil {
			t.Fatal(err)
		}
		snapshot = next
		if each != nil {
			each(round, batch)
		}
	}
	rollout.Use(&trainer.Params)
	return trainer, rollout
}

func TestATimeLimitIsNotTheEndOfTheWorld(t *testing.T) {
	for _, c := range []struct {
		end  envs.Step
		want float64
	}{
		{envs.Step{Reward: 1, Truncated: true}, 1 / (1 - 0.9)},
		{envs.Step{Reward: 1, Terminated: true}, (1 + 1.9) / 2}, // the critic cannot see which of the two steps it is at
	} {
		s := settings(200)
		s.GAELambda = 1
		_, rollout := train(t, toy{step: func(_, steps int) envs.Step {
			if steps == 2 {
				return c.end
			}
			return envs.Step{Reward: 1}
		}}, s, nil)
		if value := rollout.values(make([]float32, 1), []float32{0, 0}, nn.Matrix{})[0]; !(math.Abs(float64(value)-c.want) <= 0.1) {
			t.Errorf("%+v: the value is %v, want %v", c.end, value, c.want)
		}
	}
}

// With λ = 1 a return is the discounted rewards, and with λ = 0 one reward and the next value.
func TestAdvantagesReduceToTheSimpleEstimators(t *testing.T) {
	simulator := toy{step: func(_, steps int) envs.Step {
		return envs.Step{Reward: float64(steps), Cost: 0.25, Terminated: steps == 4}
	}}
	for _, lambda := range []float64{0, 1} {
		s := settings(1)
		s.Envs = 1
		s.Horizon = 4
		s.GAELambda = lambda
		rollout := NewRollout(simulator, s)
		params := rollout.Model().Initial(1)
		params.Multiplier = 2
		rollout.Use(&params)
		b, _, err := rollout.Play(0, nil, 1)
		if err != nil {
			t.Fatal(err)
		}
		values := append(rollout.values(make([]float32, 4), b.Observations, nn.Matrix{}), 0)
		future := float32(0)
		for i := 3; i >= 0; i-- {
			if lambda == 0 {
				future = values[i+1]
			}
			future = float32(i+1) - 0.5 + 0.9*future
			if !(math.Abs(float64(b.Returns[i]-future))+math.Abs(float64(b.Advantages[i]-future+values[i])) <= 1e-5) {
				t.Errorf("λ %v, step %d: return %v and advantage %v, want a return of %v", lambda, i, b.Returns[i], b.Advantages[i], future)
			}
		}
	}
}

func TestLossGradientsMatchFiniteDifferences(t *testing.T) {
	simulator := toy{step: func(action, _ int) envs.Step { return envs.Step{Reward: float64(action)} }, mask: []bool{true, false, true}}
	trainer, rollout := train(t, simulator, settings(3), nil)
	m := rollout.Model()
	b := &trainer.batch
	rows := []int32{5, 9, 200, 31, 77, 78, 140, 3}
	for i, row := range rows[:4] { // far into the clipped regions, clear of the kinks
		b.Chances[row] *= []float32{0.5, 1.9}[i%2]
	}
	policy := nn.NewWeights(&m.policy.Layout, trainer.Policy)
	critic := nn.NewWeights(&m.critic.Layout, trainer.Critic)
	checkLoss(t, policy, m.policyLoss(b, rows, 0.2, 0.3), rows)
	checkLoss(t, critic, m.criticLoss(b, rows, trainer.Returns), rows)
}

func checkLoss(t *testing.T, w *nn.Weights, loss nn.Loss, rows []int32) {
	t.Helper()
	nntest.CheckLoss(t, w, func(tape *nn.Tape) float64 { return loss(tape, rows) })
}

// A skipping network is no perceptron: its head also reads the input.
type skipping struct{ hidden, head nn.Dense }

func newSkipping(l *nn.Layout, name string, inputs, outputs int, headGain float64) nn.Network {
	const width = 8
	n := &skipping{hidden: nn.NewDense(l, name+".hidden", inputs, width, 1)}
	n.hidden.Activation = nn.Tanh
	n.head = nn.NewDense(l, name+".head", inputs+width, outputs, headGain)
	return n
}

func (n *skipping) Forward(t *nn.Tape, x *nn.Value) *nn.Value {
	return n.head.Forward(t, nn.Concat(t, x, n.hidden.Forward(t, x)))
}

func (n *skipping) Export(w *nn.Weights, x onnx.Value) onnx.Value {
	return n.head.Export(w, onnx.Concat(1, x, n.hidden.Export(w, x)))
}

func (n *skipping) Head() *nn.Dense { return &n.head }

func TestAnyNetworkCanBeTrained(t *testing.T) {
	simulator := toy{step: func(action, _ int) envs.Step { return envs.Step{Reward: float64(action % 2)} }}
	rollout := NewRollout(simulator, settings(30))
	rollout.model = rollout.settings.modelOf(simulator.Shape(), newSkipping)
	trainer, _ := trainWith(t, rollout, nil)
	chances := rollout.model.Policy(&trainer.Params).Chances()([]float32{100, 0}, nil)
	if !(chances[1] > 0.8) {
		t.Errorf("only action 1 pays, and the chances are %v", chances)
	}
}

func TestASnapshotWithoutAListPlaysTheSame(t *testing.T) {
	rollout := NewRollout(cartpole.Simulator{}, settings(1))
	params := rollout.Model().Initial(1)
	rollout.Use(&params)
	play := func(snapshot []byte) (batch, next []byte) {
		b, next, err := rollout.Play(0, snapshot, 1)
		if err != nil {
			t.Fatal(err)
		}
		return codec.Marshal(b), next
	}
	_, listed := play(nil)
	var earned codec.Vector[float64]
	var states [][]byte
	if err := codec.Unmarshal(listed, &earned, &states); err != nil {
		t.Fatal(err)
	}
	want, _ := play(listed)
	got, _ := play(append(codec.Marshal(earned), slices.Concat(states...)...))
	if !slices.Equal(got, want) {
		t.Error("the experience differs")
	}
	if _, _, err := rollout.Play(0, codec.Marshal(earned, states[1:]), 1); err == nil {
		t.Error("a snapshot with a copy missing was played")
	}
}

func TestTheMultiplierHoldsTheBudget(t *testing.T) {
	// Actions 0, 1 and 2 earn 0, 3 and 4, and cost 0, 1 and 4. Unconstrained, 2 is best.
	simulator := toy{step: func(action, _ int) envs.Step {
		return envs.Step{Reward: []float64{0, 3, 4}[action], Cost: []float64{0, 1, 4}[action], Budget: 2, Terminated: true}
	}}
	s := settings(600)
	s.Anneal = false
	s.Entropy = 0.5
	var cost, budget float64
	trainer, _ := train(t, simulator, s, func(round int, b *Batch) {
		if round >= 200 {
			cost += b.Cost
			budget += b.Budget
		}
	})
	// The optimum mixes 1 and 2, which are worth the same at a price of 1/3.
	if !(math.Abs(cost/budget-1) <= 0.05) || !(math.Abs(trainer.Multiplier-1./3) <= 0.15) {
		t.Errorf("used %v of the budget, with a multiplier of %v", cost/budget, trainer.Multiplier)
	}
}

func TestAnyMinibatchLeavesTheWeightsFinite(t *testing.T) {
	for _, minibatch := range []int{1, 2, 255, 1000} {
		s := settings(2)
		s.Minibatch = minibatch
		if trainer, _ := train(t, toy{step: func(int, int) envs.Step { return envs.Step{} }}, s, nil); !codec.Finite(trainer.Policy, trainer.Critic) {
			t.Errorf("minibatch %d", minibatch)
		}
	}
}

func TestAnEmptyMaskIsAnError(t *testing.T) {
	rollout := NewRollout(toy{mask: make([]bool, 3)}, settings(1))
	params := rollout.Model().Initial(1)
	rollout.Use(&params)
	if _, _, err := rollout.Play(0, nil, 1); err == nil || !strings.Contains(err.Error(), "allows no action") {
		t.Error(err)
	}
}

func TestBadBatchesAreRefused(t *testing.T) {
	nan := float32(math.NaN())
	for i, spoil := range []func(*Batch){
		func(b *Batch) { b.Returns = b.Returns[1:] },
		func(b *Batch) { b.Seen.Sum = nil },
		func(b *Batch) { b.Observations[3] = nan },
		func(b *Batch) { b.Cost = math.Inf(1) },
		func(b *Batch) { b.Chances[0] = 0 },
		func(b *Batch) { b.Actions[0] = 3 },
		func(b *Batch) { b.Actions[0] = 1 },
	} {
		trainer, rollout := train(t, toy{step: func(int, int) envs.Step { return envs.Step{} }, mask: []bool{true, false, true}}, settings(1), nil)
		spoil(&trainer.batch)
		if rollout.Model().CheckBatch(&trainer.batch, 256) == nil {
			t.Errorf("fault %d went unnoticed", i)
		}
	}
}

func TestThePolicyFileAloneReproducesTheActions(t *testing.T) {
	simulator := toy{step: func(int, int) envs.Step { return envs.Step{} }}
	trainer, rollout := train(t, simulator, settings(5), nil)
	if mean := trainer.Observations.Mean[0]; mean < 95 || mean > 105 {
		t.Fatalf("the normaliser's mean is %v", mean)
	}
	rng := random.New(2, "test")
	copy(trainer.Policy, nntest.Normal(&rng, 1, len(trainer.Policy)).Data) // so that the actions vary
	trained := rollout.Model().Policy(&trainer.Params)
	file, _ := policyfile.New("toy", trained.Tensors(), nil)
	file, err := policyfile.Decode(file.Encode())
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := LoadPolicy(file, simulator.Shape())
	if err != nil {
		t.Fatal(err)
	}
	seen := map[int]bool{}
	for range 200 {
		o := []float32{float32(100 + 20*rng.Normal()), float32(rng.Normal())}
		want := trained.Chooser()(slices.Clone(o), nil)
		seen[want] = true
		if loaded.Chooser()(o, nil) != want {
			t.Fatalf("the loaded policy acts differently on %v", o)
		}
	}
	if len(seen) < 2 {
		t.Error("every observation got the same action")
	}
}
