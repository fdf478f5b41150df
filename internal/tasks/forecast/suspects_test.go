package forecast

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/envs/forecast"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/eval/report"
	"github.com/troupe/troupe/internal/serve/servetest"
	"github.com/troupe/troupe/internal/tasks/task"
)

var everyMethod = []string{"model", "shared", "linear", "seasonal", "past-weeks", "persistence"}

// withFaults returns a shell with a stored run and the files of testdata.
func withFaults(t *testing.T) *commandtest.Shell {
	sh := commandtest.New(t).Copy("run", stored)
	for _, name := range []string{"glitch.csv", "ended.csv", "counts.csv"} {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		sh.Write(name, string(text))
	}
	return sh
}

// printed runs "policy forecast", and returns its columns by name, with NaN for an empty cell, and its log.
func printed(sh *commandtest.Shell, flags string) (columns map[string][]float64, log string) {
	sh.Helper()
	process := sh.Start("policy forecast " + flags)
	lines := strings.Fields(process.Output())
	names := strings.Split(lines[0], ",")[1:]
	columns = map[string][]float64{}
	for _, line := range lines[1:] {
		for j, text := range strings.Split(line, ",")[1:] {
			x, err := strconv.ParseFloat(text, 64)
			if err != nil {
				x = math.NaN()
			}
			columns[names[j]] = append(columns[names[j]], x)
		}
	}
	return columns, process.Log()
}

func TestAWrappedCounterIsNamedAndLeftOut(t *testing.T) {
	sh := withFaults(t)
	for _, method := range everyMethod {
		got, log := printed(sh, "run --data glitch.csv --steps 3 --method "+method)
		if !(math.Abs(got["load"][0]-7.2) <= 0.6) || !strings.Contains(log, "4294967295 at 2025-01-13T23:40:00Z") {
			t.Errorf("%s forecasts %v, and logs %s", method, got, log)
		}
		backtest, _ := printed(sh, "run --data glitch.csv --backtest --method "+method)
		for name, values := range backtest {
			if most := slices.Max(values); !(most < 15) {
				t.Errorf("%s backtests %s as high as %v", method, name, most)
			}
		}
	}
}

func TestAnEndedSeriesGetsAReasonAndTheOthersAForecast(t *testing.T) {
	sh := withFaults(t)
	for _, method := range everyMethod {
		for _, flags := range []string{"--steps 2", "--backtest"} {
			got, log := printed(sh, "run --data ended.csv --method "+method+" "+flags)
			last := len(got["4101"]) - 1
			if !math.IsNaN(got["4101"][last]) || !(math.Abs(got["7202"][last]-1001) < 5) || !strings.Contains(log, `"4101" has ended: its last value is at 2023-07-19`) {
				t.Errorf("%s %s: got %v and %v, and the log %s", method, flags, got["4101"][last], got["7202"][last], log)
			}
			if upper := got["4101"+upperSuffix]; upper != nil && !math.IsNaN(upper[last]) {
				t.Errorf("%s %s gives a quantile of %v", method, flags, upper[last])
			}
		}
	}
}

func TestCountsAreNeverForecastBelowZero(t *testing.T) {
	sh := withFaults(t)
	sh.Start(cheap + "--framing plain --data counts.csv --out plain").Output()
	lines := []string{"plain --backtest", "plain --steps 3", "run --backtest --steps 6", "run --method linear --steps 100"}
	for _, method := range everyMethod {
		lines = append(lines, "run --backtest --method "+method)
	}
	for _, line := range lines {
		got, _ := printed(sh, line+" --data counts.csv")
		for name, values := range got {
			if least := slices.Min(values); !(least >= 0) {
				t.Errorf("%s: %s goes down to %v", line, name, least)
			}
		}
	}
}

func TestServeSaysWhatItLeftOut(t *testing.T) {
	c, _ := servetest.Start(withFaults(t), "run")
	values := forecast.Slices{Seed: 1, Rows: 300}.Client(0).Columns[0].Values
	ending := func(name string, x float64, rows int) samples {
		return samplesOf(name, slices.Concat(values[:300-rows], slices.Repeat([]float64{x}, rows)))
	}
	body, _ := json.Marshal(request{StepS: new(300.0), Columns: []samples{ending("wraps", 1<<64, 2), ending("ends", math.NaN(), 50), ending("sticks", 0, 50)}})
	var got reply
	if err := json.Unmarshal([]byte(c.Post("/forecast", string(body))), &got); err != nil {
		t.Fatal(err)
	}
	row := got.Rows[0]
	notes := strings.Join(got.Notes, "\n")
	if x, err := row.number("wraps", true); err != nil || math.Abs(x/values[297]-1) > 0.2 {
		t.Errorf("got %v after %v: %v", x, values[297], err)
	}
	for _, name := range []string{"ends", "ends_p95", "sticks", "sticks_p95"} {
		if string(row[name]) != "null" {
			t.Errorf("%s is %s", name, row[name])
		}
	}
	for _, want := range []string{`"wraps" has 2 suspect values`, "at row 299", `"ends" has ended: its last value is at row 249`, "stuck at 0 since row 250"} {
		if !strings.Contains(notes, want) {
			t.Errorf("no %q in %s", want, notes)
		}
	}
}

// backtests returns each method's forecasts of the first column of a slice, by row, after a change to it.
func backtests(t *testing.T, change func(values []float64)) (truth []float64, byMethod map[string][]float64) {
	t.Helper()
	file, err := task.ReadPolicy(stored, name)
	if err != nil {
		t.Fatal(err)
	}
	policy, err := load(file)
	if err != nil {
		t.Fatal(err)
	}
	c := forecast.Slices{Seed: 1, Rows: 1200, Train: 600}.Client(0)
	change(c.Columns[0].Values)
	byMethod = map[string][]float64{}
	for _, method := range []string{"model", "linear", "seasonal", "persistence"} {
		q := inquiry{Steps: 1, Backtest: true, choice: choice{Method: method}}
		if err := q.settle(policy); err != nil {
			t.Fatal(err)
		}
		a, err := q.answer(t.Context(), policy, c, &series.Table{Step: 5 * time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		byMethod[method] = slices.Concat(make([]float64, c.Rows()-a.rows()), a.columns[0].Values)
	}
	return c.Columns[0].Values, byMethod
}

func TestOneGlitchAnywhereCostsUnderTwoPercent(t *testing.T) {
	truth, clean := backtests(t, func([]float64) {})
	for i, at := range []int{0, 1, 12, 300, 599, 600, 777, 900} {
		times := []float64{1e9, -1e9, 50, 1000}[i%4]
		_, spoilt := backtests(t, func(values []float64) { values[at] *= times })
		for method, forecasts := range spoilt {
			var got, want float64
			for row := max(at+1, 600); row < len(truth); row++ {
				got += math.Abs(forecasts[row] - truth[row])
				want += math.Abs(clean[method][row] - truth[row])
			}
			if !(math.Abs(got/want-1) <= 0.02) {
				t.Errorf("%g times the value at row %d changes the error of %s by a factor of %v", times, at, method, got/want)
			}
		}
	}
}

func TestANewLevelIsFollowedFromItsFourthRow(t *testing.T) {
	const at = 900
	for _, times := range []float64{100, 0.01} {
		truth, got := backtests(t, func(values []float64) {
			for row := at; row < len(values); row++ {
				values[row] *= times
			}
		})
		if got["persistence"][at+3] != truth[at-1] || got["persistence"][at+4] != truth[at+3] {
			t.Errorf("persistence forecasts %v for %v", got["persistence"][at:at+5], truth[at:at+5])
		}
		if miss := math.Abs(got["model"][at+4] - truth[at+4]); !(miss < 0.3*math.Abs(truth[at]-truth[at-1])) {
			t.Errorf("the model forecasts %v for %v", got["model"][at:at+5], truth[at:at+5])
		}
	}
}

// spike replaces the first value of some rows of a.csv.
func spike(sh *commandtest.Shell, value string, rows ...int) {
	const file = "a.csv"
	lines := strings.Fields(sh.Read(file))
	for _, row := range rows {
		cells := strings.Split(lines[1+row], ",")
		cells[1] = value
		lines[1+row] = strings.Join(cells, ",")
	}
	sh.Write(file, strings.Join(lines, "\n")+"\n")
}

func TestASpikeDecidesNeitherTheWeightsNorTheTable(t *testing.T) {
	sh := withSlices(t)
	for _, flags := range []string{"", "--framing plain "} {
		spike(sh, "", 300, 800)
		gaps := sh.Start(cheap + flags + "--data a.csv b.csv").Results()
		spike(sh, "9.97e36", 300, 800)
		got := sh.Start(cheap + flags + "--data a.csv b.csv").Results()
		if got.Weights != gaps.Weights {
			t.Errorf("%sthe weights are not those of a file with a gap there", flags)
		}
		for _, method := range []string{"fedbi-gru", "linear", "seasonal", "persistence"} {
			if mae, want := got.Figure(t, method, "mae"), gaps.Figure(t, method, "mae"); !(math.Abs(mae/want-1) < 0.01) {
				t.Errorf("%s%s has an error of %v, and %v with gaps", flags, method, mae, want)
			}
		}
	}
}

func TestABacktestIsAnAnswerSheetDespiteSuspectRows(t *testing.T) {
	sh := withFaults(t)
	for _, file := range []string{"glitch.csv", "ended.csv"} {
		sh.Write("mine.csv", sh.Start("policy forecast run --backtest --data "+file).Output())
		line := "policy eval run --no-retrain --answers mine.csv --data " + file
		got := sh.Start(line + " --json").Results()
		if own, model := got.Figure(t, report.Own, "mae"), got.Figure(t, "fedbi-gru", "mae"); !(math.Abs(own/model-1) < 1e-6) || model > 2 {
			t.Errorf("%s: the sheet's error is %v, and the model's %v", file, own, model)
		}
		if table := sh.Start(line).Prose(); strings.Contains(table, "4294967295 at 2025-01-13T23:40") != (file == "glitch.csv") {
			t.Error(table)
		}
	}
}

func TestOneSitesSpikeDoesNotDecideTheVerdict(t *testing.T) {
	sh := withSlices(t)
	_, server := startServer(sh)
	federate := func(out string) (results commandtest.Results, siteLog string) {
		learner := sh.Start(cheap + "--clients 2 --no-secure-aggregation --out " + out + server)
		sites := sh.Start("actor --no-secure-aggregation --data a.csv b.csv --out sites-" + out + server)
		results = learner.Results()
		sites.Output()
		return results, sites.Log()
	}
	clean, _ := federate("clean")
	spike(sh, "4294967295", 800)
	got, log := federate("spoilt")
	for _, method := range []string{"fedbi-gru", "linear", "seasonal"} {
		if ratio, want := got.Figure(t, method, "mae_ratio"), clean.Figure(t, method, "mae_ratio"); !(math.Abs(ratio/want-1) < 0.01) {
			t.Errorf("%s has a ratio of %v, and %v without the spike", method, ratio, want)
		}
	}
	if !strings.Contains(log, "4294967295 at") || strings.Contains(fmt.Sprint(got), "4294967295") {
		t.Errorf("the site logs %s, and the learner has %v", log, got)
	}
}
