package suspect

import (
	"math"

	"github.com/troupe/troupe/internal/encoding/onnx"
)

// This file says the rules again in an ONNX graph, and the tests hold the two together.
// A series there is a column of float64 values of shape [rows, series], with NaN for a gap.

// Export returns some series with gaps at their Rows, and with gaps at their History's OnArrival.
func Export(values onnx.Value) (screened, onArrival onnx.Value) {
	samples := pack(values.IsNumber())
	x := samples.of(values)
	latest := exportedSample{value: x, level: exportLevels(x)}
	history := exportRecord(latest, samples)

	centre := samples.index.Add(levelSamples / 2).Max(levelSamples - 1).Min(samples.count.Sub(1)).Max(0)
	settled := exportedSample{value: x, level: latest.level.Op("GatherElements", centre)}
	without := func(suspect onnx.Value) onnx.Value {
		return samples.back(x.If(suspect.Op("Not"), math.NaN()))
	}
	return without(history.last().doubts(settled).Op("Or", exportGiants(x, samples))), without(history.doubts(latest))
}

// ExportAlive returns, with shape [1, series], whether each series has neither Ended,
// as it was measured, nor is Stuck, once it has been screened.
func ExportAlive(measured, screened onnx.Value) onnx.Value {
	given := pack(measured.IsNumber())
	silence, usualGap := given.spacing(measured.Length(0))
	ended := silence.Greater(usualGap.Mul(silenceTimes).Max(leastSilence)).And(given.count.Greater(0))

	samples := pack(screened.IsNumber())
	x := samples.of(screened)
	differs := x.Equal(before(x)).Op("Not").Op("Or", samples.index.Equal(0))
	runs := pack(differs.And(samples.filled))
	repeats, usualRest := runs.spacing(samples.count)
	lively := runs.count.Greater(leastChanges).And(runs.count.Sub(1).Mul(settingSamples).AtLeast(samples.count.Sub(repeats)))
	stuck := repeats.AtLeast(usualRest.Mul(repeatTimes).Max(leastRepeats))
	last := x.Op("GatherElements", samples.count.Sub(1).Max(0))
	sameValue := before(runs.of(x)).Equal(last)
	rested := topRows(runs.between().If(sameValue, 0), x.Graph.Ints(1), 1)
	stuck = stuck.And(repeats.As(onnx.Float64).Greater(rested.Add(1).As(onnx.Float64).Mul(restMargin)))

	earlier := x.If(samples.index.Less(samples.count.Sub(repeats).Sub(1)), 0)
	firstNegative := last.Less(0).And(topRows(earlier, x.Graph.Ints(1), 0).AtLeast(0))
	giant := last.Abs().Greater(topRows(earlier.Abs(), x.Graph.Ints(1), 1).Max(1).Mul(codeTimes))
	code := firstNegative.Op("Or", giant).And(repeats.AtLeast(codeRepeats))
	return ended.Op("Or", lively.And(stuck.Op("Or", code))).Op("Not")
}

// A packing moves some chosen rows of each series to its top, in order.
type packing struct {
	chosen onnx.Value
	index  onnx.Value // [rows, 1]: 0, 1, 2, ...
	count  onnx.Value // [1, series]: how many are chosen
	rows   onnx.Value // the row that is moved to each place
	filled onnx.Value // whether a place holds a chosen row
}

func pack(chosen onnx.Value) packing {
	length := chosen.Length(0)
	p := packing{chosen: chosen, index: chosen.Graph.Range(length).Unsqueeze(1), count: chosen.As(onnx.Int64).Sum(0)}
	p.rows = topRows(p.index.If(chosen, p.index.Add(length)), length.Unsqueeze(0), 0).Mod(length)
	p.filled = p.index.Less(p.count)
	return p
}

// of packs some values, and puts zeros after them.
func (p packing) of(values onnx.Value) onnx.Value {
	return values.Op("GatherElements", p.rows).If(p.filled, 0)
}

// back returns packed values to their rows, with NaN in the others.
func (p packing) back(packed onnx.Value) onnx.Value {
	return packed.Op("GatherElements", soFar(p.chosen).Sub(1).Max(0)).If(p.chosen, math.NaN())
}

// between returns how many rows lie between each chosen one and the one before it.
func (p packing) between() onnx.Value {
	return p.rows.Sub(before(p.rows)).Sub(1).Max(0).If(p.filled, 0)
}

// spacing returns how many of so many rows follow the last chosen one, and the second
// most that lie between two.
func (p packing) spacing(length onnx.Value) (trailing, usual onnx.Value) {
	between := p.between()
	padded := onnx.Concat(0, between, between.Slice(0, 0, 1)) // with a 0, since a series may have one row
	last := p.rows.Op("GatherElements", p.count.Sub(1).Max(0))
	return length.Sub(1).Sub(last), topRows(padded, p.rows.Graph.Ints(2), 1).Slice(0, 1, 2)
}

// topRows returns so many of each series' least values in order, or its greatest if largest is 1.
func topRows(values, count onnx.Value, largest int) onnx.Value {
	attributes := []onnx.Attribute{{Name: "axis", Value: 0}, {Name: "largest", Value: largest}}
	return values.Graph.Node("TopK", []onnx.Type{values.Type, onnx.Int64}, []onnx.Value{values, count}, attributes...)[0]
}

// before returns the row before each, and the first row for itself.
func before(values onnx.Value) onnx.Value {
	return values.Op("Gather", values.Graph.Range(values.Length(0)).Sub(1).Max(0))
}

func soFar(holds onnx.Value) onnx.Value {
	return holds.As(onnx.Int64).Op("CumSum", holds.Graph.Scalar(onnx.Int64, 0))
}

// exportLevels returns the median of the window that ends at each sample.
func exportLevels(x onnx.Value) onnx.Value {
	index := x.Graph.Range(x.Length(0)).Unsqueeze(1)
	window := index.Sub(x.Graph.Range(levelSamples))
	values := x.Op("Gather", window.Max(0)).If(window.AtLeast(0).Unsqueeze(2), math.Inf(1))
	sorted := values.Transpose(0, 2, 1).Sorted(levelSamples)
	count := index.Add(1).Min(levelSamples).Op("Expand", x.Shape()).Unsqueeze(2)
	at := func(rank onnx.Value) onnx.Value {
		return sorted.Op("GatherElements", rank, onnx.Attribute{Name: "axis", Value: 2}).Squeeze(2)
	}
	lower := at(count.Sub(1).Div(2))
	upper := at(count.Div(2))
	return upper.If(upper.Abs().Less(lower.Abs()), lower)
}

// exportGiants is what giants finds after the last sample.
func exportGiants(x onnx.Value, samples packing) onnx.Value {
	size := x.Abs()
	var ranks []int
	for _, step := range giantLadder {
		ranks = append(ranks, step.samples)
	}
	sizes := greatestSoFar(size, ranks...)
	latest := size.Op("GatherElements", samples.count.Sub(1).Max(0))
	previous := before(size).If(samples.index.Greater(0), 0)
	shown := size.Greater(0).As(onnx.Int64).Sum(0)
	found := size.Less(0) // none yet
	for i, step := range giantLadder {
		usual := sizes[i].Slice(0, -1, math.MaxInt32)
		limit := usual.Max(latest).Max(1).Mul(step.times)
		near := limit.Mul(precedentShare)
		runs := size.Greater(near).And(near.AtLeast(previous)).As(onnx.Int64).Sum(0)
		found = found.Op("Or", shown.Greater(step.witnesses()).And(runs.Less(step.runs+1)).And(size.Greater(limit)))
	}
	return found
}

// An exportedSample is every sample. Its methods are those of sample with the same names.
type exportedSample struct{ value, level onnx.Value }

func (s exportedSample) stray() onnx.Value { return s.value.Sub(s.level).Abs() }

func (s exportedSample) share() onnx.Value {
	return s.stray().Div(s.level).If(s.level.Greater(0), math.Inf(1)).If(s.stray().Greater(0), 0)
}

func (s exportedSample) size() onnx.Value {
	return s.value.Min(s.level).Max(s.value.Max(s.level).Mul(-1)).Max(0)
}

// An exportedRecord is the record after each sample, of which it keeps what doubts reads.
type exportedRecord struct {
	count, negatives, dropouts onnx.Value
	lowest, highest            onnx.Value
	usual, usualShare          onnx.Value
	steps                      []onnx.Value // the stray of each step of the ladder
}

func exportRecord(s exportedSample, samples packing) exportedRecord {
	ranks := []int{fewStrays}
	for _, step := range ladder {
		ranks = append(ranks, step.strays)
	}
	strays := greatestSoFar(s.stray().If(samples.filled, 0), ranks...)
	fullWindow := samples.filled.And(samples.index.AtLeast(levelSamples - 1))
	lowest := leastSoFar(s.level.If(fullWindow, math.Inf(1))).If(soFar(fullWindow).Greater(0), 0)
	r := exportedRecord{
		count:      soFar(samples.filled),
		negatives:  soFar(s.value.Less(0)),
		lowest:     lowest,
		highest:    greatestSoFar(s.level.Abs().If(fullWindow, 0), 0)[0],
		usual:      strays[0],
		usualShare: greatestSoFar(s.share().If(samples.filled, 0), fewStrays)[0],
		steps:      strays[1:],
	}
	r.dropouts = soFar(r.dropout(s).And(samples.filled))
	return r
}

func leastSoFar(values onnx.Value) onnx.Value {
	first := values.Op("Gather", values.Graph.Scalar(onnx.Int64, 0))
	return values.Graph.Scan([]onnx.Value{first}, []onnx.Value{values}, func(least, row []onnx.Value) []onnx.Value {
		return []onnx.Value{least[0].Min(row[0])}
	})[0]
}

// greatestSoFar returns, for each of some rising ranks, that element of greatest after each row.
func greatestSoFar(values onnx.Value, ranks ...int) []onnx.Value {
	g := values.Graph
	kept := max(ranks[len(ranks)-1]+1, 2)
	zeros := g.Scalar(onnx.Float64, 0).Op("Expand", onnx.Concat(0, g.Ints(kept), values.Shape().Slice(0, 1, 2)))
	return g.Scan([]onnx.Value{zeros}, []onnx.Value{values}, func(state, row []onnx.Value) []onnx.Value {
		was := state[0]
		x := row[0]
		now := was.Max(onnx.Concat(0, x.Unsqueeze(0), was.Slice(0, 0, kept-1).Min(x)))
		results := []onnx.Value{now}
		for _, rank := range ranks {
			results = append(results, now.Op("Gather", g.Scalar(onnx.Int64, float64(rank))))
		}
		return results
	})
}

// last returns the record after the last sample.
func (r exportedRecord) last() exportedRecord {
	last := func(v onnx.Value) onnx.Value { return v.Slice(0, -1, math.MaxInt32) }
	final := exportedRecord{
		count:      last(r.count),
		negatives:  last(r.negatives),
		dropouts:   last(r.dropouts),
		lowest:     last(r.lowest),
		highest:    last(r.highest),
		usual:      last(r.usual),
		usualShare: last(r.usualShare),
	}
	for _, step := range r.steps {
		final.steps = append(final.steps, last(step))
	}
	return final
}

func (r exportedRecord) dropout(s exportedSample) onnx.Value {
	return s.value.AtLeast(0).And(s.value.Mul(dropoutTimes).Less(r.lowest))
}

func (r exportedRecord) doubts(s exportedSample) onnx.Value {
	stray := s.stray()
	positive := s.value.Greater(0).And(s.level.Greater(0))
	far := stray.Greater(r.usual.Max(s.size()).Mul(leastTimes))
	far = far.Op("Or", positive.And(s.share().Greater(r.usualShare.Max(1).Mul(leastTimes))))
	far = far.Op("Or", r.dropout(s).And(r.dropouts.Less(mostDropouts+1)).And(stray.Greater(r.usual.Div(2))))
	for i, step := range ladder {
		scale := r.steps[i].Max(r.highest)
		far = far.Op("Or", scale.Greater(0).And(stray.Greater(scale.Mul(step.times))))
	}

	grown := r.count.AtLeast(youngSamples)
	scale := r.usual.Max(s.level.Abs())
	far = either(grown, far, stray.Greater(scale.Mul(youngTimes)))
	far = either(scale.Greater(0), far, stray.Greater(mostAmongZeros))
	whole := s.value.Equal(s.value.Op("Round"))
	noise := r.steps[codeStep]
	clearOfZero := noise.Greater(0).And(r.lowest.Greater(noise.Mul(leastTimes)))
	far = far.Op("Or", s.value.Greater(0).Op("Not").And(s.level.Greater(0)).And(whole).And(clearOfZero))
	code := s.value.Less(0).And(s.level.AtLeast(0)).And(whole)
	return far.Op("Or", code.And(grown).And(r.negatives.Less(mostCodes+1)))
}

// either is If for truth values, for which onnxruntime has no Where.
func either(condition, then, otherwise onnx.Value) onnx.Value {
	return condition.And(then).Op("Or", condition.Op("Not").And(otherwise))
}
