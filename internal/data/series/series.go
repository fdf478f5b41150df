// Package series reads time series as people and their tools save them, and
// puts them on a regular grid. What is ambiguous it refuses, naming the flag
// that settles it. It must not know what the values measure or who uses them.
//
// A file passes through these stages: delimited text is cut into a sheet
// (sheet.go), whose columns get roles (roles.go, clock.go, labels.go) and
// become signals (delimited.go), as do the series of a Prometheus reply
// (prometheus.go). The user's choice of signals (choose.go) then goes on the grid
// (grid.go, sum.go), whose steps are even (step.go) or follow a calendar (calendar.go,
// months.go, week.go, zone.go), and where what is missing is filled or left (gaps.go).
package series

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/encoding/textfile"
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
	Name     string        // what messages call the file
	Start    time.Time     // of step 0, in UTC; zero if the file has no dates
	Step     time.Duration // always positive; the usual one if steps differ, so take a row's time from Time
	FileStep time.Duration // between the file's own rows, which --interval may have resampled; 0 if unknown
	Rows     int           // data rows as the file has them; samples, in a Prometheus reply
	Columns  []Column      // at least one, each with at least one sample
	Notes    []string      // what was sorted, merged, dropped or missing, a sentence each

	calendar  *calendar      // nil if the rows are evenly spaced
	zone      *time.Location // from --time-zone: of times that name none, in the file or given to Index
	local     *time.Location // whose days the rows may follow: that zone, or the one that their offsets show
	dateOrder string
	partedBy  string // see ParseParts
	maxValues int    // on the grid

	fillNote   string // the one of Notes that tells what Filled fills
	outageNote string // and the one that tells what it leaves
	cuts       []cut  // see CutGaps

	format1       bool // see ParseEven
	gapsStated    bool // the user has said what an absent row means
	summed        bool // samples add up, so they are counts
	stepInDoubt   bool // many rows come sooner than the usual step, so the true one may be shorter
	closedInDoubt bool // the times that the calendar leaves out may have had counts of 0
}

// A Column is one series.
type Column struct {
	Name   string
	Values []float64     // one for each step; NaN where the file has no sample
	Mean   float64       // of the file's samples, before any are merged; of Values, for a sum or under --gaps
	Unit   string        // that the cells carry, without a prefix, such as "B/s"; or empty
	Per    time.Duration // by which the values count, if their unit or name says so, as "req/m" does; or 0

	sampled []float64 // Values before --gaps filled any, or nil
	madeUp  float64   // steps' worth of absent samples for which sums were scaled up
}

// Read reads the file at path, or standard input for "-".
func Read(path string, o Options) (*Table, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(textfile.Name(path), data, o)
}

// Parse reads UTF-8 text, as textfile.Read returns it. Messages call it name.
func Parse(name string, data []byte, o Options) (*Table, error) {
	return build(name, o, func(t *Table) (contents, error) { return read(t, data, o) })
}

// ParseEven is Parse for the inputs of runs that were stored before there were
// calendars. Every step has one length, absent rows are lost samples, and
// Kubernetes quantities are text.
func ParseEven(name string, data []byte, o Options) (*Table, error) {
	o.Gaps = cmp.Or(o.Gaps, GapsLost)
	return build(name, o, func(t *Table) (contents, error) {
		t.format1 = true
		return read(t, data, o)
	})
}

func read(t *Table, data []byte, o Options) (contents, error) {
	if isJSON(data) {
		return readPrometheus(t, data, o)
	}
	return readDelimited(t, data, o)
}

// FromRows puts columns on a grid, as if a file had them with a time for each value.
// The times are written as in a file, and there is at least one. The zone is that
// of --time-zone, or empty. A grid of more than maxValues is refused.
func FromRows(name string, times []string, columns []Column, zone string, maxValues int) (*Table, error) {
	o := Options{TimeZone: zone, TimeColumn: "time"}
	return build(name, o, func(t *Table) (contents, error) {
		t.maxValues = maxValues
		s := sheetOfTimes(t, times, o)
		k, err := s.readClock([]role{s.roleOf(0)})
		if err != nil {
			return contents{}, err
		}
		if !k.dated || len(k.times) != len(times) {
			return contents{}, t.errorf("each row needs a time, such as 2024-03-31T12:00:00+02:00")
		}
		all := group{rows: make([]int32, len(times))}
		for r := range all.rows {
			all.rows[r] = int32(r)
		}
		tracks, err := k.tracks(s, []group{all})
		if err != nil {
			return contents{}, err
		}
		found := contents{dated: true, wall: k.wall}
		for _, c := range columns {
			found.signals = append(found.signals, signalOf(c.Name, tracks[0], c.Values))
		}
		t.Rows = len(times)
		return found, nil
	})
}

// newTable returns one that has no rows yet.
func newTable(name string, o Options) (*Table, error) {
	zone, err := o.check()
	if err != nil {
		return nil, err
	}
	return &Table{Name: name, zone: zone, local: zone, dateOrder: o.DateOrder, maxValues: maxCells, gapsStated: o.Gaps != "", summed: o.Combine == "sum"}, nil
}

// build makes a table of what a format's reader finds.
func build(name string, o Options, read func(*Table) (contents, error)) (*Table, error) {
	t, err := newTable(name, o)
	if err != nil {
		return nil, err
	}
	found, err := read(t)
	if err != nil {
		return nil, err
	}
	picks, err := choose(t, found.signals, o.Columns)
	if err != nil {
		return nil, err
	}
	if err := t.fill(picks, found, o); err != nil {
		return nil, err
	}
	return t, nil
}

// contents is what a format's reader finds in a file.
type contents struct {
	signals []*signal
	dated   bool // times count from the Unix epoch, not from an unknown start
	wall    bool // the file gives what local clocks showed, with no offset
}

// A signal is one series as the file has it.
type signal struct {
	name  string
	tags  []string // other words that select it: its column and its labels
	track *track
	// samples returns a value or NaN for each time of the track. It is called
	// only if the signal is chosen, so a bad cell elsewhere does no harm.
	samples func() ([]float64, error)
	// unit returns a Column's Unit and Per. It is called after samples.
	unit func() (string, time.Duration)
}

// signalOf returns a signal whose samples have been read.
func signalOf(name string, times *track, values []float64) *signal {
	return &signal{
		name:    name,
		track:   times,
		samples: func() ([]float64, error) { return values, nil },
		unit:    func() (string, time.Duration) { return "", periodOfName(name) },
	}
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

// Index returns the step that at names: a step number from 0, or a time written
// as in a file, which means the first step at or after it.
func (t *Table) Index(at string) (int, error) {
	at = strings.TrimSpace(at)
	i, err := strconv.Atoi(at)
	switch {
	case err != nil || i > maxRows:
	case i >= 0 && i < t.Len():
		return i, nil
	case t.Step >= Month && firstYear <= i && i <= lastYear:
		at += "-01" // a year, since there is no such row
	default:
		return 0, t.errorf("there is no row %d; the rows are 0 to %d", i, t.Len()-1)
	}
	when, ok := parseInstant(at, t.dateOrder, t.indexZone())
	if !ok {
		return 0, t.errorf("%s is neither a row number nor a time such as 2024-03-31T12:00 (a date such as 03/04/2024 needs --date-order)", quote(at))
	}
	if t.Start.IsZero() {
		return 0, t.errorf("the file has no dates, so give a row number from 0 to %d, not %s", t.Len()-1, quote(at))
	}
	if !when.After(t.Time(-1)) || when.After(t.Time(t.Len()-1)) {
		return 0, t.errorf("%s is outside the series, which runs from %s to %s", quote(at), t.when(0), t.when(t.Len()-1))
	}
	row, _ := t.Row(when)
	return row, nil
}

// Around is Index for an event, whose time may also lie before the first row or past the last. It returns
// the row whose period holds that time, and the first row at or after it. In a gap, both are the row after the gap.
func (t *Table) Around(at string) (during, after int, _ error) {
	row, err := t.Index(at)
	when, ok := parseInstant(strings.TrimSpace(at), t.dateOrder, t.indexZone())
	isNumber := !strings.ContainsAny(strings.Trim(at, " -"), "-/.:")
	if t.Start.IsZero() || !ok || isNumber {
		return row, row, err
	}
	after, exact := t.Row(when)
	if !exact && when.Before(t.Time(after-1).Add(t.Span(after-1))) {
		return after - 1, after, nil
	}
	return after, after, nil
}

// indexZone returns the zone of a time that is given to Index without one. A date
// names a local day if the rows are local days.
func (t *Table) indexZone() *time.Location {
	if t.zone == nil && t.calendar != nil {
		return t.calendar.zone
	}
	return cmp.Or(t.zone, time.UTC)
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
