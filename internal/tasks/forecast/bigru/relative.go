package bigru

import (
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// Quantile is the share of values that the upper forecast should cover.
const Quantile = forecast.Quantile

const (
	stepInputs   = 5
	otherContext = 6 + columnMarks
	columnMarks  = 8 // inputs that tell a client's columns apart
)

// Bounds on what the network sees and says.
const (
	leastUnit, mostUnit = 1e-100, 1e100
	softLimit           = 3
	mostLogMargin       = 10
)

func relativeSizes(a Architecture) sizes {
	anchors := a.Window - 1 + otherAnchors
	// The outputs are a weight for each anchor, a constant, and the logarithm of the quantile's margin.
	return sizes{inputs: stepInputs, context: anchors + otherContext, outputs: anchors + 2, head: []int{64}, headGain: 0.02}
}

// relativeFraming is the default. A window is one column, measured from its last
// value in units of its own anchors. So the model needs no scaling statistics,
// and clients with any columns, units and steps can share it.
type relativeFraming struct {
	Architecture
	tracks  []*track
	choices []window  // to train on, each one step ahead
	chances []float64 // their running sum
}

func newRelative(a Architecture, clients []*forecast.Client) *relativeFraming {
	f := &relativeFraming{Architecture: a}
	for _, c := range clients {
		f.tracks = append(f.tracks, newTracks(c, a.near())...)
	}
	var total float64
	for series, k := range f.tracks {
		var usual float64
		for _, restless := range k.restless[:k.train] {
			usual += restless / float64(k.train)
		}
		if !(usual > 0) { // a constant column has nothing to teach
			continue
		}
		// Most of the absolute error is made in restless times, so those are drawn
		// more often, and weighted less for it.
		for last := k.first + 1; last+1 < k.train; last++ {
			if !math.IsNaN(k.measured[last]) && !math.IsNaN(k.measured[last+1]) {
				size := k.restless[last] + float64(usual/2)
				total += size / usual
				f.choices = append(f.choices, window{series: series, last: last, ahead: 1, weight: float32(1 / size)})
				f.chances = append(f.chances, total)
			}
		}
	}
	return f
}

func (f *relativeFraming) available() int { return len(f.choices) }

// recentRows is how far back half of the windows are drawn from, when online.
const recentRows = 256

func (f *relativeFraming) draw(rng *random.Source, count int, recent bool) []window {
	windows := make([]window, count)
	for i := range windows {
		choice, _ := slices.BinarySearch(f.chances, rng.Uniform(0, f.chances[len(f.chances)-1]))
		w := f.choices[min(choice, len(f.choices)-1)]
		k := f.tracks[w.series]
		if last := k.train - 2 - rng.IntN(recentRows); recent && i%2 == 0 && last > k.first && !math.IsNaN(k.measured[last+1]) {
			w.last = last
		}
		// Most windows look one step ahead, and the rest evenly over the logarithm of the horizon.
		if ahead := int(detmath.Pow(float64(f.near()+1), rng.Uniform(-0.5, 1))); ahead > 1 && w.last+ahead < k.train && !math.IsNaN(k.measured[w.last+ahead]) {
			w.ahead = ahead
		}
		windows[i] = w
	}
	return windows
}

func (f *relativeFraming) frame(s *nn.Scratch, p *pass) {
	p.anchors = s.Matrix(len(p.windows), relativeSizes(f.Architecture).outputs-1)
	values := make([]float64, p.anchors.Cols)
	steps := f.gruRows()
	for i, w := range p.windows {
		k := f.tracks[w.series]
		values = k.anchors(values[:0], w, f.Window)
		var unit float64
		for _, anchor := range values {
			unit += math.Abs(anchor)
		}
		unit /= float64(len(values))
		var per float64 // stays 0 if the series has never moved, or its values are too large or small to work with
		if unit > leastUnit && unit < mostUnit {
			per = 1 / unit
		} else {
			unit = 0
		}
		p.units[i] = unit
		scaled := func(x float64) float32 { return float32(x * per) }

		anchors := p.anchors.Row(i)
		context := p.context.Row(i)
		for j, anchor := range values {
			anchors[j] = scaled(anchor)
		}
		anchors[len(values)] = 1
		days := k.periods(w, f.Window, k.season)
		weeks := k.periods(w, f.Window, k.long)
		now := k.x[w.last]
		copy(context[copy(context, anchors[:len(values)]):], []float32{
			float32(detmath.Log(float64(w.ahead))), float32(min(w.ahead-1, 1)), float32(min(days, 6)) / 3, float32(min(weeks, 4)) / 2,
			scaled(k.restless[w.last]), scaled(now / 8),
		})
		marks := context[len(context)-columnMarks:]
		clear(marks)
		marks[k.column%columnMarks] = 2
		for step := range steps {
			t := max(w.last+1-steps+step, k.first)
			x := p.x.Row(step*len(p.windows) + i)
			x[0] = scaled(k.x[t] - now)
			x[1] = float32(2 * k.surprise[t])
			x[2] = float32(2 * k.company[t])
			x[3] = 0
			x[4] = 0
			if days > 0 {
				x[3] = scaled(k.x[t] - k.day[t])
			}
			if weeks > 0 {
				x[4] = scaled(k.x[t] - k.week[t])
			}
		}
	}
	soften(p.x.Data)
	soften(p.context.Data)
}

// soften keeps values within ±softLimit, and leaves small ones as they are.
func soften(values []float32) {
	kernel.Scale(values, values, 1.0/softLimit)
	kernel.Tanh(values, values)
	kernel.Scale(values, values, softLimit)
}

// anchorWeight scales the outputs, so that Adam's steps suit a sum of many anchors.
const anchorWeight = 0.1

// change returns the forecast change and the quantile's margin over it, in the window's unit.
func (p *pass) change(outputs nn.Matrix, row int) (change, margin float64) {
	out := outputs.Row(row)
	for j, anchor := range p.anchors.Row(row) {
		change += float64(anchor * out[j])
	}
	return float64(anchorWeight * change), detmath.Exp(min(float64(out[len(out)-1]), mostLogMargin))
}

// loss is the median's absolute error, in units of the column's usual change.
// The margin follows the pinball loss, whose gradient is taken per unit of
// margin so that calm and restless windows count alike.
func (f *relativeFraming) loss(p *pass, outputs nn.Matrix) (sum float64) {
	const mostWeight = 8
	for i, w := range p.windows {
		k := f.tracks[w.series]
		unit := p.units[i]
		out := outputs.Row(i)
		if unit == 0 {
			clear(out)
			continue
		}
		change, margin := p.change(outputs, i)
		miss := (k.x[w.last+w.ahead]-k.x[w.last])/unit - change
		weight := min(unit*float64(w.weight), mostWeight) / math.Sqrt(float64(w.ahead))
		sum += float64(weight * math.Abs(miss))

		kernel.Scale(out[:len(out)-1], p.anchors.Row(i), float32(-anchorWeight*weight*miss/(math.Abs(miss)+0.01)))
		out[len(out)-1] = 1 - Quantile
		if miss > margin {
			out[len(out)-1] = -Quantile
		}
	}
	return sum
}

func (f *relativeFraming) read(p *pass, outputs nn.Matrix, row, _ int) (median, upper float64) {
	w := p.windows[row]
	unit := p.units[row]
	k := f.tracks[w.series]
	change, margin := p.change(outputs, row)
	median = k.x[w.last] + float64(unit*change)
	if w.last < k.firstNegative {
		median = max(median, 0)
	}
	return median, median + float64(unit*margin)
}
