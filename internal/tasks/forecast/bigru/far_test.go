package bigru

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func farSettings(horizon int) Settings {
	s := small("relative")
	s.Horizon = horizon
	s.Near = 2
	return s
}

// generated returns a client of 10-second rows, of which the last quarter is for testing.
func generated(rows int, columns ...func(t int) float64) *Client {
	c := &Client{Step: 10 * time.Second, Train: rows * 3 / 4}
	for j, value := range columns {
		column := forecast.Column{Name: string(rune('a' + j))}
		for t := range rows {
			column.Values = append(column.Values, value(t))
		}
		c.Columns = append(c.Columns, column)
	}
	return c
}

func trained(t *testing.T, s Settings, c *Client) *Forecaster {
	s.Rounds = 30
	simulation := &Simulation{Settings: s, Roster: forecast.Roster{Given: []Client{*c}}}
	return tuned(simulation, federated(t, simulation))
}

// judged returns the mean error on the first column's test rows, and the share of them between the outer deciles.
func judged(t *testing.T, f *Forecaster, c *Client, lead int) (miss, within float64) {
	t.Helper()
	forecasts, err := f.Backtest(c, c.Train, lead, 0.1, 0.9)
	if err != nil {
		t.Fatal(err)
	}
	truths := c.Columns[0].Values[c.Train:]
	for i, truth := range truths {
		miss += math.Abs(truth - forecasts[0].Median[i])
		if forecasts[0].Quantiles[0][i] <= truth && truth <= forecasts[0].Quantiles[1][i] {
			within++
		}
	}
	return miss / float64(len(truths)), within / float64(len(truths))
}

// meanNormal is the mean size of a standard normal, which no forecast of it can beat.
var meanNormal = math.Sqrt(2 / math.Pi)

func TestACycleOfTheSeriesOwnIsForecastAndCalibrated(t *testing.T) {
	rng := random.New(1, "test")
	sawtooth := func(period int, noise float64) *Client {
		return generated(6000, func(t int) float64 { return 100 + 20*float64(t%period)/float64(period) + noise*rng.Normal() })
	}
	c := sawtooth(173, 1)
	f := trained(t, farSettings(400), c)
	for noise, c := range map[float64]*Client{1: c, 3: sawtooth(91, 3)} { // the second was never trained on
		for _, lead := range []int{5, 60, 400} {
			miss, within := judged(t, f, c, lead)
			if !(miss < 1.25*meanNormal*noise && math.Abs(within-0.8) < 0.08) {
				t.Errorf("with a noise of %v, at lead %d the error is %v and the band holds %v", noise, lead, miss, within)
			}
		}
	}
}

func TestWhatTrainingLackedIsFollowed(t *testing.T) {
	const day, lead = 24, 36
	rng := random.New(1, "test")
	hours := func(value func(t int) float64) *Client {
		c := generated(2400, func(t int) float64 { return value(t) + rng.Normal() })
		c.Step = time.Hour
		return c
	}
	wave := func(t int) float64 { return 30 + 10*math.Sin(2*math.Pi*float64(t)/day) }
	flat := hours(func(int) float64 { return 30 })
	if miss, _ := judged(t, trained(t, farSettings(lead), flat), hours(wave), lead); !(miss < 1.5) { // its mean is 6.4 away
		t.Errorf("the error on a cycle is %v", miss)
	}
	falling := hours(func(t int) float64 { return wave(t) * (1 - 0.4*float64(t/1750)) })
	if miss, _ := judged(t, trained(t, farSettings(lead), hours(wave)), falling, lead); !(miss < 2.5) { // the level fell by 12
		t.Errorf("the error after a change of level is %v", miss)
	}
}

func TestWhatLeavesARollingSumIsForeseen(t *testing.T) {
	const window, lead = 60, 20
	rng := random.New(1, "test")
	events := make([]float64, 4000+window)
	for i := range events {
		events[i] = float64(rng.IntN(2))
	}
	c := generated(4000, func(t int) float64 { return floats.Sum(events[t:][:window]) })
	miss, _ := judged(t, trained(t, farSettings(lead), c), c, lead)
	if best := meanNormal * math.Sqrt(lead*0.25); !(miss < 1.15*best) { // without the window it is 1.29 times that at best
		t.Errorf("the error is %v, and that of the arrivals alone %v", miss, best)
	}
}

func TestAColumnThatLeadsAnotherHelps(t *testing.T) {
	const delay = 16
	rng := random.New(1, "test")
	cause := make([]float64, 6000+delay)
	for i := 1; i < len(cause); i++ {
		cause[i] = 0.95*cause[i-1] + rng.Normal()
	}
	effect := func(t int) float64 { return cause[t] }
	alone := generated(6000, effect)
	led := generated(6000, effect, func(t int) float64 { return cause[t+delay] })
	without, _ := judged(t, trained(t, farSettings(delay), alone), alone, delay)
	with, _ := judged(t, trained(t, farSettings(delay), led), led, delay)
	if !(with < 0.7*without) {
		t.Errorf("the error is %v with the other column, and %v without", with, without)
	}
}

func TestAFarDecoderLeavesTheNextStepAsItWas(t *testing.T) {
	c := hourly(300)
	near, _ := trained(t, farSettings(2), c).Backtest(c, c.Train, 1)
	far, _ := trained(t, farSettings(50), c).Backtest(c, c.Train, 1)
	if !floats.EqualApprox(near[0].Median, far[0].Median, 1e-4) {
		t.Errorf("got %v, and without it %v", far[0].Median, near[0].Median)
	}
}

func TestQuantilesNeverCross(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		c := awkward(rapid.Uint64().Draw(t, "seed"), rapid.IntRange(1, 140).Draw(t, "rows"), time.Hour)
		j := rapid.IntRange(0, awkwardColumns-1).Draw(t, "column")
		c.Columns = c.Columns[j : j+1]
		horizon := rapid.SampledFrom([]int{2, 300}).Draw(t, "horizon")
		levels := append(rapid.SliceOfN(rapid.Float64Range(leastLevel, 1-leastLevel), 0, 5).Draw(t, "levels"), 0.5, Quantile)
		slices.Sort(levels)
		forecasts, err := noisy(farSettings(horizon), hourly(100)).Ahead(c, horizon, levels...)
		if err != nil {
			t.Fatal(err)
		}
		f := forecasts[0]
		if _, first := c.Columns[0].Held(); first == c.Rows() {
			return
		}
		for row, median := range f.Median {
			var figures []float64
			for _, quantile := range f.Quantiles {
				figures = append(figures, quantile[row])
			}
			if !slices.IsSorted(figures) || figures[slices.Index(levels, 0.5)] != median || figures[slices.Index(levels, Quantile)] != f.Upper[row] {
				t.Fatalf("at lead %d, the median is %v and the quantiles at %v are %v", row+1, median, levels, figures)
			}
		}
	})
}

func TestFarForecastsFollowTheUnitAndKeepAConstant(t *testing.T) {
	c := hourly(300)
	c.Columns[2].Values = slices.Repeat([]float64{0.1}, 300)
	f := noisy(farSettings(100), c)
	want, _ := f.Ahead(c, 100)
	floats.Scale(1<<40, c.Columns[1].Values)
	got, _ := f.Ahead(c, 100)
	floats.Scale(1<<40, want[1].Upper)
	if !slices.Equal(got[0].Upper, want[0].Upper) || !slices.Equal(got[1].Upper, want[1].Upper) {
		t.Errorf("got %v from %v", got, want)
	}
	if constant := slices.Repeat([]float64{0.1}, 100); !floats.EqualApprox(got[2].Upper, constant, 1e-15) {
		t.Errorf("a constant is forecast as %v", got[2].Upper)
	}
}

func TestAnAnswerDoesNotDependOnEarlierQueries(t *testing.T) {
	c := awkward(1, 400, time.Hour)
	f := noisy(farSettings(30), hourly(100))
	used, _ := f.Predictor(c)
	for _, q := range []forecast.Query{
		{Origins: []int{40, 200, 399}, Leads: []int{1, 30}, Hindsight: 400},
		{Origins: []int{40, 200, 399}, Leads: []int{1, 30}},
		{Origins: []int{90}, Leads: []int{7}, Levels: []float64{0.9}},
	} {
		for column := range c.Columns {
			fresh, _ := f.Predictor(c)
			if diff := cmp.Diff(fresh.Paths(column, q), used.Paths(column, q), cmpopts.EquateNaNs()); diff != "" {
				t.Errorf("column %d, %+v: %s", column, q, diff)
			}
		}
	}
}

func TestFarGradientFollowsTheLoss(t *testing.T) {
	const truth, weight, step = 0.3, 2, 1e-3
	c := hourly(300)
	var o origin
	k := newFarTrack(c.Columns[0].Values, companies(c)[0], 0)
	o.set(k.with(k.find(300, c.Seasons())), 299)
	var l lead
	o.lead(&l, make([]float32, leadInputs), 7)
	rng := random.New(1, "test")
	outputs := nntest.Normal(&rng, 1, farOutputs).Data
	var r reading
	lossWith := func(i int, change float32) (loss float64, gradient []float32) {
		gradient = slices.Clone(outputs)
		gradient[i] += change
		r.read(&l, gradient)
		return r.gradient(&l, gradient, truth, weight), gradient
	}
	_, gradient := lossWith(0, 0)
	pace := r.spreadPace(weight)
	for i, got := range gradient {
		above, _ := lossWith(i, step)
		below, _ := lossWith(i, -step)
		want := (above - below) / (2 * step)
		if i >= sideOutputs {
			want *= pace / weight
		}
		if !(math.Abs(float64(got)-want) < 1e-3) {
			t.Errorf("output %d: got %v, want %v", i, got, want)
		}
	}
}

// BenchmarkWeek forecasts a week of 5-minute rows from four weeks of them, with three quantiles.
func BenchmarkWeek(b *testing.B) {
	const week = 2016
	s := defaults()
	s.Horizon = week
	c := forecast.Slices{Rows: 4 * week, Train: 4 * week}.Client(0)
	f := NewForecaster(s.Architecture, NewServer(s, 1).Weights)
	for b.Loop() {
		if _, err := f.Ahead(c, week, 0.1, 0.9); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(c.Columns))/b.Elapsed().Seconds(), "series/s")
}
