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
	examples *farExamples // or nil, without a far decoder
}

// NewFitter returns the fitter of a client, or of several whose rows are pooled.
// The settings must accept them. It learns nothing from a suspect value.
func NewFitter(settings Settings, seed uint64, clients ...*forecast.Client) *Fitter {
	f := &Fitter{Network: NewNetwork(settings.Architecture), settings: settings, seed: seed, clients: clients}
	screened := make([]*forecast.Client, len(clients))
	var stretches []*forecast.Client
	for i, c := range clients {
		screened[i] = c.Screened(c.Train)
		stretches = append(stretches, screened[i].Stretches()...)
		f.scales = append(f.scales, f.scalesOf(screened[i]))
	}
	if f.plain() {
		f.framing = newPlain(f.Architecture, screened, f.scales)
	} else {
		f.framing = newRelative(f.Architecture, stretches)
	}
	if f.far != nil {
		f.examples = newFarExamples(f.Horizon, stretches)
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
	u.Change, u.Loss = f.fit(shared, shared, random.New(f.seed, "fit", round), u.Windows, nil, func(float64) float64 { return rate })
	for i, was := range shared {
		u.Change[i] -= was
	}
	return u
}

// personalise fine-tunes the shared weights, for a few passes over the client's own windows. A client
// that is like the others has all its gain after a quarter of them, so only one that gains much by then goes on.
func (f *Fitter) personalise(shared []float32, mostWindows int) []float32 {
	const passes, trialDivisor = 8, 4
	count := min(passes*f.framing.available(), mostWindows)
	if count == 0 {
		return shared
	}
	trial := count / trialDivisor
	if f.settings.TuningGain == 0 || trial < judgedWindows || f.far != nil { // judging would save nothing, or miss the far decoder
		return f.tune(shared, shared, random.New(f.seed, "personal"), count)
	}
	weights := f.tune(shared, shared, random.New(f.seed, "personal"), trial)
	if f.gain(shared, weights) < f.settings.TuningGain {
		return weights
	}
	return f.tune(weights, shared, random.New(f.seed, "personal, further"), count-trial)
}

// tune fits some weights to so many windows, at a falling rate. The fewer the client has, the closer they stay to the shared ones.
func (f *Fitter) tune(start, shared []float32, rng random.Source, count int) []float32 {
	const plenty = 16384 // windows
	weights, _ := f.fit(start, shared, rng, count, shared, func(done float64) float64 {
		return f.settings.LearningRate * (1 - done) * min(1, math.Sqrt(float64(f.framing.available())/plenty))
	})
	return weights
}

// judgedWindows is how many training windows show what fine-tuning has gained.
const judgedWindows = 2048

// gain returns the share by which the near decoder's loss is lower after a change of the weights than before.
func (f *Fitter) gain(before, after []float32) float64 {
	rng := random.New(f.seed, "gain")
	windows := f.framing.draw(&rng, judgedWindows, f.settings.Online)
	tape := nn.Borrow()
	defer tape.Return()
	loss := func(values []float32) (sum float64) {
		weights := nn.NewWeights(&f.Layout, values)
		var p pass
		for some := range slices.Chunk(windows, passWindows) {
			tape.Act(weights)
			outputs := f.forward(tape, f.framing, &p, some)
			sum += f.framing.loss(&p, outputs.Matrix)
		}
		return sum
	}
	return 1 - loss(after)/loss(before)
}

// maxNorm is the length to which a gradient is shortened.
const maxNorm = 1

// A stage is a decoder's part in a fit.
type stage struct {
	tensors []nn.Tensor
	decay   float64
	// learn adds the gradient of the windows from one up to another to the tape's, and returns their loss.
	learn func(t *nn.Tape, from, to int) float64
}

// fit returns what becomes of the start after so many windows for each decoder, and their mean loss on the way.
// They decay towards home, or 0 if that is nil. The rate is a function of the share that is done.
func (f *Fitter) fit(start, shared []float32, rng random.Source, count int, home []float32, rate func(done float64) float64) (weights []float32, loss float64) {
	w := nn.NewWeights(&f.Layout, slices.Clone(start))
	if home == nil {
		home = make([]float32, len(shared))
	}
	for _, s := range f.stages(&rng, count) {
		loss += f.descend(s, w, shared, home, count, rate)
	}
	return w.Values, loss / float64(count)
}

func (f *Fitter) stages(rng *random.Source, count int) []stage {
	decay := f.settings.decay(f.framing.available())
	windows := f.framing.draw(rng, count, f.settings.Online)
	var p pass
	near := stage{tensors: f.Tensors[:f.nearTensors], decay: decay, learn: func(t *nn.Tape, from, to int) float64 {
		outputs := f.forward(t, f.framing, &p, windows[from:to])
		dOutputs := t.Clone(outputs.Matrix)
		loss := f.framing.loss(&p, dOutputs)
		t.AddGrad(outputs, dOutputs)
		t.Backward()
		return loss
	}}
	if f.examples == nil || len(f.examples.columns) == 0 {
		return []stage{near}
	}
	lesson := &farLesson{farExamples: f.examples, network: f.far, rng: rng, recent: f.settings.Online}
	far := stage{tensors: f.Tensors[f.nearTensors:], decay: f.settings.farDecay(), learn: func(t *nn.Tape, from, to int) float64 {
		return lesson.learn(t, to-from)
	}}
	return []stage{near, far}
}

// decays reports whether a tensor is subject to weight decay. Biases are not, nor what the far decoder adds at each rung.
func (n *Network) decays(t nn.Tensor) bool {
	return t.Rows > 1 && (n.far == nil || t.Name != n.far.byRung.W.Name)
}

// descend changes the weights of a stage, and returns its summed loss.
func (f *Fitter) descend(s stage, w *nn.Weights, shared, home []float32, count int, rate func(done float64) float64) (loss float64) {
	grad := make([]float32, len(shared))
	tape := nn.Borrow()
	defer tape.Return()
	var adam nn.Adam
	for done := 0; done < count; done += f.settings.Batch {
		end := min(done+f.settings.Batch, count)
		clear(grad)
		for from := done; from < end; from += passWindows {
			tape.Learn(w, grad)
			loss += s.learn(tape, from, min(from+passWindows, end))
		}
		kernel.Scale(grad, grad, 1/float32(end-done))
		step := rate(float64(done) / float64(count))
		for _, t := range s.tensors {
			values := t.In(w.Values).Data
			if mu := float32(f.settings.Prox); mu > 0 { // the gradient of μ/2·‖w − shared‖²
				slopes := t.In(grad).Data
				for i, was := range t.In(shared).Data {
					slopes[i] += float32(mu * (values[i] - was))
				}
			}
			if s.decay > 0 && f.decays(t) {
				kernel.Blend(values, t.In(home).Data, float32(step*s.decay))
			}
		}
		adam.Step(w, grad, step, maxNorm)
	}
	return loss
}
