package ppo

import (
	"fmt"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/sim/vecenv"
)

// A play is one shard's round in a Rollout. Row t·n + i of its batch is step t of copy i.
type play struct {
	*Rollout
	rng    random.Source
	set    vecenv.Set
	copies []int
	earned codec.Vector[float64] // so far in each copy's episode
	ages   codec.Floats          // the steps so far in it; only a clocked model keeps them between rounds
	// What each copy's networks remember of its episode, if they are recurrent.
	policyMemory, criticMemory codec.Floats

	batch  Batch
	steps  []transition
	cutOff []float32 // the last observation of each truncated episode
}

// A transition is what the advantages need to know of a step.
type transition struct {
	reward  float32 // less the price of its cost
	instant bool
	ended   bool
	void    bool // see vecenv.Voider
	after   int  // if it ended: its row in cutOff, or -1 if it was terminated
}

func resize[S ~[]T, T any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// begin sizes the batch, and sets the copies.
func (p *play) begin(start Start) error {
	p.rng = start.Random
	p.set, p.copies = p.open(start.Shard)
	n := len(p.copies)
	rows := n * p.settings.Horizon
	p.batch.reset(p.model.lengths(rows), Tally{Seen: newMoments(p.model.Observations - p.model.described)})
	p.steps = resize(p.steps, rows)
	p.cutOff = p.cutOff[:0]
	p.earned = make([]float64, n)
	p.ages = make([]float32, n)
	p.policyMemory = make([]float32, n*p.model.memoryWidth)
	p.criticMemory = make([]float32, n*p.model.memoryWidth)
	return p.restore(start.Snapshot)
}

// look records what every copy shows before a step, and returns that.
func (p *play) look(step int) (observations []float32, allowed []bool, err error) {
	b := &p.batch
	n := len(p.copies)
	row := step * n
	width := p.model.maskLength
	x := p.model.rows(b.Observations).Slice(row, row+n)
	allowed = b.Allowed[row*width : (row+n)*width]
	for i := range p.copies {
		mask := allowed[i*width : (i+1)*width]
		seen := x.Row(i)
		p.observe(i, seen, mask)
		if width > 0 {
			if err := vecenv.CheckMask(p.model.Shape, mask); err != nil {
				return nil, nil, fmt.Errorf("the simulator %w", err)
			}
		}
		plain := seen[p.model.described:]
		b.Seen.add(plain)
		p.params.Observations.apply(plain)
	}
	p.model.cutting.keep(b.PolicyMemories, reshape(p.policyMemory, p.model.memoryWidth), step)
	return x.Data, allowed, nil
}

// act draws an action for each copy from its row of scores, and records what comes of it.
func (p *play) act(step int, scores nn.Matrix, allowed []bool) error {
	if !codec.Finite(scores.Data) { // another program must not be sent such actions
		return errNotFinite
	}
	row := step * len(p.copies)
	actions := p.tape.Matrix(len(p.copies), p.model.Values())
	p.model.draw(&p.tape, actions, scores, allowed, &p.batch, row, &p.rng)
	steps, err := p.set.Step(p.copies, actions.Data)
	if err != nil {
		return err
	}
	var void []bool
	if voider, ok := p.set.(vecenv.Voider); ok {
		void = voider.Void()
	}
	var ended []int
	for i := range steps {
		if void != nil && void[i] {
			p.steps[row+i] = transition{void: true, ended: true, after: -1}
			p.forget(i)
			ended = append(ended, p.copies[i])
		} else if p.record(row, i, steps[i]) {
			ended = append(ended, p.copies[i])
		}
	}
	return p.restart(ended)
}

// actInTurn is act for a built-in simulator, given the probabilities.
func (p *play) actInTurn(step int, chances nn.Matrix) {
	row := step * len(p.copies)
	for i, env := range p.set.(*vecenv.Local[int]).Envs() {
		action := p.batch.choose(row+i, chances.Row(i), &p.rng)
		if p.record(row, i, env.Step(action)) {
			env.Reset(p.rng.Uint64())
		}
	}
}

// restart begins a new episode in some copies.
func (p *play) restart(copies []int) error {
	if len(copies) == 0 {
		return nil
	}
	seeds := make([]uint64, len(copies))
	for i := range seeds {
		seeds[i] = p.rng.Uint64()
		if !p.builtIn {
			seeds[i] = vecenv.TrainingSeed(seeds[i])
		}
	}
	return p.set.Reset(copies, seeds)
}

// observe fills in what the model is shown of copy i.
func (p *play) observe(i int, observation []float32, allowed []bool) {
	if p.model.clocked {
		last := len(observation) - 1
		observation[last] = p.ages[i]
		observation = observation[:last:last]
	}
	p.set.Observe(p.copies[i], observation, allowed)
}

// record keeps what came of the action of copy i, in the step that begins at a row.
// It reports whether the episode ended.
func (p *play) record(row, i int, step envs.Step) bool {
	b := &p.batch
	b.Reward += step.Reward
	b.Cost += step.Cost
	b.Budget += step.Budget
	p.earned[i] += step.Reward
	p.ages[i]++

	t := transition{
		reward:  float32(step.Reward - p.params.AverageReward - float64(p.params.Multiplier*step.Cost)),
		instant: step.Instant,
		ended:   step.Terminated || step.Truncated,
		after:   -1,
	}
	if t.ended {
		if !step.Terminated {
			t.after = p.keepLast(i)
		}
		b.Episodes++
		b.EpisodeReturn += p.earned[i]
		p.forget(i)
	}
	p.steps[row+i] = t
	return t.ended
}

// forget drops what is kept of the episode of copy i.
func (p *play) forget(i int) {
	p.earned[i] = 0
	p.ages[i] = 0
	clear(reshape(p.policyMemory, p.model.memoryWidth).Row(i))
}

// keepLast adds what copy i now shows to cutOff, and returns its row.
func (p *play) keepLast(i int) int {
	from := len(p.cutOff)
	p.cutOff = append(p.cutOff, make([]float32, p.model.Observations)...)
	p.observe(i, p.cutOff[from:], make([]bool, p.model.maskLength))
	p.params.Observations.apply(p.cutOff[from+p.model.described:])
	return from / p.model.Observations
}
