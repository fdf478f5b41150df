package series

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// Month is the mean length of a month, which is the Step of monthly rows.
	Month = 1461 * day / 48
)

// A calendar gives the times of rows that are not evenly spaced. It counts steps
// on the clocks of a zone, in months or in a fixed length, and may leave out
// the same steps of every week.
type calendar struct {
	zone   *time.Location
	origin time.Time     // what the zone's clocks show at step 0, written as UTC
	step   time.Duration // on those clocks; the mean, if the steps are months

	months  int // in a step, or 0
	dayRule dayRule

	open []int // the steps of the first week that are rows, from 0; nil if all are
	days int   // in a week that have rows, if some steps are left out
}

// wall returns what the clocks show at a step.
func (c *calendar) wall(step int) time.Time {
	if c.months > 0 {
		date := c.dayRule.in(c.origin.Year(), c.origin.Month()+time.Month(step*c.months))
		return date.Add(timeOfDay(c.origin))
	}
	if c.step%day == 0 { // which may go further than a Duration does
		return c.origin.AddDate(0, 0, step*int(c.step/day))
	}
	return c.origin.Add(time.Duration(step) * c.step)
}

// at returns the time of a step.
func (c *calendar) at(step int) time.Time {
	early, _ := inZone(c.wall(step), c.zone)
	return early.In(c.zone)
}

// stepOf returns the step of a row, which may be before the first or after the last.
func (c *calendar) stepOf(row int) int {
	if c.open == nil {
		return row
	}
	weeks := floorDiv(row, len(c.open))
	return weeks*int(week/c.step) + c.open[row-weeks*len(c.open)]
}

// rowOf returns the first row at or after a step, and whether it is at that step.
func (c *calendar) rowOf(step int) (row int, open bool) {
	if c.open == nil {
		return step, true
	}
	stepsInWeek := int(week / c.step)
	weeks := floorDiv(step, stepsInWeek)
	row, open = slices.BinarySearch(c.open, step-weeks*stepsInWeek)
	return weeks*len(c.open) + row, open
}

// rowFrom returns the first row at or after a time.
func (c *calendar) rowFrom(when time.Time) int {
	step := int(wallTime(when, c.zone).Sub(c.origin) / c.step)
	for c.at(step).Before(when) {
		step++
	}
	for !c.at(step - 1).Before(when) {
		step--
	}
	row, _ := c.rowOf(step)
	return row
}

// span returns how long the period of a row is.
func (c *calendar) span(row int) time.Duration {
	step := c.stepOf(row)
	if c.months == 0 {
		return c.at(step + 1).Sub(c.at(step))
	}
	// A row stands for whole months, whichever of their days it names.
	named := c.wall(step)
	first := named.Month()
	if c.dayRule.endsMonth() {
		first -= time.Month(c.months - 1)
	}
	start := time.Date(named.Year(), first, 1, 0, 0, 0, 0, c.zone)
	return start.AddDate(0, c.months, 0).Sub(start)
}

// String words the step, as in "1 month" or "1 day, Monday to Friday".
func (c *calendar) String() string {
	var parts []string
	switch {
	case c.months > 0 && c.months%12 == 0:
		parts = append(parts, count(c.months/12, "year"))
	case c.months > 0:
		parts = append(parts, count(c.months, "month"))
	case c.step%week == 0:
		parts = append(parts, count(int(c.step/week), "week"))
	case c.step%day == 0:
		parts = append(parts, count(int(c.step/day), "day"))
	default:
		parts = append(parts, c.step.String())
	}
	if c.open != nil {
		parts = append(parts, c.openTimes()...)
	}
	if c.zone != time.UTC {
		parts = append(parts, "in local time")
	}
	return strings.Join(parts, ", ")
}

// Time is the time of row i, which may lie past the last. It is in the rows' zone
// if they follow that zone's clocks, and otherwise in UTC.
func (t *Table) Time(i int) time.Time {
	i = t.uncut(i)
	if t.calendar == nil {
		return t.Start.Add(time.Duration(i) * t.Step)
	}
	return t.calendar.at(t.calendar.stepOf(i))
}

// Span is how long the period of row i is: 29 days for a leap February, 23 hours
// for the day on which the clocks go forward, and one day for a Friday that is
// followed by a Monday.
func (t *Table) Span(i int) time.Duration {
	if t.calendar == nil {
		return t.Step
	}
	return t.calendar.span(t.uncut(i))
}

// Row returns the first row at or after a time, and whether it is at that time.
// The row may lie before the first or past the last.
func (t *Table) Row(when time.Time) (row int, exact bool) {
	if t.calendar == nil {
		row = -floorDiv(int(t.Start.Sub(when)), int(t.Step))
	} else {
		row = t.calendar.rowFrom(when)
	}
	row = t.afterCuts(row)
	return row, t.Time(row).Equal(when)
}

// Zone is the one whose days the rows belong to: that of --time-zone, or the one that their offsets show, or UTC.
func (t *Table) Zone() *time.Location {
	if t.local == nil && t.calendar != nil {
		return t.calendar.zone
	}
	return cmp.Or(t.local, time.UTC)
}

// Even reports whether Start and Step alone give the time of every row.
func (t *Table) Even() bool { return t.calendar == nil }

// StepName words the time between rows: "5m0s", "3 months" or "1 day, Monday to Friday".
func (t *Table) StepName() string {
	if t.calendar == nil {
		return t.Step.String()
	}
	return t.calendar.String()
}

// HasStep reports whether the rows are a given time apart. Any length that
// their months may have will do.
func (t *Table) HasStep(step time.Duration) bool {
	if t.calendar != nil && t.calendar.months > 0 {
		return monthsIn(step) == t.calendar.months
	}
	return step == t.Step
}

// Cycles are the rows in the periods with which a series may repeat. Each is 0
// where Step alone says all that there is to say.
type Cycles struct {
	Day  int // of a working week or of business hours
	Week int // likewise
	Year int // of rows that are months, quarters or half years
}

// Cycles returns those of the table's calendar.
func (t *Table) Cycles() Cycles {
	c := t.calendar
	switch {
	case c == nil:
		return Cycles{}
	case c.open != nil:
		return Cycles{Day: len(c.open) / c.days, Week: len(c.open)}
	case c.months > 0 && 12%c.months == 0:
		return Cycles{Year: 12 / c.months}
	}
	return Cycles{}
}

// follow makes a calendar the table's.
func (t *Table) follow(c *calendar) {
	t.calendar = c
	t.Step = c.step
	t.Start = c.at(0).UTC()
}

func floorDiv(a, b int) int {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// timeOfDay returns the time since midnight of a wall time.
func timeOfDay(wall time.Time) time.Duration { return wall.Sub(wall.Truncate(day)) }

func clockText(sinceMidnight time.Duration) string {
	return fmt.Sprintf("%02d:%02d", int(sinceMidnight/time.Hour), int(sinceMidnight%time.Hour/time.Minute))
}
