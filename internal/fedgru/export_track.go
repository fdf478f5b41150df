package fedgru

import (
	"time"

	"github.com/troupe/troupe/internal/onnx"
)

// exportedTracks are the tracks of a batch of clients, in a graph. Each summary is
// float64 of shape [rows, series], where the series go client by client.
//
// Whatever belongs to a window has four axes, [series, windows, 1, n], of which the
// third is for the days that analog compares. Indices and periods are int64.
type exportedTracks struct {
	measured, x, smooth, level, restless, surprise, company onnx.Value
	signed                                                  onnx.Value // how many values have been negative
	day, week                                               onnx.Value // a period early: row t has what track has at t + period

	rows, season, hour onnx.Value // scalars
	series, first      onnx.Value // [series, 1, 1, 1]
}

// exportTracks is newTracks, for a history of shape [batch, rows, columns].
func exportTracks(history, stepSeconds onnx.Value) *exportedTracks {
	g, byClient := history.Graph, history.Transpose(1, 0, 2)
	k := &exportedTracks{measured: byClient.Reshape(0, -1), rows: history.Length(1)}
	step := stepSeconds.Mul(float64(time.Second)).Op("Round").As(onnx.Int64).Max(1)
	rowsIn := func(period time.Duration, least int) onnx.Value {
		whole := g.Scalar(onnx.Int64, float64(period))
		return whole.Div(step).If(whole.Mod(step).Equal(0).And(whole.Div(step).AtLeast(least)), 0)
	}
	day := rowsIn(24*time.Hour, 7)
	k.hour, k.season = rowsIn(time.Hour, 1), day.If(day.Greater(0), rowsIn(7*24*time.Hour, 7))

	var begun onnx.Value
	k.x, begun = exportHeld(k.measured)
	first, t := k.rows.Sub(begun.As(onnx.Int64).Sum(0)), g.Range(k.rows).Unsqueeze(1)
	k.first, k.series = first.Reshape(-1, 1, 1, 1), g.Range(k.x.Length(1)).Reshape(-1, 1, 1, 1)
	shifted := func(summary onnx.Value, offset int) onnx.Value {
		return summary.Op("GatherElements", t.Add(offset).Max(first).Min(k.rows.Sub(1)))
	}
	at := func(offset int) onnx.Value { return shifted(k.x, offset) }
	k.smooth = at(-2).Add(at(2)).Add(at(-1).Add(at(1)).Mul(2)).Add(k.x.Mul(3)).Div(9)

	// running is the mean of the values at each phase of a period, as in track.average.
	running := func(values, period onnx.Value, weight float64) onnx.Value {
		period = period.If(period.Greater(0), k.rows).Min(k.rows) // no window reads the mean of a longer one
		share := t.Sub(first).Max(0).Div(period).Add(1).As(onnx.Float64).Inverse().Max(weight).If(begun, 0)
		grid := g.Range(k.rows.Add(period).Sub(1).Div(period)).Unsqueeze(1).Mul(period).Add(g.Range(period)).Min(k.rows.Sub(1))
		values = values.Op("Gather", grid)
		means := g.Scan(zerosLikeRow(values), []onnx.Value{values, share.Op("Gather", grid)}, func(mean, next []onnx.Value) []onnx.Value {
			return []onnx.Value{mean[0].Lerp(next[0], next[1])}
		})[0]
		return means.Op("Flatten", onnx.Attribute{Name: "axis", Value: 2}).Op("Gather", g.Range(k.rows))
	}
	one, change := g.Scalar(onnx.Int64, 1), k.x.Sub(at(-1)).If(begun, 0)
	k.level, k.restless = running(k.x, one, levelWeight), running(change.Abs(), one, restlessWeight)
	k.day, k.week = running(k.smooth, k.season, dayWeight), running(k.smooth, k.season.Mul(7), weekWeight)
	k.signed = countSoFar(k.x.Less(0))

	k.surprise = change.Div(change.Abs().Add(shifted(k.restless, -1).Mul(2))).If(change.Abs().Greater(0), 0)
	surprises := k.surprise.Op("Reshape", byClient.Shape())
	k.company = surprises.Sum(2).Sub(surprises).Div(history.Length(2).Sub(1).Max(1).As(onnx.Float64)).Reshape(0, -1)
	return k
}

// at looks up rows of a summary. A row that is not there gives some other, which
// the caller masks, since a graph cannot skip what does not apply.
func (k *exportedTracks) at(summary, rows onnx.Value) onnx.Value {
	rows = rows.Max(0).Min(k.rows.Sub(1))
	return summary.Reshape(-1).Op("Gather", rows.Mul(k.x.Length(1)).Add(k.series))
}
