package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/eval/report"
)

// Sweep shows a sweep's table, and a plot of each column.
func Sweep(s *report.Sweep, task, name string) ([]byte, error) {
	t := s.Table()
	main := section{Title: "The trained models", Small: true, Tables: []tableView{viewTable(t)}, Figures: plots(t), Notes: t.Notes}
	p := &page{Task: task, Name: name, Sections: []section{main}}
	p.Verdict = []string{fmt.Sprintf("A sweep of %d runs over %s.", len(s.Runs), strings.Join(append(s.Flags(), "seed"), ", "))}
	if t.Details != nil {
		p.Sections = append(p.Sections, section{Title: "Differences", Tables: []tableView{viewTable(t.Details)}})
	}
	p.Sections = append(p.Sections, everyMethod(s))
	verdicts := tableView{Head: []string{"run", "verdict"}, Words: true}
	for _, run := range s.Runs {
		verdict, _ := partNotes(run.Table)
		name := strings.Join(append(slices.Clone(s.Settings[run.Combination]), fmt.Sprint("seed=", run.Seed)), " ")
		verdicts.Rows = append(verdicts.Rows, rowView{Name: name, Cells: []cell{{Value: strings.Join(verdict, " ")}}})
	}
	p.Sections = append(p.Sections, section{Title: "Each run beside its baselines", Tables: []tableView{verdicts}})
	return p.render()
}

// everyMethod has a table for each column, with the settings down its side and the methods across.
func everyMethod(s *report.Sweep) section {
	const unfolded = 2
	all := section{Title: "Every method, by setting", Lead: report.SeedsNote}
	all.Terms = s.Methods().Terms
	for i, t := range s.ByColumn() {
		v := viewTable(t)
		v.Caption = ""
		all.Sections = append(all.Sections, section{Title: t.Title, Folded: i >= unfolded, Tables: []tableView{v}, Notes: t.Notes})
	}
	return all
}
