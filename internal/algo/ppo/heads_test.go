package ppo

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// medley has parts of every kind, random masks, and episodes that end in both ways. It
// panics at an action that it does not allow.
type medley struct {
	Noise random.Source
	Steps int
}

var medleyShape = envs.Shape{Observations: 6, Hints: 1, Masked: true, Parts: envs.PartsOf(
	envs.Real(-3, 5), envs.Whole(-1, 2), envs.Choice(3), envs.Choice(3), envs.MaskedWhole(10, 30),
	envs.Part{Kind: envs.KindChoice, Low: -2, High: -1}, envs.Whole(15, 1023),
)}

func (medley) Shape() envs.Shape       { return medleyShape }
func (medley) New() envs.ContinuousEnv { return new(medley) }
func (m *medley) State() any           { return m }
func (m *medley) Reset(seed uint64)    { *m = medley{Noise: random.Source(seed)} }

func (m *medley) Observe(observation []float32, allowed []bool) {
	noise := m.Noise
	copy(observation, nntest.Normal(&noise, 1, medleyShape.Observations).Data)
	for clear(allowed); vecenv.CheckMask(medleyShape, allowed) != nil; {
		for i := range allowed {
			allowed[i] = noise.IntN(3) > 0
		}
	}
}

func (m *medley) Step(action []float32) envs.Step {
	allowed := make([]bool, medleyShape.MaskLength())
	m.Observe(nil, allowed)
	admitted := slices.Clone(action)
	if err := vecenv.Admit(admitted, medleyShape, allowed); err != nil || !slices.Equal(admitted, action) {
		panic(fmt.Sprint(action, err))
	}
	m.Noise = random.Source(m.Noise.Uint64())
	m.Steps++
	end := m.Noise.IntN(12)
	return envs.Step{Reward: float64(action[0] + action[2]), Terminated: end == 0, Truncated: end == 1}
}

// playMedley returns the second round of two uneven shards, joined, at weights that are far from their start.
func playMedley(t *testing.T, recurrent bool) (*Model, *Params, *Batch) {
	t.Helper()
	s := settings(1)
	s.Envs = 5
	s.Shards = 2
	s.Horizon = 11
	s.Hidden = []int{6}
	s.Recurrent = recurrent
	s.Unroll = 4 // so the last of three sequences overlaps
	m := s.Model(medleyShape)
	params := m.Initial(1)
	rng := random.New(1, "medley")
	for _, weights := range [][]float32{params.Policy, params.Critic} {
		for i := range weights {
			weights[i] = float32(0.3 * rng.Normal())
		}
	}
	var parts []*Batch
	for shard := range s.Shards {
		var b *Batch
		var snapshot []byte
		for round := range 2 {
			rollout := NewRolloutOf(medley{}, s)
			rollout.Use(&params)
			var err error
			b, snapshot, err = rollout.Play(shard, snapshot, random.New(1, "play", round, shard))
			if err == nil {
				err = m.CheckBatch(b, s.ShardSteps(shard))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		parts = append(parts, b)
	}
	joined := new(Batch)
	joined.join(parts, m.cutting)
	return m, &params, joined
}

func TestGradientsOfHeadsAndMemoryMatchFiniteDifferences(t *testing.T) {
	for _, recurrent := range []bool{false, true} {
		m, params, b := playMedley(t, recurrent)
		samples := []int32{14, 0, 3, 9, 7}
		for i := range b.Chances { // some far into the clipped regions, and all clear of the kinks
			b.Chances[i] *= []float32{1, 0.5, 1.9}[i%3]
		}
		checkLoss(t, nn.NewWeights(&m.policy.Layout, params.Policy), m.policyLoss(b, samples, 0.3, 0.3), samples)
		checkLoss(t, nn.NewWeights(&m.critic.Layout, params.Critic), m.criticLoss(b, samples, params.Returns), samples)
	}
}

// At the weights that played, every ratio is 1 and every value is the actor's. That holds only
// if each head, mask, memory and end of an episode reaches the loss as the actor had it.
func TestTheLossSeesWhatTheActorSaw(t *testing.T) {
	for _, recurrent := range []bool{false, true} {
		m, params, b := playMedley(t, recurrent)
		if recurrent && (!slices.Contains(b.Ended, true) || slices.Max(b.CriticMemories[:3*m.memoryWidth]) == 0) {
			t.Fatal("no episode ended, or no memory came through the snapshot")
		}
		for i := range b.Returns {
			b.Returns[i] -= b.Advantages[i]
			b.Advantages[i] = float32(1 - i%2*2)
		}
		m.rawAdvantages = true
		var tape nn.Tape
		learnt := map[int32]bool{}
		for sample := range int32(m.samples(b)) {
			one := []int32{sample}
			var want float64
			for _, row := range m.rowsOf(new(nn.Scratch), b, one) {
				learnt[row] = true
				want -= float64(m.choices+1) * float64(b.Advantages[row]) / float64(m.cutting.length)
			}
			tape.Learn(nn.NewWeights(&m.policy.Layout, params.Policy), make([]float32, m.policy.Size))
			policyLoss := m.policyLoss(b, one, 1e-6, 0)(&tape, one)
			tape.Learn(nn.NewWeights(&m.critic.Layout, params.Critic), make([]float32, m.critic.Size))
			criticLoss := m.criticLoss(b, one, params.Returns)(&tape, one)
			if !(math.Abs(policyLoss-want) < 1e-4) || !(criticLoss < 1e-9) {
				t.Errorf("recurrent %v, sample %d: the policy's loss is %v, want %v, and the critic's %v", recurrent, sample, policyLoss, want, criticLoss)
			}
		}
		if len(learnt) != len(b.Returns) {
			t.Errorf("%d of %d steps are learnt from", len(learnt), len(b.Returns))
		}
	}
}

func TestADrawBecomesAValueOfItsPart(t *testing.T) {
	odd := []bool{false, true, false, true, false, false, false, false, false, false}
	for _, c := range []struct {
		part    envs.Part
		allowed []bool
		want    map[float32]float32
	}{
		{envs.Real(-1, 1), nil, map[float32]float32{-7: -1, 0.3: 0.3, 1e-20: 1e-20}},
		{envs.Real(0.1, 0.7), nil, map[float32]float32{-1: 0.1, 0: 0.4, 9: 0.7}},
		{envs.Whole(0, 9), nil, map[float32]float32{-1: 0, -0.81: 0, -0.79: 1, 0.81: 9, 1: 9}},
		{envs.Whole(15, 1023), nil, map[float32]float32{-1: 15, 0: 122, 1: 1023}}, // √(14.5 · 1023.5)
		{envs.Whole(-1<<24, 1<<24), nil, map[float32]float32{-1: -1 << 24, 0: 0, 1: 1 << 24}},
		{envs.MaskedWhole(10, 19), odd, map[float32]float32{-1: 11, -0.5: 11, -0.3: 13, 1: 13}},
	} {
		h := newHeads(envs.Shape{Parts: envs.PartsOf(c.part), Masked: c.allowed != nil})
		for draw, want := range c.want {
			if got := h.numbers[0].value(draw, c.allowed); got != want {
				t.Errorf("%+v: a draw of %v gives %v, want %v", c.part, draw, got, want)
			}
		}
	}
}

func TestBadBatchesOfPartsAreRefused(t *testing.T) {
	for i, spoil := range []func(*Batch){
		func(b *Batch) { b.Actions[3] = 2 }, // past the last choice, which has two values
		func(b *Batch) { b.Allowed[3+b.Actions[2]] = false },
		func(b *Batch) { b.Chances = b.Chances[1:] },
		func(b *Batch) { b.Ended = nil },
		func(b *Batch) { b.CriticMemories = b.CriticMemories[1:] },
		func(b *Batch) { b.PolicyMemories[1] = float32(math.NaN()) },
	} {
		m, _, b := playMedley(t, true)
		if err := m.CheckBatch(b, len(b.Returns)); err != nil {
			t.Fatal(err)
		}
		spoil(b)
		if m.CheckBatch(b, len(b.Returns)) == nil {
			t.Errorf("fault %d went unnoticed", i)
		}
	}
}

func TestLimitsCountHeadsAndMemories(t *testing.T) {
	m, _, b := playMedley(t, true)
	counted := m.lengths(len(b.Returns)).bytes()
	const namesAndTally = 500
	if sent := len(codec.Marshal(b)); sent < counted || sent > counted+namesAndTally {
		t.Errorf("%d bytes are counted, and %d sent", counted, sent)
	}

	bits := envs.Shape{Observations: 1, Parts: envs.PartsOf(slices.Repeat([]envs.Part{envs.Choice(2)}, 30_000)...)}
	described := envs.Shape{Observations: 5, Hints: 1, Actions: 2, Described: true}
	for want, c := range map[string]struct {
		shape   envs.Shape
		horizon int
		unroll  int
	}{
		"a shard's result":          {bits, 256, 0},
		"a shard's result and snap": {medleyShape, 4096, 1},
		"lower --unroll":            {medleyShape, 4096, 4096},
		"not for described":         {described, 32, 32},
	} {
		s := settings(1)
		s.Hidden = []int{2048}
		s.Minibatch = 1 << 14
		if c.unroll == 0 {
			s.Hidden = []int{8}
		}
		s.Horizon = c.horizon
		s.Recurrent = c.unroll > 0
		s.Unroll = c.unroll
		if err := s.CheckSizes(c.shape, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

// crowd has 15 users, each of whom sees the rates of 8 cells after three numbers that tell nothing.
type crowd struct {
	Seen  [3 + 15*8]float32
	Noise random.Source
}

func (crowd) Shape() envs.Shape {
	return envs.Shape{Observations: 123, Parts: envs.PartsOf(slices.Repeat([]envs.Part{envs.Choice(8)}, 15)...)}
}
func (crowd) New() envs.ContinuousEnv          { return new(crowd) }
func (c *crowd) State() any                    { return c }
func (c *crowd) Observe(o []float32, _ []bool) { copy(o, c.Seen[:]) }

func (c *crowd) Reset(seed uint64) {
	c.Noise = random.Source(seed)
	for i := range c.Seen {
		c.Seen[i] = float32(c.Noise.Float64())
	}
}

func (c *crowd) Step(action []float32) envs.Step {
	step := envs.Step{Terminated: true}
	for user, cell := range action {
		step.Reward += float64(c.Seen[3+8*user+int(cell)]) / 15
	}
	return step
}

func TestManyHeadsLearnFromOneReward(t *testing.T) {
	trainer, rollout := trainWith(t, NewRolloutOf(crowd{}, settings(180)), nil)
	act := rollout.Model().Policy(&trainer.Params).Actor()
	var mean float64
	for seed := range 100 {
		var c crowd
		c.Reset(vecenv.EvaluationSeed(uint64(2 * seed)))
		mean += c.Step(act(nil, slices.Clone(c.Seen[:]), nil, nil)).Reward / 100
	}
	const best = 8. / 9 // the mean of the highest of 8 uniform numbers
	if !(mean > 0.95*best) {
		t.Errorf("the mean rate is %v, and the best %v", mean, best)
	}
}

func TestTheTailOfAnAdvantageIsWeighted(t *testing.T) {
	play := func(lambda, tail float64) *Batch {
		s := settings(1)
		s.GAELambda = lambda
		s.PartsTail = tail
		rollout := NewRolloutOf(medley{}, s)
		params := rollout.Model().Initial(1)
		rollout.Use(&params)
		b, _, err := rollout.Play(0, nil, 1)
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	plain := play(0.9, 1)
	oneStep := play(0, 1)
	weighted := play(0.9, 0.25)
	for i, got := range weighted.Advantages {
		want := 0.25*plain.Advantages[i] + 0.75*oneStep.Advantages[i]
		if !(math.Abs(float64(got-want)) < 1e-4) || weighted.Returns[i] != plain.Returns[i] {
			t.Fatalf("step %d has the advantage %v, want %v, and the return %v, want %v", i, got, want, weighted.Returns[i], plain.Returns[i])
		}
	}
}

func TestAPartReadsItsOwnObservationsInEitherLayout(t *testing.T) {
	const parts, features, rest = 5, 3, 2
	places := ownPlaces(parts, parts*features+rest)
	if slices.Max(places) != parts*features+rest-1 {
		t.Fatalf("the places are %v", places)
	}
	width := len(places) / parts
	for _, first := range []int{0, rest} {
		for feature := range features {
			byPart := func(part int) int { return first + part*features + feature }
			byFeature := func(part int) int { return first + feature*parts + part }
			for _, place := range []func(int) int{byPart, byFeature} {
				inOneColumn := false
				for column := range width {
					inOneColumn = inOneColumn || places[column] == int64(place(0)) && places[4*width+column] == int64(place(4))
				}
				if !inOneColumn {
					t.Errorf("no input is observation %d for the first part and %d for the last", place(0), place(4))
				}
			}
		}
	}
}
