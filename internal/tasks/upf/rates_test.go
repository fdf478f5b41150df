package upf

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
	"github.com/troupe/troupe/internal/store/config"
)

func traceOf(rows string) config.File {
	return config.File{Path: "trace.csv", Text: []byte(strings.ReplaceAll(rows, " | ", "\n"))}
}

// everyMinute returns a trace with a row for each value.
func everyMinute(values []float64) config.File {
	var text strings.Builder
	text.WriteString("time,requests\n")
	for i, x := range values {
		fmt.Fprintf(&text, "%d,%v\n", 1_700_000_040+60*i, x)
	}
	return config.File{Path: "trace.csv", Text: []byte(text.String())}
}

// allRates returns a trace's training and test rates, and its log.
func allRates(t interface{ Fatal(...any) }, trace traceFlags) ([]float32, string) {
	var log strings.Builder
	training, test, err := trace.read(time.Second, hclog.New(&hclog.LoggerOptions{Output: &log}))
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(training.Rates, test.Rates), log.String()
}

func TestRowsOfEveryLengthGiveTheirRate(t *testing.T) {
	const day = 86400
	for name, trace := range map[string]traceFlags{
		"months":     {Kind: "count", File: traceOf(fmt.Sprintf("time,n | 2023-01,%d | 2023-02,%d | 2023-03,%d", 31*day, 28*day, 31*day))},
		"month ends": {Kind: "count", File: traceOf(fmt.Sprintf("time,n | 2023-01-31,%d | 2023-02-28,%d | 2023-03-31,%d", 31*day, 28*day, 31*day))},
		"totals":     {Kind: "counter", File: traceOf(fmt.Sprintf("time,n | 2023-01,0 | 2023-02,%d | 2023-03,%d | 2023-04,%d", 31*day, 59*day, 90*day))},
		"local days": {
			Kind: "count", Options: series.Options{TimeZone: "Europe/Rome"},
			File: traceOf(fmt.Sprintf("time,n | 2024-03-30,%d | 2024-03-31,%d | 2024-04-01,%d", day, day-3600, day)),
		},
		"a minute": {Kind: "rate", File: traceOf("t_s,n | 0,60 req/m | 300,0.06K req/m | 600,60 req/m")},
		"an hour":  {Kind: "rate", File: traceOf("t_s,requests_per_hour | 0,3600 | 300,3600 | 600,3600")},
	} {
		if rates, _ := allRates(t, trace); !slices.Equal(rates, []float32{1, 1, 1}) {
			t.Errorf("%s: the rates are %v", name, rates)
		}
	}
}

func TestDoubtfulTracesAreRefused(t *testing.T) {
	for want, trace := range map[string]traceFlags{
		"give --trace-kind rate":  {Kind: "count", File: traceOf("t_s,n | 0,60 req/m | 300,60 req/m | 600,60 req/m")},
		"would restart a counter": {Kind: "counter", File: minutes(0, 1, 1, 2), Options: series.Options{Gaps: series.GapsZero}},
		"--gaps zero|hold":        {Kind: "rate", File: minutes(0, 5, 1, 5, 2, 5, 20, 5, 21, 5, 22, 5, 40, 5)},
	} {
		if _, _, err := trace.read(time.Second, hclog.NewNullLogger()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCountsWithoutTheirZeros(t *testing.T) {
	text, err := os.ReadFile("../../data/series/testdata/absent-zeros.csv")
	if err != nil {
		t.Fatal(err)
	}
	sh := commandtest.New(t)
	sh.Write("trace.csv", string(text))
	const train = "learner upf --trace trace.csv --trace-kind count"
	sh.Refuses(train, "--gaps zero|hold")
	sh.Refuses(train+" --interval 10m", "--gaps zero|hold")
	sh.Refuses(train+" --interval 1w --gaps zero", "every sum lacks some of its rows")
	for gaps, want := range map[string]string{"zero": "1.019/s", "hold": "10/s"} {
		p := sh.Start(train + " --gaps " + gaps)
		if got := p.Says(`mean_rate=(\S+)`); got != want {
			t.Errorf("with --gaps %s the mean rate is %s, want %s", gaps, got, want)
		}
		p.Kill()
	}
}

// wave is a day of traffic, in requests a minute.
func wave() []float64 {
	values := make([]float64, 1440)
	for i := range values {
		values[i] = math.Round(6000 + 4000*math.Sin(float64(i)/230) + 60*math.Sin(float64(i*i)))
	}
	return values
}

func cumulative(counts []float64, total float64) []float64 {
	totals := make([]float64, len(counts))
	for i, n := range counts {
		total += n
		totals[i] = total
	}
	return totals
}

func TestOneBadSampleChangesNoOtherRate(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"rate", "count", "sessions", "counter"}).Draw(t, "kind")
		values := wave()
		if kind == "counter" {
			values = cumulative(values, 1e8)
		}
		trace := traceFlags{File: everyMinute(values), Kind: kind, Peak: new(100.0)}
		clean, _ := allRates(t, trace)

		row := rapid.IntRange(0, len(values)-1).Draw(t, "row")
		values[row] = rapid.SampledFrom([]float64{math.MaxUint32, math.MaxUint64, -math.MaxUint32, -1, 0}).Draw(t, "value")
		trace.File = everyMinute(values)
		rates, log := allRates(t, trace)
		if !strings.Contains(log, "suspect") || len(rates) != len(clean) {
			t.Fatalf("%d rates for %d, and the log says %q", len(rates), len(clean), log)
		}
		for i := range rates {
			if math.Abs(float64(rates[i]-clean[i])) > 2 {
				t.Fatalf("rate %d is %v, not %v", i, rates[i], clean[i])
			}
		}
	})
}

func TestBurstsAndRestartsStay(t *testing.T) {
	for _, rows := range []int{2, 3, 10} {
		counts := wave()
		for i := range rows {
			counts[700+i] = 120_000
		}
		for kind, values := range map[string][]float64{"count": counts, "counter": cumulative(counts, 0)} {
			rates, log := allRates(t, traceFlags{File: everyMinute(values), Kind: kind})
			if slices.Max(rates) != 2000 || strings.Contains(log, "suspect") {
				t.Errorf("a %s's burst of %d rows peaks at %v: %s", kind, rows, slices.Max(rates), log)
			}
		}
	}
	// The second restart follows so soon that the counter is back above its old total in the next row.
	restarting := slices.Concat(cumulative(slices.Repeat([]float64{600}, 30), 0), []float64{600, 590}, cumulative(slices.Repeat([]float64{600}, 30), 590))
	rates, log := allRates(t, traceFlags{File: everyMinute(restarting), Kind: "counter"})
	if slices.Min(rates) < 9.8 || strings.Contains(log, "suspect") {
		t.Errorf("the restarts gave %v: %s", rates, log)
	}
}

func TestAStoredRunKeepsItsTraffic(t *testing.T) {
	values := wave()
	values[700] = 6e6
	file := everyMinute(values)
	file.Format = 1
	if rates, _ := allRates(t, traceFlags{File: file, Kind: "count"}); slices.Max(rates) != 1e5 {
		t.Errorf("the peak is %v", slices.Max(rates))
	}
}
