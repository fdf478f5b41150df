package seq2seq

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/troupe/troupe/envs/placement"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// Decoding is how a trained policy looks for an answer: the paper's Algorithm 2.
type Decoding struct {
	Samples     int     `json:"samples"`     // by each model, beside its greedy answer
	Temperature float64 `json:"temperature"` // of the hottest sample
	Masked      bool    `json:"masked"`
	Polish      bool    `json:"polish"`
}

// Check returns an error for the first setting that is out of range.
func (d Decoding) Check() error {
	return validate.First(validate.Between("--samples", d.Samples, 0, 4096), validate.Between("--temperature", d.Temperature, 0.01, 100))
}

// A Policy is trained models. Any number of goroutines may use one.
type Policy struct {
	model   *Model
	weights []*nn.Weights
}

// Policy wraps the weights of each model, which it keeps.
func (m *Model) Policy(weights []codec.Floats) *Policy {
	p := &Policy{model: m}
	for _, values := range weights {
		p.weights = append(p.weights, nn.NewWeights(&m.Layout, values))
	}
	return p
}

// Tensors returns views of the weights, named model0.encoder… and so on.
func (p *Policy) Tensors() (tensors []policyfile.Tensor) {
	for i, w := range p.weights {
		for _, t := range policyfile.Views(&p.model.Layout, w.Values) {
			t.Name = fmt.Sprintf("model%d.%s", i, t.Name)
			tensors = append(tensors, t)
		}
	}
	return tensors
}

// Load reads what Tensors gave.
func Load(file *policyfile.File, models, hidden int) (*Policy, error) {
	if err := validate.First(validate.Between("models", models, 1, maxModels), validate.Between("hidden", hidden, 1, maxHidden)); err != nil {
		return nil, err
	}
	m := NewModel(hidden)
	weights := make([]codec.Floats, models)
	for i := range weights {
		weights[i] = make([]float32, m.Layout.Size)
	}
	if err := file.Fill(m.Policy(weights).Tensors()); err != nil {
		return nil, err
	}
	return m.Policy(weights), nil
}

const (
	batch    = 16        // drafts that are decoded together
	polished = 16        // the best distinct answers that are polished
	rescue   = 2_000_000 // effort of the exact search, where no answer fits
)

type workspace struct {
	tape   nn.Tape
	steps  []step
	drafts placement.Drafts
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

type answer struct {
	hosts   []int
	delayMS float64
}

// Method returns the policy as a way of placing. Its answer depends only on the case.
func (p *Policy) Method(d Decoding) placement.Method {
	// The longer a chain, the colder a sample must be to get through it without a slip.
	// So they spread from the greedy draft's 0 up to the temperature.
	temperatures := make([]float32, 1+d.Samples)
	for i := range d.Samples {
		temperatures[1+i] = float32(d.Temperature * math.Sqrt(float64(1+i)/float64(d.Samples)))
	}
	return func(c *placement.Case) ([]int, error) {
		answers := p.answers(c, d.Masked, temperatures)
		switch {
		case len(answers) == 0 && d.Polish:
			return c.Exact(rescue)
		case len(answers) == 0:
			return nil, placement.ErrNotFound
		}
		if !d.Polish {
			return answers[0].hosts, nil
		}
		var starts [][]int
		for _, a := range answers[:min(polished, len(answers))] {
			starts = append(starts, a.hosts)
		}
		return c.Polish(starts...), nil
	}
}

// answers returns the distinct drafts that fit, best first.
func (p *Policy) answers(c *placement.Case, masked bool, temperatures []float32) (answers []answer) {
	space := workspaces.Get().(*workspace)
	rng := random.New(0, "decoding")
	defer workspaces.Put(space)
	space.drafts.Masked = masked
	for _, w := range p.weights {
		for some := range slices.Chunk(temperatures, batch) {
			space.tape.Act(w)
			space.drafts.Start(c, len(some))
			space.steps = p.model.decode(&space.tape, space.steps[:0], &space.drafts, some, &rng)
			for i := range some {
				if score := space.drafts.Score(i); score.Excess == (placement.Excess{}) {
					answers = append(answers, answer{hosts: slices.Clone(space.drafts.Hosts(i)), delayMS: score.DelayMS})
				}
			}
		}
	}
	slices.SortStableFunc(answers, func(a, b answer) int { return cmp.Compare(a.delayMS, b.delayMS) })
	return slices.CompactFunc(answers, func(a, b answer) bool { return slices.Equal(a.hosts, b.hosts) })
}
