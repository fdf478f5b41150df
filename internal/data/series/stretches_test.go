package series

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestCutRowsKeepTheirTimes(t *testing.T) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(step int) time.Time { return start.Add(time.Duration(step) * 15 * time.Minute) }
	text := "time,a\n"
	var steps []int
	for step := range 100 {
		long := step < 2 || step >= 30 && step < 40 || step >= 42 && step < 50 || step >= 90
		cell := fmt.Sprint(step)
		if long || step == 20 {
			cell = ""
		}
		if !long {
			steps = append(steps, step)
		}
		text += at(step).Format(time.RFC3339) + "," + cell + "\n"
	}
	table, err := Parse("f", []byte(text), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if starts := table.CutGaps(nil); !slices.Equal(starts, []int{28, 30}) || table.Len() != len(steps) {
		t.Fatalf("%d rows are left, with stretches from %v", table.Len(), starts)
	}
	for row, step := range steps {
		found, exact := table.Row(at(step))
		if !table.Time(row).Equal(at(step)) || found != row || !exact || step != 20 && table.Columns[0].Values[row] != float64(step) {
			t.Errorf("row %d, of step %d, has %v at %v and is found as %d", row, step, table.Columns[0].Values[row], table.Time(row), found)
		}
	}
	if row, err := table.Index(at(35).Format(time.RFC3339)); row != 28 || err != nil {
		t.Errorf("a time in a gap gives row %d and %v, and not the row after the gap", row, err)
	}
	if next := table.Time(table.Len()); !next.Equal(at(90)) {
		t.Errorf("the step after the last is at %v", next)
	}
}
