package upf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/data/suspect"
	"github.com/troupe/troupe/internal/tasks/task"
)

// firstWithRepairs is the first format of runs whose traces lose their bad samples
// and have their units converted. An earlier run goes on with the traffic that it had.
const firstWithRepairs = 2

// A trace is the one column of a user's file that holds the traffic.
type trace struct {
	*series.Table
	asItIs bool // see firstWithRepairs
}

// rates returns the requests a second in each row, or NaN in an outage.
func (t *traceFlags) rates(session time.Duration) (*series.Table, []float64, error) {
	table, err := t.table()
	if err != nil {
		return nil, nil, err
	}
	traffic := trace{Table: table, asItIs: t.File.StoredBefore(firstWithRepairs)}
	var rates []float64
	switch t.Kind {
	case "counter":
		rates, err = traffic.counterRates()
	case "count":
		rates, err = traffic.divided(series.Counts, table.Span)
	case "sessions":
		rates, err = traffic.divided(series.Levels, func(int) time.Duration { return session })
	default:
		per := traffic.period()
		rates, err = traffic.divided(series.Levels, func(int) time.Duration { return per })
	}
	return table, rates, err
}

// table reads the file as its kind needs, and keeps only the column of traffic.
func (t *traceFlags) table() (*series.Table, error) {
	options := t.Options
	switch t.Kind {
	case "rate", "sessions":
	case "count":
		if options.Interval > 0 { // the counts of rows that are joined add up
			options.Combine = cmp.Or(options.Combine, "sum")
		}
	case "counter":
		if options.Gaps == series.GapsZero {
			return nil, errors.New("--gaps zero would restart a counter in every gap; if it stood still there, give --gaps hold")
		}
		options.Combine = cmp.Or(options.Combine, "last")
	case "":
		return nil, errors.New("--trace needs --trace-kind rate, count, counter or sessions, since a unit is never guessed")
	default:
		return nil, fmt.Errorf("--trace-kind must be rate, count, counter or sessions, not %q", t.Kind)
	}
	table, err := task.ReadSeries(t.File, options)
	if err != nil {
		return nil, err
	}
	if len(table.Columns) > 1 {
		table.Columns = slices.DeleteFunc(table.Columns, func(c series.Column) bool { return strings.EqualFold(c.Name, t.Replicas) })
	}
	if _, err := table.Only(); err != nil {
		return nil, err
	}
	if t.Kind == "count" {
		return table, t.checkCounts(table)
	}
	return table, nil
}

// checkCounts refuses rows that cannot be counts of the table's step.
func (t *traceFlags) checkCounts(table *series.Table) error {
	own := cmp.Or(table.FileStep, table.Step)
	// Where rows of 0 are left out, the commonest interval may be longer than the true one.
	if own > table.Step && t.Gaps != series.GapsZero {
		return fmt.Errorf("%s counts requests every %v, so --interval cannot be shorter", table.Name, own)
	}
	c := table.Columns[0]
	if c.Per != 0 && c.Per != min(own, table.Step) && !t.File.StoredBefore(firstWithRepairs) {
		return fmt.Errorf("%s, column %q: its unit or name says that it counts requests every %v, but the rows are %v apart: give --trace-kind rate", table.Name, c.Name, c.Per, own)
	}
	return nil
}

// period returns the time by which a rate counts: a second, unless the file says otherwise.
func (t trace) period() time.Duration {
	c := t.Columns[0]
	if t.asItIs || c.Per == 0 || c.Per == time.Second {
		return time.Second
	}
	t.Notes = append(t.Notes, fmt.Sprintf("Column %q counts requests every %v, as its unit or name says, and was divided by %v.", c.Name, c.Per, c.Per.Seconds()))
	return c.Per
}

// divided returns each row's value over the time that it counts requests for.
func (t trace) divided(measure series.Measure, span func(row int) time.Duration) ([]float64, error) {
	if err := t.CheckAbsent(0, measure); err != nil {
		return nil, err
	}
	c := &t.Columns[0]
	bad := t.glitches(c.Values, t.Suspects(0))
	t.noteReplaced(t.SuspectNote(0, bad))
	c.Values = suspect.Replaced(c.Values, bad)
	if err := t.checkSigns(); err != nil {
		return nil, err
	}
	rates := t.Filled(0)
	for row := range rates {
		// The hour that a clock change skips has no length, and no sample.
		rates[row] /= cmp.Or(span(row), t.Step).Seconds()
	}
	return rates, nil
}

func (t trace) checkSigns() error {
	c := t.Columns[0]
	if row := slices.IndexFunc(c.Values, func(x float64) bool { return x < 0 }); row >= 0 {
		return fmt.Errorf("%s, column %q: step %d is %v, but traffic cannot be negative", t.Name, c.Name, row, c.Values[row])
	}
	return nil
}

func (t trace) noteReplaced(note string) {
	if note != "" {
		t.Notes = append(t.Notes, note+". The rows around stand in for such a value.")
	}
}

// absurdTimes is how many times the highest believed value no burst of traffic reaches.
const absurdTimes = 100

// glitches returns those of some suspect rows that are no traffic. A burst of two or
// three rows is what an autoscaler must be tried on, so it stays unless it is absurd.
func (t trace) glitches(values []float64, suspects []int) []int {
	if t.asItIs {
		return nil
	}
	var highest float64
	for _, x := range suspect.Without(values, suspects) {
		if x > highest {
			highest = x
		}
	}
	var bad []int
	for i, row := range suspects {
		lasts := i > 0 && suspects[i-1] == row-1 || i+1 < len(suspects) && suspects[i+1] == row+1
		if !lasts || values[row] < 0 || values[row] > absurdTimes*highest {
			bad = append(bad, row)
		}
	}
	return bad
}

// counterRates returns the rate at which a cumulative counter rose before each row.
func (t trace) counterRates() ([]float64, error) {
	c := &t.Columns[0]
	if err := checkCumulative(c.Values); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	var strays []int
	if !t.asItIs {
		strays = strayTotals(c.Values)
	}
	t.noteReplaced(t.SuspectNote(0, strays))
	c.Values = suspect.Without(c.Values, strays)
	if err := t.checkSigns(); err != nil {
		return nil, err
	}
	rates := t.increases()
	last := len(rates) - 1
	if last >= 2 && slices.Contains(strays, 0) {
		rates[1] = rates[2]
	}
	if last >= 2 && slices.Contains(strays, last) {
		rates[last] = rates[last-1]
	}
	// A total at either end has no neighbours to betray it, and one that jumps may stay there.
	risen := rates[1:]
	bad := t.glitches(risen, suspect.Rows(risen))
	copy(risen, suspect.Replaced(risen, bad))
	for i := range bad {
		bad[i]++
	}
	t.noteReplaced(t.SuspectNote(0, slices.DeleteFunc(bad, func(row int) bool { return math.IsNaN(c.Values[row]) })))
	return rates, nil
}

// increases returns a counter's rise a second. A rise is shared among the rows of a
// short gap. One over a weekend that the calendar leaves out is spread over that too.
func (t trace) increases() []float64 {
	totals := t.Columns[0].Values
	filled := t.Filled(0)
	rates := slices.Repeat([]float64{math.NaN()}, len(totals))
	last := -1
	for i, total := range totals {
		if math.IsNaN(total) {
			continue
		}
		if last >= 0 && !math.IsNaN(filled[i-1]) {
			rows := i - last
			seconds := (t.Time(i).Sub(t.Time(last)) / time.Duration(rows)).Seconds()
			for row := last + 1; row <= i; row++ {
				rates[row] = increase(totals[last], total) / float64(rows) / seconds
			}
		}
		last = i
	}
	return rates
}
