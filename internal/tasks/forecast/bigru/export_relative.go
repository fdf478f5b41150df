package bigru

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/onnx"
)

// relative is Predictor.Paths from the last row, for values of shape [rows, batch, columns].
// It returns the median and then each quantile, as [batch, columns, leads].
func (e *exporter) relative(screened, onArrival, stepSeconds onnx.Value, m *Member, levels []float64) []onnx.Value {
	k := exportTracks(screened, stepSeconds, m)
	k.company = exportCompany(onArrival)
	var figures []onnx.Value
	if e.HasFar() {
		figures = e.farPaths(k, onArrival, levels)
	} else {
		figures = e.nearQuantiles(k, screened.Length(2), levels)
	}
	shape := onnx.Concat(0, screened.Shape().Slice(0, 1, 3), e.g.Ints(-1))
	last := k.rows.Sub(1)
	signed := k.at(k.signed, last).Greater(0)
	for i, figure := range figures {
		figures[i] = figure.If(signed, figure.Max(0)).If(last.AtLeast(k.first), math.NaN()).Op("Reshape", shape)
	}
	return figures
}

// nearQuantiles is that of Predictor, for one lead. It forecasts from the last row, and also each of
// the calibrationRows up to it. It returns the median and then each quantile, as [series, 1, 1, 1].
func (e *exporter) nearQuantiles(k *exportedTracks, columns onnx.Value, levels []float64) []onnx.Value {
	targets := e.g.Range(calibrationRows).Add(k.rows.Sub(calibrationRows))
	last := onnx.Concat(0, targets.Sub(e.ahead), k.rows.Sub(1).Unsqueeze(0)).Reshape(1, -1, 1, 1)
	medians, uppers := e.read(k.windows(last, e.ahead, e.Window), columns)
	margins := uppers.Sub(medians)
	needed := k.at(k.measured, last.Add(e.ahead)).Sub(medians).Div(margins).If(margins.Greater(0).And(last.AtLeast(k.first)), math.NaN())
	needed = needed.Slice(1, 0, calibrationRows).Transpose(0, 3, 2, 1)
	at, count := exportRanked(needed, needed.IsNumber(), calibrationRows)
	found := func(level float64) onnx.Value { return at(asFloat(count).Mul(level).As(onnx.Int64)) }
	upper := found(Quantile).Max(leastStretch).Min(mostStretch)

	median := medians.Slice(1, calibrationRows, calibrationRows+1)
	margin := margins.Slice(1, calibrationRows, calibrationRows+1)
	figures := []onnx.Value{median}
	for _, level := range levels {
		factor := exportMarginsTo(level, found(level), upper).If(count.AtLeast(leastCalibrated), logit(level)/logit(Quantile))
		figures = append(figures, median.Add(margin.Mul(factor)))
	}
	return figures
}

func exportMarginsTo(level float64, needed, upper onnx.Value) onnx.Value {
	switch {
	case level < 0.5:
		return needed.Min(0)
	case level == 0.5:
		return upper.Mul(0)
	case level < Quantile:
		return needed.Max(0).Min(upper)
	case level == Quantile:
		return upper
	}
	return needed.Max(upper)
}

func exportSoften(v onnx.Value) onnx.Value {
	return v.As(onnx.Float32).Mul(1.0 / softLimit).Op("Tanh").Mul(softLimit)
}

// read is relativeFraming's frame, the network, and relativeFraming's read.
func (e *exporter) read(w *exportedWindows, columns onnx.Value) (median, upper onnx.Value) {
	count := e.Window - 1 + otherAnchors
	values := w.anchors()
	unit := values.Abs().Sum(lastAxis).Div(count)
	workable := unit.Greater(leastUnit).And(unit.Less(mostUnit))
	per := unit.Inverse().If(workable, 0)
	unit = unit.If(workable, 0)
	single := func(v onnx.Value) onnx.Value { return v.As(onnx.Float32) }
	scaled := func(v onnx.Value) onnx.Value { return single(v.Mul(per)) }
	each := func(v onnx.Value) onnx.Value { return single(v).Op("Expand", unit.Shape()) }

	anchors := scaled(values)
	context := onnx.Concat(lastAxis, anchors,
		each(single(w.ahead).Op("Log")), each(w.ahead.Sub(1).Min(1)), each(w.days.Min(6)).Div(3), each(w.weeks.Min(4)).Div(2),
		scaled(w.at(w.restless, w.last)), scaled(w.now.Div(8)), each(w.series.Mod(columns).Mod(columnMarks).Equal(e.g.Range(columnMarks))).Mul(2))

	t := w.recent(e.gruRows()).Max(w.first)
	x := w.at(w.x, t)
	steps := onnx.Concat(2, scaled(x.Sub(w.now)), single(w.at(w.surprise, t).Mul(2)), single(w.at(w.company, t).Mul(2)),
		scaled(x.Sub(w.at(w.day, t.Sub(w.season)))).If(w.days.Greater(0), 0),
		scaled(x.Sub(w.at(w.week, t.Sub(w.long)))).If(w.weeks.Greater(0), 0))

	outputs := e.forward(exportSoften(steps).Reshape(-1, stepInputs, e.gruRows()).Transpose(2, 0, 1), exportSoften(context).Reshape(-1, e.context)).
		Op("Reshape", onnx.Concat(0, unit.Shape().Slice(0, 0, 3), e.g.Ints(e.outputs)))
	output := func(i int) onnx.Value { return outputs.Slice(lastAxis, i, i+1).As(onnx.Float64) }
	change := anchors.Mul(outputs.Slice(lastAxis, 0, count)).As(onnx.Float64).Sum(lastAxis).Add(output(count)).Mul(anchorWeight)
	median = w.now.Add(unit.Mul(change))
	median = median.If(w.at(w.signed, w.last).Greater(0), median.Max(0))
	return median, median.Add(unit.Mul(output(count + 1).Min(mostLogMargin).Op("Exp")))
}
