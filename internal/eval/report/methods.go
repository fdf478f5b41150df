package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// SeedsNote says what a sweep's intervals cover.
const SeedsNote = "± is a 95% interval over the training seeds, on one set of test inputs. It is 0 for a method that owes nothing to the seed."

// name is that of a combination.
func (s *Sweep) name(combination int) string {
	return cmp.Or(strings.Join(s.Settings[combination], " "), "as given")
}

// A sweptMethod is the rows of one method in the runs of a combination.
type sweptMethod struct {
	first   Row
	repeat  int         // how many rows of its name come before it in a table
	figures [][]float64 // of each column, over the seeds
	seeds   int
}

// methods returns those of each combination, in the order of their tables.
func (s *Sweep) methods(columns []Column) [][]*sweptMethod {
	all := make([][]*sweptMethod, len(s.Settings))
	for _, run := range s.Runs {
		seen := map[string]int{}
		for i, row := range run.Table.Rows {
			methods := &all[run.Combination]
			at := slices.IndexFunc(*methods, func(m *sweptMethod) bool { return m.first.Method == row.Method && m.repeat == seen[row.Method] })
			if at < 0 {
				at = len(*methods)
				*methods = append(*methods, &sweptMethod{first: row, repeat: seen[row.Method], figures: make([][]float64, len(columns))})
			}
			seen[row.Method]++
			m := (*methods)[at]
			m.seeds++
			for j, c := range columns {
				m.figures[j] = append(m.figures[j], run.Table.Figure(i, c.Key))
			}
		}
	}
	return all
}

// Methods has a row for each method in each combination, with its means over the seeds.
// A row's Settings are the combination's.
func (s *Sweep) Methods() *Table {
	t := &Table{Title: "Every method, " + s.overSeeds(), Columns: s.columns(), Notes: []string{SeedsNote}}
	for combination, methods := range s.methods(t.Columns) {
		for _, m := range methods {
			row := Row{Method: m.first.Method, Label: m.first.Label}
			if m.repeat > 0 {
				row.Method += fmt.Sprintf(" (%d)", m.repeat+1)
			}
			term := Term{Name: row.Term().Name, Meaning: m.first.Meaning}
			if term.Meaning != "" && !slices.ContainsFunc(t.Terms, func(known Term) bool { return known.Name == term.Name }) {
				t.Terms = append(t.Terms, term)
			}
			row.Settings = s.name(combination)
			for _, figures := range m.figures {
				row.Figures = append(row.Figures, Mean(figures))
			}
			if m.seeds < s.seeds() {
				t.Notes = append(t.Notes, fmt.Sprintf("With %s, only %d of the seeds have %s.", row.Settings, m.seeds, row.Called()))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	t.showIntervals()
	return t
}

// ByColumn is Methods with a table for each column, whose rows are the combinations and whose columns are the methods.
func (s *Sweep) ByColumn() (tables []*Table) {
	methods := s.Methods().Shown()
	for i, c := range methods.Columns {
		t := &Table{Title: cmp.Or(c.Title, c.Key), Heading: "settings"}
		if c.Meaning != "" {
			t.Notes = []string{c.Meaning}
		}
		for _, row := range methods.Rows {
			if t.ColumnIndex(row.Method) < 0 && !math.IsNaN(row.Figures[i].Value) {
				t.Columns = append(t.Columns, Column{Key: row.Method, Title: row.Name(), Decimals: c.Decimals, Percent: c.Percent})
			}
		}
		for _, row := range methods.Rows {
			if len(t.Rows) == 0 || t.Rows[len(t.Rows)-1].Method != row.Settings {
				t.Rows = append(t.Rows, Row{Method: row.Settings, Figures: slices.Repeat([]Estimate{Missing}, len(t.Columns))})
			}
			if at := t.ColumnIndex(row.Method); at >= 0 {
				t.Rows[len(t.Rows)-1].Figures[at] = row.Figures[i]
			}
		}
		if len(t.Columns) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (s *Sweep) seeds() int { return len(s.Runs) / len(s.Settings) }

func (s *Sweep) overSeeds() string {
	if s.seeds() == 1 {
		return "with one seed"
	}
	return fmt.Sprintf("over %d seeds", s.seeds())
}

// showIntervals gives a table of means the decimals that they need: a mean of whole numbers has a
// fraction, and a Significant column would be written without its intervals.
func (t *Table) showIntervals() {
	const digits, mostDecimals = 4, 12
	t.Columns = slices.Clone(t.Columns)
	for i, c := range t.Columns {
		smallest := math.Inf(1)
		fractions := false
		for _, row := range t.Rows {
			size := math.Abs(row.Figures[i].Value)
			if size > 0 {
				smallest = min(smallest, size)
				fractions = fractions || size != math.Round(size)
			}
		}
		switch {
		case c.Decimals == Significant && !math.IsInf(smallest, 0):
			t.Columns[i].Decimals = max(0, min(digits-1-int(math.Floor(math.Log10(smallest))), mostDecimals))
		case c.Decimals == 0 && fractions && smallest < 10 && !c.Percent:
			t.Columns[i].Decimals = 1
		}
	}
}
