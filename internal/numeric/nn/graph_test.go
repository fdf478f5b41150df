package nn_test

import (
	"testing"

	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A graph has a feature for each node, and directed edges.
type graph struct {
	features nn.Matrix
	from, to []int32
}

func randomGraph(rng *random.Source, nodes int) graph {
	g := graph{features: nntest.Normal(rng, nodes, 1)}
	for range 2 * nodes {
		g.from = append(g.from, int32(rng.IntN(nodes)))
		g.to = append(g.to, int32(rng.IntN(nodes)))
	}
	return g
}

// A graphModel passes messages along the edges, twice with the same weights.
type graphModel struct {
	layout                       nn.Layout
	embed, message, update, head nn.Dense
}

func newGraphModel(width int) *graphModel {
	m := new(graphModel)
	m.embed = nn.NewDense(&m.layout, "embed", 1, width, 0.3)
	m.message = nn.NewDense(&m.layout, "message", width, width, 1)
	m.message.Activation = nn.Tanh
	m.update = nn.NewDense(&m.layout, "update", 2*width, width, 0.3)
	m.head = nn.NewDense(&m.layout, "head", width, 1, 1)
	return m
}

func (m *graphModel) forward(t *nn.Tape, g graph) *nn.Value {
	state := m.embed.Forward(t, t.Input(g.features))
	for range 2 {
		messages := m.message.Forward(t, nn.Gather(t, state, g.from))
		received := nn.Scatter(t, messages, g.to, state.Rows())
		state = nn.Add(t, state, m.update.Forward(t, nn.Concat(t, state, received)))
	}
	return m.head.Forward(t, state)
}

func TestAGraphModelIsAForwardPass(t *testing.T) {
	rng := random.New(1, "test")
	m := newGraphModel(6)
	g := randomGraph(&rng, 7)
	nntest.CheckModel(t, &m.layout, func(tape *nn.Tape) *nn.Value { return m.forward(tape, g) })
}

// sumOfNeighbours returns, for each node, the sum of x over the edges that reach it.
func (g graph) sumOfNeighbours(x []float32) []float32 {
	sums := make([]float32, len(x))
	for edge, to := range g.to {
		sums[to] += x[g.from[edge]]
	}
	return sums
}

func TestAGraphModelLearnsWhatLiesTwoHopsAway(t *testing.T) {
	const steps = 1000
	rng := random.New(1, "test")
	m := newGraphModel(16)
	w := nn.NewWeights(&m.layout, m.layout.Initial(rng))
	grad := make([]float32, m.layout.Size)
	tape := new(nn.Tape)
	// unexplained returns the squared error as a share of the squared targets.
	unexplained := func(g graph) float32 {
		clear(grad)
		tape.Learn(w, grad)
		y := m.forward(tape, g)
		misses := tape.Grad(y).Data
		var missed, total float32
		for node, want := range g.sumOfNeighbours(g.sumOfNeighbours(g.features.Data)) {
			misses[node] = y.Data[node] - want
			missed += misses[node] * misses[node]
			total += want * want
		}
		tape.Backward()
		return missed / total
	}

	var adam nn.Adam
	for step := range steps {
		unexplained(randomGraph(&rng, 20))
		adam.Step(w, grad, 0.01*float64(steps-step)/steps, 1)
	}
	if share := unexplained(randomGraph(&rng, 500)); !(share < 0.02) {
		t.Errorf("on a larger graph, %v of the variance is unexplained", share)
	}
}
