package series

import (
	"math"
	"slices"
	"time"
)

// A dayRule says which day of its month a row names: from 1 to 31, of which a
// shorter month takes its last, or one of the two below.
type dayRule int

const (
	lastDay      dayRule = 31
	firstWeekday dayRule = 32
	lastWeekday  dayRule = 33
)

// in returns the rule's day of a month, which may be past December.
func (r dayRule) in(year int, month time.Month) time.Time {
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	last := first.AddDate(0, 1, -1)
	switch r {
	case firstWeekday:
		return skipWeekend(first, day)
	case lastWeekday:
		return skipWeekend(last, -day)
	}
	return first.AddDate(0, 0, min(int(r), last.Day())-1)
}

func skipWeekend(date time.Time, direction time.Duration) time.Time {
	for date.Weekday() == time.Saturday || date.Weekday() == time.Sunday {
		date = date.Add(direction)
	}
	return date
}

func (r dayRule) endsMonth() bool { return r == lastWeekday || 28 <= r && r <= lastDay }

// monthSlack is how far a monthly row may be from its day, as when a reading
// waits for a weekend and a holiday to pass.
const monthSlack = 4 * day

// monthsIn returns the number of months that a length of time may be, or 0.
func monthsIn(length time.Duration) int {
	months := length.Round(Month)
	if (length - months).Abs() > max(3*day, months/60) {
		return 0
	}
	return int(months / Month)
}

// findMonths returns the calendar of rows that are whole months apart, or nil.
// Rows that come every 28 or 30 days are not: even steps fit them better.
func findMonths(times []int64, usual time.Duration, zone *time.Location) *calendar {
	months := monthsIn(usual)
	if months == 0 {
		return nil
	}
	walls := make([]time.Time, len(times))
	clocks := make([]time.Duration, len(times))
	var evenMiss float64
	for i, ns := range times {
		walls[i] = wallTime(time.Unix(0, ns), zone)
		clocks[i] = timeOfDay(walls[i])
		since := walls[i].Sub(walls[0])
		evenMiss += (since - since.Round(usual)).Abs().Hours()
	}
	slices.Sort(clocks)
	clock := clocks[len(clocks)/2]

	var best *calendar
	bestMiss := math.Inf(1)
	for rule := lastWeekday; rule > 0; rule-- { // so that of equal rules the plainest is the last
		c := &calendar{zone: zone, step: time.Duration(months) * Month, months: months, dayRule: rule}
		c.origin = rule.nearest(walls[0]).Add(clock)
		miss, fits := c.miss(walls)
		// The 30th of June and of September are the ends of their months.
		endsAlready := best != nil && best.dayRule == lastDay && miss == bestMiss
		if fits && miss <= min(bestMiss, evenMiss) && !endsAlready {
			best = c
			bestMiss = miss
		}
	}
	return best
}

// nearest returns the rule's day that is closest to a wall time.
func (r dayRule) nearest(wall time.Time) time.Time {
	best := r.in(wall.Year(), wall.Month())
	for _, month := range []time.Month{wall.Month() - 1, wall.Month() + 1} {
		other := r.in(wall.Year(), month)
		if other.Sub(wall).Abs() < best.Sub(wall).Abs() {
			best = other
		}
	}
	return best
}

// miss returns the hours by which wall times miss their steps in all, and
// whether nine in ten are within monthSlack.
func (c *calendar) miss(walls []time.Time) (hours float64, fits bool) {
	far := 0
	for _, wall := range walls {
		step := int(wall.Sub(c.origin).Round(c.step) / c.step)
		off := wall.Sub(c.wall(step)).Abs()
		hours += off.Hours()
		if off > monthSlack {
			far++
		}
	}
	return hours, 10*far <= len(walls)
}

// leastHalfMonths is how many rows must come twice a month to tell them from rows every 14 or 15 days.
const leastHalfMonths = 8

// twiceAMonth reports whether nine in ten rows are on the same day of the next month as the
// row before last, as on the 1st and the 15th, or the 15th and the last day.
func twiceAMonth(times []int64, zone *time.Location) bool {
	date := func(i int) time.Time { return wallTime(time.Unix(0, times[i]), zone) }
	endsMonth := func(at time.Time) bool { return at.Add(day).Day() == 1 }
	alike := 0
	for i := 2; i < len(times); i++ {
		earlier := date(i - 2)
		later := date(i)
		sameDay := earlier.Day() == later.Day() || endsMonth(earlier) && endsMonth(later)
		if sameDay && monthsIn(later.Sub(earlier)) == 1 {
			alike++
		}
	}
	return len(times) >= leastHalfMonths && 10*alike >= 9*(len(times)-2)
}
