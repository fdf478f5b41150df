// Package interfaces times every task through its commands and over HTTP, on a
// job of the usual size and on one ten times as large. Each benchmark reports both
// times, start-up included, and the growth: the second over the first, over how
// much the job grew. Above 1, the cost grows faster than the job.
package interfaces

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
	"github.com/troupe/troupe/internal/tasks"
)

func TestMain(m *testing.M) { commandtest.Main(m, tasks.All...) }

// A use is a command line, in which {N} is N for the usual job and 10 N for the large one.
type use struct {
	name, line string
	growth     float64 // of the job, if not 10
}

// The first use of each task trains its run, briefly, on a scenario that nothing was tuned on.
var uses = []struct {
	task string
	uses []use
}{
	{"upf", []use{
		{name: "train", line: "learner upf --steps {1000000} --max-pods 150 --no-baselines"},
		{name: "eval", line: "policy eval run --no-baselines --trace load.csv --trace-kind rate"},
		{name: "scale", line: "policy scale run"},
		{name: "distil", line: "policy distil run --states {45000}"},
		{name: "inspect", line: "policy inspect long.csv"},
	}},
	{"forecast", []use{
		{name: "train", line: "learner forecast --slices {4} --sample {4} --score {4} --rounds 10 --no-retrain"},
		{name: "eval", line: "policy eval run"},
		{name: "forecast", line: "policy forecast run --data load.csv --steps 6"},
		{name: "backtest", line: "policy forecast run --data load.csv --backtest"},
		{name: "export", line: "policy export run"},
	}},
	{"migration", []use{
		{name: "train", line: "learner migration --nodes {22} --slots 700 --steps 32768 --forecast-rounds 5 --no-ablation"},
		{name: "eval", line: "policy eval run"},
		{name: "migrate", line: "policy migrate run"},
		{name: "inspect", line: "policy inspect run/scenario/network.json"},
	}},
	{"placement", []use{
		{name: "train", line: "learner placement --nodes {24} --rounds 100 --loads 0"},
		{name: "eval", line: "policy eval run --loads 0.6"},
		{name: "place", line: "policy place run"},
		{name: "exact", line: "policy place run --method exact"},
		{name: "online", line: "policy place run --load 0.8"},
	}},
	{"routing", []use{ // ten times the nodes is a hundred times the pairs
		{name: "train", line: "learner routing --nodes {50} --trials 0", growth: 100},
		{name: "eval", line: "policy eval run", growth: 100},
		{name: "route", line: "policy route run", growth: 100},
		{name: "tables", line: "policy route run --tables", growth: 100},
	}},
	{"cartpole", []use{
		{name: "train", line: "learner cartpole --steps {400000}"},
		{name: "eval", line: "policy eval run"},
	}},
}

var sized = regexp.MustCompile(`\{\d+\}`)

// A desk is a shell with the inputs of one size.
type desk struct {
	*commandtest.Shell
	size int
}

func newDesk(b *testing.B, size int) desk {
	d := desk{commandtest.New(b), size}
	for name, rows := range map[string]int{"load.csv": 2016 * size, "long.csv": 100_000 * size} {
		var text strings.Builder
		text.WriteString("time,load\n")
		for row := range rows {
			fmt.Fprintf(&text, "%d,%d\n", 1_700_000_100+300*row, 40+min(row%288, 288-row%288)+row*7919%13)
		}
		d.Write(name, text.String())
	}
	return d
}

func (d desk) run(line string) {
	if d.Stdin = ""; strings.HasPrefix(line, "policy scale") {
		d.Stdin = strings.Repeat(`{"serving": 40, "booting": 0, "sessions": 290, "arrivals": 300, "blocked": 2}`+"\n", 8640*d.size)
	} else if strings.HasPrefix(line, "learner") {
		line += " --scenario-seed 77 --out run"
	}
	d.Start(sized.ReplaceAllStringFunc(line, func(n string) string {
		usual, _ := strconv.Atoi(strings.Trim(n, "{}"))
		return strconv.Itoa(usual * d.size)
	})).Output()
}

// compare times a job once at each size, whatever -benchtime says.
func compare(b *testing.B, name string, desks [2]desk, growth float64, job func(desk) time.Duration) {
	small, large := job(desks[0]), job(desks[1])
	b.Run(name, func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(small.Seconds()*1000, "ms-usual")
		b.ReportMetric(large.Seconds()*1000, "ms-tenfold")
		b.ReportMetric(large.Seconds()/small.Seconds()/growth, "growth")
	})
}

func timed(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

func Benchmark(b *testing.B) {
	for _, t := range uses {
		b.Run(t.task, func(b *testing.B) {
			desks := [2]desk{newDesk(b, 1), newDesk(b, 10)}
			for _, u := range append(t.uses, use{name: "report", line: "policy report run --out again.html"}) {
				compare(b, u.name, desks, max(u.growth, 10), func(d desk) time.Duration { return timed(func() { d.run(u.line) }) })
			}
			compare(b, "http", desks, 10, overHTTP)
		})
	}
}

// overHTTP returns the mean round trip of the server's first example.
func overHTTP(d desk) time.Duration {
	const requests = 200
	client, server := servetest.Start(d.Shell, "run")
	defer func() { _ = server.Process.Kill() }()
	var index struct {
		Endpoints []struct {
			Path    string
			Request json.RawMessage `json:"example_request"`
		}
	}
	if _, text := client.Do(http.MethodGet, "/", ""); json.Unmarshal([]byte(text), &index) != nil {
		d.Fatal(text)
	}
	first := index.Endpoints[0]
	return timed(func() {
		for range requests {
			client.Post(strings.NewReplacer("{", "", "}", "").Replace(first.Path), string(first.Request))
		}
	}) / requests
}
