// Package linkfit is the supervised phase of routing: it fits a link's blocking
// and delay to samples, against its load and the length of its queue. It does not
// know the closed form, nor where the samples came from.
package linkfit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/regress"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// Settings say how to fit.
type Settings struct {
	Plain    bool    `json:"plain"`     // blocking is the paper's polynomial
	AnyQueue bool    `json:"any_queue"` // the samples are known to scale with the drift, so the fit holds beyond them
	Margin   float64 `json:"margin"`    // the share that is added to every bound on delay
}

// A Model is a fit. It implements routing.Model, and its exported fields go in a policy's settings.
type Model struct {
	Settings
	Range         routing.Range `json:"range"`
	BlockingShape Shape         `json:"blocking_shape"`
	DelayShape    Shape         `json:"delay_shape"`
	HeldOut       Quality       `json:"held_out"`

	blocking, delay codec.Floats // coefficients
	errors          codec.Floats // errorDraws rows of what delay's could be off by
}

// A bound on delay is so many standard errors over the fit, judged from so many draws.
const standardErrors, errorDraws = 5, 32

// Covers returns an error unless the samples can speak for a link.
func (m *Model) Covers(load float64, queue int) error {
	switch r := m.Range; {
	case m.AnyQueue:
	case queue < r.LeastQueue || queue > r.MostQueue:
		return fmt.Errorf("has a queue of %d, and the fit has seen only %d to %d", queue, r.LeastQueue, r.MostQueue)
	case load > r.MostLoad:
		return fmt.Errorf("has a load of %g, and the fit has seen none over %.4g", load, r.MostLoad)
	}
	return nil
}

// Predict implements routing.Model. Under the samples' loads, delay stays and
// blocking falls in proportion. Over them, the queue is full and carries no more.
func (m *Model) Predict(load float64, queue int) routing.Outlook {
	seen := min(max(load, m.Range.LeastLoad), m.Range.MostLoad)
	p := locate(m.Range, seen, queue)
	o := routing.Outlook{Blocking: min(max(m.rawBlocking(p, seen), 0), 1)}

	var room [maxFeatures]float64
	features := m.DelayShape.delay(room[:0], p)
	var variance float64
	for draw := range slices.Chunk(m.errors, len(features)) {
		miss := regress.Dot(draw, features)
		variance += float64(miss * miss / errorDraws)
	}
	o.Delay = max(regress.Dot(m.delay, features), 1)
	o.Bound = o.Delay + float64(standardErrors*math.Sqrt(variance))

	if load < seen {
		o.Blocking *= load / seen
	} else if load > seen {
		o.Blocking = 1 - (1-o.Blocking)*seen/load
		o.Delay = max(o.Delay, p.queue)
	}
	o.Bound = max(o.Bound, o.Delay) * (1 + m.Margin)
	return o
}

// rawBlocking may leave [0, 1] if the model is plain.
func (m *Model) rawBlocking(p place, load float64) float64 {
	var room [maxFeatures]float64
	if m.Plain {
		return regress.Dot(m.blocking, plain(room[:0], m.Range, load, int(p.queue)))
	}
	return regress.Sigmoid(regress.Dot(m.blocking, m.BlockingShape.blocking(room[:0], p)))
}

// Tensors returns the coefficients, sharing their memory.
func (m *Model) Tensors() []policyfile.Tensor {
	return []policyfile.Tensor{
		{Name: "fit.blocking", Shape: []int{len(m.blocking)}, Data: m.blocking},
		{Name: "fit.delay", Shape: []int{len(m.delay)}, Data: m.delay},
		{Name: "fit.delay_errors", Shape: []int{errorDraws, len(m.delay)}, Data: m.errors},
	}
}

// Load gives its coefficients to a model that was read from a policy's settings.
func (m *Model) Load(file *policyfile.File) error {
	r := m.Range
	b := m.BlockingShape
	d := m.DelayShape
	degrees := []int{b.Drift, b.Load, b.Mixed, d.Drift, d.Load, d.Mixed}
	if slices.Min(degrees) < 0 || slices.Max(degrees) > maxDegree || m.Margin < 0 || r.LeastLoad <= 0 || r.MostLoad < r.LeastLoad || r.LeastQueue < 1 || r.MostQueue < r.LeastQueue {
		return errors.New("the policy's fit has settings that are out of range")
	}
	p := locate(r, 1, 1)
	features := b.blocking(nil, p)
	if m.Plain {
		features = plain(nil, r, 1, 1)
	}
	m.blocking = make([]float32, len(features))
	m.delay = make([]float32, len(d.delay(nil, p)))
	m.errors = make([]float32, errorDraws*len(m.delay))
	return file.Fill(m.Tensors())
}
