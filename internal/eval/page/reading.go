package page

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/eval/report"
)

// A reading is what a chart's series are at one place. The style sheet shows the one under the pointer.
type reading struct {
	At, Width float64 // its place, and the stretch in which it is the nearest, as shares of the axis
	Label     string
	Values    []seriesValue
}

type seriesValue struct{ Name, Class, Value string }

// These bound the size of a page.
const (
	evenReadings = 48
	mostRead     = 12 // series
)

// read takes a chart's readings.
func (v *chartView) read() (readings []reading) {
	drawn := slices.Clone(v.Series)
	slices.Reverse(drawn)
	drawn = drawn[:min(len(drawn), mostRead)]
	for _, x := range readingPlaces(drawn) {
		r := reading{At: max(0, min(v.X.share(x), 1)), Label: valueLabel(v.source.X.Scale, x, v.X.span)}
		for _, s := range drawn {
			if value := v.describe(s.source, x); value != "" {
				r.Values = append(r.Values, seriesValue{Name: s.Name, Class: s.Class, Value: value})
			}
		}
		if r.Values != nil {
			readings = append(readings, r)
		}
	}
	from := 0.0
	for i := range readings {
		to := 1.0
		if i+1 < len(readings) {
			to = (readings[i].At + readings[i+1].At) / 2
		}
		readings[i].Width = to - from
		from = to
	}
	return readings
}

// readingPlaces returns the x of some points that are evenly spread, and of each series' peak and trough.
func readingPlaces(drawn []seriesView) []float64 {
	var all, places []float64
	for _, view := range drawn {
		s := view.source
		for i := range seriesLength(s) {
			all = append(all, seriesX(s, i))
		}
		var ys span
		ys.add(s.Y...)
		if ys.any {
			places = append(places, seriesX(s, slices.Index(s.Y, ys.Low)), seriesX(s, slices.Index(s.Y, ys.High)))
		}
	}
	all = distinct(all)
	for i := range min(len(all), evenReadings) {
		places = append(places, all[i*(len(all)-1)/max(1, min(len(all), evenReadings)-1)])
	}
	return distinct(places)
}

// distinct sorts some figures, and keeps each finite one once.
func distinct(figures []float64) []float64 {
	figures = slices.DeleteFunc(figures, func(x float64) bool { return !finite(x) })
	slices.Sort(figures)
	return slices.Compact(figures)
}

// describe writes what a series is at x, with its band, or nothing if it is not drawn there.
func (v *chartView) describe(s *report.Series, x float64) string {
	write := func(y float64) string { return valueLabel(v.source.Y.Scale, y, v.Y.span) }
	y := valueAt(s, s.Y, x)
	low := valueAt(s, s.Low, x)
	high := valueAt(s, s.High, x)
	banded := finite(low) && finite(high)
	switch {
	case finite(y) && banded:
		return fmt.Sprintf("%s (%s to %s)", write(y), write(low), write(high))
	case finite(y):
		return write(y)
	case banded:
		return write(low) + " to " + write(high)
	}
	return ""
}

// valueAt returns one of a series' lists at x, as it is drawn, or NaN.
func valueAt(s *report.Series, figures []float64, x float64) float64 {
	for i, y := range figures {
		next := seriesX(s, i)
		if next == x {
			return y
		}
		if s.Mark == report.Dots || !(next > x) {
			continue
		}
		if i == 0 {
			break
		}
		if s.Mark == report.Steps {
			return figures[i-1]
		}
		share := span{Low: seriesX(s, i-1), High: next}.share(x)
		return (1-share)*figures[i-1] + share*y
	}
	return math.NaN()
}

// valueLabel writes a figure to a ten-thousandth of its axis, or better.
func valueLabel(s report.Scale, value float64, axis span) string {
	const longest = 1e9 // seconds that a Duration holds with ease
	unit := ""
	precision := (axis.High - axis.Low) / 10_000
	switch {
	case s == report.Clock:
		return time.UnixMilli(int64(math.Round(1000 * value))).UTC().Format("2 Jan 2006, 15:04:05.999")
	case s == report.Elapsed && math.Abs(value) >= minute && math.Abs(value) < longest:
		return Duration(time.Duration(value * float64(time.Second)))
	case s == report.Elapsed:
		unit = " s"
	case s == report.Share && math.Abs(value) < longest:
		unit = "%"
		value *= 100
		precision *= 100
	}
	text := strconv.FormatFloat(value, 'g', 5, 64)
	if precision > 1e-9 && math.Abs(value) < 1e15 {
		scale := math.Pow10(max(0, int(math.Ceil(-math.Log10(precision)))))
		text = strconv.FormatFloat(math.Round(value*scale)/scale+0, 'f', -1, 64) // adding 0 turns −0 into 0
	}
	return strings.Replace(text, "-", "−", 1) + unit
}

// Duration writes a time to the nearest second, such as "2 h 5 s".
func Duration(d time.Duration) string {
	seconds := int64(d.Round(time.Second).Seconds())
	if seconds < 0 {
		return "−" + Duration(-d)
	}
	var parts []string
	for _, unit := range []struct {
		name    string
		seconds int64
	}{{name: "d", seconds: day}, {name: "h", seconds: hour}, {name: "min", seconds: minute}, {name: "s", seconds: 1}} {
		if seconds >= unit.seconds {
			parts = append(parts, fmt.Sprint(seconds/unit.seconds, " ", unit.name))
			seconds %= unit.seconds
		}
	}
	if parts == nil {
		return "0 s"
	}
	return strings.Join(parts, " ")
}
