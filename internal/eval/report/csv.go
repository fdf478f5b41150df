package report

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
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

// number writes a figure in full, or nothing for one that does not apply.
func number(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

func encodeCSV(lines [][]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(lines) // a buffer takes anything
	return text.Bytes()
}

// A NamedTable is a run's table, and the run's name.
type NamedTable struct {
	Run   string
	Table *Table
}

// CSV has a line for each row of some tables, under the keys of their JSON, with figures in full and shares as shares.
func CSV(tables ...NamedTable) []byte {
	var all Table
	for _, t := range tables {
		all.addColumns(t.Table)
	}
	header := []string{"run", Cell(tables[0].Table.RowHeading())}
	for _, c := range all.Columns {
		header = append(header, Cell(c.Key), Cell(c.Key+"_ci95"))
	}
	lines := [][]string{append(header, "settings")}
	for _, t := range tables {
		for _, row := range t.Table.Rows {
			line := []string{Cell(t.Run), Cell(row.Method)}
			for _, c := range all.Columns {
				e := Missing
				if i := t.Table.ColumnIndex(c.Key); i >= 0 {
					e = row.Figures[i]
				}
				line = append(line, number(e.Value), number(e.Margin))
			}
			lines = append(lines, append(line, Cell(row.Settings)))
		}
	}
	return encodeCSV(lines)
}

// CSV has a line for each point of each series. A Clock's times are written as such.
func (c *Chart) CSV() []byte {
	lines := [][]string{{"series", "x", "y", "low", "high"}}
	for _, s := range c.Series {
		for i := range max(len(s.Y), len(s.Low)) {
			x := float64(i)
			if s.X != nil {
				x = s.X[i]
			}
			line := []string{Cell(s.Name), number(x), "", "", ""}
			if c.X.Scale == Clock && !math.IsNaN(x) {
				line[1] = time.UnixMilli(int64(math.Round(1000 * x))).UTC().Format(time.RFC3339Nano)
			}
			for j, figures := range [][]float64{s.Y, s.Low, s.High} {
				if i < len(figures) {
					line[2+j] = number(figures[i])
				}
			}
			lines = append(lines, line)
		}
	}
	return encodeCSV(lines)
}
