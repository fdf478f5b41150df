package bigru

import (
	"cmp"
	"math"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A Scale standardises a column. It comes from training rows only.
type Scale struct {
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
}

func (s Scale) apply(x float64) float32 { return float32((x - s.Mean) / s.Deviation) }

func scales(c *forecast.Client) []Scale {
	all := make([]Scale, len(c.Columns))
	for i, column := range c.Columns {
		var n, mean, squares float64
		for _, x := range column.Values[:c.Train] {
			if !math.IsNaN(x) {
				n++
				change := x - mean
				mean += change / n
				squares += float64(change * (x - mean))
			}
		}
		all[i] = Scale{Mean: mean, Deviation: cmp.Or(math.Sqrt(squares/max(n, 1)), 1)}
	}
	return all
}

func plainSizes(a Architecture) sizes {
	return sizes{inputs: a.Columns, outputs: a.Columns * a.Horizon, headGain: 0.6}
}

// plainFraming is the paper's: a window is all of a client's columns,
// standardised, and the loss is the squared error of the rows that follow.
type plainFraming struct {
	Architecture
	scales  [][]Scale
	rows    []nn.Matrix // each client's, standardised, with gaps held
	targets []nn.Matrix // its training rows, with NaN for a gap
	windows []window

	firstNegative [][]int // of each client's columns
}

func newPlain(a Architecture, clients []*forecast.Client, scales [][]Scale) *plainFraming {
	f := &plainFraming{Architecture: a, scales: scales}
	for i, c := range clients {
		rows := nn.Matrix{Cols: a.Columns, Data: make([]float32, c.Rows()*a.Columns)}
		targets := nn.Matrix{Cols: a.Columns, Data: make([]float32, c.Train*a.Columns)}
		firstNegative := make([]int, len(c.Columns))
		for j, column := range c.Columns {
			firstNegative[j] = column.FirstNegative()
			x, first := column.Held()
			for t := first; t < len(x); t++ {
				rows.Row(t)[j] = scales[i][j].apply(x[t])
			}
			for t, x := range column.Values[:c.Train] {
				targets.Row(t)[j] = scales[i][j].apply(x)
			}
		}
		f.rows = append(f.rows, rows)
		f.targets = append(f.targets, targets)
		f.firstNegative = append(f.firstNegative, firstNegative)
		for last := min(a.Window, c.Train/2) - 1; last+1 < c.Train; last++ {
			f.windows = append(f.windows, window{series: i, last: max(last, 0)})
		}
	}
	return f
}

func (f *plainFraming) available() int { return len(f.windows) }

// draw goes through the windows in a random order, or only the latest if recent.
func (f *plainFraming) draw(rng *random.Source, count int, recent bool) (windows []window) {
	pool := f.windows
	if recent {
		pool = pool[max(0, len(pool)-count):]
	}
	for len(windows) < count {
		from := len(windows)
		windows = append(windows, pool...)
		random.Shuffle(rng, windows[from:])
	}
	return windows[:count]
}

func (f *plainFraming) frame(_ *nn.Scratch, p *pass) {
	for i, w := range p.windows {
		rows := f.rows[w.series]
		to := i * f.Columns
		stride := len(p.windows) * f.Columns
		for t := w.last + 1 - f.Window; t <= w.last; t++ {
			for j, x := range rows.Row(max(t, 0)) { // too few to be worth a call of copy
				p.x.Data[to+j] = x
			}
			to += stride
		}
	}
}

func (f *plainFraming) loss(p *pass, outputs nn.Matrix) (sum float64) {
	share := 1 / float32(outputs.Cols)
	for i, w := range p.windows {
		following := f.targets[w.series].Data[(w.last+1)*f.Columns:]
		out := outputs.Row(i)
		for j := range out {
			var miss float32
			if j < len(following) && !math.IsNaN(float64(following[j])) {
				miss = out[j] - following[j]
			}
			out[j] = (miss + miss) * share
			sum += float64(miss * miss * share)
		}
	}
	return sum
}

func (f *plainFraming) read(p *pass, outputs nn.Matrix, row, column int) (median, upper float64) {
	w := p.windows[row]
	scale := f.scales[w.series][column]
	median = scale.Mean + float64(scale.Deviation*float64(outputs.Row(row)[(w.ahead-1)*f.Columns+column]))
	if w.last < f.firstNegative[w.series][column] {
		median = max(median, 0)
	}
	return median, math.NaN()
}
