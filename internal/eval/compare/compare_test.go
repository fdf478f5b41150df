package compare

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/troupe/troupe/internal/eval/report"
)

var cost = Measure{Name: "cost", Difference: report.Column{Key: "over"}}

func entry(name string, role Role, excess float64, samples ...float64) Entry {
	return Entry{Name: name, Role: role, Excess: excess, Samples: [][]float64{samples}}
}

func TestVerdictAndWinner(t *testing.T) {
	nan := math.NaN()
	policy := entry("ppo", Learned, 0, 10, 20, 30)
	missing := entry("ppo", Learned, 1, 10, 20, 30)
	for _, c := range []struct {
		limit           string
		entries         []Entry
		verdict, winner string
	}{
		{"", []Entry{policy}, "", "ppo"},
		{"", []Entry{policy, entry("far", Baseline, 0, 30, 40, 50), entry("near", Baseline, 0, 15, 25, 35)},
			"The policy's cost is 20.0% ± 0.0 lower than that of near, the best baseline.", "ppo"},
		{"", []Entry{policy, entry("noisy", Baseline, 0, 1, 25, 20)}, "The policy ties with noisy, the best baseline, in cost.", "ppo"},
		{"", []Entry{policy, entry("noisy", Baseline, 0, 1, 25, 1), entry("steady", Baseline, 0, 6, 16, 26)},
			"steady wins: the policy's cost is 25.0% ± 0.0 higher.", "steady"},
		{"", []Entry{policy, entry("close", Baseline, 0, 9.999, 19.999, 29.999)}, "The policy ties with close, the best baseline, in cost.", "ppo"},
		{"", []Entry{policy, entry("easy", Baseline, 0, 15, 25, nan), entry("none", Baseline, 0, nan, nan, nan)},
			"The policy's cost is 25.0% ± 0.0 lower than that of easy, the best baseline.", "ppo"},
		{"", []Entry{entry("ppo", Learned, 0, 3), entry("free", Baseline, 0, 0)}, "free wins: the policy's cost is higher.", "free"},
		{"", []Entry{policy, entry("bound", Reference, 0, 0, 10, 20)}, "", "ppo"},
		{"", []Entry{policy, entry("untrained", Ablation, 0, 0, 10, 20)}, "", "untrained"},
		{"", []Entry{policy, entry("yours", Own, 0, 0, 10, 20)}, "Yours wins: its cost is 50.0% ± 0.0 lower than that of the policy.", "ppo"},
		{"the budget", []Entry{policy, entry("cheat", Baseline, 1, 0, 10, 20), entry("yours", Own, 1, 0, 10, 20)},
			"The policy keeps the budget. No baseline does. Methods that miss the budget: cheat. Yours MISSES the budget. Yours loses to the policy, which keeps it.", "ppo"},
		{"the budget", []Entry{missing, entry("dear", Baseline, 0, 30, 40, 50), entry("safe", Baseline, 0, 20, 30, 40)},
			"The policy MISSES the budget. safe wins, as it keeps it.", "safe"},
		{"the budget", []Entry{missing, entry("cheat", Baseline, 2, 0, 10, 20)},
			"The policy MISSES the budget. The policy's cost is 100.0% ± 0.0 higher than that of cheat, the best baseline, " + widerMiss + ". Methods that miss the budget: cheat.", "ppo"},
	} {
		contest := Contest{Measures: []Measure{cost}, Limit: c.limit, Entries: c.entries}
		if got := contest.Verdict(); got != c.verdict {
			t.Errorf("the verdict is %q, want %q", got, c.verdict)
		}
		if got := contest.Winner(); got != c.winner {
			t.Errorf("%q: the winner is %s, want %s", c.verdict, got, c.winner)
		}
	}
}

func TestALaterMeasureOnlyBreaksTies(t *testing.T) {
	contest := Contest{Measures: []Measure{{Name: "share placed", Higher: true}, cost}, Entries: []Entry{
		{Name: "ppo", Role: Learned, Samples: [][]float64{{0.9}, {10}}},
		{Name: "choosy", Samples: [][]float64{{0.5}, {1}}},
		{Name: "better", Samples: [][]float64{{0.9}, {8}}},
	}}
	if got, want := contest.Verdict(), "better wins: the policy's cost is 25.0% higher."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTable(t *testing.T) {
	contest := Contest{Measures: []Measure{cost}, Entries: []Entry{
		entry("ppo", Learned, 0, 10, 20), entry("twin", Baseline, 0, 10, 20), entry("untrained", Ablation, 0, 15, 25),
		entry("bound", Reference, 0, 5, 15), {Name: "unplayed"},
	}}
	table := contest.Table("", nil)
	text, err := json.Marshal(table)
	want := `[{"method":"ppo","rank":1},{"method":"twin","over":0,"over_ci95":0,"rank":1},{"method":"untrained","over":5,"over_ci95":0,"rank":3},` +
		`{"method":"bound","over":-5,"over_ci95":0},{"method":"unplayed"}]`
	if err != nil || string(text) != want {
		t.Errorf("got %s, %v", text, err)
	}
	asides := "The policy's cost is 25.0% ± 0.0 lower than that of its ablation untrained. The policy's cost is 50.0% ± 0.0 higher than that of the reference bound."
	if table.Notes[1] != asides {
		t.Errorf("got %q", table.Notes[1])
	}
}

// Of two equal methods, the baseline should win one time in 40, however hard the inputs that they share.
func TestEqualMethodsSeldomHaveAWinner(t *testing.T) {
	const contests, samples = 4000, 8
	rng := rand.New(rand.NewPCG(1, 2))
	wins := 0
	for range contests {
		var ours, theirs []float64
		for range samples {
			hardness := 100 * rng.Float64()
			ours = append(ours, hardness+rng.NormFloat64())
			theirs = append(theirs, hardness+rng.NormFloat64())
		}
		contest := Contest{Measures: []Measure{cost}, Entries: []Entry{entry("ppo", Learned, 0, ours...), entry("twin", Baseline, 0, theirs...)}}
		if contest.Winner() == "twin" {
			wins++
		}
	}
	if wins < 70 || wins > 130 {
		t.Errorf("the baseline won %d of %d, want about 100", wins, contests)
	}
}
