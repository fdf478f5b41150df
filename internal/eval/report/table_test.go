package report

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMeanHasStudentsInterval(t *testing.T) {
	// The deviation is 1, and t(0.975, 2) is 4.3027.
	if got := Mean([]float64{1, 2, 3}); got.Value != 2 || !(math.Abs(got.Margin-4.3027/math.Sqrt(3)) <= 1e-4) {
		t.Error(got)
	}
}

func TestATableAsTextAndJSON(t *testing.T) {
	table := &Table{Title: "T", Columns: []Column{{Key: "a", Title: "A", Decimals: 1}, {Key: "b", Title: "B", Decimals: 1, Percent: true}}, Notes: []string{"N"}, Rows: []Row{
		{Method: "model", Figures: []Estimate{{1.25, 0.5}, Exactly(0.123)}, Settings: "tuned"},
		{Method: "\x1b[2J", Figures: []Estimate{Missing, Exactly(-0.0001)}},
	}}
	var text strings.Builder
	if err := table.Print(&text); err != nil || text.String() != "T\n\nmethod     A          B\nmodel      1.2 ± 0.5  12.3%  tuned\n\"\\x1b[2J\"  -          0.0%\n\nN\n" {
		t.Errorf("%v\n%s", err, &text)
	}
	if got, _ := json.Marshal(table); string(got) != `[{"method":"model","a":1.25,"a_ci95":0.5,"b":0.123,"settings":"tuned"},{"method":"\u001b[2J","b":-0.0001}]` {
		t.Error(string(got))
	}
}

func TestOnlyWhatCanBeSeenReachesATerminal(t *testing.T) {
	for text, want := range map[string]string{"Århus\u00a0東": "Århus\u00a0東", "a\u202eb": `"a\u202eb"`, "\x9b2J": `"\x9b2J"`} {
		if got := Printable(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestASweepPairsItsSeeds(t *testing.T) {
	s := Sweep{Settings: [][]string{{"x==1+1"}, {"x=<b>"}}}
	for i, figure := range []float64{10, 20, 30, 11, 21, 31} {
		s.Runs = append(s.Runs, SweepRun{i / 3, uint64(i % 3), "dir", "hash", &Table{Columns: []Column{{Key: "k"}}, Rows: []Row{{Method: "m", Figures: []Estimate{Exactly(figure)}}}}})
	}
	table := s.Table()
	if mean, paired := table.Rows[1].Figures[0], table.Details.Rows[0].Figures[0]; mean.Value != 21 || mean.Margin < 20 || paired != (Estimate{1, 0}) {
		t.Error(mean, paired)
	}
	if got := string(s.CSV()); !strings.HasPrefix(got, "x,seed,method,k,weights_sha256,run\n'=1+1,0,m,10,hash,dir\n") || strings.Count(got, "\n") != 7 {
		t.Error(got)
	}
}

func TestAWideTableIsPartedAndKeepsEveryFigure(t *testing.T) {
	table := &Table{Verdict: Verdict{Headline: "It wins.", Limit: strings.Repeat("1.5% ± 0.2 is kept. ", 20)}}
	for i := range 12 {
		table.Columns = append(table.Columns, Column{Title: "a title of many words", Family: "each", Meaning: "What it is."})
		table.Rows = append(table.Rows, Row{Method: fmt.Sprint("m", i), Label: "the rule", Meaning: "What it does.", Settings: "tuned"})
	}
	for i := range 12 * 12 {
		row := &table.Rows[i/12]
		row.Figures = append(row.Figures, Estimate{Value: float64(100000 + i), Margin: 7})
	}
	var out strings.Builder
	if err := table.Print(&out, "The end."); err != nil {
		t.Fatal(err)
	}
	text := out.String()
	for line := range strings.Lines(text) {
		if utf8.RuneCountInString(line) > textWidth+1 || strings.Count(line, "±") != strings.Count(line, " ± ") {
			t.Errorf("this line is too wide, or parts a figure from its interval: %q", line)
		}
	}
	wanted := []string{"rule [m3]   What it does. (tuned)\n", "each  What it is.\n", "In short: It wins.\n\nThe end.\n"}
	for i := range 12 * 12 {
		wanted = append(wanted, fmt.Sprint(100000+i, " ± 7"))
	}
	for _, want := range wanted {
		if strings.Count(text, want) != 1 {
			t.Fatalf("want %q once in\n%s", want, text)
		}
	}
}
