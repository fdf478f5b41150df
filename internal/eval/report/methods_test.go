package report

import (
	"slices"
	"strings"
	"testing"
)

func TestASweepTabulatesEveryMethodBySetting(t *testing.T) {
	s := Sweep{Settings: [][]string{{"boot=5s"}, {"boot=30s"}}}
	for combination := range 2 {
		for seed := range 3 {
			table := &Table{Columns: []Column{{Key: "pods", Decimals: Significant}}, Rows: []Row{
				{Method: "ppo", Figures: []Estimate{{Value: float64(10 + 10*combination + seed), Margin: 99}}},
				{Method: "hpa", Settings: "target 70%", Figures: []Estimate{Exactly(30)}},
			}}
			if combination == 1 && seed > 0 {
				table.Rows = slices.Insert(table.Rows, 1, Row{Method: "rule", Figures: []Estimate{Exactly(float64(40 + seed))}})
			}
			s.Runs = append(s.Runs, SweepRun{Combination: combination, Table: table})
		}
	}
	// Student's t is 4.303 with two degrees of freedom, and 12.706 with one.
	want := []string{"boot=5s, ppo 11.00 ± 2.48, hpa 30.00 ± 0.00, rule -", "boot=30s, ppo 21.00 ± 2.48, hpa 30.00 ± 0.00, rule 41.50 ± 6.35"}
	table := s.ByColumn()[0]
	var got []string
	for _, row := range table.Rows {
		line := row.Method
		for i, c := range table.Columns {
			line += ", " + c.Key + " " + c.Format(row.Figures[i])
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Error(got)
	}
	if notes := strings.Join(s.Methods().Notes, " "); !strings.Contains(notes, "With boot=30s, only 2 of the seeds have rule.") {
		t.Error(notes)
	}
}
