package bigru

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/onnx"
)

// exportedWindows are windows of every series, in a graph. Their methods are those
// of track with the same names.
type exportedWindows struct {
	*exportedTracks
	length           int
	last, ahead, now onnx.Value
	days, weeks      onnx.Value
}

const lastAxis = 3

func (k *exportedTracks) windows(last, ahead onnx.Value, length int) *exportedWindows {
	periods := func(period onnx.Value) onnx.Value {
		return last.Add(1-length).Sub(k.first).Max(0).Div(period.Max(1)).If(period.AtLeast(ahead.Add(reach)), 0)
	}
	return &exportedWindows{
		exportedTracks: k,
		length:         length,
		last:           last,
		ahead:          ahead,
		now:            k.at(k.x, last),
		days:           periods(k.season),
		weeks:          periods(k.long),
	}
}

// recent returns the indices of so many rows up to the last, in order.
func (w *exportedWindows) recent(rows int) onnx.Value {
	return w.last.Add(w.last.Graph.Range(rows).Add(1 - rows))
}

func (w *exportedWindows) anchors() onnx.Value {
	t := w.last
	target := w.last.Add(w.ahead)
	lag := w.long
	parts := []onnx.Value{w.at(w.x, t.Sub(t.Graph.Range(w.length-1).Add(1)).Max(w.first)).Sub(w.now)}
	for _, rows := range []int{3, 7, w.length} {
		parts = append(parts, exportMedian(w.at(w.x, w.recent(rows)), w.recent(rows).AtLeast(w.first), rows).Sub(w.now))
	}
	parts = append(parts, w.at(w.level, t).Sub(w.now), w.repeats(w.hour), w.repeats(w.season))

	profiled := onnx.Concat(lastAxis, w.recent(analogRows), target)
	day := w.at(w.day, profiled.Sub(w.season))
	week := w.at(w.week, profiled.Sub(lag)).If(w.weeks.Greater(0), day)
	yesterday := w.at(w.x, target.Sub(w.season).Add(t.Graph.Ints(-1, 0, 1)))
	yesterday = onnx.Concat(lastAxis, yesterday.Sub(w.now), yesterday.Slice(lastAxis, 1, 2).Sub(w.at(w.x, t.Sub(w.season))))
	lastWeek := w.at(w.x, target.Sub(lag)).Sub(onnx.Concat(lastAxis, w.now, w.at(w.x, t.Sub(lag))))
	seasonal := onnx.Concat(lastAxis, w.towards(day), w.towards(week), w.towards(w.analog(profiled)),
		yesterday.Mul(w.trustLag(w.season)), lastWeek.Mul(w.trustLag(lag)).If(w.weeks.Greater(0), 0))
	return onnx.Concat(lastAxis, append(parts, seasonal.If(w.days.Greater(0), 0))...)
}

// trust takes the sum of a guide's misses, and how many rows that is over.
func (w *exportedWindows) trust(misfit onnx.Value, rows onnx.Operand) onnx.Value {
	ratio := misfit.Div(w.at(w.restless, w.last).Mul(rows))
	return ratio.Mul(ratio).Add(1).Inverse().If(misfit.Greater(0), 1)
}

func (w *exportedWindows) trustLag(lag onnx.Value) onnx.Value {
	then := w.recent(analogRows).Sub(lag)
	known := then.AtLeast(w.first)
	misses := w.at(w.x, w.recent(analogRows)).Sub(w.at(w.x, then)).Abs().If(known, 0)
	return w.trust(misses.Sum(lastAxis), known.As(onnx.Float64).Sum(lastAxis))
}

func (w *exportedWindows) repeats(period onnx.Value) onnx.Value {
	fewest := w.ahead.Add(period).Sub(1).Div(period.Max(1)) // periods back, for the target to be known
	then := w.last.Sub(w.last.Graph.Range(cycles).Add(fewest).Mul(period))
	known := then.Sub(2).AtLeast(w.first).And(period.Greater(1))
	floor := func(t onnx.Value) onnx.Value { return w.at(w.x, t).Min(w.at(w.x, t.Sub(1))).Min(w.at(w.x, t.Sub(2))) }
	median := func(values onnx.Value) onnx.Value { return exportMedian(values, known, cycles) }
	target := w.at(w.x, then.Add(w.ahead))
	return onnx.Concat(lastAxis, median(target).Sub(w.now), median(target.Sub(w.at(w.x, then))), floor(w.last).Add(median(target.Sub(floor(then)))).Sub(w.now)).
		Mul(w.trustLag(period)).If(known.Slice(lastAxis, 0, 1), 0)
}

// towards takes a profile at the last analogRows rows, and then at the target.
func (w *exportedWindows) towards(profile onnx.Value) onnx.Value {
	own := w.at(w.x, w.recent(analogRows))
	past := profile.Slice(lastAxis, 0, analogRows)
	target := profile.Slice(lastAxis, analogRows, analogRows+1)
	tail := func(values onnx.Value, rows int) onnx.Value {
		return values.Slice(lastAxis, analogRows-rows, analogRows)
	}
	trust := func(guide onnx.Value, rows int) onnx.Value {
		return w.trust(tail(own.Sub(guide), rows).Abs().Sum(lastAxis), rows)
	}

	parts := []onnx.Value{target.Sub(onnx.Concat(lastAxis, w.now, tail(past, 1))).Mul(trust(past, analogRows))}
	for _, rows := range []int{2, 5, analogRows} {
		ours := tail(own, rows).Sum(lastAxis)
		usual := tail(past, rows).Sum(lastAxis)
		scalable := ours.Greater(0).And(usual.Greater(ours.Div(4)))
		fit := func(x onnx.Value) onnx.Value {
			return x.Mul(ours.Div(usual)).If(scalable, x.Add(ours.Sub(usual).Div(rows)))
		}
		parts = append(parts, fit(target).Sub(w.now).Mul(trust(fit(past), max(rows, 5))))
	}
	return onnx.Concat(lastAxis, parts...)
}

// analog returns the profile at some rows.
func (w *exportedWindows) analog(rows onnx.Value) onnx.Value {
	const dayAxis = 2
	day := rows.Graph.Range(analogDays).Unsqueeze(1)
	back := day.Add(1).Mul(w.season)
	known := day.Less(w.days)
	distance := w.at(w.smooth, w.recent(w.length).Sub(back)).Sub(w.at(w.x, w.recent(w.length))).Abs().Sum(lastAxis).If(known, math.Inf(1))
	nearest := distance.Least(dayAxis)
	weight := nearest.Div(distance).Mul(nearest).Div(distance)
	weight = weight.Mul(weight).If(distance.Greater(nearest), 1)
	return weight.Mul(w.at(w.smooth, rows.Sub(back))).Sum(dayAxis).Div(weight.Sum(dayAxis))
}

// exportRanked sorts those of n values along the last axis that count, and says how many do.
func exportRanked(values, counts onnx.Value, n int) (at func(rank onnx.Value) onnx.Value, count onnx.Value) {
	sorted := values.If(counts, math.Inf(1)).Sorted(n)
	return func(rank onnx.Value) onnx.Value {
		return sorted.Op("GatherElements", rank.Max(0), onnx.Attribute{Name: "axis", Value: -1})
	}, counts.As(onnx.Int64).Sum(-1)
}

func exportMedian(values, counts onnx.Value, n int) onnx.Value {
	at, count := exportRanked(values, counts, n)
	return at(count.Div(2)).Add(at(count.Sub(1).Div(2))).Div(2)
}
