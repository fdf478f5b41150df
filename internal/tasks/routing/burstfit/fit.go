package burstfit

import (
	"errors"
	"fmt"
	"math"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// LeastSamples is the fewest that Fit takes.
const LeastSamples = 100

// How the perceptron is trained.
const (
	epochs       = 200
	batchRows    = 64
	wanderWeight = 0.3  // beside a figure of one class
	firstRate    = 0.01 // which falls to 0 in a straight line
)

// Errors are how far predictions are from what bursty flows met: the sum of the misses over the sum of what was met.
type Errors struct {
	Blocking float64 `json:"blocking"`
	Delay    float64 `json:"delay"`
	Tail     float64 `json:"tail,omitzero"`
}

// Quality is how a model did on the samples that it was not fitted to.
type Quality struct {
	Samples int    `json:"samples"`
	Fitted  Errors `json:"fitted"`
	Poisson Errors `json:"poisson"` // of taking all packets to be Poisson
}

// An example is a sample as the perceptron sees it.
type example struct {
	frame
	inputs   [features]float32
	classes  []class
	wandered float64
}

type class struct {
	exposure routing.Exposure
	met      [figures]float64
	weight   float64
}

func newExample(sample *routing.MixSample, poisson routing.Model) (e example) {
	s := routing.Situation{Link: &routing.Link{Queue: sample.Queue, PacketsPerS: 1}}
	for _, c := range sample.Classes {
		one := routing.MixOf(c.Load, c.Burst)
		for range c.Flows {
			s.Mix.Add(&one)
		}
	}
	o := poisson.Predict(s.Load(), sample.Queue)
	s.Loss = lossOf(o.Blocking)
	s.Delay = o.Delay
	e.describe(&s, e.inputs[:])
	e.wandered = sample.Wander
	for _, c := range sample.Classes {
		if c.Delay == 0 { // none of its packets got in
			continue
		}
		// A class's figures are as sure as it had bursts, up to where the model's own error takes over.
		exposure := c.Burst.Exposure(c.Load)
		bursts := c.Packets / (1 + exposure[routing.Clump])
		e.classes = append(e.classes, class{
			exposure: exposure,
			met:      [figures]float64{lossFigure: lossOf(c.Blocking), delayFigure: c.Delay, tailFigure: c.Tail},
			weight:   bursts / (bursts + 200),
		})
	}
	return e
}

func lossOf(blocking float64) float64 { return -detmath.Log(max(1-blocking, 1e-9)) }

// Fit returns the model of some samples, as a correction to what a link does with
// Poisson packets. The last tenth of them are held out.
func Fit(samples []routing.MixSample, poisson routing.Model, seed uint64) (*Model, error) {
	if len(samples) < LeastSamples {
		return nil, fmt.Errorf("there are %d samples, and a fit needs %d", len(samples), LeastSamples)
	}
	examples := make([]example, len(samples))
	for i := range samples {
		examples[i] = newExample(&samples[i], poisson)
	}
	order := make([]int32, len(examples)-len(examples)/10)
	for i := range order {
		order[i] = int32(i)
	}
	m := new(Model)
	m.build()
	m.weights = nn.NewWeights(&m.layout, m.layout.Initial(random.New(seed, "burst weights")))

	rng := random.New(seed, "burst order")
	var adam nn.Adam
	var gradient nn.Gradient
	loss := func(t *nn.Tape, rows []int32) float64 { return m.learn(t, examples, rows) }
	for epoch := range epochs {
		random.Shuffle(&rng, order)
		rate := firstRate * float64(epochs-epoch) / float64(epochs)
		for from := 0; from < len(order); from += batchRows {
			grad, _ := gradient.Sum(m.weights, order[from:min(from+batchRows, len(order))], loss)
			adam.Step(m.weights, grad, rate, float64(batchRows))
		}
	}
	if !codec.Finite(m.weights.Values) {
		return nil, errors.New("the fit to the samples is not finite")
	}
	m.HeldOut = m.judge(examples[len(order):])
	return m, nil
}

// learn gives the outputs their gradients. Each figure is fitted by quasi-likelihood, whose
// derivative is (predicted − met)/variance(predicted). That aims at the mean, so a
// simulation that happened to lose nothing counts like any other.
func (m *Model) learn(t *nn.Tape, examples []example, rows []int32) float64 {
	x := t.Matrix(len(rows), features)
	for i, row := range rows {
		copy(x.Row(i), examples[row].inputs[:])
	}
	last, y := m.forward(t, x)
	dy := t.Matrix(len(rows), outputs)
	for i, row := range rows {
		e := &examples[row]
		out := y.Row(i)
		dy.Row(i)[wanderOutput] = float32(wanderWeight * max(1-e.wandered/e.wander(out), -3))
		for figure := range figures {
			var predicted, slope routing.Figure // slope is the derivative by each part of predicted
			e.fill(&predicted, figure, out)
			for c := range e.classes {
				class := &e.classes[c]
				value := predicted.For(&class.exposure)
				d := class.weight * (value - class.met[figure]) / variance(figure, value)
				slope.Base += d
				for k, exposure := range class.exposure {
					slope.Per[k] += float64(d * exposure)
				}
			}
			_, first, second, _ := e.basis(figure)
			grad := dy.Row(i)[figure*terms:]
			grad[0] = float32(slope.Base*first) * out[figure*terms]
			grad[1] = float32(slope.Base*second) * out[figure*terms+1]
			for k, per := range predicted.Per {
				grad[2+k] = float32(slope.Per[k] * per)
			}
		}
	}
	t.AddGrad(last, dy)
	return 0
}

// variance says how much a miss is forgiven. A loss is known less well the smaller it is, and the tail matters least.
func variance(figure int, value float64) float64 {
	switch figure {
	case lossFigure:
		const floor = 1e-4
		return (value + floor) * math.Sqrt(value+floor)
	case delayFigure:
		return value * value / 2
	}
	return 2 * value * value
}

func (m *Model) judge(examples []example) Quality {
	t := nn.Borrow()
	defer t.Return()
	var met, missed, missedAsPoisson [figures]float64
	for i := range examples {
		e := &examples[i]
		t.Act(m.weights)
		_, y := m.forward(t, nn.Matrix{Cols: features, Data: e.inputs[:]})
		poisson := [figures]float64{lossFigure: e.loss, delayFigure: e.delay}
		for figure := range figures {
			var predicted routing.Figure
			e.fill(&predicted, figure, y.Data)
			for _, c := range e.classes {
				if c.exposure == (routing.Exposure{}) {
					continue
				}
				// Delays count by ratio, so that long queues do not drown the rest.
				measure := func(value float64) float64 { return value / c.met[figure] }
				if figure == lossFigure {
					measure = func(loss float64) float64 { return 1 - detmath.Exp(-loss) }
				}
				truth := measure(c.met[figure])
				met[figure] += float64(c.weight * truth)
				missed[figure] += float64(c.weight * math.Abs(measure(predicted.For(&c.exposure))-truth))
				missedAsPoisson[figure] += float64(c.weight * math.Abs(measure(poisson[figure])-truth))
			}
		}
	}
	share := func(missed [figures]float64, figure int) float64 { return missed[figure] / max(met[figure], 1e-300) }
	return Quality{
		Samples: len(examples),
		Fitted:  Errors{Blocking: share(missed, lossFigure), Delay: share(missed, delayFigure), Tail: share(missed, tailFigure)},
		Poisson: Errors{Blocking: share(missedAsPoisson, lossFigure), Delay: share(missedAsPoisson, delayFigure)},
	}
}
