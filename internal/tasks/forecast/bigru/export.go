package bigru

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/base/suggest"
	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/encoding/onnx"
	"github.com/troupe/troupe/internal/numeric/nn"
)

// ExportOptions say what a graph forecasts.
type ExportOptions struct {
	Client    string    // whose weights. If none is named they are the only client's, or else the shared ones
	Quantiles []float64 // by default the upper Quantile, if the model has one
	Steps     int       // if not 0, the graph gives so many rows at once, in place of one that its caller chooses
}

// Export returns Ahead as an ONNX graph, from a client's rows as they were measured to its
// forecast, which is NaN for a column that is Dead. It holds nothing of any other client.
func (f *Forecaster) Export(options ExportOptions) (*onnx.Graph, error) {
	m, err := f.exported(options.Client)
	if err := cmp.Or(err, f.Architecture.exports(options)); err != nil {
		return nil, err
	}
	n := NewNetwork(f.Architecture)
	g := new(onnx.Graph)
	weights := f.shared
	whose := "the shared weights"
	if m.Tuned {
		weights = m.Weights
		whose = fmt.Sprintf("the weights fine-tuned for client %q", m.Name)
	}
	g.Doc = "Forecasts a series from the rows so far, with " + whose + ".\nOnly reading the series and putting it on a regular grid stay outside the graph."

	columns := onnx.Dim{Name: "columns"}
	order := ""
	if n.plain() {
		columns = onnx.Dim{Size: n.Columns}
	}
	if m.Columns != nil {
		names, _ := json.Marshal(m.Columns) // strings always can be
		g.Metadata = map[string]string{"troupe.client": m.Name, "troupe.columns": string(names)}
		order = fmt.Sprintf(" Its columns are %s.", names)
	}
	history := g.Input("history", onnx.Float64, append(onnx.Batch(), onnx.Dim{Name: "rows"}, columns), "The rows so far, in their own units, with NaN for a gap."+order)
	e := exporter{Network: n, weights: nn.NewWeights(&n.Layout, weights), g: g}

	byClient := history.Transpose(1, 0, 2)
	measured := byClient.Reshape(0, -1)
	screened, onArrival := suspect.Export(measured)
	possible := suspect.ExportAlive(measured, screened).Op("Reshape", history.Shape().Op("Gather", g.Ints(0, 2)))
	screened = screened.Op("Reshape", byClient.Shape())
	onArrival = onArrival.Op("Reshape", byClient.Shape())
	if options.Steps > 0 {
		e.ahead = g.Range(options.Steps).Add(1)
	} else {
		ahead := g.Input("ahead", onnx.Int64, []onnx.Dim{}, fmt.Sprintf("Which row after the last to forecast, from 1 to %d. Any other gives NaN.", n.Horizon))
		e.ahead = ahead.Max(1).Min(n.Horizon)
		possible = possible.And(ahead.Equal(e.ahead))
	}

	const medianDoc = "Each column's forecast, which leaves out suspect values. It is NaN if the column has no value yet, has ended, or is stuck."
	if n.plain() {
		g.Output("forecast", e.plain(screened, m.Scales).If(possible, math.NaN()), append(onnx.Batch(), columns), medianDoc)
		return g, nil
	}
	step := g.Input("step_seconds", onnx.Float64, []onnx.Dim{}, "The time between rows. Anything but a positive number gives NaN.")
	possible = possible.And(step.Greater(0)).Unsqueeze(2)
	output := func(name string, figures onnx.Value, doc string) {
		figures = figures.If(possible, math.NaN())
		if options.Steps > 0 {
			g.Output(name, figures.Transpose(0, 2, 1), append(onnx.Batch(options.Steps), columns), doc)
		} else {
			g.Output(name, figures.Squeeze(2), append(onnx.Batch(), columns), doc)
		}
	}
	levels := slices.Compact(slices.Sorted(slices.Values(options.Quantiles)))
	if len(levels) == 0 {
		levels = []float64{Quantile}
	}
	figures := e.relative(screened, onArrival, step, m, levels)
	output("forecast", figures[0], medianDoc)
	for i, level := range levels {
		name := strings.TrimPrefix(forecast.Suffix(level), "_")
		output(name, figures[i+1], fmt.Sprintf("What %s%% of values stay under, calibrated on the last rows.", strings.TrimPrefix(name, "p")))
	}
	return g, nil
}

// exports returns an error unless the model can give what the options ask for.
func (a Architecture) exports(options ExportOptions) error {
	if options.Steps != 0 {
		if !a.HasFar() {
			return errors.New("only a model with a --horizon past --near can give all its --steps at once: leave that out, and run the graph for each step")
		}
		if err := a.Reaches(options.Steps); err != nil {
			return err
		}
	}
	return a.Gives(options.Quantiles)
}

func (f *Forecaster) exported(client string) (*Member, error) {
	var names []string
	for _, m := range f.Members {
		names = append(names, m.Name)
	}
	switch {
	case client == "" && len(names) == 1:
		return &f.Members[0], nil
	case client == "" && !f.Architecture.plain():
		return new(Member), nil
	case slices.Contains(names, client):
		return f.Member(client), nil
	case len(names) == 0:
		return nil, errors.New("in a true federation each site keeps its own weights and scaling: export from the site's folder")
	case client == "":
		return nil, fmt.Errorf("the %s framing is for one client at a time: name it with --client, such as %q", f.Architecture.Framing, names[0])
	}
	if near, ok := suggest.Closest(client, names); ok {
		return nil, fmt.Errorf("there is no client %q; did you mean %q?", client, near)
	}
	return nil, fmt.Errorf("there is no client %q; the first is %q", client, names[0])
}

// An exporter says again, in a graph, what a Predictor does. The tests hold the two together.
type exporter struct {
	*Network
	weights *nn.Weights
	g       *onnx.Graph
	ahead   onnx.Value // within the horizon: a scalar, or with a far decoder perhaps a vector
}

// forward takes x of shape [steps, windows, inputs], and any context, [windows, n].
func (e *exporter) forward(x onnx.Value, context ...onnx.Value) onnx.Value {
	return e.head.Export(e.weights, e.readBothWays(e.grus, x, context...))
}

func (e *exporter) readBothWays(grus []nn.GRU, x onnx.Value, context ...onnx.Value) onnx.Value {
	var parts []onnx.Value
	for i := range grus {
		parts = append(parts, grus[i].Export(e.weights, x))
	}
	return onnx.Concat(1, append(parts, context...)...)
}

// exportHeld is Column.Held along the first axis, with 0 before the first value.
// It also returns where that has come.
func exportHeld(measured onnx.Value) (x, begun onnx.Value) {
	known := measured.IsNumber()
	x = measured.Graph.Scan(zerosLikeRow(measured), []onnx.Value{measured, known}, func(last, row []onnx.Value) []onnx.Value {
		return []onnx.Value{row[0].If(row[1], last[0])}
	})[0]
	return x, countSoFar(known).Greater(0)
}

func zerosLikeRow(rows onnx.Value) []onnx.Value {
	return []onnx.Value{rows.Graph.Scalar(rows.Type, 0).Op("Expand", rows.Shape().Slice(0, 1, math.MaxInt32))}
}

func countSoFar(holds onnx.Value) onnx.Value {
	return holds.As(onnx.Float64).Op("CumSum", holds.Graph.Scalar(onnx.Int64, 0))
}

// plain is plainFraming's frame and read, for values of shape [rows, batch, columns].
func (e *exporter) plain(screened onnx.Value, scales []Scale) onnx.Value {
	var means, deviations []float64
	for _, s := range scales {
		means = append(means, s.Mean)
		deviations = append(deviations, s.Deviation)
	}
	mean := onnx.Constant(e.g, "mean", means, e.Columns)
	deviation := onnx.Constant(e.g, "deviation", deviations, e.Columns)
	x, begun := exportHeld(screened)
	steps := e.g.Range(e.Window).Add(x.Length(0).Sub(e.Window)).Max(0)
	outputs := e.forward(x.Sub(mean).Div(deviation).If(begun, 0).Op("Gather", steps).As(onnx.Float32))
	row := outputs.Reshape(0, e.Horizon, e.Columns).Transpose(1, 0, 2).Op("Gather", e.ahead.Sub(1))
	median := row.As(onnx.Float64).Mul(deviation).Add(mean)
	last := e.g.Scalar(onnx.Int64, -1)
	signed := countSoFar(x.Less(0)).Op("Gather", last).Greater(0)
	return median.If(signed, median.Max(0)).If(begun.Op("Gather", last), math.NaN())
}
