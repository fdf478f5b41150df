package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/eval/report"
)

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A span is the least and the greatest of some figures. The zero span has none.
type span struct {
	Low, High float64
	any       bool
}

func (s *span) add(figures ...float64) {
	for _, x := range figures {
		if !finite(x) {
			continue
		}
		if !s.any {
			*s = span{Low: x, High: x, any: true}
		}
		s.Low = min(s.Low, x)
		s.High = max(s.High, x)
	}
}

// share returns how far along the span a figure is.
func (s span) share(x float64) float64 { return (x/2 - s.Low/2) / (s.High/2 - s.Low/2) }

// A ruler is an axis that has been fitted to its figures.
type ruler struct {
	span
	Ticks []tick
}

type tick struct {
	At    float64 // the share of the way along
	Label string
}

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

var timeSteps = []float64{1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 4 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day}

// roundStep returns the least of 1, 2, 5, 10, 20... and their tenths that is no less than a step.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

func tickStep(s report.Scale, least float64) float64 {
	if s != report.Elapsed && s != report.Clock || least < 1 {
		return roundStep(least)
	}
	for _, step := range timeSteps {
		if step >= least {
			return step
		}
	}
	return day * roundStep(least/day)
}

// fitAxis returns a ruler with round ticks, about so many steps apart at most. A padded one ends on ticks.
func fitAxis(a report.Axis, s span, steps int, padded bool) ruler {
	if a.FromZero || !s.any {
		s.add(0)
	}
	const largest, smallest = 1e300, 1e-300 // so that no step overflows or vanishes
	s.Low = max(-largest, min(s.Low, largest))
	s.High = max(-largest, min(s.High, largest))
	if size := max(math.Abs(s.Low), math.Abs(s.High)); size < smallest {
		s.Low = 0
		s.High = 1
	} else if s.High-s.Low <= size*1e-12 {
		room := size / 10
		if a.Scale == report.Clock {
			room = max(minute, size*1e-9)
		}
		s.Low -= room
		s.High += room
	}
	step := tickStep(a.Scale, (s.High-s.Low)/float64(steps))
	first := math.Ceil(s.Low/step - 1e-9)
	last := math.Floor(s.High/step + 1e-9)
	if padded {
		first = math.Floor(s.Low/step + 1e-9)
		last = math.Ceil(s.High/step - 1e-9)
		s.add(first*step, last*step)
	}
	r := ruler{span: s}
	for i := range int(last-first) + 1 {
		value := (first + float64(i)) * step
		r.Ticks = append(r.Ticks, tick{At: s.share(value), Label: tickLabel(a.Scale, value, step, max(-s.Low, s.High))})
	}
	return r
}

// tickLabel writes a tick with the digits that its step needs, in a unit that suits the largest.
func tickLabel(s report.Scale, value, step, largest float64) string {
	in := func(unit float64, suffix string) string {
		decimals := max(0, int(math.Ceil(-math.Log10(step/unit)-1e-9)))
		return strings.Replace(strconv.FormatFloat(value/unit, 'f', decimals, 64), "-", "−", 1) + suffix
	}
	switch {
	case s == report.Clock:
		return clockLabel(value, step)
	case s == report.Share:
		return in(0.01, "%")
	case value == 0:
		return "0"
	case s == report.Elapsed && step >= day:
		return in(day, " d")
	case s == report.Elapsed && step >= hour:
		return in(hour, " h")
	case s == report.Elapsed && step >= minute:
		return in(minute, " min")
	case s == report.Elapsed:
		return in(1, " s")
	case largest >= 1e15 || largest < 1e-4:
		power := math.Floor(math.Log10(largest))
		return in(math.Pow(10, power), fmt.Sprintf("e%.0f", power))
	case largest >= 1e4:
		thousands := int(math.Log10(largest)+1e-9) / 3
		return in(math.Pow10(3*thousands), " kMGTP"[thousands:thousands+1])
	}
	return in(1, "")
}

func clockLabel(seconds, step float64) string {
	at := time.UnixMilli(int64(math.Round(1000 * seconds))).UTC()
	switch {
	case step >= 50*day:
		return at.Format("Jan 2006")
	case math.Mod(seconds, day) == 0:
		return at.Format("2 Jan")
	case step >= minute:
		return at.Format("15:04")
	}
	return at.Format("15:04:05.999")
}

// axisTitle is the axis's own, with the date that a Clock's ticks may leave out.
func axisTitle(a report.Axis, s span) string {
	if a.Scale != report.Clock {
		return a.Title
	}
	return strings.TrimPrefix(a.Title+time.Unix(int64(s.Low), 0).UTC().Format(", from 2 January 2006, in UTC"), ", ")
}
