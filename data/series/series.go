// Package series reads time series for a simulator of your own, as Troupe's tasks do: from CSV
// as people and their tools save it, Parquet, workbooks or a Prometheus reply. It puts them on
// a regular grid, and refuses what is ambiguous. docs/series.md has the rules.
//
// In a troupe.Task, take the file and its options as settings, so that the run keeps
// them and actors get them:
//
//	type simulator struct {
//		Trace   troupe.File
//		Reading series.Options `embed:""`
//		table   *series.Table
//	}
//
//	func (s *simulator) Prepare() (err error) {
//		s.table, err = series.Parse("--trace", s.Trace.Text, s.Reading)
//		return err
//	}
package series

import (
	"time"

	reader "github.com/troupe/troupe/internal/data/series"
)

// Options say how to read a file, and the zero value is the default. Embedded in a simulator's
// settings, they are the flags that Troupe's tasks have, and that the errors name.
//
//	Columns    []string       NAME chooses, NEW=NAME renames, NEW=A+B sums, and * matches any text
//	Interval   time.Duration  between rows: needed if the file has no times, and otherwise it is resampled
//	TimeColumn string         the column that holds the time, or "none"
//	SeriesBy   []string       the columns that say which series a row belongs to, or "none"
//	DateOrder  string         "dmy", "mdy" or "ymd"
//	Decimal    string         "point" or "comma"
//	TimeZone   string         of times that name none, such as "Europe/Rome"
//	Combine    string         "mean", "sum", "max" or "last", for samples that fall on one step
//	Gaps       string         "zero", "hold" or "lost": what an absent row or an empty cell means
//	Units      string         "kubernetes" reads 500m as 0.5
type Options = reader.Options

// A Table is one or more series on a shared grid.
type Table struct {
	Step    time.Duration // between rows; the usual one if they differ, as months do
	Columns []Column      // at least one, and all of one length
	Notes   []string      // what was sorted, merged, dropped or missing, for your user to read

	read *reader.Table
}

// A Column is one series.
type Column struct {
	Name   string
	Unit   string        // that the cells carry, without a prefix, such as "B/s"; or empty
	Per    time.Duration // by which the values count, if their unit or name says so, as "req/min" does; or 0
	Values []float64     // one for each row, and NaN where the file has no sample
}

// Read reads the file at path, which may be gzipped, and in UTF-8, UTF-16 or Windows-1252.
func Read(path string, options Options) (*Table, error) { return tableOf(reader.Read(path, options)) }

// Parse reads UTF-8 text, such as a troupe.File's. Errors start with name.
func Parse(name string, text []byte, options Options) (*Table, error) {
	return tableOf(reader.Parse(name, text, options))
}

func tableOf(read *reader.Table, err error) (*Table, error) {
	if err != nil {
		return nil, err
	}
	t := &Table{Step: read.Step, Notes: read.UnfilledNotes(), read: read}
	for _, c := range read.Columns {
		t.Columns = append(t.Columns, Column{Name: c.Name, Unit: c.Unit, Per: c.Per, Values: c.Values})
	}
	return t, nil
}

// Len is the number of rows.
func (t *Table) Len() int { return t.read.Len() }

// Time is that of a row, which may lie past the last. If the file has no dates, row 0 is at the zero time.
func (t *Table) Time(row int) time.Time { return t.read.Time(row) }

// Only returns the index of the one column, or an error that asks for a choice with --columns.
func (t *Table) Only() (int, error) { return t.read.Only() }

// Filled returns a copy of a column in which each short gap holds the value before it, and never
// a later one. Longer gaps are outages and stay NaN, as do the rows before the first sample.
func (t *Table) Filled(column int) []float64 { return t.read.Filled(column) }

// Suspects returns the rows of a column whose samples cannot be believed, such as a wrapped counter's.
func (t *Table) Suspects(column int) []int { return t.read.Suspects(column) }
