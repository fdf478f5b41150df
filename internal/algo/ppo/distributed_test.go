package ppo

import (
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// market offers some goods, each described by two numbers, and pays their difference.
type market struct {
	goods int
	Noise random.Source
}

func (m market) Shape() envs.Shape {
	return envs.Shape{Observations: 2*m.goods + 1, Hints: 1, Actions: m.goods, Described: true}
}
func (m market) New() envs.Env      { return &m }
func (m *market) State() any        { return m }
func (m *market) Reset(seed uint64) { m.Noise = random.Source(seed) }

func (m *market) Observe(o []float32, _ []bool) {
	noise := m.Noise
	copy(o, nntest.Normal(&noise, 1, len(o)).Data)
}

func (m *market) Step(action int) envs.Step {
	o := make([]float32, m.Shape().Observations)
	m.Observe(o, nil)
	return envs.Step{Reward: float64(o[2*action] - o[2*action+1]), Terminated: true}
}

// changes returns what each shard learns from one round.
func changes(t *testing.T, trainer *Trainer, simulator envs.Simulator, round int) (all []*Change) {
	t.Helper()
	s := trainer.settings
	for shard := range s.ShardCount() {
		rollout := NewRollout(simulator, s)
		rollout.Use(&trainer.Params)
		batch, _, err := rollout.Play(shard, nil, random.New(1, "test", round, shard))
		if err != nil {
			t.Fatal(err)
		}
		change := NewLocal(rollout.Model(), s, 1).Learn(&trainer.Params, round, shard, batch)
		if err := rollout.Model().CheckChange(change, s.ShardEnvs(shard)*s.Horizon); err != nil {
			t.Fatal(err)
		}
		all = append(all, change)
	}
	return all
}

func distributed(simulator envs.Simulator, rounds, shards int) *Trainer {
	s := settings(rounds)
	s.DPPO = true
	s.GlobalStep = 1
	s.Shards = shards
	return NewTrainer(NewModel(simulator.Shape(), s.Hidden), s, 1)
}

func TestOneShardOfDPPOIsARoundOfPPO(t *testing.T) {
	simulator := market{goods: 3}
	central, _ := train(t, simulator, settings(1), nil)
	trainer := distributed(simulator, 1, 1)
	rollout := NewRollout(simulator, trainer.settings)
	rollout.Use(&trainer.Params)
	batch, _, _ := rollout.Play(0, nil, random.New(1, "test", 0))
	if _, err := trainer.Apply(0, []*Change{NewLocal(trainer.model, trainer.settings, 1).Learn(&trainer.Params, 0, 0, batch)}); err != nil {
		t.Fatal(err)
	}
	for i, want := range central.Policy {
		if !(math.Abs(float64(trainer.Policy[i]-want)) <= 1e-6) {
			t.Fatalf("weight %d is %v, want %v", i, trainer.Policy[i], want)
		}
	}
}

func TestChangesCountTheSameTogetherOrOneAtATime(t *testing.T) {
	simulator := market{goods: 3}
	together := distributed(simulator, 1, 3)
	apart := distributed(simulator, 1, 3)
	_, _ = together.Apply(0, changes(t, together, simulator, 0))
	for i, change := range changes(t, apart, simulator, 0) {
		_, _ = apart.Apply(i, []*Change{change})
	}
	if !slices.Equal(together.Policy, apart.Policy) || slices.Equal(together.Policy, together.model.Initial(1).Policy) {
		t.Error("the weights differ, or have not changed")
	}
}

func TestAPolicyForDescribedActionsServesAnyNumberOfThem(t *testing.T) {
	trainer := distributed(market{goods: 3}, 30, 4)
	for round := range trainer.settings.Rounds() {
		if _, err := trainer.Apply(round, changes(t, trainer, market{goods: 3}, round)); err != nil {
			t.Fatal(err)
		}
	}
	file, _ := policyfile.New("market", trainer.model.Policy(&trainer.Params).Tensors(), nil)
	larger := &market{goods: 10}
	policy, err := LoadPolicy(file, larger.Shape())
	if err != nil {
		t.Fatal(err)
	}
	var mean float64
	for seed := range uint64(500) {
		o := make([]float32, larger.Shape().Observations)
		larger.Reset(seed)
		larger.Observe(o, nil)
		mean += larger.Step(policy.Chooser()(o, nil)).Reward / 500
	}
	if best := math.Sqrt2 * 1.539; mean < 0.93*best { // the mean of the largest of ten normal draws
		t.Errorf("it earns %v of a possible %v", mean, best)
	}
}

func TestTheGradientOfDescribedActions(t *testing.T) {
	trainer, rollout := train(t, market{goods: 5}, settings(3), nil)
	m := rollout.Model()
	rows := []int32{5, 9, 200, 31}
	w := nn.NewWeights(&m.policy.Layout, trainer.Policy)
	checkLoss(t, w, m.policyLoss(&trainer.batch, rows, 1, 0.3), rows)
}

func TestAnInstantStepIsNotDiscounted(t *testing.T) {
	s := settings(1)
	s.Envs = 1
	s.Horizon = 3
	s.GAELambda = 1
	_, rollout := train(t, toy{step: func(_, steps int) envs.Step {
		return envs.Step{Reward: 1, Instant: steps == 1, Terminated: steps == 3}
	}}, s, nil)
	if got := rollout.plays[0].batch.Returns[0]; !(math.Abs(float64(got)-2.9) <= 1e-5) {
		t.Errorf("the return is %v, want 1 + 1 + 0.9", got)
	}
}

func TestBadChangesAreRefused(t *testing.T) {
	for i, spoil := range []func(*Change){
		func(c *Change) { c.Policy = c.Policy[1:] },
		func(c *Change) { c.Critic[0] = float32(math.NaN()) },
		func(c *Change) { c.Returns.Count++ },
		func(c *Change) { c.Returns.Squares = codec.Vector[float64]{math.Inf(1)} },
		func(c *Change) { c.Progress.Seen.Sum = nil },
	} {
		trainer := distributed(market{goods: 2}, 1, 1)
		change := changes(t, trainer, market{goods: 2}, 0)[0]
		spoil(change)
		if trainer.model.CheckChange(change, 256) == nil {
			t.Errorf("fault %d went unnoticed", i)
		}
	}
}
