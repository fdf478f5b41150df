package bigru

import (
	"math"
	"slices"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/nn"
	"github.com/troupe/troupe/internal/numeric/parallel"
)

// nearForecasts returns the near decoder's medians from some origins, and the margins of its upper
// Quantile before calibration. The origins must not come before the view's first value.
func (p *Predictor) nearForecasts(v view, origins []int, ahead int) (medians, margins []float64) {
	series := v.column
	if p.plain() {
		series = 0
	}
	return p.decodeNear(p.weights, v.framing(), v.column, len(origins), func(i int) window {
		return window{series: series, last: origins[i], ahead: ahead}
	})
}

// decodeNear is nearForecasts for so many windows. Only the plain framing reads the column.
func (n *Network) decodeNear(weights *nn.Weights, framing framing, column, count int, nth func(int) window) (medians, margins []float64) {
	const block = 4 * passWindows
	medians = make([]float64, count)
	margins = make([]float64, count)
	parallel.For((count+block-1)/block, func(b int) {
		tape := nn.Borrow()
		defer tape.Return()
		var one pass
		var windows [passWindows]window
		for from := b * block; from < min((b+1)*block, count); from += passWindows {
			part := windows[:min(passWindows, count-from)]
			for i := range part {
				part[i] = nth(from + i)
			}
			tape.Act(weights)
			outputs := n.forward(tape, framing, &one, part).Matrix
			for i := range part {
				median, upper := framing.read(&one, outputs, i, column)
				medians[from+i] = median
				margins[from+i] = upper - median
			}
		}
	})
	return medians, margins
}

// nearPaths answers a query with the near decoder alone.
func (p *Predictor) nearPaths(v view, q forecast.Query, out forecast.Paths) {
	parallel.For(len(q.Leads), func(l int) {
		if len(q.Levels) > 0 && !p.plain() {
			p.nearQuantiles(v, q, l, out)
			return
		}
		medians, _ := p.nearForecasts(v, q.Origins, q.Leads[l])
		for o, median := range medians {
			out.Median[o*len(q.Leads)+l] = median
		}
	})
}

const (
	calibrationRows = forecast.CalibrationRows
	leastCalibrated = 100
	leastStretch    = 0.25
	mostStretch     = 4
)

// nearQuantiles answers for one of the leads. A quantile lies as many margins from the median as would have
// covered its share of the latest rows (conformal prediction). So coverage holds on a series that the network misjudges.
func (p *Predictor) nearQuantiles(v view, q forecast.Query, l int, out forecast.Paths) {
	ahead := q.Leads[l]
	start := max(q.Origins[0]-ahead-calibrationRows+1, v.first)
	medians, margins := p.nearForecasts(v, forecast.Span(start, q.Origins[len(q.Origins)-1]+1), ahead)
	needed := slices.Repeat([]float64{math.NaN()}, len(medians)) // the margins that would just have covered each row from start on
	for i := ahead; i < len(needed); i++ {
		if margins[i-ahead] > 0 {
			needed[i] = (v.values[start+i] - medians[i-ahead]) / margins[i-ahead]
		}
	}
	found := forecast.RollingQuantiles(needed, leastCalibrated, append(slices.Clone(q.Levels), Quantile))
	for o, origin := range q.Origins {
		i := origin - start
		at := o*len(q.Leads) + l
		out.Median[at] = medians[i]
		for j, level := range q.Levels {
			out.Quantiles[j][at] = medians[i] + float64(margins[i]*marginsTo(level, found[j][i], found[len(q.Levels)][i]))
		}
	}
}

// marginsTo returns how many margins above the median a quantile lies, given how many were needed for
// it and for the upper Quantile. Until those are known it is that of a logistic distribution.
func marginsTo(level, needed, neededForUpper float64) float64 {
	upper := min(max(neededForUpper, leastStretch), mostStretch)
	switch {
	case math.IsNaN(needed):
		return logit(level) / logit(Quantile)
	case level < 0.5:
		return min(needed, 0)
	case level == 0.5:
		return 0
	case level < Quantile:
		return min(max(needed, 0), upper)
	case level == Quantile:
		return upper
	}
	return max(needed, upper)
}
