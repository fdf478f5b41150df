package series

import (
	"math"
	"slices"
	"strings"
	"time"
)

// A timetable counts samples by their day of the week and their time of day.
type timetable struct {
	full    *calendar // of every step
	steps   []int     // that have a sample, rising
	perDay  int       // steps
	sinceAM int       // steps from midnight to step 0
}

// findWeek returns the calendar of samples that keep to some days of the week, or
// to some hours of the day, or nil. The times rise, and are a whole number of
// steps apart on the zone's clocks.
func findWeek(times []int64, step time.Duration, zone *time.Location) *calendar {
	if day%step != 0 || step < time.Second {
		return nil
	}
	span := time.Duration(times[len(times)-1] - times[0])
	if span < 2*day || 10*len(times) > 9*int(span/step+1) {
		return nil
	}
	full := &calendar{zone: zone, origin: wallTime(time.Unix(0, times[0]), zone), step: step}
	table := timetable{full: full, perDay: int(day / step), sinceAM: int(timeOfDay(full.origin) / step)}
	for _, ns := range times {
		table.steps = append(table.steps, full.nearestStep(time.Unix(0, ns)))
	}
	slices.Sort(table.steps) // an hour may repeat
	table.steps = slices.Compact(table.steps)
	return table.calendar(table.openDays(), table.openHours())
}

// nearestStep is for steps of one length.
func (c *calendar) nearestStep(when time.Time) int {
	return int(wallTime(when, c.zone).Sub(c.origin).Round(c.step) / c.step)
}

// date counts days from that of step 0.
func (t timetable) date(step int) int { return (step + t.sinceAM) / t.perDay }

// slot counts steps from midnight.
func (t timetable) slot(step int) int { return (step + t.sinceAM) % t.perDay }

func (t timetable) weekday(date int) time.Weekday {
	return (t.full.origin.Weekday() + time.Weekday(date)) % 7
}

// dates returns those that have a sample.
func (t timetable) dates() []int {
	var dates []int
	for _, step := range t.steps {
		if len(dates) == 0 || dates[len(dates)-1] != t.date(step) {
			dates = append(dates, t.date(step))
		}
	}
	return dates
}

// openDays reports which days of the week have rows. A day is closed if at most
// a tenth of its dates have any, and lost samples would hardly explain that.
func (t timetable) openDays() []bool {
	const leastOpenDates, mostChance = 8, 0.01
	dates := t.dates()
	last := dates[len(dates)-1]
	var spanned, sampled, lately [7]int
	for date := range last + 1 {
		spanned[t.weekday(date)]++
	}
	for _, date := range dates {
		sampled[t.weekday(date)]++
		if date > last-3*7 {
			lately[t.weekday(date)]++
		}
	}
	everyDay := slices.Repeat([]bool{true}, 7)
	open := slices.Clone(everyDay)
	var closedDates, openDates, holidays int
	for weekday := range time.Weekday(7) {
		// Only a weekend is believed at first sight.
		seen := spanned[weekday] >= 2 || spanned[weekday] == 1 && (weekday >= time.Friday || weekday == time.Sunday)
		if seen && 10*sampled[weekday] <= spanned[weekday] && lately[weekday] < 2 {
			open[weekday] = false
			closedDates += spanned[weekday] - sampled[weekday]
		} else {
			openDates += spanned[weekday]
			holidays += spanned[weekday] - sampled[weekday]
		}
	}
	loss := float64(holidays+1) / float64(openDates+2)
	if openDates < leastOpenDates || math.Pow(loss, float64(closedDates)) > mostChance {
		return everyDay
	}
	return open
}

// openHours reports which steps of the day have rows. A day may close twice,
// for the night and for lunch, and for two hours or more in all.
func (t timetable) openHours() []bool {
	const leastDates, mostBreaks, leastClosed = 3, 2, 2 * time.Hour
	dates := len(t.dates())
	sampled := make([]int, t.perDay)
	for _, step := range t.steps {
		sampled[t.slot(step)]++
	}
	open := make([]bool, t.perDay)
	for slot := range open {
		open[slot] = 50*sampled[slot] > dates
	}
	var closed time.Duration
	breaks := 0
	for slot := range open {
		if open[slot] {
			continue
		}
		closed += t.full.step
		if open[(slot+1)%t.perDay] {
			breaks++
		}
	}
	if dates < leastDates || breaks == 0 || breaks > mostBreaks || closed < leastClosed {
		return slices.Repeat([]bool{true}, t.perDay)
	}
	return open
}

// calendar returns that of the open days and hours. It is nil if nothing is
// closed, if most open steps have no sample, or if over a fiftieth of the samples
// fall outside them.
func (t timetable) calendar(days, hours []bool) *calendar {
	if !slices.Contains(days, false) && !slices.Contains(hours, false) {
		return nil
	}
	closed := func(step int) bool { return !days[t.weekday(t.date(step))] || !hours[t.slot(step)] }
	kept := slices.DeleteFunc(slices.Clone(t.steps), closed)
	if 50*len(kept) < 49*len(t.steps) {
		return nil
	}
	first := kept[0]
	c := &calendar{zone: t.full.zone, origin: t.full.wall(first), step: t.full.step}
	for step := range 7 * t.perDay {
		if !closed(first + step) {
			c.open = append(c.open, step)
		}
	}
	for _, open := range days {
		if open {
			c.days++
		}
	}
	lastRow, _ := c.rowOf(kept[len(kept)-1] - first)
	if 2*len(kept) <= lastRow {
		return nil
	}
	return c
}

// from returns the same working week, with another of its rows as the first.
func (c *calendar) from(row int) *calendar {
	first := c.stepOf(row)
	moved := &calendar{zone: c.zone, origin: c.wall(first), step: c.step, days: c.days}
	for i := range c.open {
		moved.open = append(moved.open, c.stepOf(row+i)-first)
	}
	return moved
}

// closesDaily reports whether the calendar leaves out some hours of its days.
func (c *calendar) closesDaily() bool { return c.open != nil && len(c.open)/c.days < int(day/c.step) }

// openTimes words the days and the hours that have rows, if not all do.
func (c *calendar) openTimes() []string {
	days := make([]bool, 7)
	hours := make([]bool, day/c.step)
	for _, step := range c.open {
		wall := c.wall(step)
		days[wall.Weekday()] = true
		hours[timeOfDay(wall)/c.step] = true
	}
	weekday := func(i int) string { return time.Weekday(i).String() }
	clock := func(i int) string { return clockText(time.Duration(i)*c.step + timeOfDay(c.origin)%c.step) }
	return slices.DeleteFunc([]string{runsOf(days, weekday), runsOf(hours, clock)}, func(text string) bool { return text == "" })
}

// runsOf words the open stretches of a cycle. It is empty if all of it is open.
func runsOf(open []bool, name func(int) string) string {
	var runs []string
	n := len(open)
	for first := range open {
		if !open[first] || open[(first+n-1)%n] {
			continue
		}
		last := first
		for open[(last+1)%n] {
			last++
		}
		if last == first {
			runs = append(runs, name(first))
		} else {
			runs = append(runs, name(first)+" to "+name(last%n))
		}
	}
	return strings.Join(runs, " and ")
}

// keepWorkingWeek takes out the steps of the week at which the file never has
// a sample, so that the row after a Friday's is a Monday's.
func (t *Table) keepWorkingWeek() {
	if t.Start.IsZero() || day%t.Step != 0 {
		return
	}
	sampled := make([]bool, t.Len())
	for _, c := range t.Columns {
		for i, v := range c.Values {
			sampled[i] = sampled[i] || !math.IsNaN(v)
		}
	}
	if !slices.Contains(sampled, false) {
		return
	}
	var steps []int
	var times []int64
	for i := range sampled {
		if sampled[i] {
			steps = append(steps, i)
			times = append(times, t.Time(i).UnixNano())
		}
	}
	c := findWeek(times, t.Step, t.weekZone())
	if c == nil {
		return
	}

	// Rows at either end stay, though their cells are empty.
	c = c.from(min(c.rowFrom(t.Time(0)), 0))
	length := c.rowFrom(t.Time(t.Len() - 1).Add(time.Nanosecond))

	const leftOut = -1
	rows := make([]int, len(times))
	strays := 0
	firstStray := 0
	for i, ns := range times {
		row, open := c.rowOf(c.nearestStep(time.Unix(0, ns)))
		if open {
			rows[i] = row
			length = max(length, row+1)
			continue
		}
		rows[i] = leftOut
		if strays == 0 {
			firstStray = steps[i]
		}
		strays++
	}
	columns := slices.Clone(t.Columns)
	for j, column := range columns {
		values := slices.Repeat([]float64{math.NaN()}, length)
		for i, row := range rows {
			if row != leftOut && !math.IsNaN(column.Values[steps[i]]) {
				values[row] = column.Values[steps[i]]
			}
		}
		if math.IsNaN(mean(values)) { // this series lives in the hours that the others leave
			return
		}
		columns[j].Values = values
	}
	t.Columns = columns
	t.notef("The rows keep to %s, so other times are not steps; if their absent rows mean 0, give --gaps zero.", strings.Join(c.openTimes(), ", "))
	if strays > 0 {
		t.notef("Left out %s outside those times, first at %s; --gaps lost keeps every step.", count(strays, "row"), t.when(firstStray))
	}
	t.closedInDoubt = strays > 0 || c.closesDaily()
	t.follow(c)
}

// weekZone returns the zone in whose days the table's steps are counted.
func (t *Table) weekZone() *time.Location {
	switch {
	case t.calendar != nil:
		return t.calendar.zone
	case t.local == nil:
		return time.UTC
	case time.Hour%t.Step == 0:
		return t.local
	}
	_, offset := t.Start.In(t.local).Zone() // the steps take no notice of a clock change
	return fixedZone(time.Duration(offset) * time.Second)
}
