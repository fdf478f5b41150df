package report

import (
	"math"
	"testing"
)

func TestVerdict(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		contest Contest
		figures []float64 // of the policy, a, b and the user's own
		want    string
	}{
		{Contest{}, []float64{90, 120, 100}, "The policy's cost is 10.0% lower than that of b, the best baseline."},
		{Contest{}, []float64{110, nan, 100}, "b wins: the policy's cost is 10.0% higher."},
		{Contest{Subject: "model"}, []float64{99.96, 100, 101}, "The model ties with a, the best baseline, in cost."},
		{Contest{}, []float64{0, 0, 1}, "The policy ties with a, the best baseline, in cost."},
		{Contest{}, []float64{1, 0, 1}, "a wins: the policy's cost is higher."},
		{Contest{Higher: true}, []float64{-80, -100, -500}, "The policy's cost is 20.0% higher than that of a, the best baseline."},
		{Contest{Except: []string{"a"}}, []float64{50, 1, 100}, "The policy's cost is 50.0% lower than that of b, the best baseline."},
		{Contest{Paired: "over"}, []float64{99, 100, 150}, "The policy's cost is 1.0% lower than that of a, the best baseline, which is within the interval."},
		{Contest{Paired: "over"}, []float64{90, 100, 150}, "The policy's cost is 10.0% lower than that of a, the best baseline."},
		{Contest{}, []float64{1, nan, nan}, ""},
		{Contest{}, []float64{nan, 1, 2}, ""},
		{Contest{}, []float64{80, 100, nan, 60}, "The policy's cost is 20.0% lower than that of a, the best baseline. Yours wins: its cost is 25.0% lower than that of the policy."},
		{Contest{}, []float64{110, 100, nan, 105}, "a wins: the policy's cost is 10.0% higher. Yours loses to a: its cost is 5.0% higher."},
		{Contest{}, []float64{80, nan, nan, 80}, "Yours ties with the policy in cost."},
		{Contest{Except: []string{Own}}, []float64{80, nan, nan, 1}, ""},
	} {
		table := &Table{Columns: []Column{{Key: "cost"}, {Key: "over"}}}
		for i, figure := range c.figures {
			table.Rows = append(table.Rows, Row{Method: []string{"ppo", "a", "b", Own}[i], Figures: []Estimate{Exactly(figure), {figure - c.figures[0], 2}}})
		}
		c.contest.Key = "cost"
		c.contest.Measure = "cost"
		if got := table.Verdict(c.contest); got != c.want {
			t.Errorf("%v gave %q, want %q", c.figures, got, c.want)
		}
	}
}
