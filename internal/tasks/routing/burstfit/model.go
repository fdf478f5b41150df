// Package burstfit learns from simulations of mixed traffic how bursts change a
// link's loss, its mean delay and its delay's tail, for each flow on it. It starts
// from what the link would do with Poisson packets, and does not know how that was found.
package burstfit

import (
	"math"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/store/policyfile"
)

// A Model is a perceptron that reads a link and the sums over its flows. It implements
// routing.BurstModel, and its exported fields go in a policy's settings.
//
// Each figure of a flow is made of five positive outputs y, as
//
//	Poisson figure · (1 − g + g·y₀) + scale · (g·y₁ + h·Σ yₖ · exposureₖ / mean exposureₖ)
//
// The gates g and h go to 0 with the bursts, so Poisson traffic keeps the Poisson
// figures. It is linear in the exposure, so one pass serves all the flows of a link.
type Model struct {
	HeldOut Quality `json:"held_out"`

	layout  nn.Layout
	network nn.MLP
	weights *nn.Weights
}

// The figures, and the outputs for each.
const (
	lossFigure = iota
	delayFigure
	tailFigure
	figures

	terms = 2 + len(routing.Exposure{})
)

const hidden = 32

func (m *Model) build() {
	m.network = nn.NewMLP(&m.layout, "bursts", features, []int{hidden, hidden}, nn.Tanh, figures*terms, 0.1)
}

// Tensors returns the weights, sharing their memory.
func (m *Model) Tensors() []policyfile.Tensor { return policyfile.Views(&m.layout, m.weights.Values) }

// Load gives its weights to a model that was read from a policy's settings.
func (m *Model) Load(file *policyfile.File) error {
	m.build()
	values := make([]float32, m.layout.Size)
	if err := file.Fill(policyfile.Views(&m.layout, values)); err != nil {
		return err
	}
	m.weights = nn.NewWeights(&m.layout, values)
	return nil
}

// forward returns the perceptron's last layer, and the outputs y, which are its exponentials.
func (m *Model) forward(t *nn.Tape, x nn.Matrix) (*nn.Value, nn.Matrix) {
	last := m.network.Forward(t, t.Input(x))
	y := t.Matrix(x.Rows(), figures*terms)
	kernel.Exp(y.Data, last.Data)
	return last, y
}

// each gives the outputs and the frame of each situation that is wanted.
func (m *Model) each(situations []routing.Situation, wanted func(*routing.Situation) bool, use func(i int, f *frame, y []float32)) {
	t := nn.Borrow()
	defer t.Return()
	var frames [nn.PassRows]frame
	var places [nn.PassRows]int
	for next := 0; next < len(situations); {
		t.Act(m.weights)
		x := t.Matrix(nn.PassRows, features)
		rows := 0
		for ; next < len(situations) && rows < nn.PassRows; next++ {
			if wanted(&situations[next]) {
				frames[rows].describe(&situations[next], x.Row(rows))
				places[rows] = next
				rows++
			}
		}
		if rows == 0 {
			return
		}
		_, y := m.forward(t, x.Slice(0, rows))
		for row, i := range places[:rows] {
			use(i, &frames[row], y.Row(row))
		}
	}
}

func bursty(s *routing.Situation) bool { return s.Mix.Exposure[routing.Between] > 0 }

// Cross implements routing.BurstModel.
func (m *Model) Cross(situations []routing.Situation, crossings []routing.Crossing) {
	for i := range situations {
		s := &situations[i]
		crossings[i] = routing.Crossing{Loss: routing.Figure{Base: s.Loss}, Delay: routing.Figure{Base: s.Delay}}
	}
	m.each(situations, bursty, func(i int, f *frame, y []float32) {
		f.fill(&crossings[i].Loss, lossFigure, y)
		f.fill(&crossings[i].Delay, delayFigure, y)
	})
}

// Tails implements routing.BurstModel.
func (m *Model) Tails(situations []routing.Situation) []routing.Figure {
	tails := make([]routing.Figure, len(situations))
	used := func(s *routing.Situation) bool { return true }
	m.each(situations, used, func(i int, f *frame, y []float32) { f.fill(&tails[i], tailFigure, y) })
	return tails
}

// A frame is what turns the outputs for one situation into figures.
type frame struct {
	loss, delay float64          // with Poisson packets
	reach       float64          // about the most that bursts could add to the delay
	gate        float64          // g
	per         routing.Exposure // h over the mean exposure
}

// lossScale is about the loss that bursts add, where they add any.
const lossScale = 0.003

// basis returns a figure's part that is fixed, and what multiplies its first output, its second, and each of the rest.
func (f *frame) basis(figure int) (fixed, first, second, scale float64) {
	switch figure {
	case lossFigure:
		return f.loss * (1 - f.gate), f.loss * f.gate, lossScale * f.gate, lossScale
	case delayFigure:
		scale = f.reach / 16
		return f.delay * (1 - f.gate), f.delay * f.gate, scale * f.gate, scale
	}
	// No Poisson figure is given for the tail, so that too is learnt.
	scale = f.reach / 8
	return 0, 3 * f.delay, scale * f.gate, scale
}

func (f *frame) fill(dst *routing.Figure, figure int, outputs []float32) {
	y := outputs[figure*terms:][:terms]
	fixed, first, second, scale := f.basis(figure)
	dst.Base = float64(fixed) + float64(first*float64(y[0])) + float64(second*float64(y[1]))
	for k, per := range f.per {
		dst.Per[k] = scale * per * float64(y[2+k])
	}
}

const features = 16

// describe sets the frame of a situation, and the perceptron's inputs. These are
// bounded, so that a link beyond the survey is taken for the nearest within it.
func (f *frame) describe(s *routing.Situation, x []float32) {
	const tiny = 1e-30
	perErlang := 1 / s.Link.PacketsPerS
	queue := float64(s.Link.Queue)
	load := max(s.Load(), tiny)
	mix := &s.Mix
	perBursty := 1 / max(mix.Bursty, tiny)

	// In erlangs and packets.
	burstyLoad := float64(mix.Bursty * perErlang)
	extra := float64(mix.Exposure[routing.ExtraRate] * perBursty * perErlang)
	clump := float64(mix.Exposure[routing.Clump] * perBursty)
	between := float64(mix.Exposure[routing.Between] * perBursty * math.Sqrt(perErlang))
	largest := mix.Skew / max(mix.Exposure[routing.ExtraRate], tiny) * perErlang
	deviation := math.Sqrt(burstyLoad * extra) // of the load
	dispersion := burstyLoad * clump / load    // by which the counts vary more than Poisson's

	f.loss = s.Loss
	f.delay = s.Delay
	f.reach = 1 / (1/queue + 1/(s.Delay*(1+clump)))
	f.gate = burstyLoad * between / (float64(burstyLoad*between) + 0.05)
	ownGate := between / (between + 0.5)
	for k, sum := range mix.Exposure {
		f.per[k] = ownGate * mix.Bursty / max(sum, tiny)
	}

	spare := 1 - load
	drift := spare * queue / (1 + load)
	x = x[:features]
	x[0] = float32(3*min(load, 1.5)) - 2
	x[1] = scaledLog(load, 0.01, 4)
	x[2] = scaledLog(queue, 1, routing.SurveyedQueue)
	x[3] = squash(drift, 3)
	x[4] = squash(drift, 3+float64(1.5*dispersion))
	x[5] = float32(3*min(s.Delay/queue, 1)) - 1
	x[6] = scaledLog(dispersion, 0.02, 500)
	x[7] = scaledLog(deviation, 0.005, 5)
	x[8] = scaledLog(extra, 0.005, 20)
	x[9] = scaledLog(clump, 0.2, 1000)
	x[10] = scaledLog(clump/queue, 0.005, 200)
	x[11] = scaledLog(largest, 0.005, 20)
	x[12] = float32(4*between*between/max(extra*clump, tiny)) - 3
	x[13] = squash(spare, deviation)
	x[14] = squash(spare-largest, 0.3)
	x[15] = float32(3*burstyLoad/load) - 1
}

// squash maps x to between −2 and 2, and ±scale to ±1.
func squash(x, scale float64) float32 { return float32(2 * x / (math.Abs(x) + scale + 1e-30)) }

// scaledLog maps [low, high] to [−2, 2] by ratio, and what is outside to the ends.
func scaledLog(x, low, high float64) float32 {
	from := roughLog(low)
	return float32(4*(roughLog(min(max(x, low), high))-from)/(roughLog(high)-from)) - 2
}

// roughLog is log₂ x + 1023 to within 0.01, from a float's bits. Pricing one flow takes thousands.
func roughLog(x float64) float64 {
	bits := math.Float64bits(x)
	mantissa := float64(int64(bits&(1<<52-1))) / (1 << 52)
	return float64(int64(bits>>52)) + float64(mantissa*(1.3466-float64(0.3466*mantissa)))
}
