package migration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

const (
	disrupted = "learner migration --nodes 8 --slots 210 --trials 48 --forecast-rounds 2 --move-mb 16 --wake-time 5m --json "
	failing   = "--node-mtbf 24h --link-mtbf 48h "
)

func TestAWorthInAWorldThatFails(t *testing.T) {
	sh := commandtest.New(t)
	trained := sh.Start(disrupted + failing + "--out run --workers 2").Results()
	if worth, never := trained.Figure(t, worthAgent, "cost"), trained.Figure(t, never, "cost"); !(trained.Figure(t, foresight, "cost") < worth && worth < never) {
		t.Errorf("the policy is not between foresight and never moving: %s", trained.Results)
	}
	if trained.Figure(t, never, "moves") == 0 || trained.Figure(t, never, "violated") == 0 {
		t.Errorf("no failure forced a move: %s", trained.Results)
	}

	// The kept failures are the drawn ones, and one more in the test has no say in training.
	sh.Write("more.jsonl", sh.Read("run/"+failuresFile)+`{"node": "n1", "from": 170, "until": 200}`)
	again := sh.Start(disrupted + "--failures more.jsonl --out again --workers 1").Results()
	if again.Weights != trained.Weights || fmt.Sprint(again.Results) == fmt.Sprint(trained.Results) {
		t.Error("a failure in the test changes the weights, or not the table")
	}

	sh.Write("plan.jsonl", sh.Start("policy migrate run --method worth").Output())
	judged := sh.Start("policy eval run --json --answers plan.jsonl").Results()
	if got, want := judged.Figure(t, "yours", "cost"), trained.Figure(t, worthAgent, "cost"); got != want || judged.Figure(t, worthAgent, "cost") != want {
		t.Errorf("the printed plan costs %v, and the table had %v", got, want)
	}
	sh.Refuses("policy migrate run --method foresight", "--method must be one of worth, ")
}

func TestFaultsOfFailuresAndAgentsAreNamed(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("network", goodNetwork)
	for line, want := range map[string]string{
		`{"node": "A", "from": 1}`:                    `failures line 1: "A" is not a node of the network; did you mean "a"?`,
		`{"node": "a", "nth": 2, "from": 1}`:          "is a node's",
		`{"from": 1}`:                                 `either "node" or "link"`,
		`{"link": ["a"], "from": 1}`:                  "its two ends, and names 1",
		`{"link": ["a", "b"], "from": 1}`:             `join "a" and "b"`,
		`{"node": "a"}`:                               `"from" is missing`,
		`{"node": "a", "from": 9, "until": 3}`:        `before "from"`,
		`{"node": "a", "from": "soon"}`:               `"from": `,
		`{"node": "a", "from": 1, "untill": 3}`:       `did you mean "until"?`,
		`{"link": ["a", "hub"], "nth": 2, "from": 1}`: `join "a" and "hub"`,
	} {
		sh.Write("failures", line)
		sh.Refuses("learner migration --network network --slots 100 --failures failures", want)
	}
	for flags, want := range map[string]string{
		"--move-mb 1 --move-mbps 0":       "--move-mbps must be",
		"--link-mtbf 1m --repair-time 1m": "past the limit",
		"--agent worth --steps 100":       "its length is --trials",
		"--agent worth --preset paper":    "learns with DPPO",
	} {
		sh.Refuses("learner migration "+flags, want)
	}
}

func TestAHostWithoutCPUIsEmptied(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("network", goodNetwork)
	sh.Write("drained", strings.Replace(strings.Replace(goodNetwork, `{"id": "a"}`, `{"id": "a", "cpu": 0}`, 1), `{"id": "b"}`, `{"id": "b", "cpu": 900}`, 1))
	sh.Write("chains", goodChain)
	sh.Write("traffic", goodTraffic())
	sh.Start("learner migration --network network --chains chains --traffic traffic --trials 8 --forecast-rounds 1 --no-ablation --out run").Output()
	for _, method := range []string{worthAgent, never} {
		if got := sh.Start("policy migrate run --network drained --next --method " + method).Output(); !strings.Contains(got, `"web":["b"]`) {
			t.Errorf("%s plans %s", method, got)
		}
	}
}

func TestFlagsThatDoNothingAloneAreNamed(t *testing.T) {
	var d disruptions
	if err := kong.ApplyDefaults(&d); err != nil || d.notes() != nil {
		t.Fatalf("the defaults give %q: %v", d.notes(), err)
	}
	d.RepairTime *= 2
	d.MoveMbps *= 2
	if len(d.notes()) != 2 || rough.notes() != nil {
		t.Errorf("alone they give %q, and with the others %q", d.notes(), rough.notes())
	}
}
