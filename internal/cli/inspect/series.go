package inspect

import (
	"fmt"
	"math"
	"time"

	"github.com/troupe/troupe/internal/data/series"
)

type seriesSummary struct {
	Kind        string    `json:"kind"`
	Rows        int       `json:"rows"`
	StepSeconds float64   `json:"step_s"`
	Step        string    `json:"step"`
	Steps       int       `json:"steps"`
	First       time.Time `json:"first,omitzero"`
	Last        time.Time `json:"last,omitzero"`
	Columns     []column  `json:"columns"`
	Notes       []string  `json:"notes"`
}

// column has the mean of the file's samples, and the spread of the steps that hold one.
type column struct {
	Name string  `json:"name"`
	Mean float64 `json:"mean"`
	spread
}

func summariseSeries(t *series.Table) *seriesSummary {
	s := &seriesSummary{
		Kind: "series", Rows: t.Rows, StepSeconds: t.Step.Seconds(), Steps: t.Len(),
		Notes: append([]string{}, t.Notes...), Step: t.StepName(),
	}
	if !t.Start.IsZero() {
		s.First = t.Time(0)
		s.Last = t.Time(t.Len() - 1)
	}
	s.Columns = summariseColumns(t)
	s.Notes = append(s.Notes, doubts(t)...)
	return s
}

func summariseColumns(t *series.Table) (columns []column) {
	for _, c := range t.Columns {
		var values spread
		for _, value := range c.Values {
			if !math.IsNaN(value) {
				values = values.with(value)
			}
		}
		columns = append(columns, column{Name: c.Name, Mean: c.Mean, spread: values})
	}
	return columns
}

// doubtedColumns bounds the notes of each kind in doubts.
const doubtedColumns = 10

// doubts returns notes on the samples that tasks will not believe, and on the
// absent rows that they will ask about.
func doubts(t *series.Table) []string {
	var suspects, absences []string
	for j, c := range t.Columns {
		if note := t.SuspectNote(j, t.Suspects(j)); note != "" {
			suspects = append(suspects, note+".")
		}
		if t.LooksLikeCounts(j) && t.CheckAbsent(j, series.Counts) != nil {
			absences = append(absences, fmt.Sprintf("Column %q lacks many rows. If it holds counts, say what an absent row means with --gaps zero|hold|lost.", c.Name))
		}
	}
	return append(firstFew(suspects), firstFew(absences)...)
}

func firstFew(notes []string) []string {
	if len(notes) <= doubtedColumns {
		return notes
	}
	return append(notes[:doubtedColumns], fmt.Sprintf("The same goes for %d more; choose them with --columns.", len(notes)-doubtedColumns))
}

func (s *seriesSummary) print(p page) {
	p.row("Read as", "a series")
	p.row("Rows", s.Rows)
	p.row("Steps", fmt.Sprintf("%d of %s", s.Steps, s.Step))
	if !s.First.IsZero() {
		p.row("First", s.First.Format(time.RFC3339Nano))
		p.row("Last", s.Last.Format(time.RFC3339Nano))
	}
	p.row()
	p.row("Column", "Mean", "Min", "Max", "Empty steps")
	for _, c := range s.Columns {
		p.row(c.Name, c.Mean, c.Min, c.Max, s.Steps-c.Count)
	}
	p.notes(s.Notes)
}
