package placement_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/command/commandtest"
	"github.com/troupe/troupe/internal/tasks/placement"
)

func TestMain(m *testing.M) { commandtest.Main(m, placement.Task) }

const small = " --models 2 --shards 2 --batch 8 --hidden 8 --tests 12 --loads 0.5,2 --samples 7"

// The network of testdata/format1: 1 – 2 – "<script>", and 4 on its own.
const chain = `"mbps": 10, "vnfs": [{"cpu": 3, "delay_ms": 4, "out_mbps": 10}]`

// stored returns a shell with a run as users have stored it. That is never written
// again: a change that stops it from opening needs a migration.
func withStored(t *testing.T) *commandtest.Shell {
	t.Parallel()
	return commandtest.New(t).Copy("run", "testdata/format1")
}

func TestAStoredRunStillOpens(t *testing.T) {
	sh := withStored(t)
	if evaluated, resumed := sh.Start("policy eval run --json").Results(), sh.Start("learner resume run --json").Results(); evaluated.Weights != resumed.Weights {
		t.Error("resuming changed the weights")
	}
}

func TestEveryRequestGetsItsAnswerOrItsReason(t *testing.T) {
	sh := withStored(t)
	sh.Write("r.jsonl", `{"id": "=1+1", "ingress": "1", "egress": "<script>", `+chain+`}
{"id": 7, "ingress": 1, "egress": 2, "note": "ignored", `+chain+`}
{"id": "big", "ingress": 1, "egress": 2, "mbps": 1, "vnfs": [{"cpu": 99, "delay_ms": 1, "out_mbps": 1}]}
{"id": "wide", "ingress": 1, "egress": 2, "mbps": 999, "vnfs": [{"cpu": 1, "delay_ms": 1, "out_mbps": 999}]}
{"id": "cut off", "ingress": 1, "egress": 4, `+chain+`}
{"id": "lost", "ingress": 1, "egress": "<scrip>", `+chain+`}
{"id": "negative", "ingress": 1, "egress": 2, "mbps": 1, "vnfs": [{"cpu": -1, "delay_ms": 1, "out_mbps": 1}]}
{"ingress": 1, "egress": 2, "mbps": 1, "vnfs": []}
{"id": "late", "ingress": 1, "egress": 2, "max_delay_ms": 2.9, `+chain+`}
{"id": "just", "ingress": 1, "egress": 2, "max_delay_ms": 3, `+chain+`}
{"ingress": 1, "egress": 2, "lifetime": 5, `+chain+"}")
	lines := strings.Split(sh.Start("policy place run --requests r.jsonl").Output(), "\n")
	for i, want := range []string{
		`{"id":"=1+1","hosts":["2"],"delay_ms":5,"route":["1","2","\u003cscript\u003e"]}`,
		`{"id":7,"hosts":[2],"delay_ms":3,"route":[1,2]}`,
		`{"id":"big","hosts":null,"reason":"VNF 1 needs 99 CPU`,
		`{"id":"wide","hosts":null,"reason":"its traffic cannot pass`,
		`{"id":"cut off","hosts":null,"reason":"no path joins`,
		`did you mean`,
		`{"id":"negative","hosts":null,"reason":"r.jsonl line 7: `,
		`{"id":"#8","hosts":null`,
		`takes 3 ms, over its max_delay_ms`,
		`{"id":"just","hosts":[2]`,
		`has no unit`,
	} {
		if !strings.Contains(lines[i], want) {
			t.Errorf("answer %d is %s, and should have %s", i+1, lines[i], want)
		}
	}
}

func TestAnswersNameNodesAsTheRequestDoes(t *testing.T) {
	sh := withStored(t)
	sh.Write("n.gml", `graph [ node [ id 0 label "10" cpu 1 ] node [ id 1 label "20" cpu 4 ] edge [ source 0 target 1 mbps 50 delay_ms 1 ] ]`)
	sh.Write("r.jsonl", `{"ingress": 10, "egress": 20, `+chain+`} {"ingress": "0", "egress": "1", `+chain+"}")
	if got := sh.Start("policy place run --network n.gml --requests r.jsonl").Output(); !strings.Contains(got, `"route":[10,20]`) || !strings.Contains(got, `"route":["0","1"]`) {
		t.Error(got)
	}
	sh.Refuses("policy place run --requests run/scenario/network.json", "no request can be read")
}

func TestOnlineHoldsAndFrees(t *testing.T) {
	sh := withStored(t)
	var requests []string
	for _, times := range [][2]int{{10, 5}, {0, 10}, {1, 99}, {2, 99}, {3, 99}} { // each host holds one
		requests = append(requests, fmt.Sprintf(`{"ingress": 1, "egress": 2, "arrival_s": %d, "lifetime_s": %d, %s}`, times[0], times[1], chain))
	}
	sh.Write("r.json", "[\r\n"+strings.Join(requests, ",\r\n")+"\r\n]")
	lines := strings.Split(sh.Start("policy place run --requests r.json --online").Output(), "\n")
	server := sh.Start("policy serve run --listen 127.0.0.1:0").Says(`(http://127\.0\.0\.1:\d+)`)
	post := func(path, body string) string {
		response, err := http.Post(server+path, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(text))
	}
	for arrival, want := range []string{`"hosts":[2]`, `"hosts":[1]`, `"hosts":["\u003cscript\u003e"]`, `"hosts":null`, `"hosts":[2]`} {
		i := (arrival + 1) % len(requests)
		if served := post("/online/a", requests[i]); !strings.Contains(lines[i], want) || !strings.Contains(served, want) {
			t.Errorf("request %d got %s, and over HTTP %s", i, lines[i], served)
		}
	}
	for _, c := range [][3]string{
		{"/place", requests[4], `200 {"hosts":[2]`},
		{"/online/b", requests[4], `200 {"hosts":[2]`},
		{"/online/c", `{"id": "web", "ingress": 1, "egress": 2, ` + chain + "}", `200 {"id":"web","hosts":[2]`},
		{"/online/c", `{"id": "web", "ingress": 1, "egress": 2, ` + chain + "}", `200 {"id":"web","hosts":[2]`}, // a retry
		{"/online/c", `{"id": "web", "ingress": 2, "egress": 1, ` + chain + "}", "has not left"},
		{"/online/c", `{"id": "next", "ingress": 1, "egress": 2, ` + chain + "}", `200 {"id":"next","hosts":[1]`},
		{"/online/a", `{"ingress": 1, "egress": 2, "arrival_s": 99, ` + chain + "}", "lifetime_s"},
		{"/online/a", requests[1], "arrival_s"},
		{"/place", `{"ingress": 1, "egress": 9, ` + chain + "}", "egress"},
	} {
		if got := post(c[0], c[1]); !strings.Contains(got, c[2]) || strings.HasPrefix(got, "400") == strings.HasPrefix(c[2], "200") {
			t.Errorf("%s answered %s with %s", c[0], c[1], got)
		}
	}
}

func TestOwnAnswersAndControllers(t *testing.T) {
	sh := withStored(t)
	sh.Write("answers", sh.Start("policy place run --method first-fit").Output())
	for _, flags := range []string{"--answers answers", "--controller ./replay"} {
		if err := os.WriteFile(sh.Path("replay"), []byte("#!/bin/sh\nexec 3<answers\nwhile read -r _; do read -r line <&3; printf '%s\\n' \"$line\"; done\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		r := sh.Start("policy eval run --json --loads 0 " + flags).Results()
		if got, want := r.Figure(t, "yours", "delay_ms"), r.Figure(t, "first-fit", "delay_ms"); got != want {
			t.Errorf("%s scored %v, and the method itself %v", flags, got, want)
		}
	}
	sh.Write("r.jsonl", `{"id": "a", "ingress": 1, "egress": 2, "mbps": 1, "vnfs": [{"cpu": 3, "delay_ms": 4, "out_mbps": 1}, {"cpu": 3, "delay_ms": 4, "out_mbps": 1}]}`)
	sh.Write("answers", `{"id": "a", "hosts": [2, 2]}`)
	if table := sh.Start("policy eval run --requests r.jsonl --answers answers").Output(); !strings.Contains(table, "1 of your answers break a capacity") || strings.Contains(table, "Yours wins") {
		t.Errorf("a quick answer that breaks a capacity gave\n%s", table)
	}
	sh.Refuses("policy eval run --answers answers", "--tests 0")
}

func TestOnlineItAcceptsMoreThanNearestFitAndFewerUnderLoad(t *testing.T) {
	t.Parallel()
	var printed struct {
		Details []struct {
			Policy  float64 `json:"policy_accepted"`
			Nearest float64 `json:"nearest-fit_accepted"`
			Saved   float64 `json:"saved_on_shared"`
		}
	}
	text := commandtest.New(t).Start("learner placement --json --nodes 16 --rounds 60 --models 1 --batch 16 --hidden 8 --samples 7 --tests 100 --loads 0.3,1").Output()
	if err := json.Unmarshal([]byte(text), &printed); err != nil || len(printed.Details) != 2 {
		t.Fatal(text, err)
	}
	for i, at := range printed.Details {
		if at.Policy < at.Nearest || at.Saved <= 0 || i > 0 && at.Policy >= printed.Details[0].Policy {
			t.Errorf("%+v", printed.Details)
		}
	}
}

func TestBadInput(t *testing.T) {
	sh := withStored(t)
	good := `{"id": "a", "ingress": "n0", "egress": "n1", ` + chain + "}\n"
	for text, want := range map[string]string{
		good + good:                             `line 2: a second request has the id "a"`,
		good + good[:30]:                        "line 2: this is not valid JSON",
		"[]":                                    "has no requests",
		strings.Replace(good, "n1", "paris", 1): `"paris" is not a node`,
		strings.Replace(good, "out_", "output_", 1): "out_mbps",
	} {
		sh.Write("r.jsonl", text)
		sh.Refuses("learner placement --requests r.jsonl", want)
	}
	sh.Write("r.jsonl", `{"ingress": 1, "egress": 4, `+chain+"}")
	sh.Refuses("learner placement --network run/scenario/network.json --requests r.jsonl", "nothing to learn")
	sh.Refuses("learner placement --shards 99", "--shards")
	sh.Refuses("learner placement --loads=-1", "--loads")
	sh.Refuses("policy place run --load 0", "--load")
	sh.Refuses("policy place run/policy.safetensors --requests r.jsonl", "needs --network")
}

func TestWeightsDependOnNeitherActorsNorInterruptions(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	const line = "learner placement --json --nodes 6 --rounds 200" + small
	want := sh.Start(line + " --workers 1 --out one").Results()
	broken := sh.Start(line + " --workers 3 --out three")
	sh.AwaitRounds("three", 20)
	_ = broken.Process.Kill()
	_, _ = broken.Process.Wait()
	if got := sh.Start("learner resume three --json --workers 2").Results(); got.Weights != want.Weights || got.Steps != want.Steps {
		t.Errorf("%d steps gave %s, and unbroken %d gave %s", got.Steps, got.Weights, want.Steps, want.Weights)
	}
	if sh.Read("one/policy.safetensors") != sh.Read("three/policy.safetensors") {
		t.Error("the policy files differ")
	}
}

// The referee shares no code with Troupe, and the optima are a MILP solver's.
func TestTheRefereeAgrees(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("the referee needs python3")
	}
	sh := withStored(t)
	bench, _ := filepath.Abs("../../../bench")
	for _, name := range []string{"placement-12", "placement-24"} {
		sh.Copy(name, filepath.Join(bench, "cases", name))
		for method, gaps := range map[string][2]float64{"exact": {-1e-6, 1e-6}, "tabu": {0, 0.005}, "nearest-fit": {0.21, 0.24}, "seq2seq": {0, math.Inf(1)}} {
			sh.Write("answers", sh.Start(fmt.Sprintf("policy place run --network %s/network.json --requests %[1]s/requests.jsonl --method %s", name, method)).Output())
			referee := exec.Command("python3", filepath.Join(bench, "referee", "referee.py"), "placement", name+"/network.json", name+"/requests.jsonl", "answers", name+"/optima.jsonl")
			referee.Dir = sh.Dir
			text, err := referee.Output()
			var score struct {
				Requests, Placed int
				Over             int     `json:"over_capacity"`
				Gap              float64 `json:"mean_gap"`
			}
			if err != nil || json.Unmarshal(text, &score) != nil || score.Over > 0 || score.Placed < score.Requests && method != "nearest-fit" || score.Gap < gaps[0]-1e-6 || score.Gap > gaps[1] {
				t.Errorf("%s on %s: %s %v", method, name, text, err)
			}
		}
	}
}
