package bigru

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/numeric/kernel"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/nn/nntest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

var framings = []string{"relative", "plain"}

func small(framing string) Settings {
	s := defaults()
	s.Framing = framing
	s.Hidden = 6
	s.Window = 12
	s.Horizon = 5
	s.Columns = 3
	s.Rounds = 10
	s.LocalWindows = 512
	return s
}

// federated returns the shared weights after all of a simulation's rounds.
func federated(t testing.TB, s *Simulation) []float32 {
	server := NewServer(s.Settings, s.Seed)
	s.Rounds(t.Context(), server, 0, s.Settings.Rounds)
	return server.Weights
}

// tuned returns the forecaster of all its clients.
func tuned(s *Simulation, shared []float32) *Forecaster {
	var members []Member
	for _, i := range s.All() {
		members = append(members, s.Fitter(i).Member(shared, s.Roster.Len()))
	}
	return NewForecaster(s.Settings.Architecture, shared, members...)
}

// hourly has short days, so that a few hundred rows reach every seasonal input.
func hourly(rows int) *Client {
	c := forecast.Slices{Seed: 1, Rows: rows, Train: rows * 3 / 4}.Client(2)
	c.Step = 2 * time.Hour
	return c
}

// noisy returns a forecaster whose every input matters.
func noisy(s Settings, c *Client) *Forecaster {
	rng := random.New(1, "test")
	f := NewFitter(s, 1, c)
	weights := nntest.Normal(&rng, 1, f.Size).Data
	kernel.Scale(weights, weights, 0.2)
	return NewForecaster(s.Architecture, weights, f.Member(weights, 1))
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, framing := range framings {
		s := small(framing)
		rng := random.New(1, "test")
		f := NewFitter(s, 1, hourly(300))
		w := nn.NewWeights(&f.Layout, noisy(s, hourly(300)).shared)
		windows := f.framing.draw(&rng, 3, false)
		dy := nntest.Normal(&rng, 3, f.outputs)
		var p pass
		nntest.CheckLoss(t, w, func(tape *nn.Tape) float64 {
			outputs := f.forward(tape, f.framing, &p, windows)
			tape.AddGrad(outputs, tape.Clone(dy))
			return kernel.Dot(outputs.Data, dy.Data)
		})
	}
}

func TestChangingLaterRowsChangesNoForecast(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		c := hourly(260)
		c.Step = rapid.SampledFrom([]time.Duration{7 * time.Minute, 20 * time.Minute, 3 * time.Hour, 24 * time.Hour}).Draw(t, "step")
		for _, gap := range rapid.SliceOfN(rapid.IntRange(0, 259), 0, 5).Draw(t, "gaps") {
			c.Columns[gap%3].Values[gap/3] = math.NaN()
			c.Columns[0].Values[0] = math.NaN()
		}
		for _, spike := range rapid.SliceOfN(rapid.IntRange(0, 259), 0, 4).Draw(t, "spikes") { // some are cleared later
			for row := spike; row < min(spike+rapid.IntRange(1, 5).Draw(t, "length"), 260); row++ {
				c.Columns[spike%3].Values[row] *= 100
			}
		}
		settings := small(rapid.SampledFrom(framings).Draw(t, "framing"))
		settings.Near = rapid.SampledFrom([]int{2, 12}).Draw(t, "near")
		f := noisy(settings, c)
		steps := rapid.IntRange(1, 5).Draw(t, "steps")
		known := rapid.IntRange(1, 250).Draw(t, "known")
		whole, err := f.Backtest(c, 0, steps)
		if err != nil {
			t.Fatal(err)
		}
		changed := *c
		cut := *c
		changed.Columns = nil
		cut.Columns = nil
		for _, column := range c.Columns {
			changed.Columns = append(changed.Columns, forecast.Column{Name: column.Name, Values: append(slices.Clone(column.Values[:known]), slices.Repeat([]float64{-1e6}, 260-known)...)})
			cut.Columns = append(cut.Columns, forecast.Column{Name: column.Name, Values: column.Values[:known]})
		}
		after, _ := f.Backtest(&changed, 0, steps)
		ahead, _ := f.Ahead(&cut, steps)
		for j := range whole {
			for _, series := range [][3][]float64{{whole[j].Median, after[j].Median, ahead[j].Median}, {whole[j].Upper, after[j].Upper, ahead[j].Upper}} {
				if end := known + steps; series[0] != nil {
					if diff := cmp.Diff(series[0][:end], series[1][:end], cmpopts.EquateNaNs()) + cmp.Diff(series[0][end-1], series[2][steps-1], cmpopts.EquateNaNs()); diff != "" {
						t.Fatal(diff)
					}
				}
			}
		}
	})
}

func TestALongBacktestIsMadeInPartsAndCanBeStopped(t *testing.T) {
	c := hourly(originsAtOnce + 700)
	c.Columns = c.Columns[:1]
	c.Train = 400
	f := noisy(small("relative"), c)
	p, err := f.Predictor(c)
	if err != nil {
		t.Fatal(err)
	}
	const from = 200
	whole := p.Paths(0, forecast.Query{Origins: forecast.Span(from-1, c.Rows()-1), Leads: []int{1}, Levels: []float64{Quantile}})
	parts, err := f.Backtest(c, from, 1)
	if err != nil || !slices.Equal(parts[0].Median, whole.Median) || !slices.Equal(parts[0].Upper, whole.Quantiles[0]) {
		t.Errorf("the parts differ from the whole: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if stopped := p.pathsInParts(ctx, 0, forecast.Query{Origins: []int{from}, Leads: []int{1}}); len(stopped.Median) > 0 {
		t.Error("it went on after its context had ended")
	}
	if _, err := f.BacktestContext(ctx, c, from, 1); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestOnlyATrustingForecasterReadsASpike(t *testing.T) {
	c := hourly(300)
	f := noisy(small("relative"), c)
	c.Columns[0].Values[299] = 1e9
	wary, _ := f.Ahead(c, 1)
	trusting, _ := f.Trusting().Ahead(c, 1)
	if !(wary[0].Upper[0] < 1e4 && trusting[0].Upper[0] > 1e6) {
		t.Errorf("got %v, and when trusting %v", wary[0], trusting[0])
	}
}

func TestForecastsFollowTheUnit(t *testing.T) {
	c := hourly(300)
	scaled := hourly(300)
	for i := range scaled.Columns[1].Values {
		scaled.Columns[1].Values[i] *= 1 << 40
	}
	f := noisy(small("relative"), c)
	want, _ := f.Ahead(c, 2)
	got, _ := f.Ahead(scaled, 2)
	if got[0].Median[1] != want[0].Median[1] || got[1].Upper[1] != want[1].Upper[1]*(1<<40) {
		t.Errorf("got %v from %v", got, want)
	}
}

func TestBadUpdatesAreRefused(t *testing.T) {
	s := small("relative")
	server := NewServer(s, 1)
	for want, spoil := range map[string]func(*fedavg.Update){
		"":            func(*fedavg.Update) {},
		"wrong shape": func(u *fedavg.Update) { u.Change = u.Change[1:] },
		"not finite":  func(u *fedavg.Update) { u.Change[5] = float32(math.NaN()) },
		"larger than": func(u *fedavg.Update) { u.Change[5] = -1 },
	} {
		u := NewFitter(s, 1, hourly(300)).Round(0, server.Weights)
		spoil(&u)
		if err := s.CheckUpdate(&u, len(server.Weights)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestProxKeepsAClientNearTheSharedWeights(t *testing.T) {
	moved := func(mu float64) float64 {
		s := small("plain")
		s.Prox = mu
		s.Batch = 8
		s.Decay = 0
		u := NewFitter(s, 1, hourly(400)).Round(0, NewServer(s, 1).Weights)
		return kernel.Dot(u.Change, u.Change)
	}
	if free, held := moved(0), moved(10); !(held <= free/4) {
		t.Errorf("it moved %v with the pull and %v without", held, free)
	}
}

func TestFlatColumnsAreForecastExactlyAndTeachNothing(t *testing.T) {
	flat := &Client{Name: "flat", Step: time.Hour, Train: 150, Columns: []forecast.Column{
		{Name: "zero", Values: make([]float64, 200)}, {Name: "constant", Values: slices.Repeat([]float64{0.1}, 200)},
	}}
	with := &Simulation{Settings: small("relative"), Roster: forecast.Roster{Given: []Client{*hourly(300), *flat}}}
	without := &Simulation{Settings: with.Settings, Roster: forecast.Roster{Given: with.Roster.Given[:1]}}
	shared := federated(t, with)
	if !slices.Equal(shared, federated(t, without)) {
		t.Error("the flat client changed the shared weights")
	}
	got, err := tuned(with, shared).Ahead(flat, 1)
	if diff := cmp.Diff([]Forecast{{Median: []float64{0}, Upper: []float64{0}}, {Median: []float64{0.1}, Upper: []float64{0.1}}}, got, cmpopts.EquateApprox(0, 1e-15)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// ratio is a forecaster's error on a client's test rows, over that of persistence.
func ratio(t *testing.T, f *Forecaster, c *Client) (mean float64) {
	t.Helper()
	forecasts, err := f.Backtest(c, c.Train, 1)
	if err != nil {
		t.Fatal(err)
	}
	for j, column := range c.Columns {
		mean += forecast.NewScore(c, column, forecasts[j].Median, nil).MAE() / forecast.NewScore(c, column, forecast.Baseline(forecast.Persistence).Backtest(c, column, 1), nil).MAE()
	}
	return mean / float64(len(c.Columns))
}

func TestAHolidayDoesNotMisleadTheModel(t *testing.T) {
	c := &Client{Step: time.Hour, Train: 24 * 30, Columns: []forecast.Column{{Values: make([]float64, 24*34)}}}
	rng := random.New(1, "test")
	for row := range c.Rows() {
		work := 10 * max(0, math.Sin(2*math.Pi*float64(row)/24))
		if row >= c.Train { // nobody comes
			work = 0
		}
		c.Columns[0].Values[row] = 2 + work + 0.1*rng.Normal()
	}
	s := &Simulation{Settings: small("relative"), Roster: forecast.Roster{Given: []Client{*c}}}
	s.Settings.Rounds = 40
	f := tuned(s, federated(t, s))
	usual := *c
	usual.Train, usual.Columns = 24*26, []forecast.Column{{Values: c.Columns[0].Values[:c.Train]}}
	forecasts, _ := f.Backtest(c, c.Train, 1)
	miss := forecast.NewScore(c, c.Columns[0], forecasts[0].Median, nil).MAE()
	if !(ratio(t, f, &usual) <= 0.3) || !(miss <= 0.5) { // the other days' rows are 3.2 away, on average
		t.Errorf("the ratio is %v on usual days, and the error %v on holidays", ratio(t, f, &usual), miss)
	}
}

func BenchmarkRound(b *testing.B) {
	for _, framing := range framings {
		s := defaults()
		s.Framing = framing
		s.Columns = 3
		s.Horizon = 1
		f := NewFitter(s, 1, forecast.Slices{Rows: 4000, Train: 4000}.Client(0))
		shared := NewServer(s, 1).Weights
		b.Run(framing, func(b *testing.B) {
			for b.Loop() {
				f.Round(0, shared)
			}
			b.ReportMetric(float64(b.N*s.LocalWindows)/b.Elapsed().Seconds(), "windows/s")
		})
	}
}

// defaults returns the settings that no flag has changed.
func defaults() (s Settings) {
	if err := kong.ApplyDefaults(&s); err != nil {
		panic(err) // the tags are wrong
	}
	return s
}
