package bigru

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/random"
)

const awkwardColumns = 19

// awkward returns a client with a column of each kind that takes a path of its own.
func awkward(seed uint64, rows int, step time.Duration) *Client {
	const window = 17
	rng := random.New(seed, "awkward")
	c := &Client{Name: "site", Step: step}
	wave := func(t int) float64 {
		return 2 + math.Sin(2*math.Pi*float64(t)/float64(max(c.Season(), 9))) + 0.2*rng.Normal()
	}
	unless := func(gap bool, x float64) float64 {
		if gap {
			return math.NaN()
		}
		return x
	}
	spike := func(now bool) float64 {
		if now {
			return 1 << 32
		}
		return 0
	}
	events := make([]float64, rows+window)
	for i := range events {
		events[i] = float64(rng.IntN(4))
	}
	for i, value := range []func(t int) float64{
		func(t int) float64 { return 1e9 * wave(t) },
		func(t int) float64 { return 1e-6 * (wave(t) - 2) },                         // signed
		func(t int) float64 { return unless(rng.IntN(5) == 0, wave(t)) },            // with gaps
		func(t int) float64 { return unless(t < rows*2/3, wave(t)) },                // begun late
		func(t int) float64 { return unless(t > rows-4, wave(t)) },                  // ended early
		func(int) float64 { return float64(rng.IntN(30) / 29 * (1 + rng.IntN(9))) }, // mostly idle
		func(t int) float64 { return float64(t % 12 / 11) },                         // a scheduled job
		func(int) float64 { return 7 },
		func(int) float64 { return math.NaN() },
		func(t int) float64 { return float64(t) + wave(t) },                      // and more columns than marks
		func(t int) float64 { return wave(t) + spike(t%97 == 0 || t == rows-1) }, // a counter that wraps
		func(t int) float64 { return wave(t) - spike(t == rows-9) },              // and one that is reset
		func(t int) float64 { return wave(t) * (1 + spike(t > rows-20)/1e8) },    // a change of level
		func(t int) float64 { return unless(t > rows/2, wave(t)) },               // ended
		func(t int) float64 { return wave(t) * min(spike(t < rows*2/3), 1) },     // gone dead
		func(t int) float64 { return float64(t%31) + rng.Normal() },              // a cycle of its own
		func(t int) float64 { return float64(t%5+t%55/9) + 0.2*rng.Normal() },    // and two
		func(t int) float64 { return floats.Sum(events[t:][:window]) },           // a rolling sum
		func(t int) float64 { return events[t+window] + 0.1*rng.Normal() },       // and what leads it
	} {
		column := forecast.Column{Name: fmt.Sprint(i)}
		for t := range rows {
			column.Values = append(column.Values, value(t))
		}
		c.Columns = append(c.Columns, column)
	}
	return c
}

// arbitrary has weights large enough for every input to show in the forecast.
func arbitrary(a Architecture, c *Client) *Forecaster {
	n := NewNetwork(a)
	rng := random.New(1, "weights")
	trained := *c
	trained.Train = c.Rows()
	m := Member{Name: c.Name, Columns: c.Names(), Scales: n.scalesOf(trained.Screened(c.Rows())), Tuned: true, Weights: n.Start(2)}
	for i := range m.Weights {
		m.Weights[i] += float32(0.05 * rng.Normal())
	}
	return NewForecaster(a, n.Start(1), Member{Name: "other"}, m)
}

func historyOf(clients ...*Client) onnxtest.Tensor {
	var data []float64
	for _, c := range clients {
		for t := range c.Rows() {
			for _, column := range c.Columns {
				data = append(data, column.Values[t])
			}
		}
	}
	return onnxtest.Of(data, len(clients), clients[0].Rows(), len(clients[0].Columns))
}

// size is the mean magnitude of a column, in units of which its forecasts are compared.
func size(c forecast.Column) float64 {
	var sum, n float64
	for _, x := range c.Values {
		if !math.IsNaN(x) {
			sum += math.Abs(x)
			n++
		}
	}
	if sum == 0 {
		return 1
	}
	return sum / n
}

func TestONNXRuntimeForecastsAsWeDo(t *testing.T) {
	onnxtest.Require(t)
	cases := []struct {
		rows  int
		step  time.Duration
		ahead int
	}{
		{1, time.Hour, 1}, {2, time.Hour, 3}, {11, 5 * time.Minute, 1}, {40, time.Hour, 2}, {130, time.Hour, 1}, // ever more history
		{900, time.Hour, 1}, {900, time.Hour, 23}, {2400, 5 * time.Minute, 13}, // further ahead than a period
		{200, 24 * time.Hour, 1}, {200, 24 * time.Hour, 6}, {300, 7 * time.Minute, 2}, {300, 250 * time.Millisecond, 1}, // other seasons, and none
	}
	for _, a := range []Architecture{
		{Framing: "relative", Window: 14, Hidden: 6, Horizon: 24},
		{Framing: "relative", Window: 14, Reads: 5, Hidden: 6, Horizon: 24, Near: 3},
		{Framing: "plain", Window: 12, Hidden: 5, Horizon: 24, Columns: awkwardColumns, OneWay: true},
	} {
		t.Run(fmt.Sprint(a.Framing, a.Near), func(t *testing.T) {
			f := arbitrary(a, awkward(1, 300, time.Hour))
			levels := []float64{0.002, 0.1, 0.5, 0.8, 0.95, 0.99}
			if a.plain() {
				levels = nil
			}
			g, err := f.Export(ExportOptions{Client: "site", Quantiles: levels})
			if err != nil {
				t.Fatal(err)
			}
			feed := func(ahead int, clients ...*Client) onnxtest.Tensors {
				feed := onnxtest.Tensors{"history": historyOf(clients...), "ahead": onnxtest.Of([]int{ahead})}
				if !a.plain() {
					feed["step_seconds"] = onnxtest.Of([]float64{clients[0].Step.Seconds()})
				}
				return feed
			}
			var feeds []onnxtest.Tensors
			var batches [][]*Client
			for i, c := range cases {
				batch := []*Client{awkward(uint64(i), c.rows, c.step), awkward(99, c.rows, c.step)}[:1+i%3/2]
				feeds = append(feeds, feed(c.ahead, batch...))
				batches = append(batches, batch)
			}
			outputs := onnxtest.Run(t, g, append(feeds, feed(0, batches[0]...), feed(a.Horizon+1, batches[0]...))...)
			worst := 0.0

			for i, c := range cases {
				for b, client := range batches[i] {
					forecasts, err := f.Ahead(client, c.ahead, levels...)
					if err != nil {
						t.Fatal(err)
					}
					for j, column := range client.Columns {
						ours := forecasts[j]
						at := b*len(client.Columns) + j
						scale := size(client.Screened(c.rows).Columns[j])
						if a.plain() {
							scale = max(scale, f.Members[1].Scales[j].Deviation)
						}
						for name, want := range outputsOf(ours, levels) {
							want = want[c.ahead-1:]
							if column.Dead(strconv.Itoa) != "" {
								want = []float64{math.NaN()}
							}
							largest := scale
							if math.Abs(want[0]) > 100*scale { // an outer quantile after a change of level
								largest = math.Abs(want[0])
							}
							got := onnxtest.Tensor{Data: outputs[i][name].Data[at : at+1]}
							worst = max(worst, onnxtest.Match(t, fmt.Sprintf("%s of column %d in %v", name, j, c), got, want, largest))
						}
					}
				}
			}
			for _, impossible := range outputs[len(cases):] {
				onnxtest.Match(t, "a forecast beyond the horizon", impossible["forecast"], slices.Repeat([]float64{math.NaN()}, awkwardColumns), 1)
			}
			t.Logf("largest difference: %.1e", worst)
		})
	}
}

// outputsOf returns a forecast under the names that a graph gives it.
func outputsOf(f Forecast, levels []float64) map[string][]float64 {
	outputs := map[string][]float64{"forecast": f.Median}
	for i, level := range levels {
		outputs[forecast.Suffix(level)[1:]] = f.Quantiles[i]
	}
	return outputs
}

func TestONNXRuntimeForecastsAllStepsAtOnce(t *testing.T) {
	onnxtest.Require(t)
	const steps = mostHorizon
	c := awkward(1, 5000, 30*time.Minute)
	c.Columns = slices.Concat(c.Columns[:4], c.Columns[awkwardColumns-4:])
	f := arbitrary(Architecture{Framing: "relative", Window: 12, Hidden: 4, Horizon: steps, Near: 12}, c)
	levels := []float64{0.1, 0.9}
	g, err := f.Export(ExportOptions{Client: "site", Quantiles: levels, Steps: steps})
	if err != nil {
		t.Fatal(err)
	}
	outputs := onnxtest.Run(t, g, onnxtest.Tensors{"history": historyOf(c), "step_seconds": onnxtest.Of([]float64{c.Step.Seconds()})})[0]
	forecasts, err := f.Ahead(c, steps, levels...)
	if err != nil {
		t.Fatal(err)
	}
	for j, column := range c.Columns {
		for name, want := range outputsOf(forecasts[j], levels) {
			var got onnxtest.Tensor
			for step := range steps {
				got.Data = append(got.Data, outputs[name].Data[step*len(c.Columns)+j])
			}
			onnxtest.Match(t, name+" of column "+column.Name, got, want, size(column))
		}
	}
}

func TestExportRefusesWhatTheModelCannotGive(t *testing.T) {
	c := awkward(1, 50, time.Hour)
	near := arbitrary(Architecture{Framing: "relative", Window: 12, Hidden: 2, Horizon: 12, Near: 12}, c)
	far := arbitrary(Architecture{Framing: "relative", Window: 12, Hidden: 2, Horizon: 20, Near: 12}, c)
	for _, bad := range []struct {
		f       *Forecaster
		options ExportOptions
		want    string
	}{
		{f: near, options: ExportOptions{Steps: 3}, want: "run the graph for each step"},
		{f: far, options: ExportOptions{Steps: 21}, want: "1 to 20 steps"},
		{f: far, options: ExportOptions{Steps: -1}, want: "1 to 20 steps"},
		{f: far, options: ExportOptions{Quantiles: []float64{90}}, want: "a quantile"},
	} {
		if _, err := bad.f.Export(bad.options); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%+v: got %v, want %q", bad.options, err, bad.want)
		}
	}
}

func TestExportSaysWhoseWeightsItNeeds(t *testing.T) {
	a := Architecture{Framing: "plain", Window: 12, Hidden: 2, Horizon: 1, Columns: awkwardColumns}
	f := arbitrary(a, awkward(1, 50, time.Hour))
	for client, want := range map[string]string{"": "name it with --client", "sits": `did you mean "site"`, "elsewhere": `the first is "other"`} {
		if _, err := f.Export(ExportOptions{Client: client}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("client %q: got %v, want %q", client, err, want)
		}
	}
	if _, err := NewForecaster(a, f.shared).Export(ExportOptions{Client: ""}); err == nil || !strings.Contains(err.Error(), "the site's folder") {
		t.Errorf("a federation's learner: got %v", err)
	}
}
