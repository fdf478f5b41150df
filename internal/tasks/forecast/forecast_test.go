package forecast

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

const (
	quick = "learner forecast --json --rounds 6 --local-windows 256 --hidden 8 --horizon 3 "
	cheap = quick + "--no-retrain "
)

// withSlices returns a shell with three slices in a.csv, b.csv and c.csv.
func withSlices(t *testing.T) *commandtest.Shell {
	sh := commandtest.New(t)
	sh.Start(cheap + "--rounds 1 --slices 3 --days 3 --out made").Output()
	for i, kind := range []string{"broadband", "low-latency", "machine-type"} {
		sh.Write(fmt.Sprintf("%c.csv", 'a'+i), sh.Read(fmt.Sprintf("made/slices/%s-%d.csv", kind, i)))
	}
	return sh
}

func TestSlicesAreForecastBetterThanByTheClassics(t *testing.T) {
	sh := commandtest.New(t)
	r := sh.Start("learner forecast --json --slices 3 --days 8 --rounds 20 --hidden 8 --out run").Results()
	model := r.Figure(t, "fedbi-gru", "mae_ratio")
	coverage := r.Figure(t, "fedbi-gru", "coverage")
	if model > r.Figure(t, "linear", "mae_ratio") || coverage < 0.93 || coverage > 0.97 || r.Steps != 3*20*1024 {
		t.Errorf("%d steps gave %s", r.Steps, r.Results)
	}
	for _, baseline := range []string{"shared", "alone", "one-way", "pooled"} {
		if other := r.Figure(t, baseline, "mae_ratio"); other == model || other > 1.1*model {
			t.Errorf("%s has a ratio of %v beside the model's %v", baseline, other, model)
		}
	}
	if again := sh.Start("policy eval run --json --no-retrain").Results(); again.Figure(t, "fedbi-gru", "mae_ratio") != model {
		t.Errorf("eval gave %s", again.Results)
	}
}

func TestOneSeedGivesOneSetOfWeights(t *testing.T) {
	sh := commandtest.New(t)
	for _, flags := range []string{"--slices 9 --sample 4 --days 2 --aggregate fedadam --prox 0.1 ", "--preset paper --slices 3 --days 2 --aggregate trimmed "} {
		sh.Env = nil
		want := sh.Start(cheap + flags + "--workers 1").Results().Weights
		sh.Env = []string{"GODEBUG=cpu.avx512f=off", "GOMAXPROCS=3"}
		if sh.Start(cheap+flags+"--workers 5").Results().Weights != want {
			t.Errorf("%s gave other weights", flags)
		}
	}
}

func TestFilesOfOneNameStayApart(t *testing.T) {
	sh := withSlices(t)
	sh.Write("east/load.csv", sh.Read("a.csv"))
	sh.Write("west/load.csv", sh.Read("c.csv"))
	trained := sh.Start(cheap + "--preset benchmark --waves=false --framing plain --data east/load.csv west/load.csv --out run").Results()
	if sh.Start("policy forecast run --data west/load.csv").Output() != sh.Start("policy forecast run --data c.csv --client west-load").Output() {
		t.Error("a file got another's weights")
	}
	if resumed := sh.Start("learner resume run --json").Results(); resumed.Weights != trained.Weights {
		t.Error("the run folder's copies are other clients")
	}
	if table := sh.Start("policy eval run --data west/load.csv --test-from 100").Output(); !strings.Contains(table, "west-load/cpu") || strings.Contains(table, "held-out") {
		t.Error(table)
	}
	sh.Refuses("learner forecast --data a.csv a.csv", "would both be client")
}

func TestPolicyForecast(t *testing.T) {
	sh := withSlices(t)
	sh.Write("hourly.csv", "when;=1+1\n"+strings.Join(func() (rows []string) {
		for hour := range 100 {
			rows = append(rows, fmt.Sprintf("%d;%d", 1_700_002_800+3600*hour, hour%24))
		}
		return rows
	}(), "\n"))
	sh.Start(cheap + "--data a.csv b.csv hourly.csv --out run").Output() // whose columns and steps differ
	lines := func(line string) []string { return strings.Split(strings.TrimSpace(sh.Start(line).Output()), "\n") }

	ahead := lines("policy forecast run --data a.csv --steps 3")
	if len(ahead) != 4 || ahead[0] != "time,cpu,memory,bandwidth,cpu_p95,memory_p95,bandwidth_p95" || !strings.HasPrefix(ahead[3], "2024-01-04T00:10:00Z,") {
		t.Errorf("ahead: %q", ahead)
	}
	rows := strings.SplitAfter(sh.Read("a.csv"), "\n")
	sh.Write("cut.csv", strings.Join(rows[:801], ""))
	backtest := lines("policy forecast run --data a.csv --backtest")
	if live := lines("policy forecast run --data cut.csv --client a"); len(backtest) != 3*288 || backtest[800] != live[1] {
		t.Errorf("the backtest has %q where a forecast gives %q", backtest[800], live[1])
	}
	if shared := lines("policy forecast run --data cut.csv"); shared[1] == backtest[800] || shared[1] != lines("policy forecast run --data cut.csv --client a --method shared")[1] {
		t.Errorf("a file of no client got %q", shared[1])
	}
	if got := fmt.Sprint(lines("policy forecast run --data hourly.csv --method seasonal --steps 2")); got != "[time,'=1+1 2023-11-19T03:00:00Z,4 2023-11-19T04:00:00Z,5]" {
		t.Error(got)
	}

	sh.Write("few.csv", strings.Join(rows[:30], ""))
	for line, want := range map[string]string{
		"policy forecast run --data a.csv --steps 4":              "1 to 3 steps ahead",
		"policy forecast run --data a.csv --client hourl":         `did you mean "hourly"`,
		"learner forecast --data a.csv few.csv":                   `client "few" has 23 rows`,
		"learner forecast --data a.csv hourly.csv --preset paper": `client "hourly" has 1 columns`,
		"learner forecast --data a.csv --clients 2":               "sees no rows",
		"learner forecast --online":                               "needs --clients",
		"learner forecast --test-from 5":                          "need --data",
		"actor --nats nats://127.0.0.1:1 --data a.csv":            "both --data and --out",
		"actor --nats nats://127.0.0.1:1 --data few.csv --out x":  `client "few"`,
		"actor --nats nats://127.0.0.1:1 --data a.csv --out run":  "holds a learner's run",
	} {
		sh.Refuses(line, want)
	}
}
