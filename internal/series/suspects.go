package series

import (
	"math"
	"slices"

	"github.com/troupe/troupe/internal/suspect"
)

// Suspects returns the rows of a column whose samples cannot be believed. What
// --gaps filled in is not a sample, but a row that holds a suspect one is suspect too.
func (t *Table) Suspects(column int) []int {
	c := t.Columns[column]
	if c.sampled == nil {
		return suspect.Rows(c.Values)
	}
	var rows []int
	for _, row := range suspect.Rows(c.sampled) {
		rows = append(rows, row)
		for next := row + 1; next < len(c.Values) && math.IsNaN(c.sampled[next]) && c.Values[next] == c.Values[row]; next++ {
			rows = append(rows, next)
		}
	}
	return slices.Clip(rows)
}

// SuspectNote names some suspect rows of a column, in a sentence without its full
// stop. It is empty if there are none.
func (t *Table) SuspectNote(column int, rows []int) string {
	return suspect.Note(t.Columns[column].Name, t.Columns[column].Values, rows, t.when)
}
