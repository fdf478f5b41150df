package routing

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/eval/report"
)

func TestADeployedBaselineStandsOnTheSameFlowsAsTheHeadline(t *testing.T) {
	pairs := &report.Table{Rows: []report.Row{{Method: "irsml"}, {Method: closedForm, Standing: "of pairs"}}}
	flows := &report.Table{
		Columns: []report.Column{{Key: "packets_over_limit"}},
		Rows:    []report.Row{{Method: "irsml", Figures: []report.Estimate{report.Exactly(0.08)}}, {Method: closedForm, Standing: "of flows"}},
		Verdict: report.Verdict{Headline: "of flows"},
	}
	trialResults{network: flows}.lead(pairs)
	if pairs.Verdict.Headline != "of flows" || pairs.Rows[1].Standing != "of flows" || !strings.Contains(pairs.Verdict.Limit, "8.0% of the flows' packets") {
		t.Errorf("got %+v", pairs)
	}
}
