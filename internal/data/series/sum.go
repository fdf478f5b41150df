package series

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
)

// lateSteps is for how long a labelled series may be silent at the end of a
// file before it counts as gone, not late.
const lateSteps = 3

// column puts a pick on the grid. A sum is missing wherever a part is, so that
// a lost sample never looks like a dip. But labelled series come and go, as pods
// do, so each of those counts only from its first row to its last.
func (g *grid) column(pick pick, placed map[*track]*placement, o Options) (Column, error) {
	c := Column{Name: pick.name, Values: make([]float64, g.length)}
	part := c.Values
	var covered, reported []bool
	var sizes func() []float64
	if len(pick.parts) > 1 {
		sizes = sync.OnceValue(func() []float64 { return g.stepSizes(pick.parts, placed) })
		part = make([]float64, g.length)
		covered = make([]bool, g.length)
		reported = make([]bool, g.length)
		for _, s := range pick.parts {
			for _, step := range placed[s.track].steps {
				reported[step] = true
			}
		}
	}
	for _, s := range pick.parts {
		samples, err := s.samples()
		if err != nil {
			return c, err
		}
		base, per := s.unit()
		if per != 0 && c.Per != 0 && per != c.Per {
			return c, fmt.Errorf("--columns: %s would add a rate per %v to one per %v", quote(pick.name), per, c.Per)
		}
		c.Unit = cmp.Or(c.Unit, base)
		c.Per = cmp.Or(c.Per, per)
		p := placed[s.track]
		p.spread(g.screened(s.name, p, samples, sizes), o.Combine, part)
		if o.Gaps == GapsZero {
			if covered == nil {
				c.sampled = slices.Clone(part)
			}
			g.filled += fillZeros(part)
		}
		if o.Combine == "sum" {
			c.madeUp += g.completeSums(p, samples, part, o.Gaps) / float64(len(pick.parts))
		}
		if covered == nil {
			c.Mean = mean(part)
			if !math.IsNaN(c.Mean) && o.Gaps != GapsZero {
				c.Mean = mean(samples)
			}
			return c, nil
		}
		first := int(p.steps[0])
		last := int(p.steps[len(p.steps)-1])
		if last+lateSteps >= g.length-1 {
			last = g.length - 1
		}
		switch o.Gaps {
		case GapsZero:
			first = 0
			last = g.length - 1
		case GapsHold:
			holdWhereOthersReport(part[first:last+1], reported[first:last+1])
		}
		for i := first; i <= last; i++ {
			c.Values[i] += part[i]
			covered[i] = true
		}
	}
	for i := range covered {
		if !covered[i] {
			c.Values[i] = math.NaN()
		}
	}
	c.Mean = mean(c.Values)
	return c, nil
}

// holdWhereOthersReport holds a part of a sum. Steps without any row are left for
// later, since they may turn out to be outside the working week.
func holdWhereOthersReport(part []float64, reported []bool) {
	held := math.NaN()
	for i, v := range part {
		if !math.IsNaN(v) {
			held = v
		} else if reported[i] {
			part[i] = held
		}
	}
}

// completeSums keeps a step that gathers several of the file's own from looking
// like a dip when some are not there. It scales up a sum that lacks a tenth at
// most, and takes any other as missing. It returns the steps' worth that it made up.
func (g *grid) completeSums(p *placement, samples, sums []float64, gaps string) (madeUp float64) {
	own := int64(usualStep([]*placement{p}))
	if gaps == GapsZero { // a series that is mostly absent does not show its step
		own = g.own
	}
	if own == 0 || g.step < 2*own && g.source == nil {
		return 0
	}
	drop := func(step int32) {
		if !math.IsNaN(sums[step]) {
			sums[step] = math.NaN()
			g.partial++
		}
	}
	if gaps == GapsZero || g.source == nil && !p.steady(time.Duration(own)) {
		// Among events a quiet spell is no loss, so only the file's ends cut a step short.
		last := int32(g.length - 1)
		if g.at(last+1)-g.end > own+g.step/10 {
			drop(last)
		}
		if g.first-g.start > own+g.step/10 {
			drop(0)
		}
		return 0
	}
	var have int64
	for i, step := range p.steps {
		if !math.IsNaN(samples[p.order[i]]) {
			have++
		}
		if i+1 < len(p.steps) && p.steps[i+1] == step {
			continue
		}
		want := g.samplesIn(step, own)
		if 10*have < 9*want {
			drop(step)
		} else if have < want {
			sums[step] *= float64(want) / float64(have)
			madeUp += 1 - float64(have)/float64(want)
			g.scaled++
		}
		have = 0
	}
	return madeUp
}

// samplesIn returns how many of the file's own rows a step should gather.
func (g *grid) samplesIn(step int32, own int64) int64 {
	from := g.at(step)
	to := g.at(step + 1)
	if g.source == nil {
		return (to - from) / own
	}
	return int64(g.source.rowFrom(time.Unix(0, to-g.early)) - g.source.rowFrom(time.Unix(0, from-g.early)))
}

// steady reports whether three in four of the first samples come a step after the last.
func (p *placement) steady(step time.Duration) bool {
	first := p.sorted[:min(len(p.sorted), sampleIntervals+1)]
	onTime := 0
	for i := 1; i < len(first); i++ {
		if (time.Duration(first[i]-first[i-1]) - step).Abs() <= step/5 {
			onTime++
		}
	}
	return 4*onTime >= 3*(len(first)-1)
}
