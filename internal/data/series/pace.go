package series

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A pace is how rows follow each other.
type pace struct {
	step     time.Duration // the usual time between them; 0 if there is only one
	calendar *calendar     // nil if that time is always the same
	noLead   bool          // no row belongs to a step that starts after it
}

func paceOf(c *calendar) pace { return pace{step: c.step, calendar: c} }

func (p pace) String() string {
	if p.calendar == nil {
		return p.step.String()
	}
	return p.calendar.String()
}

// findPace returns that of the file's own rows: even steps, months, or steps on
// the local clock.
func (t *Table) findPace(placements []*placement, found contents, o Options) pace {
	if t.format1 {
		return pace{step: usualStep(placements)}
	}
	even := pace{step: cmp.Or(sparseStep(placements, o.Gaps == GapsZero), usualStep(placements))}
	if !found.dated || !feelsClockChange(even.step) && monthsIn(even.step) == 0 {
		return even
	}
	times := firstTimes(placements)
	if t.local == nil && !found.wall && even.step > day-time.Hour {
		t.local = zoneOfMidnights(times)
	}
	zone := cmp.Or(t.local, time.UTC)
	// Months may be UTC's although another zone is given.
	for _, zone := range []*time.Location{zone, time.UTC} {
		// Where many months are missing, the usual step is longer than the true one.
		c := cmp.Or(findMonths(times, even.step, zone), findMonths(times, shortestInterval(times), zone))
		if c != nil && (zone == time.UTC || followsClocks(times, day, zone, found.wall)) {
			return paceOf(c)
		}
	}
	if even.step > day && even.step < week && even.step%day == 0 && o.allowsWorkingWeek() && findWeek(times, day, zone) != nil {
		even.step = day // such as Mondays, Wednesdays and Fridays
	}
	if !feelsClockChange(even.step) || !changesClocks(zone, times[0]) || !followsClocks(times, even.step, zone, found.wall) {
		return even
	}
	return paceOf(&calendar{zone: zone, origin: wallTime(time.Unix(0, times[0]), zone), step: even.step})
}

// firstTimes returns the distinct times, rising, that may set the step.
func firstTimes(placements []*placement) []int64 {
	times := allTimes(placements)
	return times[:min(len(times), sampleIntervals+1)]
}

func shortestInterval(times []int64) time.Duration {
	shortest := time.Duration(math.MaxInt64)
	for i := 1; i < len(times); i++ {
		shortest = min(shortest, time.Duration(times[i]-times[i-1]))
	}
	return shortest
}

func allTimes(placements []*placement) []int64 {
	var times []int64
	for _, p := range placements {
		times = append(times, p.sorted...)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// feelsClockChange reports whether a step is a whole number of days, or a part
// of a day that a change of one hour would put out of step with it.
func feelsClockChange(step time.Duration) bool {
	return step > time.Hour && (step%day == 0 || day%step == 0)
}

// followsClocks reports whether rows keep their local time of day when the clocks
// change. If they span no change, they do if they were written in local time or
// are on its round hours.
func followsClocks(times []int64, step time.Duration, zone *time.Location, wall bool) bool {
	period := min(step, day)
	var localMiss, evenMiss time.Duration
	for i := 1; i < len(times); i++ {
		before := time.Unix(0, times[i-1])
		after := time.Unix(0, times[i])
		elapsed := after.Sub(before)
		shown := wallTime(after, zone).Sub(wallTime(before, zone))
		evenMiss += (elapsed - elapsed.Round(period)).Abs()
		localMiss += (shown - shown.Round(period)).Abs()
	}
	if localMiss != evenMiss {
		return localMiss < evenMiss
	}
	first := time.Unix(0, times[0]).UTC()
	return wall || timeOfDay(wallTime(first, zone))%period == 0 || timeOfDay(first)%period != 0
}

// resampledPace returns the steps of an --interval. They are months if the file's
// are, and in a known zone they are local days, or parts of them, from midnight.
func (t *Table) resampledPace(own pace, first int64, found contents, interval time.Duration) pace {
	if own.calendar != nil && own.calendar.months > 0 {
		months := monthsIn(interval)
		if months > 0 && months%own.calendar.months == 0 {
			c := *own.calendar
			c.months = months
			c.step = time.Duration(months) * Month
			if !c.dayRule.endsMonth() || months == own.calendar.months {
				return paceOf(&c)
			}
			// A longer step is named by its start, and gathers the months that end within it.
			c.dayRule = 1
			c.origin = c.dayRule.in(c.origin.Year(), c.origin.Month()-time.Month(own.calendar.months-1))
			return pace{step: c.step, calendar: &c, noLead: true}
		}
	}
	if t.format1 || !found.dated || t.local == nil || !feelsClockChange(interval) || t.zone == nil && !changesClocks(t.local, first) {
		return pace{step: interval}
	}
	origin := wallTime(time.Unix(0, first), t.local)
	if own.step < day && own.step < interval {
		origin = origin.Add(own.step / 2).Truncate(min(interval, day))
	}
	return paceOf(&calendar{zone: t.local, origin: origin, step: interval})
}

// sourceCalendar returns the calendar of the file's own rows, with their working
// week, or nil if they are evenly spaced. It says how many rows a sum should have.
func (t *Table) sourceCalendar(placements []*placement, own pace, o Options) *calendar {
	if !o.allowsWorkingWeek() {
		return own.calendar
	}
	return cmp.Or(findWeek(allTimes(placements), own.step, cmp.Or(t.local, time.UTC)), own.calendar)
}
