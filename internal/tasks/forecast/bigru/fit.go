package bigru

import (
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Fitter does a client's side of the training. It keeps no state between calls.
type Fitter struct {
	*Network
	settings Settings
	seed     uint64
	clients  []*forecast.Client // several if their rows are pooled
	scales   [][]Scale          // of each
	framing  framing
}

// NewFitter returns the fitter of a client, or of several whose rows are pooled.
// The settings must accept them. It learns nothing from a suspect value.
func NewFitter(settings Settings, seed uint64, clients ...*forecast.Client) *Fitter {
	f := &Fitter{Network: NewNetwork(settings.Architecture), settings: settings, seed: seed, clients: clients}
	screened := make([]*forecast.Client, len(clients))
	for i, c := range clients {
		screened[i] = c.Screened(c.Train)
		f.scales = append(f.scales, f.scalesOf(screened[i]))
	}
	if f.plain() {
		f.framing = newPlain(f.Architecture, screened, f.scales)
	} else {
		f.framing = newRelative(f.Architecture, screened)
	}
	return f
}

// Accepts returns an error, which names the client, if the model cannot take its columns.
func (a Architecture) Accepts(c *forecast.Client) error {
	if a.plain() && len(c.Columns) != a.Columns {
		return fmt.Errorf("client %q has %d columns, but the %s framing needs %d of every client: choose them with --columns", c.Name, len(c.Columns), a.Framing, a.Columns)
	}
	return nil
}

// scalesOf returns what the framing must remember of a client, if anything.
func (n *Network) scalesOf(c *forecast.Client) []Scale {
	switch n.Framing {
	case "plain":
		return scales(c)
	case "raw":
		return slices.Repeat([]Scale{{Deviation: 1}}, len(c.Columns))
	}
	return nil
}

// Round fits a copy of the shared weights, with an Adam that starts afresh.
func (f *Fitter) Round(round int, shared []float32) fedavg.Update {
	u := fedavg.Update{Client: f.clients[0].Name, Rows: f.clients[0].Train, Weight: f.framing.available()}
	if u.Weight == 0 {
		return u
	}
	u.Windows = min(f.settings.LocalWindows, u.Weight)
	rate := f.settings.annealed(f.settings.LearningRate, round)
	u.Change, u.Loss = f.fit(shared, random.New(f.seed, "fit", round), u.Windows, nil, func(float64) float64 { return rate })
	for i, was := range shared {
		u.Change[i] -= was
	}
	return u
}

// personalise fine-tunes the shared weights, for a few passes over the client's
// own windows at a falling rate. The fewer those are, the closer it stays to them.
func (f *Fitter) personalise(shared []float32, mostWindows int) []float32 {
	const passes, plenty = 8, 16384 // windows
	count := min(passes*f.framing.available(), mostWindows)
	if count == 0 {
		return shared
	}
	weights, _ := f.fit(shared, random.New(f.seed, "personal"), count, shared, func(done float64) float64 {
		return f.settings.LearningRate * (1 - done) * min(1, math.Sqrt(float64(f.framing.available())/plenty))
	})
	return weights
}

// maxNorm is the length to which a gradient is shortened.
const maxNorm = 1

// fit returns the weights after so many windows, and the mean loss on the way.
// They decay towards home, or 0 if that is nil. The rate is a function of the share that is done.
func (f *Fitter) fit(shared []float32, rng random.Source, count int, home []float32, rate func(done float64) float64) (weights []float32, loss float64) {
	w := nn.NewWeights(&f.Layout, slices.Clone(shared))
	grad := make([]float32, len(shared))
	if home == nil {
		home = make([]float32, len(shared))
	}
	tape := nn.Borrow()
	defer tape.Return()
	var adam nn.Adam
	var p pass
	done := 0
	decay := f.settings.decay(f.framing.available())
	for batch := range slices.Chunk(f.framing.draw(&rng, count, f.settings.Online), f.settings.Batch) {
		clear(grad)
		for windows := range slices.Chunk(batch, passWindows) {
			tape.Learn(w, grad)
			outputs := f.forward(tape, f.framing, &p, windows)
			dOutputs := tape.Clone(outputs.Matrix)
			loss += f.framing.loss(&p, dOutputs)
			tape.AddGrad(outputs, dOutputs)
			tape.Backward()
		}
		kernel.Scale(grad, grad, 1/float32(len(batch)))
		if mu := float32(f.settings.Prox); mu > 0 { // the gradient of μ/2·‖w − shared‖²
			for i, was := range shared {
				grad[i] += float32(mu * (w.Values[i] - was))
			}
		}
		step := rate(float64(done) / float64(count))
		for _, t := range f.Tensors {
			if values := t.In(w.Values).Data; t.Rows > 1 && decay > 0 { // not a bias
				kernel.Blend(values, t.In(home).Data, float32(step*decay))
			}
		}
		adam.Step(w, grad, step, maxNorm)
		done += len(batch)
	}
	return w.Values, loss / float64(count)
}
