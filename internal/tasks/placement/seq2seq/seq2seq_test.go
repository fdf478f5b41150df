package seq2seq

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
)

// ring has chords, and hosts of many sizes and speeds.
func ring(nodes int) *placement.Model {
	var n placement.Network
	rng := random.New(1, "ring")
	for i := range nodes {
		n.Nodes = append(n.Nodes, placement.Node{ID: fmt.Sprint("n", i), CPU: float64(2 + rng.IntN(7)), Speed: rng.Uniform(0.7, 2)})
		for _, step := range []int{1, 3} {
			n.Links = append(n.Links, placement.Link{Edge: paths.Edge{A: i, B: (i + step) % nodes, DelayMS: rng.Uniform(1, 5)}, Mbps: 200})
		}
	}
	return placement.NewModel(n)
}

var quick = Settings{Rounds: 120, Models: 1, Shards: 2, Batch: 15, Tries: 8, Hidden: 16, LearningRate: 0.01, Entropy: 0.07, Busy: 0.3, Mask: true, Penalty: 0.3, PenaltyStep: 0.05}

func TestTheGradientIsThatOfTheSampledLoss(t *testing.T) {
	const bonus = 0.3
	m := NewModel(3)
	network := ring(8)
	advantages := []float32{1, -0.5, 0.7}
	c := network.Case(&network.Invent(placement.UsualScale, 4, 4, 1)[0], network.Whole())
	rng := random.New(1, "weights")
	values := nntest.Normal(&rng, 1, m.Layout.Size).Data
	// Differences are no guide at ReLU's corner, so each unit is kept well to one side of it.
	for _, layer := range []*nn.Dense{&m.host, &m.scorer[0]} {
		for i := range layer.B.In(values).Data {
			layer.B.In(values).Data[i] = []float32{6, 6, -6}[i%3]
		}
	}
	for _, t := range []*nn.Tensor{&m.host.W, &m.query.W, &m.scorer[0].W} {
		for i := range t.In(values).Data {
			t.In(values).Data[i] /= 6
		}
	}

	var first []int32
	grad := nntest.CheckLoss(t, nn.NewWeights(&m.Layout, values), func(tape *nn.Tape) (loss float64) {
		drafts := placement.Drafts{Masked: true}
		draws := random.New(1, "draws")
		drafts.Start(c, len(advantages))
		steps := m.decode(tape, nil, &drafts, []float32{1, 1, 1}, &draws)
		reinforce(tape, steps, advantages, bonus)

		var choices []int32
		for _, now := range steps {
			choices = append(choices, now.choices...)
			for i, choice := range now.choices {
				loss += float64(advantages[i] * now.logP.Row(i)[choice])
				for j, chance := range now.p.Row(i) {
					loss += bonus * float64(chance*now.logP.Row(i)[j])
				}
			}
		}
		if first == nil {
			first = choices
		}
		if !slices.Equal(choices, first) {
			t.Fatal("a nudge to a weight changed a choice")
		}
		return loss
	})
	for _, tensor := range m.Layout.Tensors[:len(m.Layout.Tensors)-2*len(m.baseline)-1] { // a bias on every logit changes nothing
		if !slices.ContainsFunc(tensor.In(grad).Data, func(g float32) bool { return g != 0 }) {
			t.Errorf("%s has no gradient", tensor.Name)
		}
	}
}

func train(t testing.TB, network *placement.Model, mix placement.Mix, s Settings) (trainer *Trainer, first, last Tally) {
	m := NewModel(s.Hidden)
	trainer = NewTrainer(m, s, 1)
	sampler := Sampler{Model: m, Settings: s, Network: network, Mix: mix}
	for round := range s.Rounds {
		var gradients []*Gradient
		for shard := range s.Models * s.Shards {
			g, err := sampler.Sample(&trainer.Params, shard, random.New(1, "requests", round, shard))
			if err != nil || m.Check(g) != nil {
				t.Fatal(err, m.Check(g))
			}
			gradients = append(gradients, g)
		}
		var err error
		if last, err = trainer.Update(round, gradients); err != nil {
			t.Fatal(err)
		} else if round == 0 {
			first = last
		}
	}
	return trainer, first, last
}

func TestTrainingClosesTheGapAndEachStageOfDecodingHelps(t *testing.T) {
	network := ring(14)
	mix := network.Invent(placement.UsualScale, 5, 8, 1)
	trainer, _, _ := train(t, network, mix, quick)
	gap := func(method placement.Method) (mean float64) {
		rng := random.New(2, "unseen")
		for range 60 {
			c := network.Case(mix.Draw(network, &rng), network.Whole())
			best, _ := c.Exact(math.MaxInt32)
			if hosts, err := c.Place(method); err == nil {
				mean += (c.Delay(&c.Request, hosts)/c.Delay(&c.Request, best) - 1) / 60
			} else {
				mean += 0.5 / 60
			}
		}
		return mean
	}
	trained := trainer.model.Policy(trainer.Weights)
	untrained := trainer.model.Policy(trainer.model.Initial(quick, 1).Weights)
	gaps := []float64{
		gap(untrained.Method(Decoding{31, 2, true, false})), gap(placement.NearestFit), gap(trained.Method(Decoding{0, 1, true, false})),
		gap(trained.Method(Decoding{31, 2, true, false})), gap(trained.Method(Decoding{31, 2, true, true})),
	}
	for i := range gaps[1:] {
		if gaps[i+1] >= gaps[i] || gaps[3] > 0.03 {
			t.Fatalf("the gaps of no training, nearest fit, greedy, sampling and polish are %.4f", gaps)
		}
	}
}

func TestPenaltiesAloneTeachTheCapacities(t *testing.T) {
	network := ring(14)
	s := quick
	s.Mask = false
	s.Tries = 1
	s.Batch = 64
	s.Busy = 0
	s.Entropy = 0
	s.Penalty = 1
	s.LearningRate = 0.005
	_, first, last := train(t, network, network.Invent(placement.UsualScale, 5, 8, 1), s)
	if first.Fitted/first.Tries > 0.3 || last.Fitted/last.Tries < 0.85 || last.BaselineLoss > first.BaselineLoss/10 {
		t.Errorf("it went from %+v to %+v", first, last)
	}
	s.Tries = 4
	s.Batch = 8
	s.Rounds = 5
	if trainer, _, _ := train(t, network, network.Invent(placement.UsualScale, 5, 8, 1), s); trainer.Multipliers.CPU <= s.Penalty {
		t.Errorf("the multipliers stayed at %v, though capacities were broken", trainer.Multipliers)
	}
}

func TestShardsShareTheBatch(t *testing.T) {
	s := Settings{Models: 3, Shards: 4, Batch: 10}
	for model := range s.Models {
		var sum int
		for shard := model; shard < s.Models*s.Shards; shard += s.Models {
			sum += s.requests(shard)
		}
		if sum != s.Batch {
			t.Errorf("model %d gets %d requests", model, sum)
		}
	}
}

func BenchmarkPlace(b *testing.B) {
	network := ring(24)
	s := quick
	s.Models = 3
	s.Hidden = 32
	mix := network.Invent(placement.UsualScale, 10, 14, 1)
	trainer, _, _ := train(b, network, mix, s)
	method := trainer.model.Policy(trainer.Weights).Method(Decoding{31, 2, true, true})
	free := network.Whole()
	for i := 0; b.Loop(); i++ {
		_, _ = network.Case(&mix[i%len(mix)], free).Place(method)
	}
}

// BenchmarkSample times an actor's part of training.
func BenchmarkSample(b *testing.B) {
	network := ring(24)
	s := quick
	s.Hidden = 32
	m := NewModel(s.Hidden)
	params := m.Initial(s, 1)
	sampler := Sampler{Model: m, Settings: s, Network: network, Mix: network.Invent(placement.UsualScale, 10, 14, 1)}
	for b.Loop() {
		if _, err := sampler.Sample(&params, 0, random.New(1, "requests")); err != nil {
			b.Fatal(err)
		}
	}
}
