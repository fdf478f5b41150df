package series

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// drawTable draws a table whose first and last steps have samples.
func drawTable(t *rapid.T) *Table {
	table := &Table{
		Start: time.Unix(rapid.Int64Range(1e9, 2e9).Draw(t, "start"), 0).UTC(),
		Step:  rapid.SampledFrom([]time.Duration{time.Second, 15 * time.Second, 5 * time.Minute, time.Hour, 24 * time.Hour}).Draw(t, "step"),
	}
	steps := rapid.IntRange(3, 40).Draw(t, "steps")
	for c := range rapid.IntRange(1, 4).Draw(t, "columns") {
		values := make([]float64, steps)
		for i := range values {
			values[i] = float64(rapid.IntRange(-1e6, 1e8).Draw(t, "value")) / 100
			if 0 < i && i < steps-1 && rapid.IntRange(0, 7).Draw(t, "lost") == 7 {
				values[i] = math.NaN()
			}
		}
		table.Columns = append(table.Columns, Column{Name: fmt.Sprintf("load %d", c), Values: values})
	}
	return table
}

// drawText writes a table in one of the ways that people save one.
func drawText(t *rapid.T, table *Table) (string, Options) {
	pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	separator := pick("separator", ",", ";", "\t")
	mark := pick("mark", ".", ",")
	absent := pick("absent", "", "null", "NaN")
	layout := pick("layout", time.RFC3339, time.DateTime, time.RFC1123Z, time.UnixDate, "02.01.2006 15:04:05", "1/2/2006 3:04:05 PM", "s", "ms")
	quoteAll := rapid.Bool().Draw(t, "quote")
	long := rapid.Bool().Draw(t, "long")
	timeLast := rapid.Bool().Draw(t, "timeLast")
	row := func(when string, cells ...string) string {
		if timeLast {
			cells = append(cells, when)
		} else {
			cells = slices.Insert(cells, 0, when)
		}
		for i, cell := range cells {
			if quoteAll || strings.Contains(cell, separator) {
				cells[i] = `"` + cell + `"`
			}
		}
		return strings.Join(cells, separator)
	}
	var names, rows []string
	for i := range table.Len() {
		when := map[string]string{"s": fmt.Sprint(table.Time(i).Unix()), "ms": fmt.Sprint(table.Time(i).UnixMilli())}[layout]
		if when == "" {
			when = table.Time(i).Format(layout)
		}
		var cells []string
		names = nil
		for _, c := range table.Columns {
			cell := strings.NewReplacer(".", mark, "NaN", absent).Replace(strconv.FormatFloat(c.Values[i], 'f', -1, 64))
			names = append(names, c.Name)
			cells = append(cells, cell)
			if long {
				rows = append(rows, row(when, c.Name, cell))
			}
		}
		if !long {
			rows = append(rows, row(when, cells...))
		}
	}
	if long {
		names = []string{"Series", "Value"}
	}
	if rapid.Bool().Draw(t, "shuffle") {
		rows = rapid.Permutation(rows).Draw(t, "rows")
	}
	end := pick("end", "\n", "\r\n", "\n\n")
	text := pick("title", "", "Link load, weekly"+end, "sep="+separator+end) + row(pick("name", "time", "Timestamp", "DATE"), names...) + end + strings.Join(rows, end)
	if strings.HasPrefix(layout, "1/") {
		return text, Options{DateOrder: "mdy"}
	}
	return text, Options{}
}

func TestWrittenTablesReadBack(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		want := drawTable(t)
		text, o := drawText(t, want)
		got, err := Parse("f", []byte(text), o)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		slices.SortFunc(got.Columns, func(a, b Column) int { return strings.Compare(a.Name, b.Name) })
		if show(got) != show(want) {
			t.Fatalf("got  %s\nwant %s\nfrom\n%s", show(got), show(want), text)
		}
	})
}

// A site that appends rows as they come must keep its grid and its past.
func TestLaterRowsChangeNothingEarlier(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		step := rapid.SampledFrom([]int{10_000, 60_000, 300_000}).Draw(t, "step")
		rows := []string{"time,v"}
		ms := 1_700_000_000_000
		for i := range 100 {
			ms += step
			if i%7 == 6 { // a gap
				ms += step * rapid.IntRange(0, 20).Draw(t, "lost")
			}
			rows = append(rows, fmt.Sprintf("%d,%d", ms+rapid.IntRange(-step/20, step/20).Draw(t, "jitter"), i))
		}
		read := func(n int) *Table {
			table, err := Parse("f", []byte(strings.Join(rows[:n], "\n")), Options{})
			if err != nil {
				t.Fatal(err)
			}
			return table
		}
		part := read(rapid.IntRange(30, 100).Draw(t, "rows"))
		whole := read(len(rows))
		if whole.Step != time.Duration(step)*time.Millisecond {
			t.Fatalf("the step is %v, want %d ms", whole.Step, step)
		}
		whole.Columns[0].Values = whole.Columns[0].Values[:part.Len()]
		if show(part) != show(whole) {
			t.Fatalf("before %s\nafter  %s", show(part), show(whole))
		}
	})
}

// Later rows may show that a labelled series was lost or gone, which adds or
// removes gaps in a sum, but they must not give a step another value.
func TestLaterRowsRewriteNoSum(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		text := "t_s,pod,v\n"
		cut := rapid.IntRange(2, 19).Draw(t, "cut")
		var part *Table
		read := func() *Table {
			table, err := Parse("f", []byte(text), Options{Columns: []string{"all=*"}, SeriesBy: []string{"pod"}, Interval: time.Second})
			if err != nil {
				t.Fatal(err)
			}
			return table
		}
		for step := range 20 {
			if step == cut {
				part = read()
			}
			for pod := range 3 {
				if pod == 0 || step == 0 || rapid.Bool().Draw(t, "there") {
					text += fmt.Sprintf("%d,p%d,%d\n", step, pod, 1<<pod)
				}
			}
		}
		after := read().Columns[0].Values
		for i, before := range part.Columns[0].Values {
			if before != after[i] && !math.IsNaN(before+after[i]) {
				t.Fatalf("step %d went from %v to %v", i, before, after[i])
			}
		}
	})
}
