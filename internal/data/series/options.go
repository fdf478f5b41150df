package series

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // --time-zone must work where the system has no zone files
)

// Options says how to read a file. The zero value is the default. Commands
// embed it, so its fields are flags and config keys.
type Options struct {
	Columns    []string      `sep:"," placeholder:"NAME" help:"Columns or series to use: NAME chooses, NEW=NAME renames, NEW=A+B sums, and * matches any text. Default: all."`
	Interval   time.Duration `placeholder:"5m" help:"Time between rows. Needed if the file has no times; otherwise the file is resampled to it."`
	TimeColumn string        `placeholder:"NAME" help:"Column that holds the time, or 'none' to take the rows in order. Default: detected."`
	SeriesBy   []string      `sep:"," placeholder:"NAME" help:"Columns that say which series a row belongs to, or 'none'. Default: detected."`
	DateOrder  string        `placeholder:"dmy|mdy|ymd" help:"Order of day, month and year in dates such as 03/04/2024."`
	Decimal    string        `placeholder:"point|comma" help:"Decimal mark in numbers such as 1,234."`
	TimeZone   string        `placeholder:"ZONE" help:"Zone of times that name none, such as Europe/Rome. Default: UTC."`
	Combine    string        `placeholder:"mean|sum|max|last" help:"How samples that fall on one step combine. Default: mean."`
	Gaps       string        `json:",omitempty" placeholder:"zero|hold|lost" help:"What an absent row or an empty cell means: 0, the value before it, or a lost sample. Default: lost, but counts that lack many rows are refused."`
	Units      string        `json:",omitempty" placeholder:"kubernetes" help:"Read 500m as 0.5 and 2G as 2e9, where nothing else shows that they are Kubernetes quantities."`
}

// The values of Options.Gaps.
const (
	GapsZero = "zero"
	GapsHold = "hold"
	GapsLost = "lost"
)

// check refuses values that no file could make right, and loads the time zone,
// which is nil if none is given.
func (o Options) check() (*time.Location, error) {
	for _, flag := range []struct{ name, value, choices string }{
		{"date-order", o.DateOrder, "dmy, mdy, ymd"},
		{"decimal", o.Decimal, "point, comma"},
		{"combine", o.Combine, "mean, sum, max, last"},
		{"gaps", o.Gaps, "zero, hold, lost"},
		{"units", o.Units, "kubernetes"},
	} {
		if flag.value != "" && !slices.Contains(strings.Split(flag.choices, ", "), flag.value) {
			return nil, fmt.Errorf("--%s is %q, but must be one of %s", flag.name, flag.value, flag.choices)
		}
	}
	if o.Interval < 0 {
		return nil, fmt.Errorf("--interval is %v, but must be positive", o.Interval)
	}
	if o.TimeZone == "" {
		return nil, nil
	}
	zone, err := time.LoadLocation(o.TimeZone)
	if err != nil {
		return nil, fmt.Errorf("--time-zone %q is not known; give a name such as Europe/Rome or UTC", o.TimeZone)
	}
	return zone, nil
}

// Or returns the options with each one that is not given taken from others.
func (o Options) Or(others Options) Options {
	mine := reflect.ValueOf(&o).Elem()
	theirs := reflect.ValueOf(others)
	for i := range mine.NumField() {
		if field := mine.Field(i); field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0 {
			field.Set(theirs.Field(i))
		}
	}
	return o
}

// Given reports whether any option is.
func (o Options) Given() bool { return !reflect.ValueOf(o.Or(Options{})).IsZero() }
