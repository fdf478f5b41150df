package linkfit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/regress"
)

// LeastSamples is the fewest that Fit takes.
const LeastSamples = 50

// ridge is the precision of a prior that puts each coefficient within about ±3.
const ridge = 0.1

// shapes are what Fit chooses among, smallest first.
var shapes = []Shape{{Drift: 2, Load: 2, Mixed: 0}, {Drift: 4, Load: 4, Mixed: 0}, {Drift: 7, Load: 6, Mixed: 0}, {Drift: 10, Load: 8, Mixed: 0}, {Drift: 12, Load: 10, Mixed: 0}, {Drift: 6, Load: 5, Mixed: 2}, {Drift: 10, Load: 8, Mixed: 3}, {Drift: 10, Load: 8, Mixed: 5}}

// Quality is how a model did on the samples that it was not fitted to.
type Quality struct {
	Samples    int     `json:"samples"`
	BlockingR2 float64 `json:"blocking_r2"`
	Uniform    bool    `json:"uniform"`     // they all had one blocking, so R² means nothing
	Improper   float64 `json:"improper"`    // the share of the blockings that were outside [0, 1]
	DelayError float64 `json:"delay_error"` // mean, and relative

	// For the learning curves.
	BlockingError float64 `json:"-"` // root mean square
	DelayMargin   float64 `json:"-"` // the mean share by which the bound is over the fit
}

// split holds out a fifth of the samples, whatever their order.
func split(samples []routing.Sample, seed uint64) (fitted, heldOut []routing.Sample) {
	samples = slices.SortedFunc(slices.Values(samples), func(a, b routing.Sample) int {
		return cmp.Or(cmp.Compare(a.Load, b.Load), a.Queue-b.Queue, cmp.Compare(a.Delay, b.Delay), cmp.Compare(a.Blocking, b.Blocking))
	})
	rng := random.New(seed, "held out")
	random.Shuffle(&rng, samples)
	return samples[len(samples)/5:], samples[:len(samples)/5]
}

// Span returns the range of some samples.
func Span(samples []routing.Sample) routing.Range {
	r := routing.Range{LeastLoad: math.Inf(1), LeastQueue: math.MaxInt}
	for _, s := range samples {
		r.LeastLoad = min(r.LeastLoad, s.Load)
		r.MostLoad = max(r.MostLoad, s.Load)
		r.LeastQueue = min(r.LeastQueue, s.Queue)
		r.MostQueue = max(r.MostQueue, s.Queue)
	}
	return r
}

// Fit returns the model of some samples, which lie in a range of positive loads.
func Fit(samples []routing.Sample, span routing.Range, settings Settings, seed uint64) (*Model, error) {
	if len(samples) < LeastSamples {
		return nil, fmt.Errorf("there are %d samples, and a fit needs %d", len(samples), LeastSamples)
	}
	m := &Model{Settings: settings, Range: span}
	fitted, heldOut := split(samples, seed)
	if err := cmp.Or(m.fitBlocking(fitted), m.fitDelay(fitted, seed)); err != nil {
		return nil, err
	}
	if !codec.Finite(m.blocking, m.delay, m.errors) {
		return nil, errors.New("the fit to the samples is not finite")
	}
	m.HeldOut = m.judge(heldOut)
	return m, nil
}

func narrow(values []float64) (narrowed codec.Floats) {
	for _, v := range values {
		narrowed = append(narrowed, float32(v))
	}
	return narrowed
}

// choose fits each shape that there are samples enough for, and returns the one of
// least n·ln(deviance) + coefficients·ln n, which is Schwarz's criterion.
func (m *Model) choose(samples []routing.Sample, row func(Shape, routing.Sample, place) regress.Row, fit func([]regress.Row) (regress.Fit, error)) (best Shape, bestRows []regress.Row, bestFit regress.Fit, err error) {
	n := float64(len(samples))
	least := math.Inf(1)
	places := make([]place, len(samples))
	for j, s := range samples {
		places[j] = locate(m.Range, s.Load, s.Queue)
	}
	for i, shape := range shapes {
		if size := len(row(shape, samples[0], places[0]).Features); i > 0 && (3*size > len(samples) || m.AnyQueue && shape.Mixed > 0) {
			continue
		}
		rows := make([]regress.Row, len(samples))
		for j, s := range samples {
			rows[j] = row(shape, s, places[j])
		}
		f, err := fit(rows)
		if err != nil {
			return best, nil, f, err
		}
		if score := float64(n*detmath.Log(f.Deviance+1e-9)) + float64(float64(len(f.Coefficients))*detmath.Log(n)); score < least || i == 0 {
			best = shape
			bestRows = rows
			bestFit = f
			least = score
		}
	}
	return best, bestRows, bestFit, nil
}

func (m *Model) fitBlocking(samples []routing.Sample) (err error) {
	var f regress.Fit
	if m.Plain {
		var rows []regress.Row
		for _, s := range samples {
			rows = append(rows, regress.Row{Features: plain(nil, m.Range, s.Load, s.Queue), Value: s.Blocking, Weight: 1})
		}
		f, err = regress.Linear(rows, 1e-9)
	} else {
		m.BlockingShape, _, f, err = m.choose(samples, func(shape Shape, s routing.Sample, p place) regress.Row {
			// Losses come in runs, so a sample holds fewer trials than packets.
			return regress.Row{Features: shape.blocking(nil, p), Value: s.Blocking, Weight: s.Packets / (1 + float64(2*p.reach()))}
		}, func(rows []regress.Row) (regress.Fit, error) { return regress.Logistic(rows, ridge) })
	}
	m.blocking = narrow(f.Coefficients)
	return err
}

func (m *Model) fitDelay(samples []routing.Sample, seed uint64) error {
	shape, rows, f, err := m.choose(samples, func(shape Shape, s routing.Sample, p place) regress.Row {
		// A mean delay varies with the packets' lengths, and with the queue's wandering as its reach to the fourth.
		wander := p.reach() * p.reach()
		variance := (float64(p.typical()*p.typical()) + float64(wander*wander)) / max(s.Packets*(1-s.Blocking), 1)
		return regress.Row{Features: shape.delay(nil, p), Value: s.Delay, Weight: 1 / variance}
	}, func(rows []regress.Row) (regress.Fit, error) { return regress.Linear(rows, ridge) })
	if err != nil {
		return err
	}
	// The weights are right only in proportion. The residuals give their scale, and
	// so whatever the shape cannot follow widens the bounds too.
	dispersion := max(f.Deviance/float64(len(rows)-len(f.Coefficients)), 0.01)
	for i := range rows {
		rows[i].Weight /= dispersion
	}
	if f, err = regress.Linear(rows, ridge); err != nil {
		return err
	}
	draws, err := regress.Errors(rows, ridge, f, errorDraws, random.New(seed, "errors"))
	m.DelayShape = shape
	m.delay = narrow(f.Coefficients)
	m.errors = narrow(slices.Concat(draws...))
	return err
}

// judge returns how well the model predicts samples in its range.
func (m *Model) judge(samples []routing.Sample) Quality {
	q := Quality{Samples: len(samples)}
	share := 1 / float64(len(samples))
	var mean, missed float64 // of blocking, and of the square of its error
	for _, s := range samples {
		blocking := m.rawBlocking(locate(m.Range, s.Load, s.Queue), s.Load)
		mean += float64(share * s.Blocking)
		missed += float64(share * (blocking - s.Blocking) * (blocking - s.Blocking))
		if blocking < 0 || blocking > 1 {
			q.Improper += share
		}
		o := m.Predict(s.Load, s.Queue)
		q.DelayError += float64(share * math.Abs(o.Delay/s.Delay-1))
		q.DelayMargin += float64(share * (o.Bound/o.Delay - 1))
	}
	// gonum's R² would do, but it rounds by the processor, and this goes in the policy's file.
	var spread float64
	for _, s := range samples {
		spread += float64(share * (s.Blocking - mean) * (s.Blocking - mean))
	}
	first := samples[0].Blocking
	q.Uniform = !slices.ContainsFunc(samples, func(s routing.Sample) bool { return s.Blocking != first })
	if !q.Uniform {
		q.BlockingR2 = 1 - missed/spread
	}
	q.BlockingError = math.Sqrt(missed)
	return q
}
