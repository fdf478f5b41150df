package bigru

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/onnx"
)

// relative is predictor.column, for one row of every column. It forecasts that row
// and each of the calibrationRows up to the last, by which the margin is stretched.
func (e *exporter) relative(screened, onArrival, stepSeconds onnx.Value, m *Member) (median, upper onnx.Value) {
	k := exportTracks(screened, stepSeconds, m)
	k.company = exportCompany(onArrival)
	targets := e.g.Range(calibrationRows).Add(k.rows.Sub(calibrationRows))
	last := onnx.Concat(0, targets.Sub(e.ahead), k.rows.Sub(1).Unsqueeze(0)).Reshape(1, -1, 1, 1)
	w := k.windows(last, e.ahead, e.Window)
	median, upper = e.read(w, screened.Length(2))

	rows := func(v onnx.Value) onnx.Value { return v.If(last.AtLeast(k.first), math.NaN()).Reshape(0, -1) }
	margin := rows(upper.Sub(median))
	median = rows(median)
	truth := rows(k.at(k.measured, last.Add(e.ahead)))
	needed := truth.Sub(median).Div(margin).If(margin.Greater(0), math.NaN()).Slice(1, 0, calibrationRows)
	at, count := exportRanked(needed, needed.IsNumber(), calibrationRows)
	factor := at(count.As(onnx.Float64).Mul(Quantile).As(onnx.Int64)).Max(leastStretch).Min(mostStretch).If(count.AtLeast(leastCalibrated), 1)

	final := func(v onnx.Value) onnx.Value {
		return v.Slice(1, calibrationRows, calibrationRows+1).Op("Reshape", screened.Shape().Slice(0, 1, 3))
	}
	return final(median), final(median.Add(margin.Mul(factor)))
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
	soften := func(v onnx.Value) onnx.Value { return v.Mul(1.0 / softLimit).Op("Tanh").Mul(softLimit) }

	anchors := scaled(values)
	context := onnx.Concat(lastAxis, anchors,
		each(single(w.ahead).Op("Log")), each(w.ahead.Sub(1).Min(1)), each(w.days.Min(6)).Div(3), each(w.weeks.Min(4)).Div(2),
		scaled(w.at(w.restless, w.last)), scaled(w.now.Div(8)), each(w.series.Mod(columns).Mod(columnMarks).Equal(e.g.Range(columnMarks))).Mul(2))

	t := w.recent(e.Window).Max(w.first)
	x := w.at(w.x, t)
	steps := onnx.Concat(2, scaled(x.Sub(w.now)), single(w.at(w.surprise, t).Mul(2)), single(w.at(w.company, t).Mul(2)),
		scaled(x.Sub(w.at(w.day, t.Sub(w.season)))).If(w.days.Greater(0), 0),
		scaled(x.Sub(w.at(w.week, t.Sub(w.long)))).If(w.weeks.Greater(0), 0))

	outputs := e.forward(soften(steps).Reshape(-1, stepInputs, e.Window).Transpose(2, 0, 1), soften(context).Reshape(-1, e.context)).
		Reshape(-1, calibrationRows+1, 1, e.outputs)
	output := func(i int) onnx.Value { return outputs.Slice(lastAxis, i, i+1).As(onnx.Float64) }
	change := anchors.Mul(outputs.Slice(lastAxis, 0, count)).As(onnx.Float64).Sum(lastAxis).Add(output(count)).Mul(anchorWeight)
	median = w.now.Add(unit.Mul(change))
	median = median.If(w.at(w.signed, w.last).Greater(0), median.Max(0))
	return median, median.Add(unit.Mul(output(count + 1).Min(mostLogMargin).Op("Exp")))
}
