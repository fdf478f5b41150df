package series

import "github.com/troupe/troupe/internal/data/suspect"

// Suspects returns the rows of a column whose samples cannot be believed. What
// --gaps filled in is not a sample, and is never suspect.
func (t *Table) Suspects(column int) []int {
	c := t.Columns[column]
	if c.sampled != nil {
		return suspect.Rows(c.sampled)
	}
	return suspect.Rows(c.Values)
}

// SuspectNote names some suspect rows of a column, in a sentence without its full
// stop. It is empty if there are none.
func (t *Table) SuspectNote(column int, rows []int) string {
	return suspect.Note(t.Columns[column].Name, t.Columns[column].Values, rows, t.when)
}
