package report

import (
	"encoding/csv"
	"io"
	"strings"
)

// Cell returns text that a spreadsheet will not take for a formula.
func Cell(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}

// WriteSeries writes CSV with a column of times, and then one under each name. For each
// row, fill returns its time and puts a number in each of the values.
func WriteSeries(w io.Writer, names []string, rows int, fill func(row int, values []string) (time string)) error {
	out := csv.NewWriter(w)
	cells := []string{"time"}
	for _, name := range names {
		cells = append(cells, Cell(name))
	}
	_ = out.Write(cells) // Error reports any failure
	for row := range rows {
		cells[0] = fill(row, cells[1:])
		_ = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}
