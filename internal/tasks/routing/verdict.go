package routing

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/eval/report"
)

// comparableShare is how many of another's pairs a method must route for their blocking to be compared.
const comparableShare = 0.98

// verdict has the policy's defeats in the packet simulation, and then judges the table of all pairs, whose rows have the scores.
func verdict(table *report.Table, scores []routing.Score, routable int, defeats []string) string {
	var sentences []string
	if defeats != nil {
		sentences = slices.Concat([]string{"A baseline beats the policy in the packet simulation."}, defeats, []string{"That is with flows; what follows is for all pairs, without."})
	}
	contest := report.Contest{Key: "blocking_to_optimum", Measure: "relative blocking", Except: []string{closedForm}}
	for i, row := range table.Rows {
		who := "The policy"
		if row.Method == report.Own {
			who = "Yours"
		} else if i > 0 {
			continue
		}
		sentences = append(sentences, standing(who, scores[i], routable))
		if why := forfeit(table, scores, i); why != "" {
			sentences = append(sentences, who+" "+why+".")
			contest.Except = append(contest.Except, row.Method)
		}
	}
	return strings.TrimSpace(strings.Join(append(sentences, table.Verdict(contest)), " "))
}

// forfeit says why a row is not ranked by blocking, if it is not. That is a mean
// over its good routes alone, so it would gain by failing on the hard pairs.
func forfeit(table *report.Table, scores []routing.Score, row int) string {
	most := 0
	name := ""
	for i, other := range table.Rows {
		if other.Method != closedForm && other.Method != report.Own && scores[i].OverLimit == 0 && scores[i].Routed > most {
			most = scores[i].Routed
			name = other.Method
			if i == 0 {
				name = "the policy"
			}
		}
	}
	switch s := scores[row]; {
	case float64(s.Routed) < comparableShare*float64(most):
		return fmt.Sprintf("loses to %s, which routes %d pairs within the limits to its %d", name, most, s.Routed)
	case s.OverLimit > 0:
		return "is not ranked, as it breaks a limit"
	}
	return ""
}

// defeat gives the figures in which the best baseline beats the policy in one kind of trial, if there are any.
func defeat(block *report.Table) string {
	var clauses []string
	for _, c := range trialContests {
		best := 0
		for i, row := range block.Rows {
			if (row.Method == leastDelay || row.Method == fewestHops) && block.Figure(i, c.Key) < block.Figure(best, c.Key) {
				best = i
			}
		}
		column := slices.IndexFunc(block.Columns, func(column report.Column) bool { return column.Key == c.Key })
		if theirs, ours := block.Rows[best].Figures[column], block.Rows[0].Figures[column]; percent(report.Exactly(theirs.Value)) != percent(report.Exactly(ours.Value)) {
			clauses = append(clauses, fmt.Sprintf("%s has %s of packets %s to the policy's %s", block.Rows[best].Method, percent(theirs), block.Columns[column].Title, percent(ours)))
		}
	}
	return strings.Join(clauses, ", and ")
}

func percent(e report.Estimate) string {
	if math.IsNaN(e.Margin) {
		return fmt.Sprintf("%.2f%%", 100*e.Value)
	}
	return fmt.Sprintf("%.2f%% ± %.2f", 100*e.Value, 100*e.Margin)
}

// standing says how a method does beside the exact optimum.
func standing(who string, s routing.Score, routable int) string {
	if routable == 0 && s.OverLimit == 0 {
		return who + " has nothing to route: no pair has a route within the limits."
	}
	text := fmt.Sprintf("%s routes %d of the %d routable pairs, none over a limit", who, s.Routed, routable)
	if s.OverLimit > 0 {
		text = fmt.Sprintf("%s routes %d of the %d routable pairs, and BREAKS a limit on %d routes", who, s.Routed, routable, s.OverLimit)
	}
	if s.Optimum > 0 {
		text += fmt.Sprintf(", with %.2f%% more blocking than the exact optimum", max(100*(s.Blocking/s.Optimum-1), 0))
	}
	return text + "."
}
