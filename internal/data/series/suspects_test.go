package series

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// minutesWith returns so many minutes of two columns of 100, but for some rows of the first.
func minutesWith(rows int, changed map[int]float64) string {
	var text strings.Builder
	text.WriteString("time,a,b¶")
	for row := range rows {
		a, found := changed[row]
		if !found {
			a = 100
		}
		fmt.Fprintf(&text, "%s,%.0f,100¶", in2024(1, 1).Add(time.Duration(row)*time.Minute).Format(time.RFC3339), a)
	}
	return text.String()
}

func runOf(value float64, from, to int) map[int]float64 {
	changed := map[int]float64{}
	for row := from; row < to; row++ {
		changed[row] = value
	}
	return changed
}

func TestGlitchesAreLeftOutOfMeansAndSumsAndBurstsAreNot(t *testing.T) {
	means := Options{Interval: time.Hour}
	sums := Options{Interval: time.Hour, Combine: "sum"}
	total := Options{Columns: []string{"total=a+b"}}
	for name, c := range map[string]struct {
		changed map[int]float64
		options Options
		step    int
		want    float64
		named   bool
	}{
		"a mean":                {changed: runOf(20000, 200, 201), options: means, step: 3, want: 100, named: true},
		"a sum":                 {changed: runOf(5000, 200, 201), options: sums, step: 3, want: 6000, named: true},
		"the first row":         {changed: runOf(5000, 0, 1), options: sums, step: 0, want: 6000, named: true},
		"a step's last row":     {changed: runOf(5000, 239, 240), options: sums, step: 3, want: 6000, named: true},
		"a code":                {changed: runOf(-999, 200, 201), options: means, step: 3, want: 100, named: true},
		"a plateau":             {changed: runOf(65535, 200, 206), options: sums, step: 3, want: 6000, named: true},
		"with gaps held":        {changed: runOf(20000, 200, 201), options: Options{Interval: time.Hour, Gaps: GapsHold}, step: 3, want: 100, named: true},
		"a sum of columns":      {changed: runOf(20000, 200, 201), options: total, step: 200, want: 200, named: true},
		"a spike":               {changed: runOf(1000, 200, 201), options: sums, step: 3, want: 6900, named: true},
		"a short burst":         {changed: runOf(5000, 200, 203), options: sums, step: 3, want: 20700, named: true},
		"a burst across steps":  {changed: runOf(1500, 239, 260), options: sums, step: 3, want: 7400},
		"a burst in one column": {changed: runOf(5000, 200, 230), options: total, step: 200, want: 5100},
	} {
		table := mustParse(t, minutesWith(360, c.changed), c.options)
		got := table.Columns[0].Values[c.step]
		named := strings.Contains(strings.Join(table.Notes, " "), "suspect value")
		if math.Abs(got-c.want) > 1e-9 || named != c.named {
			t.Errorf("%s: got %v, want %v; the notes are %q", name, got, c.want, table.Notes)
		}
	}
}

func TestLaterRowsHaveNoSayInWhatAStepLeavesOut(t *testing.T) {
	options := Options{Interval: time.Hour, Combine: "sum"}
	for from := 230; from < 240; from++ {
		burst := runOf(20000, from, 300)
		early := mustParse(t, minutesWith(240, burst), options).Columns[0].Values
		late := mustParse(t, minutesWith(360, burst), options).Columns[0].Values
		if !slices.Equal(early, late[:len(early)]) {
			t.Errorf("from row %d: %v became %v", from, early, late)
		}
	}
}

func TestAnIdlePartOfASumMayWakeUp(t *testing.T) {
	text := strings.ReplaceAll(minutesWith(360, runOf(20000, 200, 210)), ",100¶", ",50000¶")
	table := mustParse(t, text, Options{Columns: []string{"total=a+b"}})
	if got := table.Columns[0].Values[200]; got != 70000 {
		t.Errorf("got %v; the notes are %q", got, table.Notes)
	}
}

func TestAnIdleSeriesKeepsItsFirstBurst(t *testing.T) {
	changed := runOf(0, 5, 360)
	changed[200] = 20000
	table := mustParse(t, minutesWith(360, changed), Options{Interval: time.Hour, Combine: "sum"})
	if got := table.Columns[0].Values[3]; got != 20000 {
		t.Errorf("got %v; the notes are %q", got, table.Notes)
	}
}
