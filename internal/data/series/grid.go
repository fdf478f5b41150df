package series

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// ErrOneTime is the fault of a file that Options.Interval would make readable.
var ErrOneTime = errors.New("there is only one time, so the step is not known; give more rows, or --interval")

// A placement says where the samples of a track go on the grid.
type placement struct {
	order  []int32 // the samples by time, in file order where times are equal
	sorted []int64 // their times
	steps  []int32 // their steps, which never fall
}

func newPlacement(times []int64) *placement {
	p := &placement{order: make([]int32, len(times)), sorted: times}
	for i := range p.order {
		p.order[i] = int32(i)
	}
	if !slices.IsSorted(times) {
		slices.SortFunc(p.order, func(a, b int32) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
		p.sorted = make([]int64, len(times))
		for i, sample := range p.order {
			p.sorted[i] = times[sample]
		}
	}
	return p
}

// A grid is the steps start, start+step, and so on, in nanoseconds, or those of a calendar.
type grid struct {
	start, step int64
	times       []int64   // of a calendar's steps, to beyond the last sample; nil if they are even
	source      *calendar // of the file's own rows, if they are resampled and not evenly spaced
	first, end  int64     // the times of the first and the last sample
	own         int64     // the file's step, or 0
	upsampled   bool      // the steps are shorter than the file's own
	// early is how long before its step a sample may come: half the file's own
	// interval. So a sample goes to the nearest step, and on a coarser grid to
	// the step whose span holds it.
	early  int64
	length int

	screen          screen
	scaled, partial int // sums over steps that lacked a few samples, and too many
	filled          int // steps that --gaps gave a value
}

// place gives each sample its step, from its own time and those before it only.
func (g *grid) place(p *placement) {
	p.steps = make([]int32, len(p.sorted))
	for i, ns := range p.sorted {
		step := g.nearest(ns)
		if i > 0 {
			// Samples that fall halfway between steps would flip from one side to
			// the other with the least jitter, so they keep the pace of the last.
			last := int64(p.steps[i-1])
			since := ns - p.sorted[i-1]
			if 2*since > g.step && 2*g.early >= g.step-1 && g.nearest(ns-g.step/10) <= last+1 && last+1 <= g.nearest(ns+g.step/10) {
				step = last + 1
			}
			step = max(step, last)
		}
		p.steps[i] = int32(step)
	}
	g.length = max(g.length, int(p.steps[len(p.steps)-1])+1)
}

// at returns the time of a step.
func (g *grid) at(step int32) int64 {
	if g.times != nil {
		return g.times[step]
	}
	return g.start + int64(step)*g.step
}

func (g *grid) nearest(ns int64) int64 {
	if g.times != nil {
		after, _ := slices.BinarySearch(g.times, ns+g.early+1)
		return int64(max(after-1, 0))
	}
	since := ns - g.start
	if since%g.step >= g.step-g.early {
		return since/g.step + 1
	}
	return since / g.step
}

// spread puts samples on the grid, combining those that share a step.
func (p *placement) spread(samples []float64, combine string, dst []float64) {
	for i := range dst {
		dst[i] = math.NaN()
	}
	n := 0.0 // samples on the current step
	for i, sample := range p.order {
		v := samples[sample]
		at := &dst[p.steps[i]]
		switch n++; {
		case math.IsNaN(v):
			n--
		case math.IsNaN(*at) || combine == "last":
			*at = v
			n = 1
		case combine == "sum":
			*at += v
		case combine == "max":
			*at = max(*at, v)
		default:
			*at += (v - *at) / n // a running mean, exact when the samples are equal
		}
	}
}

// fill lays out the grid and puts the picks on it.
func (t *Table) fill(picks []pick, found contents, o Options) error {
	placed := map[*track]*placement{}
	var placements []*placement
	parts := 0
	unsorted := false
	for _, pick := range picks {
		parts += len(pick.parts)
		for _, s := range pick.parts {
			if placed[s.track] == nil {
				placed[s.track] = newPlacement(s.track.times)
				placements = append(placements, placed[s.track])
				unsorted = unsorted || !slices.IsSorted(s.track.times)
			}
		}
	}
	own := t.findPace(placements, found, o)
	if !t.format1 && found.dated && o.Interval == 0 && own.step > week && twiceAMonth(firstTimes(placements), cmp.Or(t.local, time.UTC)) {
		return t.errorf("the rows come twice a month, and even steps would give them wrong dates; " +
			"take them in order, without their dates, with --time-column none --interval 15d, or keep one row a month")
	}
	if o.fillsBeforeResampling(own.step) {
		return t.fillThenResample(picks, found, o)
	}
	g, err := t.layOut(placements, parts, own, found, o)
	if err != nil {
		return err
	}
	if unsorted {
		t.notef("The rows were not in time order, and were sorted.")
	}
	t.notePlacement(g, placements, o)
	// The last sample of a step hides no glitch, and is how a cumulative counter is read.
	g.screen = screen{off: t.format1 || o.Combine == "last", dated: found.dated}
	if err := t.addColumns(g, picks, placed, o); err != nil {
		return err
	}
	if o.allowsWorkingWeek() && (!g.upsampled || t.Step == day) {
		t.keepWorkingWeek()
	}
	t.fillGaps(g, o.Gaps)
	t.noteGaps()
	return nil
}

// addColumns makes a column of each pick that has samples.
func (t *Table) addColumns(g *grid, picks []pick, placed map[*track]*placement, o Options) error {
	var empty []string
	for _, pick := range picks {
		column, err := g.column(pick, placed, o)
		switch {
		case err != nil:
			return err
		case !math.IsNaN(column.Mean):
			t.Columns = append(t.Columns, column)
		case pick.asked:
			return t.errorf("%s has no samples%s", quote(pick.name), g.whyEmpty())
		default:
			empty = append(empty, pick.name)
		}
	}
	if len(t.Columns) == 0 {
		return t.errorf("there are no samples in %s%s", list(empty), g.whyEmpty())
	}
	if len(empty) > 0 {
		t.notef("Left out for having no samples: %s.", list(empty))
	}
	t.Notes = append(t.Notes, g.screen.allNotes()...)
	if g.scaled > 0 {
		t.notef("Scaled up %s for lacking samples, by a ninth at most.", count(g.scaled, "sum"))
	}
	if g.partial > 0 {
		t.notef("Took as missing %s that the file covers only in part.", count(g.partial, "summed step"))
	}
	return nil
}

func (g *grid) whyEmpty() string {
	if g.partial == 0 {
		return ""
	}
	return ", since every sum lacks some of its rows; give a shorter --interval, or say what an absent row means with --gaps zero|hold"
}

// layOut starts a grid at the earliest time, and places every track on it.
func (t *Table) layOut(placements []*placement, signals int, own pace, found contents, o Options) (*grid, error) {
	g := &grid{first: math.MaxInt64, end: math.MinInt64}
	for _, p := range placements {
		g.first = min(g.first, p.sorted[0])
		g.end = max(g.end, p.sorted[len(p.sorted)-1])
	}
	steps := own
	if o.Interval != 0 && o.Interval != own.step {
		steps = t.resampledPace(own, g.first, found, o.Interval)
	}
	if steps.step == 0 {
		return nil, fmt.Errorf("%s: %w", t.Name, ErrOneTime)
	}
	t.Step = steps.step
	t.FileStep = own.step
	g.start = g.first
	g.step = int64(t.Step)
	g.early = int64(min(cmp.Or(own.step, t.Step), t.Step) / 2)
	if steps.noLead {
		g.early = 0
	}
	g.own = int64(own.step)
	g.upsampled = t.Step < own.step
	if found.dated {
		t.Start = time.Unix(0, g.start).UTC()
	}
	if n := g.nearest(g.end) + 1; n > maxRows || n*int64(signals) > int64(t.maxValues) {
		span := time.Duration(g.end - g.start).String()
		if found.dated {
			span = t.when(0) + " to " + time.Unix(0, g.end).UTC().Format(time.RFC3339)
		}
		return nil, t.errorf("the times span %s, which is %d steps of %v for %d series, past the limit of %d steps or %d values; correct any stray time, or give a longer --interval or fewer --columns",
			span, n, t.Step, signals, maxRows, t.maxValues)
	}
	if steps.calendar != nil {
		t.follow(steps.calendar)
		g.follow(steps.calendar)
	}
	for _, p := range placements {
		g.place(p)
	}
	if own.step == 0 || own.step == t.Step {
		return g, nil
	}
	if t.summed && found.dated && !g.upsampled {
		g.source = t.sourceCalendar(placements, own, o)
	}
	t.notef("Resampled from the file's step of %v to %v.", own, steps)
	return g, nil
}

// follow makes a calendar's steps the grid's.
func (g *grid) follow(c *calendar) {
	g.start = c.at(0).UnixNano()
	g.times = []int64{g.start}
	for g.times[len(g.times)-1] <= g.end+g.early {
		next := c.at(len(g.times))
		if next.After(time.Unix(0, math.MaxInt64)) {
			g.times = append(g.times, math.MaxInt64)
			return
		}
		g.times = append(g.times, next.UnixNano())
	}
}

// mean skips NaN, and is NaN if nothing is left.
func mean(values []float64) float64 {
	sum := 0.0
	n := 0.0
	for _, v := range values {
		if !math.IsNaN(v) {
			sum += v
			n++
		}
	}
	return sum / n
}

// notePlacement tells the user which rows were moved or merged.
func (t *Table) notePlacement(g *grid, placements []*placement, o Options) {
	moved := 0
	merged := 0
	firstMerged := g.length
	var furthest time.Duration
	rows := 0
	crowded := 0
	for _, p := range placements {
		rows += len(p.steps)
		for i, step := range p.steps {
			if i > 0 && step == p.steps[i-1] {
				if p.sorted[i] != p.sorted[i-1] {
					crowded++
				}
				merged++
				firstMerged = min(firstMerged, int(step))
			} else if off := time.Duration(p.sorted[i] - g.at(step)).Abs(); off > 0 {
				moved++
				furthest = max(furthest, off)
			}
		}
	}
	t.stepInDoubt = o.Interval == 0 && crowded > fewAbsent && float64(crowded) > absentCounts*float64(rows)
	if moved > 0 {
		t.notef("Moved %s onto the %s, by at most %v.", count(moved, "row"), t.gridName(), furthest)
	}
	if merged > 0 {
		t.notef("Merged %s into others on the same step, first at %s, taking the %s (see --combine).",
			count(merged, "row"), t.when(firstMerged), cmp.Or(o.Combine, "mean"))
	}
}

func (t *Table) gridName() string {
	if t.Even() {
		return t.StepName() + " grid"
	}
	return "steps of " + t.StepName()
}
