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
// One more output says how much the link's mean delay wanders.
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

	wanderOutput = figures * terms
	outputs      = wanderOutput + 1
)

const hidden = 32

func (m *Model) build() {
	m.network = nn.NewMLP(&m.layout, "bursts", features, []int{hidden, hidden}, nn.Tanh, outputs, 0.1)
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
	y := t.Matrix(x.Rows(), outputs)
	kernel.Exp(y.Data, last.Data)
	return last, y
}

// Cross implements routing.BurstModel.
func (m *Model) Cross(situations []routing.Situation, crossings []routing.Crossing) {
	t := nn.Borrow()
	defer t.Return()
	var frames [nn.PassRows]frame
	for first := 0; first < len(situations); first += nn.PassRows {
		rows := min(len(situations)-first, nn.PassRows)
		t.Act(m.weights)
		x := t.Matrix(rows, features)
		for row := range rows {
			frames[row].describe(&situations[first+row], x.Row(row))
		}
		_, y := m.forward(t, x)
		for row := range rows {
			f := &frames[row]
			c := &crossings[first+row]
			f.fill(&c.Loss, lossFigure, y.Row(row))
			f.fill(&c.Delay, delayFigure, y.Row(row))
			f.fill(&c.Tail, tailFigure, y.Row(row))
			// No packet waits for more than a full queue, whose time is a sum of so many exponentials.
			full := float64(situations[first+row].Link.Queue)
			c.Delay.Most = max(full, f.delay)
			c.Tail.Most = full + float64(2.33*math.Sqrt(full)) + 1.5
			c.Wander = f.wander(y.Row(row))
		}
	}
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

func (f *frame) fill(dst *routing.Figure, figure int, y []float32) {
	y = y[figure*terms:][:terms]
	fixed, first, second, scale := f.basis(figure)
	dst.Base = float64(fixed) + float64(first*float64(y[0])) + float64(second*float64(y[1]))
	dst.Most = math.MaxFloat64
	for k, per := range f.per {
		dst.Per[k] = scale * per * float64(y[2+k])
	}
}

func (f *frame) wander(y []float32) float64 {
	return f.reach * math.Sqrt(f.reach) * float64(y[wanderOutput])
}
