package bigru

import (
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Network is the form of the model: a GRU for each direction, whose final
// states go, with a window's context, through a head.
type Network struct {
	Architecture
	nn.Layout
	sizes
	grus []nn.GRU
	head nn.MLP

	far         *farNetwork // or nil, if the near decoder reaches the horizon
	nearTensors int         // how many of the layout's come before those of far
}

// sizes are the widths that a framing gives the network.
type sizes struct {
	inputs, context, outputs int
	head                     []int
	headGain                 float64
}

// NewNetwork lays out the weights.
func NewNetwork(a Architecture) *Network {
	n := &Network{Architecture: a, sizes: relativeSizes(a)}
	if a.plain() {
		n.sizes = plainSizes(a)
	}
	n.grus = newGRUs(&n.Layout, "", n.inputs, a.Hidden, a.OneWay)
	n.head = nn.NewMLP(&n.Layout, "head", len(n.grus)*a.Hidden+n.context, n.sizes.head, nn.Tanh, n.outputs, n.headGain)
	n.nearTensors = len(n.Tensors)
	if a.HasFar() {
		n.far = newFarNetwork(&n.Layout, a)
	}
	return n
}

func newGRUs(l *nn.Layout, prefix string, inputs, hidden int, oneWay bool) []nn.GRU {
	grus := []nn.GRU{nn.NewGRU(l, prefix+"ahead", inputs, hidden, false)}
	if !oneWay {
		grus = append(grus, nn.NewGRU(l, prefix+"back", inputs, hidden, true))
	}
	return grus
}

// readBothWays returns each GRU's final states on some sequences, and then their context.
func readBothWays(t *nn.Tape, grus []nn.GRU, steps, context nn.Matrix, sequences int) *nn.Value {
	x := t.Input(steps)
	parts := make([]*nn.Value, 0, 3) // both directions, and the context
	for i := range grus {
		parts = append(parts, grus[i].Forward(t, x, sequences))
	}
	parts = append(parts, t.Input(context))
	return nn.Concat(t, parts...)
}

// Start returns the weights that a seed starts from.
func (n *Network) Start(seed uint64) []float32 { return n.Initial(random.New(seed, "forecaster")) }

// passWindows is how many windows go through the network together. Their tapes
// then stay in the L2 cache.
const passWindows = 16

// A pass is some windows on their way through the network.
type pass struct {
	windows    []window
	x, context nn.Matrix // x has a row for each step of each window, step by step
	anchors    nn.Matrix // of the relative framing, in its units
	units      [passWindows]float64
}

// forward frames some windows and returns the outputs, a row for each.
func (n *Network) forward(t *nn.Tape, f framing, p *pass, windows []window) *nn.Value {
	p.windows = windows
	p.x = t.Matrix(n.gruRows()*len(windows), n.inputs)
	p.context = t.Matrix(len(windows), n.context)
	f.frame(&t.Scratch, p)
	return n.head.Forward(t, readBothWays(t, n.grus, p.x, p.context, len(windows)))
}

// A window is one forecast to make: of the row so many steps after the last
// that is known.
type window struct {
	series      int // a column, or in the plain framing a client
	last, ahead int
	weight      float32 // of its loss
}

// A framing turns clients' rows into the network's inputs, and its outputs into
// forecasts. Whatever it gives a window comes from rows up to the last known.
type framing interface {
	// available returns how many different windows there are to train on.
	available() int
	// draw returns so many windows to train on.
	draw(rng *random.Source, count int, recent bool) []window
	// frame fills in a pass's x and context.
	frame(s *nn.Scratch, p *pass)
	// loss replaces the outputs by the gradient of their summed loss, and returns that.
	loss(p *pass, outputs nn.Matrix) float64
	// read returns the forecast in a row of outputs, for a column. Upper may be NaN.
	read(p *pass, outputs nn.Matrix, row, column int) (median, upper float64)
}
