package routing

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

// withStored returns a shell with a run of format 1 in "run". That is never written
// again: a change that cannot open it needs a migration.
func withStored(t *testing.T) *commandtest.Shell {
	return commandtest.New(t).Copy("run", "testdata/format1")
}

func case50Path(t testing.TB) string {
	path, err := filepath.Abs(case50)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

const case50 = "../../../bench/cases/routing-50/network.json"

type printed struct {
	Source, Target, Reason string
	Path                   []string
	Blocking               float64
	DelayMS                float64 `json:"delay_ms"`
}

func decodeLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		values = append(values, value)
	}
	return values
}

const storedWeights = "ed7c235a70f28afd9392cfe98c08b5089cf60f78a9eb38a27ffe6ee7c5beafd6"

func TestStoredRunsStillOpen(t *testing.T) {
	sh := withStored(t)
	for _, line := range []string{"policy eval --json run", "learner resume --json run"} {
		if got := sh.Start(line).Results(); got.Weights != storedWeights || got.Figure(t, "irsml", "routed") == 0 {
			t.Errorf("%s gave %s", line, got.Weights)
		}
	}
}

func TestWeightsDependOnNeitherWorkersNorShardsNorCrashes(t *testing.T) {
	sh := commandtest.New(t)
	const learn = "learner routing --json --nodes 12 --max-delay 4ms --trials 0 --packets 50000 --mixes 400 "
	killed := sh.Start(learn + "--workers 1 --shards 3 --out killed")
	sh.AwaitRounds("killed/links", 20)
	if err := killed.Process.Signal(os.Interrupt); err != nil || killed.Wait() == nil {
		t.Fatalf("the run was not cut short: %v", err)
	}
	whole := sh.Start(learn + "--workers 3 --out whole").Results()
	if resumed := sh.Start("learner resume killed --json --workers 2").Results(); resumed.Weights != whole.Weights {
		t.Errorf("%s after a resume, and %s without", resumed.Weights, whole.Weights)
	}

	type figures struct {
		Routed, Blocking float64
		Margin           float64 `json:"delay_margin"`
	}
	fits := slices.DeleteFunc(decodeLines[figures](t, sh.Read("whole/links/metrics.jsonl")), func(f figures) bool { return f.Margin == 0 })
	if len(fits) != 5 || fits[4].Margin > fits[0].Margin/2 {
		t.Errorf("the fit's learning curve is %v", fits)
	}
	var want figures
	routes := decodeLines[printed](t, sh.Start("policy route whole --method irsml").Output())
	for _, r := range routes {
		want.Routed += 1.0 / (12 * 11)
		want.Blocking += r.Blocking / float64(len(routes))
	}
	rounds := decodeLines[figures](t, sh.Read("killed/metrics.jsonl"))
	if last := rounds[len(rounds)-1]; math.Abs(last.Routed-want.Routed)+math.Abs(last.Blocking/want.Blocking-1) > 1e-9 {
		t.Errorf("the routes' learning curve is %v", rounds)
	}

	// The scenario's files stand for all that was generated.
	again := sh.Start("learner routing --json --max-delay 4ms --trials 0 --mixes 200 --network whole/scenario/network.json --flows whole/scenario/flows.jsonl --samples whole/scenario/samples.csv").Results()
	if again.Figure(t, "irsml", "blocking_r2") < 0.999 || again.Figure(t, "irsml", "over_limit") != 0 || again.Figure(t, "closed-form", "blocking") != whole.Figure(t, "closed-form", "blocking") {
		t.Errorf("from the files: %+v", again)
	}
}

// In this mesh, <script> and =1+1 are well joined, 7 only weakly, "off" is offline and "far" has a dead link.
const mesh = `{"nodes": [{"node_id": "<script>"}, {"node_id": "=1+1"}, {"node_id": "7"}, {"node_id": "off", "is_online": false}, {"node_id": "far\u001b[2J"}],
 "links": [{"source": "<script>", "target": "=1+1", "type": "wifi", "source_tq": 0.9, "target_tq": 0.9},
  {"source": "=1+1", "target": "7", "type": "wifi", "source_tq": 0.5, "target_tq": 0.9},
  {"source": "<script>", "target": "off", "type": "vpn", "source_tq": 1, "target_tq": 1},
  {"source": "<script>", "target": "far\u001b[2J", "type": "wifi", "source_tq": 0, "target_tq": 1}]}`

func TestBadInputIsRefusedInOneLine(t *testing.T) {
	sh := withStored(t)
	link := func(attrs string) string {
		return `{"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"source": "a", "target": "b", ` + attrs + `}]}`
	}
	const header = "load,queue,blocking,delay_ms,packets_per_s\n"
	good := strings.Repeat("0.5,5,0.01,2,1000\n", 60)
	for _, c := range []struct{ line, file, want string }{
		{"learner routing --network f", link(`"queue": 2.5`), `from "a" to "b" has a queue of 2.5`},
		{"learner routing --network f", link(`"quality": 80`), "quality of 80"},
		{"learner routing --network f", link(`"load": 1e9`), "past the limit"},
		{"learner routing --network f --preset paper", link(`"queue": 1000`), "has seen only 5 to 256"},
		{"learner routing --network f", link(`"snr": 10`), `"snr" and no "snr_db"`},
		{"policy route run --network f", link(`"latency": 10`), `"latency" and no "delay_ms"`},
		{"policy eval run --network f", link(`"bandwidth": 10`), `"bandwidth" and no "mbps"`},
		{"learner routing --max-delay 0s", "", "--max-delay: must be above"},
		{"learner routing --samples f", header + good, "and the fit has seen"},
		{"learner routing --samples f", header + good[:180], "has 10 whole samples"},
		{"learner routing --samples f", header + good + "0.5,5,1.5,2,1000", "sample 61: blocking must be from 0 to 1"},
		{"learner routing --samples f", header + good + "0.5,5,0.5%,2,1000", "has percentages"},
		{"learner routing --samples f", header + good + "0.5,5,0.1,0.002,1000", "plain milliseconds"},
		{"learner routing --samples f", strings.Replace(header, "delay_ms", "wait", 1) + good, "named delay_ms"},
		{"policy route run --flows f", `{"source": "n0", "target": "N1", "packets_per_s": 1}`, `f line 1: "target" is wrong: "N1" is not a node`},
		{"policy route run --flows f", `{"source": "n0", "target": "n0", "packets_per_s": 1}`, "is the source too"},
		{"policy route run --flows f", `{"source": "n0", "target": "n1", "mbps": 1}`, `"mbps" is unknown; the fields are id, source, target, packets_per_s`},
		{"policy route run --method best", "", "irsml, closed-form, least-delay, fewest-hops"},
		{"policy route run --min-snr NaN", "", "--min-snr must be from"},
		{"policy route run/policy.safetensors", "", "needs --network"},
		{"policy eval run --answers f", `{"path": ["n0", "n1", "n0"]}`, `comes to "n0" twice`},
		{"policy eval run --answers f", `{"path": ["n0", "n1"]} {"path": ["n0", "n2", "n1"]}`, "is the second"},
	} {
		sh.Write("f", c.file)
		sh.Refuses(c.line, c.want)
	}
}

func TestPaperPresetKeepsToTheLimits(t *testing.T) {
	got := commandtest.New(t).Start("learner routing --json --preset paper --packets 20000 --trials 0 --max-delay 10ms --network " + case50Path(t)).Results()
	if got.Figure(t, "paper", "over_limit") != 0 || got.Figure(t, "paper", "blocking") > got.Figure(t, "least-delay", "blocking") {
		t.Errorf("got %+v", got)
	}
}

func TestEveryMethodKeepsTheMargin(t *testing.T) {
	sh := commandtest.New(t)
	sh.Start("learner routing --nodes 12 --max-delay 3ms --simulations 200 --packets 20000 --mixes 200 --trials 0 --margin 0.3 --out run").Output()
	for _, flags := range []string{"", "--method closed-form", "--method least-delay", "--method fewest-hops", "--method closed-form --flows run/scenario/flows.jsonl"} {
		var slowest float64
		for _, r := range decodeLines[printed](t, sh.Start("policy route run "+flags).Output()) {
			slowest = max(slowest, r.DelayMS)
		}
		if slowest > 3/1.3 || slowest < 1 {
			t.Errorf("%q gives a route of %v ms", flags, slowest)
		}
	}
}
