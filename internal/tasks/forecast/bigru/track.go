package bigru

import (
	"math"
	"slices"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A track is one column, with running summaries that windows look up. Each
// summary's element depends only on rows that are known when it is used.
type track struct {
	measured     []float64 // with gaps
	x            []float64 // with gaps held
	first        int       // the first row that is known
	forgotten    int       // how many rows before it were known too, and have been dropped
	train        int
	horizon      int // how far the profiles go beyond the last row
	season, hour int // in rows; 0 if there is no such period
	long         int // rows in a week of seasons
	column       int

	smooth        []float64 // x averaged with two rows on either side
	day, week     []float64 // smooth at the same time of earlier days, and of earlier weeks
	level         []float64 // x averaged over the last few hundred rows
	restless      []float64 // the size of recent changes
	surprise      []float64 // each row's change beside those, from -1 to 1
	company       []float64 // the mean surprise of the client's other columns
	firstNegative int
}

// reach is how many rows smooth looks ahead, and so how much less than a season
// ahead the seasonal summaries can be used.
const reach = 2

// The least weight of the newest value in each running mean.
const levelWeight, restlessWeight, dayWeight, weekWeight = 0.005, 0.1, 0.15, 0.25

func newTracks(c *forecast.Client, horizon int) []*track {
	tracks := make([]*track, len(c.Columns))
	together := make([]float64, c.Rows())
	for i, column := range c.Columns {
		tracks[i] = newTrack(c, column, horizon)
		tracks[i].column = i
		for t, surprise := range tracks[i].surprise {
			together[t] += surprise
		}
	}
	for _, k := range tracks {
		for t := range together {
			k.company[t] = (together[t] - k.surprise[t]) / float64(max(len(tracks)-1, 1))
		}
	}
	return tracks
}

func newTrack(c *forecast.Client, column forecast.Column, horizon int) *track {
	k := emptyTrack(c, horizon)
	k.derive(column.Values, 0)
	k.company = make([]float64, len(k.x))
	return k
}

func emptyTrack(c *forecast.Client, horizon int) *track {
	k := &track{train: c.Train, season: c.Season(), long: c.Seasons().Long, horizon: horizon, firstNegative: math.MaxInt}
	if time.Hour%c.Step == 0 {
		k.hour = int(time.Hour / c.Step)
	}
	return k
}

// derive brings the summaries, but for company, up to date with values that are new or have changed from a row on.
func (k *track) derive(measured []float64, from int) {
	n := len(measured)
	k.measured = measured
	if k.first >= from {
		k.first = from
		for k.first < n && math.IsNaN(measured[k.first]) {
			k.first++
		}
	}
	if k.firstNegative >= from {
		k.firstNegative = math.MaxInt
		if i := slices.IndexFunc(measured[from:], func(x float64) bool { return x < 0 }); i >= 0 {
			k.firstNegative = from + i
		}
	}
	for _, summary := range [...]*[]float64{&k.x, &k.level, &k.restless, &k.surprise} {
		*summary = k.extended((*summary)[:from], n)
	}
	copy(k.x[from:], measured[from:])
	for t := max(from, k.first); t < n; t++ {
		before := max(t-1, k.first)
		if math.IsNaN(k.x[t]) {
			k.x[t] = k.x[before]
		}
		seen := float64(t - k.first + k.forgotten + 1)
		k.level[t] = detmath.Lerp(k.level[before], k.x[t], max(levelWeight, 1/seen))
		k.restless[t], k.surprise[t] = afterChange(k.restless[before], k.x[t]-k.x[before], seen)
	}

	from = max(from-reach, 0)
	k.smooth = k.extended(k.smooth[:from], n)
	for t := max(from, k.first); t < n; t++ {
		at := func(offset int) float64 { return k.x[min(max(t+offset, k.first), n-1)] }
		k.smooth[t] = (at(-2) + at(2) + float64(2*(at(-1)+at(1))) + float64(3*at(0))) / 9
	}
	k.day = k.average(k.day, from, k.season, dayWeight)
	k.week = k.average(k.week, from, k.long, weekWeight)
}

// afterChange returns how restless a series is after a change in the last of so many rows, and that change's surprise.
func afterChange(restless, change, rows float64) (_, surprise float64) {
	if change != 0 {
		surprise = change / (math.Abs(change) + float64(2*restless))
	}
	return detmath.Lerp(restless, math.Abs(change), max(restlessWeight, 1/rows)), surprise
}

// extended returns a summary with zeros added, up to a length. One that is growing gets room to spare,
// and each column a different amount, so that they are not all copied at the same row.
func (k *track) extended(summary []float64, length int) []float64 {
	kept := len(summary)
	if length > cap(summary) {
		spare := min(kept, 1) * (length/8 + 16*(k.column+1))
		return append(make([]float64, 0, length+spare), summary...)[:length]
	}
	summary = summary[:length]
	clear(summary[kept:])
	return summary
}

// average returns a profile of running means of smooth at one phase of a period, given the first row of smooth that has changed.
func (k *track) average(profile []float64, from, period int, weight float64) []float64 {
	kept := min(len(profile), from+period)
	if period == 0 { // it is all zeros
		kept = len(profile)
	}
	profile = k.extended(profile[:kept], len(k.x)+k.horizon)
	if period == 0 {
		return profile
	}
	for t := max(kept, k.first+period); t < min(len(profile), len(k.x)+period); t++ {
		profile[t] = detmath.Lerp(profile[t-period], k.smooth[t-period], max(weight, 1/float64((t-k.first+k.forgotten)/period)))
	}
	return profile
}

// forget drops the oldest rows.
func (k *track) forget(rows int) {
	for _, summary := range [...]*[]float64{&k.x, &k.smooth, &k.day, &k.week, &k.level, &k.restless, &k.surprise, &k.company} {
		*summary = (*summary)[rows:]
	}
	k.forgotten += max(rows-k.first, 0)
	k.first = max(k.first-rows, 0)
	if k.firstNegative != math.MaxInt {
		k.firstNegative -= rows
	}
}

// periods returns how many whole periods before a window have all of it, and
// its target too, in rows that are known.
func (k *track) periods(w window, length, period int) int {
	if period < w.ahead+reach {
		return 0
	}
	return max(w.last+1-length-k.first, 0) / period
}
