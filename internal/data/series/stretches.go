package series

import (
	"math"
	"slices"
)

// A cut is a long gap that has been taken out of a table.
type cut struct {
	row   int // the first after it
	steps int // left out before that row, by this cut and the earlier ones
}

// CutGaps takes out each gap that all of some columns have (all of them, for nil) and that is
// too long for Filled, or that the table starts with. It returns the rows that then begin a stretch,
// but for row 0. Rows are counted without the gaps from then on, and keep their times.
func (t *Table) CutGaps(columns []int) (starts []int) {
	measured := slices.Repeat([]float64{math.NaN()}, t.Len())
	for i, column := range t.Columns {
		if columns != nil && !slices.Contains(columns, i) {
			continue
		}
		for row, x := range column.Values {
			if !math.IsNaN(x) {
				measured[row] = x
			}
		}
	}
	dropped := make([]bool, t.Len())
	steps := 0
	for from, to := range gaps(measured) {
		if t.holds(from, to) || to-from == len(measured) {
			continue
		}
		for row := from; row < to; row++ {
			dropped[row] = true
		}
		steps += to - from
		t.cuts = append(t.cuts, cut{row: to - steps, steps: steps})
		if from > 0 && to < len(measured) {
			starts = append(starts, to-steps)
		}
	}
	if steps == 0 {
		return nil
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Values = without(c.Values, dropped)
		c.sampled = without(c.sampled, dropped)
	}
	t.Notes = slices.DeleteFunc(t.Notes, func(note string) bool { return note == t.outageNote })
	t.notef("Left out %s in %s, which leaves %s.", count(steps, "missing step"), count(len(t.cuts), "long gap"), count(len(measured)-steps, "step"))
	return starts
}

func without(values []float64, dropped []bool) (kept []float64) {
	for row, x := range values {
		if !dropped[row] {
			kept = append(kept, x)
		}
	}
	return kept
}

// uncut returns the number that a row had before any gaps were cut.
func (t *Table) uncut(row int) int {
	for _, c := range slices.Backward(t.cuts) {
		if c.row <= max(row, 0) && c.row < t.Len() {
			return row + c.steps
		}
	}
	return row
}

// afterCuts is the inverse of uncut. A step that was cut gives the first row after its gap.
func (t *Table) afterCuts(step int) int {
	row := step
	for _, c := range t.cuts {
		if row <= c.row {
			break
		}
		row = max(step-c.steps, c.row)
	}
	return row
}
