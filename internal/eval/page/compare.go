package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// Compare returns one page for several runs of a task.
func Compare(runs []*Run) ([]byte, error) { return comparison(runs).render() }

// ComparedFigures returns all that the page of Compare draws, in its order.
func ComparedFigures(runs []*Run) []Figure { return comparison(runs).figures() }

func comparison(runs []*Run) *page {
	differences := differences(runs)
	p := &page{Task: runs[0].Task, Name: fmt.Sprintf("%d runs", len(runs)), Verdict: []string{headline(runs, differences)}}
	colours := palette{}
	var each []section
	for _, run := range runs {
		colours.class(run.Name)
		p.Verdict = append(p.Verdict, run.Name+": "+strings.Join(run.verdict(), " "))
		if run.Results != nil {
			each = append(each, section{Title: run.Name, Prefix: run.Name, Folded: true, Sections: run.Results.sections()})
		}
	}
	if models := Models(runs); len(models.Rows) > 0 {
		p.Sections = []section{{Title: "The trained models", Prefix: "table", Small: true, Tables: []tableView{viewTable(models)}, Figures: plots(models), Notes: models.Notes}}
	}
	if len(differences.Rows) > 0 {
		p.Sections = append(p.Sections, section{Title: "Settings that differ", Tables: []tableView{differences}})
	}
	if len(each) > 0 {
		p.Sections = append(p.Sections, section{Title: "Each run beside its baselines", Sections: each})
	}
	p.Sections = append(p.Sections, curves(runs, colours)...)
	return p
}

func headline(runs []*Run, differences tableView) string {
	const named = 4
	var names []string
	for _, row := range differences.Rows {
		names = append(names, row.Name)
	}
	if len(names) > named {
		names = append(names[:named-1], fmt.Sprintf("%d more settings", len(names)-named+1))
	}
	if len(names) == 0 && !alike(runs) { // as with a simulator that is a program, which no setting names
		names = []string{"what they were scored on"}
	}
	if len(names) == 0 {
		return fmt.Sprintf("These %d runs have the same settings.", len(runs))
	}
	list := strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
	return fmt.Sprintf("These %d runs differ in %s.", len(runs), strings.TrimPrefix(list, " and "))
}

// differences has a row for each setting that is not the same in every run.
func differences(runs []*Run) tableView {
	v := tableView{Head: []string{"setting"}, Words: true}
	for i, run := range runs {
		v.Head = append(v.Head, run.Name)
		for _, s := range run.Settings {
			at := slices.IndexFunc(v.Rows, func(r rowView) bool { return r.Name == s.Name })
			if at < 0 {
				at = len(v.Rows)
				v.Rows = append(v.Rows, rowView{Name: s.Name, Cells: slices.Repeat([]cell{{Value: "-"}}, len(runs))})
			}
			v.Rows[at].Cells[i].Value = cmp.Or(s.Value, "-")
		}
	}
	v.Rows = slices.DeleteFunc(v.Rows, func(r rowView) bool { return len(slices.Compact(slices.Clone(r.Cells))) == 1 })
	return v
}

// Models has the first row of each run's table, under every column that any of them has.
func Models(runs []*Run) *report.Table {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool { return r.Results == nil })
	t := &report.Table{Heading: "run", Notes: []string{"± is each run's own 95% interval, which does not cover the luck of its training seed."}}
	for _, run := range runs {
		for _, c := range run.Results.Table.Columns {
			if t.ColumnIndex(c.Key) < 0 {
				t.Columns = append(t.Columns, c)
			}
		}
	}
	for _, run := range runs {
		own := run.Results.Table
		row := report.Row{Method: run.Name, Settings: own.Rows[0].Name(), Figures: slices.Repeat([]report.Estimate{report.Missing}, len(t.Columns))}
		for i, c := range own.Columns {
			row.Figures[t.ColumnIndex(c.Key)] = own.Rows[0].Figures[i]
		}
		t.Title = own.Title
		t.Rows = append(t.Rows, row)
	}
	if !alike(runs) {
		t.Title = "These runs were not all scored on the same test in the same way, so compare each with its own baselines, below."
	}
	return t
}

// Inputs is the name of a Setting that stands for the contents of a run's input files.
const Inputs = "inputs"

// alike reports whether all the runs that have results were scored on one test.
func alike(runs []*Run) bool {
	tests := map[string]bool{}
	for _, r := range runs {
		if r.Results != nil {
			settings := slices.DeleteFunc(slices.Clone(r.Settings), func(s Setting) bool { return !slices.Contains(r.Test, s.Name) })
			tests[fmt.Sprintf("%q %q", r.Results.Table.Title, settings)] = true
		}
	}
	return len(tests) < 2
}
