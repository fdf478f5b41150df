package routing

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/eval/report"
)

func TestFailingOnTheHardPairsWinsNothing(t *testing.T) {
	score := func(routed, over int, blocking float64) routing.Score {
		return routing.Score{Routed: routed, OverLimit: over, Blocking: blocking, Optimum: 0.1}
	}
	best := score(100, 0, 0.1)
	for _, c := range []struct {
		policy, own   routing.Score
		want, without string
	}{
		{best, best, "Yours ties with the policy", "loses"},
		{best, score(50, 50, 0.1), "Yours loses to the policy, which routes 100 pairs within the limits to its 50.", "ties"},
		{score(100, 0, 0.12), score(1, 0, 0.1), "Yours loses to the policy", "wins"},
		{best, score(100, 1, 0.1), "Yours is not ranked, as it breaks a limit.", "ties"},
		{score(80, 0, 0.1), score(100, 0, 0.12), "The policy loses to least-delay, which routes 100 pairs", "Yours loses"},
		{score(99, 1, 0.1), best, "The policy is not ranked", "policy's relative"},
		{score(99, 0, 0.1), best, "The policy's relative blocking is 50.0% lower", "loses"},
	} {
		table := &report.Table{Columns: columns}
		scores := []routing.Score{c.policy, best, score(100, 0, 0.2), c.own}
		for i, method := range []string{"irsml", closedForm, leastDelay, report.Own} {
			table.Rows = append(table.Rows, row(method, scores[i]))
		}
		if got := verdict(table, scores, 100, nil); !strings.Contains(got, c.want) || strings.Contains(got, c.without) {
			t.Errorf("want %q in %q", c.want, got)
		}
	}
}

func TestDefeatsComeFirstWithTheirFigures(t *testing.T) {
	got := withStored(t).Start("policy eval run --trials 1 --radios 5 --max-delay 10ms --network " + case50Path(t)).Output()
	if !strings.Contains(got, "\nA baseline beats the policy in the packet simulation. In the network trials, ") {
		t.Errorf("got %s", got)
	}
	block := &report.Table{Columns: []report.Column{trialColumns[0], trialColumns[3]}, Rows: []report.Row{
		{Method: "irsml", Figures: []report.Estimate{{Value: 0.2, Margin: 0.01}, report.Exactly(0.3)}},
		{Method: closedForm, Figures: []report.Estimate{report.Exactly(0), report.Exactly(0)}},
		{Method: leastDelay, Figures: []report.Estimate{report.Exactly(0.15), report.Exactly(0.3)}},
		{Method: fewestHops, Figures: []report.Estimate{report.Exactly(0.1), report.Exactly(0.4)}},
	}}
	if got := defeat(block); got != "fewest-hops has 10.00% of packets lost to the policy's 20.00% ± 1.00" {
		t.Errorf("got %q", got)
	}
}
