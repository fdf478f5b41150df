package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Sweep is the runs of some combinations of settings, each with the same seeds
// in the same order.
type Sweep struct {
	Settings [][]string // of each combination, as FLAG=VALUE
	Runs     []SweepRun
}

// A SweepRun is one training's closing table.
type SweepRun struct {
	Combination   int
	Seed          uint64
	Dir           string
	WeightsSHA256 string
	Table         *Table
}

// ColumnIndex returns the place of the column with a key, or −1.
func (t *Table) ColumnIndex(key string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Key == key })
}

// Figure returns the value under a key in one of a table's rows, or NaN. The key may be one of Swept.
func (t *Table) Figure(row int, key string) float64 {
	if i := t.ColumnIndex(key); i >= 0 {
		return t.Rows[row].Figures[i].Value
	}
	if t.Swept == nil {
		return math.NaN()
	}
	if row > 0 {
		name := t.Rows[row].Method
		row = slices.IndexFunc(t.Swept.Rows, func(r Row) bool { return r.Method == name })
	}
	if row < 0 {
		return math.NaN()
	}
	return t.Swept.Figure(row, key)
}

// addColumns adds those of another table that this one lacks.
func (t *Table) addColumns(other *Table) {
	for _, c := range other.Columns {
		if t.ColumnIndex(c.Key) < 0 {
			t.Columns = append(t.Columns, c)
		}
	}
}

// columns are all that any run has, and then all that any has for sweeps.
func (s *Sweep) columns() []Column {
	var all Table
	for _, run := range s.Runs {
		all.addColumns(run.Table)
	}
	for _, run := range s.Runs {
		if run.Table.Swept != nil {
			all.addColumns(run.Table.Swept)
		}
	}
	return all.Columns
}

// figures returns the model's figure under a key in each of a combination's runs.
func (s *Sweep) figures(combination int, key string) (figures []float64) {
	for _, run := range s.Runs {
		if run.Combination == combination {
			figures = append(figures, run.Table.Figure(0, key))
		}
	}
	return figures
}

// Table has the trained model's means over the seeds. Its details are each
// combination's differences from the first, paired by seed.
func (s *Sweep) Table() *Table {
	columns := s.columns()
	means := &Table{Title: "The trained model, " + s.overSeeds(), Heading: "settings", Columns: columns,
		Notes: []string{SeedsNote}}
	differences := &Table{Title: "Differences from " + strings.Join(s.Settings[0], " ") + ", paired by seed", Heading: "settings", Columns: columns}
	for i, settings := range s.Settings {
		mean := Row{Method: s.name(i)}
		difference := Row{Method: strings.Join(settings, " ")}
		for _, c := range columns {
			figures := s.figures(i, c.Key)
			mean.Figures = append(mean.Figures, Mean(figures))
			for seed, first := range s.figures(0, c.Key) {
				figures[seed] -= first
			}
			difference.Figures = append(difference.Figures, Mean(figures))
		}
		means.Rows = append(means.Rows, mean)
		if i > 0 {
			means.Details = differences
			differences.Rows = append(differences.Rows, difference)
		}
	}
	means.showIntervals()
	for i := range means.Columns { // such as a difference from the model itself
		empty := !slices.ContainsFunc(means.Rows, func(r Row) bool { return !math.IsNaN(r.Figures[i].Value) })
		means.Columns[i].JSONOnly = means.Columns[i].JSONOnly || empty
	}
	differences.Columns = slices.Clone(means.Columns)
	for i := range differences.Columns {
		differences.Columns[i].Meaning = "" // which the means' legend has
	}
	return means
}

// Flags returns those that are varied.
func (s *Sweep) Flags() (flags []string) {
	for _, setting := range s.Settings[0] {
		flag, _, _ := strings.Cut(setting, "=")
		flags = append(flags, flag)
	}
	return flags
}

// CSV has a line for each method in each run.
func (s *Sweep) CSV() []byte {
	header := append(s.Flags(), "seed", "method")
	columns := s.columns()
	for _, c := range columns {
		header = append(header, Cell(c.Key))
	}
	lines := [][]string{append(header, "weights_sha256", "run")}
	for _, run := range s.Runs {
		for i, row := range run.Table.Rows {
			var line []string
			for _, setting := range s.Settings[run.Combination] {
				_, value, _ := strings.Cut(setting, "=")
				line = append(line, Cell(value))
			}
			line = append(line, strconv.FormatUint(run.Seed, 10), Cell(row.Method))
			for _, c := range columns {
				line = append(line, number(run.Table.Figure(i, c.Key)))
			}
			lines = append(lines, append(line, run.WeightsSHA256, Cell(run.Dir)))
		}
	}
	return encodeCSV(lines)
}
