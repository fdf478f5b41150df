// Package series reads time series as people and their tools save them, and
// puts them on a regular grid. What is ambiguous it refuses, naming the flag
// that settles it. It must not know what the values measure or who uses them.
//
// A file passes through these stages: delimited text is cut into a sheet
// (sheet.go), whose columns get roles (roles.go, clock.go, labels.go) and
// become signals (delimited.go), as do the series of a Prometheus reply
// (prometheus.go). The user's choice of signals (choose.go) then goes on the grid
// (grid.go, sum.go), where what is missing is filled or left (gaps.go).
package series

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/input"
)

// The limits bound memory. Each is checked before the memory is taken.
const (
	maxRows    = 10_000_000 // in the file, and steps on the grid
	maxColumns = 100_000    // in the file, and series after splitting by label
	maxCells   = 50_000_000 // in the file, and on the grid

	maxLineBytes = 4 << 20
)

// A Table is one or more series on a shared, regular grid.
type Table struct {
	Name    string        // what messages call the file
	Start   time.Time     // of step 0, in UTC; zero if the file has no dates
	Step    time.Duration // always positive
	Rows    int           // data rows as the file has them; samples, in a Prometheus reply
	Columns []Column      // at least one, each with at least one sample
	Notes   []string      // what was sorted, merged, dropped or missing, a sentence each

	zone      *time.Location // of the file's times, and so of those given to Index
	dateOrder string
	fillNote  string // the one of Notes that tells what Filled fills
}

// A Column is one series.
type Column struct {
	Name   string
	Values []float64 // one for each step; NaN where the file has no sample
	Mean   float64   // of the file's samples, before any are merged; of Values, for a sum
}

// Read reads the file at path, or standard input for "-".
func Read(path string, o Options) (*Table, error) {
	data, err := input.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(input.Name(path), data, o)
}

// Parse reads UTF-8 text, as input.Read returns it. Messages call it name.
func Parse(name string, data []byte, o Options) (*Table, error) {
	zone, err := o.check()
	if err != nil {
		return nil, err
	}
	t := &Table{Name: name, zone: zone, dateOrder: o.DateOrder}
	read := readDelimited
	if isJSON(data) {
		read = readPrometheus
	}
	found, err := read(t, data, o)
	if err != nil {
		return nil, err
	}
	picks, err := choose(t, found.signals, o.Columns)
	if err != nil {
		return nil, err
	}
	if err := t.fill(picks, found.dated, o); err != nil {
		return nil, err
	}
	return t, nil
}

// contents is what a format's reader finds in a file.
type contents struct {
	signals []*signal
	dated   bool // times count from the Unix epoch, not from an unknown start
}

// A signal is one series as the file has it.
type signal struct {
	name  string
	tags  []string // other words that select it: its column and its labels
	track *track
	// samples returns a value or NaN for each time of the track. It is called
	// only if the signal is chosen, so a bad cell elsewhere does no harm.
	samples func() ([]float64, error)
}

// A track is the times that some signals share.
type track struct {
	times []int64 // in nanoseconds and file order; at least one
}

// Len is the number of steps.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return len(t.Columns[0].Values)
}

// Time is the time of step i.
func (t *Table) Time(i int) time.Time { return t.Start.Add(time.Duration(i) * t.Step) }

// Index returns the step that at names: a step number from 0, or a time written
// as in a file, which means the first step at or after it.
func (t *Table) Index(at string) (int, error) {
	at = strings.TrimSpace(at)
	if i, err := strconv.Atoi(at); err == nil && i <= maxRows {
		if i < 0 || i >= t.Len() {
			return 0, t.errorf("there is no row %d; the rows are 0 to %d", i, t.Len()-1)
		}
		return i, nil
	}
	ns, ok := parseInstant(at, t.dateOrder, cmp.Or(t.zone, time.UTC))
	if !ok {
		return 0, t.errorf("%s is neither a row number nor a time such as 2024-03-31T12:00 (a date such as 03/04/2024 needs --date-order)", quote(at))
	}
	if t.Start.IsZero() {
		return 0, t.errorf("the file has no dates, so give a row number from 0 to %d, not %s", t.Len()-1, quote(at))
	}
	when, last := time.Unix(0, ns), t.Time(t.Len()-1)
	if when.Sub(t.Start) <= -t.Step || when.After(last) {
		return 0, t.errorf("%s is outside the series, which runs from %s to %s", quote(at), t.when(0), t.when(t.Len()-1))
	}
	return int((when.Sub(t.Start) + t.Step - 1) / t.Step), nil
}

// Only returns the index of the one column, or an error that asks for a choice.
func (t *Table) Only() (int, error) {
	if len(t.Columns) == 1 {
		return 0, nil
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return 0, t.errorf("one series is needed, but there are %d (%s); choose one with --columns NAME, or sum some with --columns total=A+B",
		len(names), list(names))
}
