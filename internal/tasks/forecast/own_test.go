package forecast

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/usermethod/usermethodtest"
)

func TestABacktestGetsItsOwnRow(t *testing.T) {
	sh := withStored(t)
	sh.Write("undated.csv", regexp.MustCompile(`(?m)^\w+,`).ReplaceAllString(sh.Read("gaps.csv"), ""))
	for _, c := range []struct{ data, method, row string }{
		{"undated.csv --interval 1h", "linear", "linear"}, {"undated.csv --interval 1h", "model", "fedbi-gru"}, {"gaps.csv", "model", "fedbi-gru"},
	} {
		sh.Write("mine.csv", sh.Start("policy forecast run --backtest --data "+c.data+" --method "+c.method).Output())
		r := usermethodtest.Judge(sh, "policy eval run --answers mine.csv --data "+c.data)
		if got, want := r.Figure(t, "yours", "mae_ratio"), r.Figure(t, c.row, "mae_ratio"); math.Abs(got/want-1) > 1e-9 { // the file has 12 digits
			t.Errorf("%v: a ratio of %v, want %v", c, got, want)
		}
		if c.method == "model" {
			r.Same(t, c.row, "coverage")
		}
	}

	mine := sh.Read("mine.csv")
	sh.Write("retyped.csv", strings.NewReplacer("memory_p95", "Memory p95", "memory", "MEMORY", ",", ";").Replace(mine))
	usermethodtest.Judge(sh, "policy eval run --data gaps.csv --answers retyped.csv").Same(t, "fedbi-gru", "coverage")
	rows := strings.SplitAfter(mine, "\n")
	when, _, _ := strings.Cut(rows[191], ",")
	for text, want := range map[string]string{
		strings.Join(rows[:191], ""):                          `no forecast of "gaps/memory", within ±1e+30, for the test row at time ` + when,
		strings.Replace(mine, rows[191], "", 1):               "for the test row at time " + when,
		strings.Replace(mine, rows[191], when+",1,1,,1\n", 1): "have a quantile",
		strings.Replace(mine, "memory,", "ram,", 1):           `no column of numbers named "memory"`,
		strings.ReplaceAll(mine, ":00:00Z", ":30:00Z"):        "which are every 1h0m0s from",
		"time_s,memory,=cpu\n0,1,1\n3600,2,2\n7200,3,3\n":     "must have its times among",
	} {
		sh.Write("bad.csv", text)
		usermethodtest.Fails(sh, "policy eval run --data gaps.csv --answers bad.csv", want)
	}

	// With several clients, each column says whose it is.
	sh.Write("twin.csv", sh.Read("gaps.csv"))
	usermethodtest.Fails(sh, "policy eval run --data gaps.csv twin.csv --answers mine.csv", "name each column CLIENT/NAME")
	both := "time,gaps/memory,gaps/=cpu,twin/memory,twin/=cpu\n"
	for _, row := range strings.Fields(sh.Start("policy forecast run --backtest --data gaps.csv --method seasonal").Output())[1:] {
		_, values, _ := strings.Cut(row, ",")
		both += row + "," + values + "\n"
	}
	sh.Write("both.csv", both)
	usermethodtest.Judge(sh, "policy eval run --data gaps.csv twin.csv --answers both.csv").Same(t, "seasonal", "mae", "mae_ratio")
}

func TestTheExampleIsToldJustThePast(t *testing.T) {
	sh := withStored(t)
	example := usermethodtest.Script(sh, "tee questions | "+usermethodtest.Python(sh, "../../../examples/controller/forecast.py"))
	r := usermethodtest.Judge(sh, "policy eval run --data gaps.csv --columns memory --controller "+example)
	table, _ := series.Read(sh.Path("gaps.csv"), series.Options{})
	memory := table.Columns[0].Values
	level := memory[0]
	sum := 0.0
	rows := 0.0
	for row, x := range memory {
		if !math.IsNaN(x) {
			if row >= 160 {
				sum += math.Abs(x - level)
				rows++
			}
			level += 0.6 * (x - level)
		}
	}
	if got := r.Figure(t, "yours", "mae"); math.Abs(got-sum/rows) > 1e-12 {
		t.Errorf("an error of %v, want %v", got, sum/rows)
	}
	r.Says(t, "Yours loses to linear regression: it has ")

	var told []*float64
	for line := range strings.Lines(sh.Read("questions")) {
		var q question
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			t.Fatal(err)
		}
		told = append(told, q.Columns[0].Values...)
		got, _ := json.Marshal(told)
		if want, _ := json.Marshal(samplesOf("", memory[:q.Row]).Values); string(got) != string(want) {
			t.Fatalf("by row %d it has been told %s", q.Row, got)
		}
	}
	if len(told) != 199 {
		t.Errorf("it was told %d rows", len(told))
	}
}

func TestAControllerCannotSkipRows(t *testing.T) {
	sh := withStored(t)
	for answer, want := range map[string]string{
		`{"=cpu": 1}`:                               `"memory" is missing`,
		`{"memory": null, "=cpu": 1}`:               `"memory" must be a number`,
		`{"memory": "1", "=cpu": 1}`:                `not "1"`,
		`{"memory": 1, "=cpu": 1, "memory_p95": 2}`: "with all of them, or with none",
	} {
		usermethodtest.Fails(sh, "policy eval run --data gaps.csv --controller "+usermethodtest.Script(sh, fmt.Sprintf("while read q; do echo '%s'; done", answer)), want)
	}
}
