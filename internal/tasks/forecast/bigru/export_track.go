package bigru

import (
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/encoding/onnx"
)

// exportedTracks are the tracks of a batch of clients, in a graph. Each summary is
// float64 of shape [rows, series], where the series go client by client.
//
// Whatever belongs to a window has four axes, [series, windows, 1, n], of which the
// third is for the days that analog compares. Indices and periods are int64.
type exportedTracks struct {
	measured, x, smooth, level, restless, surprise, company onnx.Value
	begun                                                   onnx.Value // whether a value has come
	signed                                                  onnx.Value // how many values have been negative
	day, week                                               onnx.Value // a period early: row t has what track has at t + period

	rows, season, long, hour onnx.Value // scalars
	series, first            onnx.Value // [series, 1, 1, 1]
}

// exportTracks is newTrack, for values of shape [rows, batch, columns]. The
// member's calendar holds for rows of the step that it was trained on.
func exportTracks(values, stepSeconds onnx.Value, m *Member) *exportedTracks {
	k := exportChanges(values)
	g := values.Graph
	step := stepSeconds.Mul(float64(time.Second)).Op("Round").As(onnx.Int64).Max(1)
	rowsIn := func(period time.Duration, least int) onnx.Value {
		whole := g.Scalar(onnx.Int64, float64(period))
		return whole.Div(step).If(whole.Mod(step).Equal(0).And(whole.Div(step).AtLeast(least)), 0)
	}
	day := rowsIn(24*time.Hour, 7)
	k.hour = rowsIn(time.Hour, 1)
	k.season = day.If(day.Greater(0), rowsIn(7*24*time.Hour, 7))
	k.long = k.season.Mul(7)
	if m.Calendar != (forecast.Seasons{}) {
		const monthsDiffer = 0.1 // from their mean, as a share of it
		asTrained := stepSeconds.Sub(m.Step.Seconds()).Abs().Less(monthsDiffer * m.Step.Seconds())
		k.season = g.Scalar(onnx.Int64, float64(m.Calendar.Short)).If(asTrained, k.season)
		k.long = g.Scalar(onnx.Int64, float64(m.Calendar.Long)).If(asTrained, k.long)
	}

	at := func(offset int) onnx.Value { return k.shifted(k.x, offset) }
	k.smooth = at(-2).Add(at(2)).Add(at(-1).Add(at(1)).Mul(2)).Add(k.x.Mul(3)).Div(9)
	k.level = k.running(k.x, g.Scalar(onnx.Int64, 1), levelWeight)
	k.day = k.running(k.smooth, k.season, dayWeight)
	k.week = k.running(k.smooth, k.long, weekWeight)
	k.signed = countSoFar(k.x.Less(0))
	return k
}

// exportChanges returns tracks with only the summaries that surprise is made from.
func exportChanges(values onnx.Value) *exportedTracks {
	g := values.Graph
	k := &exportedTracks{measured: values.Reshape(0, -1), rows: values.Length(0)}
	k.x, k.begun = exportHeld(k.measured)
	k.first = k.rows.Sub(k.begun.As(onnx.Int64).Sum(0)).Reshape(-1, 1, 1, 1)
	k.series = g.Range(k.x.Length(1)).Reshape(-1, 1, 1, 1)
	change := k.x.Sub(k.shifted(k.x, -1)).If(k.begun, 0)
	k.restless = k.running(change.Abs(), g.Scalar(onnx.Int64, 1), restlessWeight)
	k.surprise = change.Div(change.Abs().Add(k.shifted(k.restless, -1).Mul(2))).If(change.Abs().Greater(0), 0)
	return k
}

// exportCompany is what newTracks adds to newTrack.
func exportCompany(values onnx.Value) onnx.Value {
	surprises := exportChanges(values).surprise.Op("Reshape", values.Shape())
	return surprises.Sum(2).Sub(surprises).Div(values.Length(2).Sub(1).Max(1).As(onnx.Float64)).Reshape(0, -1)
}

// shifted returns, for each row, a summary so many rows later, within those that are known.
func (k *exportedTracks) shifted(summary onnx.Value, offset int) onnx.Value {
	t := summary.Graph.Range(k.rows).Unsqueeze(1)
	return summary.Op("GatherElements", t.Add(offset).Max(k.first.Reshape(1, -1)).Min(k.rows.Sub(1)))
}

// running is the mean of the values at each phase of a period, as in track.average.
func (k *exportedTracks) running(values, period onnx.Value, weight float64) onnx.Value {
	g := values.Graph
	period = period.If(period.Greater(0), k.rows).Min(k.rows) // no window reads the mean of a longer one
	age := g.Range(k.rows).Unsqueeze(1).Sub(k.first.Reshape(1, -1)).Max(0)
	share := age.Div(period).Add(1).As(onnx.Float64).Inverse().Max(weight).If(k.begun, 0)
	grid := g.Range(k.rows.Add(period).Sub(1).Div(period)).Unsqueeze(1).Mul(period).Add(g.Range(period)).Min(k.rows.Sub(1))
	values = values.Op("Gather", grid)
	means := g.Scan(zerosLikeRow(values), []onnx.Value{values, share.Op("Gather", grid)}, func(mean, next []onnx.Value) []onnx.Value {
		return []onnx.Value{mean[0].Lerp(next[0], next[1])}
	})[0]
	return means.Op("Flatten", onnx.Attribute{Name: "axis", Value: 2}).Op("Gather", g.Range(k.rows))
}

// at looks up rows of a summary. A row that is not there gives some other, which
// the caller masks, since a graph cannot skip what does not apply.
func (k *exportedTracks) at(summary, rows onnx.Value) onnx.Value {
	rows = rows.Max(0).Min(k.rows.Sub(1))
	return summary.Reshape(-1).Op("Gather", rows.Mul(k.x.Length(1)).Add(k.series))
}
