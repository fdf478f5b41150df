package compare

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/eval/report"
)

var cost = Measure{Name: "cost", Difference: report.Column{Key: "over"}}

func entry(name string, role Role, excess float64, samples ...float64) Entry {
	return Entry{Name: name, Role: role, Excess: excess, Samples: [][]float64{samples}}
}

func TestTheBestBaselineAndTheWinner(t *testing.T) {
	nan := math.NaN()
	policy := entry("ppo", Learned, 0, 10, 20, 30)
	missing := entry("ppo", Learned, 1, 10, 20, 30)
	for _, c := range []struct {
		entries         []Entry
		verdict, winner string
	}{
		{[]Entry{policy}, "", "ppo"},
		{[]Entry{policy, entry("far", Baseline, 0, 30, 40, 50), entry("near", Baseline, 0, 15, 25, 35)},
			"has 20.0% ± 19.9 lower cost than near, the best baseline (20.0 against 25.0).", "ppo"},
		{[]Entry{policy, entry("noisy", Baseline, 0, 1, 25, 20)}, "ties with noisy, the best baseline, in cost (20.0 against 15.3), as the test is too small to tell this gap from chance.", "ppo"},
		{[]Entry{policy, entry("noisy", Baseline, 0, 1, 25, 1), entry("steady", Baseline, 0, 6, 16, 26)},
			"loses to steady, the best baseline: it has 25.0% higher cost (20.0 against 16.0, a gap of 4.0 ± 0).", "steady"},
		{[]Entry{policy, entry("close", Baseline, 0, 9.999, 19.999, 29.999)}, "ties with close, the best baseline, in cost (20.0 against 20.0).", "ppo"},
		{[]Entry{policy, entry("just", Baseline, 0, 10.02, 20.02, 30.02)}, "has 0.1% lower cost than just, the best baseline (20.00 against 20.02, a gap of 0.020 ± 0).", "ppo"},
		{[]Entry{policy, entry("easy", Baseline, 0, 15, 25, nan), entry("none", Baseline, 0, nan, nan, nan)},
			"has 25.0% lower cost than easy, the best baseline (15.0 against 20.0, a gap of 5.0 ± 0).", "ppo"},
		{[]Entry{entry("ppo", Learned, 0, 3), entry("free", Baseline, 0, 0)}, "loses to free, the best baseline: it has higher cost (3.00 against 0).", "free"},
		{[]Entry{entry("ppo", Learned, 0, -3), entry("paid", Baseline, 0, -1)}, "has lower cost than paid, the best baseline (-3.00 against -1.00).", "ppo"},
		{[]Entry{policy, entry("bound", Reference, 0, 0, 10, 20)}, "", "ppo"},
		{[]Entry{policy, entry("untrained", Ablation, 0, 0, 10, 20)}, "", "untrained"},
		{[]Entry{policy, entry("yours", Own, 0, 0, 10, 20)}, "", "ppo"},
		{[]Entry{policy, entry("cheat", Baseline, 1, 0, 10, 20)},
			"has 100.0% higher cost than cheat, the best baseline (20.0 against 10.0, a gap of 10 ± 0). It keeps the budget, which that method misses.", "ppo"},
		{[]Entry{missing, entry("dear", Baseline, 0, 30, 40, 50), entry("safe", Baseline, 0, 20, 30, 40)},
			"loses to safe, the best baseline, because it MISSES the budget. It has 33.3% ± 27.6 lower cost than that method (20.0 against 30.0).", "safe"},
		{[]Entry{missing, entry("cheat", Baseline, 2, 0, 10, 20)},
			"has 100.0% higher cost than cheat, the best baseline (20.0 against 10.0, a gap of 10 ± 0). " +
				"That is no win for either: both MISS the budget, and the one that leads misses it by more.", "ppo"},
		{[]Entry{missing, entry("worse", Baseline, 2, 30, 40, 50)},
			"has 50.0% ± 31.1 lower cost than worse, the best baseline (20.0 against 40.0). Both MISS the budget.", "ppo"},
	} {
		contest := Contest{Measures: []Measure{cost}, Limit: "the budget", Entries: c.entries}
		if got := strings.TrimPrefix(contest.BaselineVerdict(), "The trained policy "); got != c.verdict {
			t.Errorf("the verdict is %q, want %q", got, c.verdict)
		}
		if got := contest.Winner(); got != c.winner {
			t.Errorf("%q: the winner is %s, want %s", c.verdict, got, c.winner)
		}
	}
}

func TestAVerdictLeadsWithWhatUsersRunToday(t *testing.T) {
	contest := Contest{
		Measures: []Measure{{Name: "pods", Verb: "uses", Less: "fewer pods", More: "more pods", Given: "at the same blocking"}},
		Limit:    "the budget",
		Usage:    "It blocks 0.9%.",
		Glossary: Glossary{
			Trained:     "An autoscaler.",
			Today:       []string{"fixed", "hpa"},
			Unlearned:   []string{"untrained"},
			UnlearnedIs: "is where it started",
			Methods:     map[string]Method{"hpa": {Label: "the HPA"}, "rule": {Label: "the rule"}, "fixed": {Label: "the fixed pool"}},
		},
		Entries: []Entry{
			entry("ppo", Learned, 0, 40), entry("untrained", Ablation, 0, 40), entry("rule", Baseline, 0, 32),
			entry("hpa", Baseline, 0, 50), entry("fixed", Baseline, 1, 10), entry(report.Own, Own, 0, 16),
		},
	}
	want := report.Verdict{
		Headline: "The trained policy uses 20.0% fewer pods than the HPA (40.0 against 50.0), at the same blocking.",
		Yours:    "Yours keeps the budget. Yours wins: it uses 50.0% fewer pods than the rule, the best of the rest (16.0 against 32.0), at the same blocking.",
		Trained:  "An autoscaler.",
		Today:    "The HPA stands for what you run today.",
		Rival:    "The trained policy loses to the rule, the best baseline: it uses 25.0% more pods (40.0 against 32.0), at the same blocking.",
		Learning: "Learning itself adds nothing measurable. Untrained is where it started. The trained policy ties with untrained in pods (40.0 against 40.0), at the same blocking.",
		Limit:    "The trained policy keeps the budget. It blocks 0.9%. Other methods that miss the limit: the fixed pool.",
	}
	table := contest.Table("", nil)
	if table.Verdict != want {
		t.Errorf("got  %#v\nwant %#v", table.Verdict, want)
	}
	if got := table.Rows[2].Standing; got != "It uses 36.0% fewer pods than the HPA (32.0 against 50.0), at the same blocking. It keeps the budget." {
		t.Errorf("the rule stands so: %q", got)
	}
	if got := table.Rows[3].Standing; got != "It keeps the budget." {
		t.Errorf("today's method stands so: %q", got)
	}
}

func TestALossToAnAblationComesFirstAndOnce(t *testing.T) {
	contest := Contest{
		Measures: []Measure{cost},
		Glossary: Glossary{Today: []string{"rule"}, Unlearned: []string{"untrained"}},
		Entries:  []Entry{entry("ppo", Learned, 0, 10), entry("untrained", Ablation, 0, 8), entry("rule", Baseline, 0, 20)},
	}
	v := contest.Verdict()
	want := "The trained policy loses to untrained: it has 25.0% higher cost (10.0 against 8.00). There is no baseline to compare but rule."
	if v.Rival != want || strings.Count(v.String(), "loses to") != 1 {
		t.Error(v)
	}
}

func TestLearningIsCreditedOnlyWithItsLeadOverTheStrongestMethodWithoutIt(t *testing.T) {
	for strongest, want := range map[float64]string{11: "helps", 10: "adds nothing measurable", 9: "does harm"} {
		contest := Contest{Measures: []Measure{cost}, Glossary: Glossary{Unlearned: []string{"weak", "strong"}}, Entries: []Entry{
			entry("ppo", Learned, 0, 10), entry("weak", Ablation, 0, 20), entry("strong", Ablation, 0, strongest),
		}}
		v := contest.Verdict()
		if !strings.HasPrefix(v.Learning, "Learning itself "+want+". Strong") || !strings.Contains(v.String(), "(10.0 against ") {
			t.Errorf("against %v: %s", strongest, v)
		}
	}
}

func TestAShareHasTheIntervalOfARatio(t *testing.T) {
	// The policy always has a hundredth of the other's cost, however much that varies.
	contest := Contest{Measures: []Measure{cost}, Entries: []Entry{entry("ppo", Learned, 0, 1, 1.1, 1.2), entry("hops", Baseline, 0, 100, 110, 120)}}
	if got := contest.BaselineVerdict(); !strings.Contains(got, "99.0% ± under 0.01 lower") {
		t.Error(got)
	}
}

func TestASavingOfNearlyAllHasNoIntervalBeyondAll(t *testing.T) {
	// The differences are 99, 110 and 115, whose standard error is 4.73, and t is 4.30.
	contest := Contest{Measures: []Measure{cost}, Entries: []Entry{entry("ppo", Learned, 0, 1, 0, 5), entry("hops", Baseline, 0, 100, 110, 120)}}
	if got := contest.BaselineVerdict(); !strings.Contains(got, "has 98.2% lower cost than hops, the best baseline (2.00 against 110, a gap of 108 ± 20)") {
		t.Error(got)
	}
	// A saving of all has a ratio that never varies, though the gap does: its standard error is 5.77.
	contest.Entries[0] = entry("ppo", Learned, 0, 0, 0, 0)
	if got := contest.BaselineVerdict(); !strings.Contains(got, "has 100.0% lower cost than hops, the best baseline (0 against 110, a gap of 110 ± 25)") {
		t.Error(got)
	}
}

func TestAManyfoldDifferenceIsARatio(t *testing.T) {
	contest := Contest{Measures: []Measure{{Name: "return", Higher: true}}, Entries: []Entry{entry("ppo", Learned, 0, 490, 500, 510), entry("random", Baseline, 0, 25, 25, 25)}}
	if got := contest.BaselineVerdict(); !strings.Contains(got, "has 20.0 ± 1.0 times higher return than random") {
		t.Error(got)
	}
}

func TestALaterMeasureOnlyBreaksTies(t *testing.T) {
	contest := Contest{Measures: []Measure{{Name: "share placed", Higher: true}, cost}, Entries: []Entry{
		{Name: "ppo", Role: Learned, Samples: [][]float64{{0.9}, {10}}},
		{Name: "choosy", Samples: [][]float64{{0.5}, {1}}},
		{Name: "better", Samples: [][]float64{{0.9}, {8}}},
	}}
	want := "The trained policy loses to better, the best baseline: it has 25.0% higher cost (10.0 against 8.00), and ties in share placed."
	if got := contest.BaselineVerdict(); got != want {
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
	asides := "The trained policy has 25.0% lower cost than untrained (15.0 against 20.0, a gap of 5.0 ± 0). It has 50.0% higher cost than bound (15.0 against 10.0, a gap of 5.0 ± 0)."
	if table.Notes[0] != asides {
		t.Errorf("got %q", table.Notes[0])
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
