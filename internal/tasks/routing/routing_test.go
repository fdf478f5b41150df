package routing

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/command/commandtest"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

// stored returns a shell with a run of format 1 in "run". That is never written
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
	const learn = "learner routing --json --nodes 12 --max-delay 4ms --trials 0 --packets 50000 "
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
	routes := decodeLines[printed](t, sh.Start("policy route whole").Output())
	for _, r := range routes {
		want.Routed, want.Blocking = want.Routed+1.0/(12*11), want.Blocking+r.Blocking/float64(len(routes))
	}
	rounds := decodeLines[figures](t, sh.Read("killed/metrics.jsonl"))
	if last := rounds[len(rounds)-1]; math.Abs(last.Routed-want.Routed)+math.Abs(last.Blocking/want.Blocking-1) > 1e-9 {
		t.Errorf("the routes' learning curve is %v", rounds)
	}

	// The scenario's files stand for all that was generated.
	again := sh.Start("learner routing --json --max-delay 4ms --trials 0 --network whole/scenario/network.json --flows whole/scenario/flows.jsonl --samples whole/scenario/samples.csv").Results()
	if again.Figure(t, "irsml", "blocking_r2") < 0.999 || again.Figure(t, "irsml", "over_limit") != 0 || again.Figure(t, "closed-form", "blocking") != whole.Figure(t, "closed-form", "blocking") {
		t.Errorf("from the files: %+v", again)
	}
}

func TestRefereeAcceptsTheRoutesOfAnotherNetwork(t *testing.T) {
	sh, network := withStored(t), case50Path(t)
	routes := sh.Start("policy route run/policy.safetensors --max-delay 10ms --network " + network).Output()
	sh.Write("routes.jsonl", routes)
	table := sh.Start("policy eval run --json --trials 0 --max-delay 10ms --answers routes.jsonl --network " + network).Results()
	for _, key := range []string{"routed", "over_limit", "blocking", "hops"} {
		if table.Figure(t, "yours", key) != table.Figure(t, "irsml", key) {
			t.Errorf("the printed routes differ from the policy's in %s", key)
		}
	}
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the referee needs python3")
	}
	text, err := exec.Command("python3", "../../../bench/referee/referee.py", "routing", network, sh.Path("routes.jsonl"), "23", "10").Output()
	if err != nil {
		t.Fatal(err)
	}
	got := decodeLines[map[string]float64](t, string(text))[0]
	exact := table.Figure(t, "irsml", "blocking") / table.Figure(t, "irsml", "blocking_to_optimum")
	if math.Abs(exact/got["optimum"]-1) > 1e-9 || got["over_limit"] != 0 || got["routed"] < 0.98*got["routable"] || got["mean_blocking"] > 1.03*got["optimum_with_margin"] ||
		got["routable"] != table.Figure(t, "closed-form", "routed") || math.Abs(got["mean_blocking"]-table.Figure(t, "irsml", "blocking")) > 1e-12 {
		t.Errorf("the referee says %s", text)
	}
}

func TestTablesWalkThePrintedPaths(t *testing.T) {
	sh := withStored(t)
	for _, flags := range []string{"", "--flows run/scenario/flows.jsonl", "--method fewest-hops", "--max-delay 10ms --network " + case50Path(t)} {
		type table struct {
			Node    string
			Entries []struct{ Source, Target, Next string }
		}
		next, hops := map[[3]string]string{}, 0
		for _, table := range decodeLines[table](t, sh.Start("policy route run --tables "+flags).Output()) {
			for _, e := range table.Entries {
				next[[3]string{table.Node, e.Source, e.Target}] = e.Next
				hops++
			}
		}
		for _, r := range decodeLines[printed](t, sh.Start("policy route run "+flags).Output()) {
			for i := 1; i < len(r.Path); i++ {
				if hops--; next[[3]string{r.Path[i-1], r.Path[0], r.Path[len(r.Path)-1]}] != r.Path[i] {
					t.Fatalf("%s: the tables leave %q at %s", flags, r.Path, r.Path[i-1])
				}
			}
		}
		if hops != 0 || len(next) == 0 {
			t.Errorf("%s: %d of %d entries are for no route", flags, hops, len(next))
		}
	}
}

func TestRoutedFlowsStayWhenHandedBack(t *testing.T) {
	sh := withStored(t)
	first := sh.Start("policy route run --flows run/scenario/flows.jsonl").Output()
	sh.Write("now.jsonl", first)
	if again := sh.Start("policy route run --flows now.jsonl").Output(); again != first || strings.Count(first, "\n") != 12 {
		t.Errorf("first\n%s\nagain\n%s", first, again)
	}
}

// In this mesh, <script> and =1+1 are well joined, 7 only weakly, "off" is offline and "far" has a dead link.
const mesh = `{"nodes": [{"node_id": "<script>"}, {"node_id": "=1+1"}, {"node_id": "7"}, {"node_id": "off", "is_online": false}, {"node_id": "far\u001b[2J"}],
 "links": [{"source": "<script>", "target": "=1+1", "type": "wifi", "source_tq": 0.9, "target_tq": 0.9},
  {"source": "=1+1", "target": "7", "type": "wifi", "source_tq": 0.5, "target_tq": 0.9},
  {"source": "<script>", "target": "off", "type": "vpn", "source_tq": 1, "target_tq": 1},
  {"source": "<script>", "target": "far\u001b[2J", "type": "wifi", "source_tq": 0, "target_tq": 1}]}`

func TestWhatCannotBeRoutedIsReported(t *testing.T) {
	sh := withStored(t)
	sh.Write("mesh.json", mesh)
	p := sh.Start("policy route run --network mesh.json")
	text := p.Output()
	if routes := decodeLines[printed](t, text); len(routes) != 2 || !slices.Equal(routes[0].Path, []string{"<script>", "=1+1"}) || strings.Contains(text, "<") {
		t.Errorf("got %s", text)
	}
	for _, want := range []string{"Dead links: 2", "Links under 23 dB: 1", "leave 4 islands", "no live links join them: 14", "under 23 dB: 4", "from their quality: 4"} {
		if !strings.Contains(p.Log(), want) || strings.Contains(p.Log(), "\x1b") {
			t.Errorf("no %q in %s", want, p.Log())
		}
	}
	reasons := map[string]int{}
	for _, r := range decodeLines[printed](t, sh.Start("policy route run --network mesh.json --unrouted --max-delay 1us").Output()) {
		reasons[r.Reason]++
	}
	if fmt.Sprint(reasons) != "map[delay:2 island:14 snr:4]" {
		t.Errorf("got %v", reasons)
	}
	sh.Write("flows.json", `[{"source": 7, "target": "=1+1", "packets_per_s": 5}, {"source": "<script>", "target": "=1+1", "packets_per_s": 3e3}]`)
	if flows := decodeLines[printed](t, sh.Start("policy route run --network mesh.json --flows flows.json").Output()); flows[0].Reason != "snr" || flows[1].Reason != "delay" {
		t.Errorf("got %+v", flows)
	}
}

func TestNamesStayTextInTheReport(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("mesh.json", mesh)
	sh.Start("learner routing --network mesh.json --simulations 200 --packets 10000 --trials 1 --radios 5 --out run").Output()
	if page := sh.Read("run/report.html"); !strings.Contains(page, "&lt;script&gt; to =1") || strings.Contains(page, "<script> to") {
		t.Error("the report lacks the route's name as text")
	}
}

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
		{"learner routing --max-delay 0s", "", "--max-delay must be above"},
		{"learner routing --samples f", header + good, "and the fit has seen"},
		{"learner routing --samples f", header + good[:180], "has 10 whole samples"},
		{"learner routing --samples f", header + good + "0.5,5,1.5,2,1000", "sample 61: blocking must be from 0 to 1"},
		{"learner routing --samples f", header + good + "0.5,5,0.5%,2,1000", "has percentages"},
		{"learner routing --samples f", header + good + "0.5,5,0.1,0.002,1000", "plain milliseconds"},
		{"learner routing --samples f", strings.Replace(header, "delay_ms", "wait", 1) + good, "named delay_ms"},
		{"policy route run --flows f", `{"source": "n0", "target": "N1", "packets_per_s": 1}`, `f line 1: "target" is wrong: "N1" is not a node`},
		{"policy route run --flows f", `{"source": "n0", "target": "n0", "packets_per_s": 1}`, "is the source too"},
		{"policy route run --flows f", `{"source": "n0", "target": "n1", "mbps": 1}`, `"packets_per_s" is missing`},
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

// direct answers each flow with a path of one hop, whether or not there is such a link.
const direct = `import json, sys
for line in sys.stdin:
    print(json.dumps({"paths": [[f["source"], f["target"]] for f in json.loads(line)["flows"]]}), flush=True)
`

func TestAControllerIsJudgedLikeTheRest(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the controller needs python3")
	}
	sh := withStored(t)
	sh.Write("direct.py", direct)
	sh.Write("mine", "#!/bin/sh\nexec python3 direct.py")
	if err := os.Chmod(sh.Path("mine"), 0o777); err != nil {
		t.Fatal(err)
	}
	var got struct{ Results, Details []map[string]any }
	if err := json.Unmarshal([]byte(sh.Start("policy eval run --json --max-delay 1s --trials 1 --radios 8 --controller ./mine").Output()), &got); err != nil {
		t.Fatal(err)
	}
	var strong float64
	for _, l := range decodeLines[struct{ Edges []map[string]any }](t, strings.ReplaceAll(sh.Read("run/scenario/network.json"), "\n", ""))[0].Edges {
		if l["snr_db"].(float64) >= 23 {
			strong += 2
		}
	}
	if own := got.Results[4]; own["routed"] != strong || own["over_limit"] != 12*11-strong {
		t.Errorf("with %v strong links: %v", strong, own)
	}
	if own := got.Details[4]; len(got.Details) != 15 || own["trial"] != "network: yours" || own["unrouted"].(float64) < 0.1 || own["loss"].(float64) > 0.99 {
		t.Errorf("got %v", got.Details)
	}
}
