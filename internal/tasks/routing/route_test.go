package routing

import (
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestRefereeAcceptsTheRoutesOfAnotherNetwork(t *testing.T) {
	sh := withStored(t)
	network := case50Path(t)
	routes := sh.Start("policy route run/policy.safetensors --max-delay 10ms --network " + network).Output()
	sh.Write("routes.jsonl", routes)
	table := sh.Start("policy eval run --json --trials 0 --max-delay 10ms --answers routes.jsonl --network " + network).Results()
	for _, key := range []string{"routed", "over_limit", "blocking", "hops"} {
		if table.Figure(t, "yours", key) != table.Figure(t, "irsml", key) {
			t.Errorf("the printed routes differ from the policy's in %s", key)
		}
	}
	commandtest.Need(t, "python3")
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
		next := map[[3]string]string{}
		hops := 0
		for _, table := range decodeLines[table](t, sh.Start("policy route run --tables "+flags).Output()) {
			for _, e := range table.Entries {
				next[[3]string{table.Node, e.Source, e.Target}] = e.Next
				hops++
			}
		}
		for _, r := range decodeLines[printed](t, sh.Start("policy route run "+flags).Output()) {
			for i := 1; i < len(r.Path); i++ {
				hops--
				if next[[3]string{r.Path[i-1], r.Path[0], r.Path[len(r.Path)-1]}] != r.Path[i] {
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

func TestWhatCannotBeRoutedIsReported(t *testing.T) {
	sh := withStored(t)
	sh.Write("mesh.json", mesh)
	p := sh.Start("policy route run --network mesh.json")
	text := p.Output()
	if routes := decodeLines[printed](t, text); len(routes) != 2 || !slices.Equal(routes[0].Path, []string{"<script>", "=1+1"}) || strings.Contains(text, "<") {
		t.Errorf("got %s", text)
	}
	for _, want := range []string{"Dead links: 2", "Links under 23 dB: 1", "leave 4 islands", "an end is offline: 8", "no live links join them: 6", "under 23 dB: 4", "from their quality: 4"} {
		if !strings.Contains(p.Log(), want) || strings.Contains(p.Log(), "\x1b") {
			t.Errorf("no %q in %s", want, p.Log())
		}
	}
	reasons := map[string]int{}
	for _, r := range decodeLines[printed](t, sh.Start("policy route run --network mesh.json --unrouted --max-delay 1us").Output()) {
		reasons[r.Reason]++
	}
	if fmt.Sprint(reasons) != "map[delay:2 island:6 offline:8 snr:4]" {
		t.Errorf("got %v", reasons)
	}
	sh.Write("flows.json", `[{"source": 7, "target": "=1+1", "packets_per_s": 5}, {"source": "<script>", "target": "=1+1", "packets_per_s": 3e3}]`)
	if flows := decodeLines[printed](t, sh.Start("policy route run --network mesh.json --flows flows.json").Output()); flows[0].Reason != "snr" || flows[1].Reason != "delay" {
		t.Errorf("got %+v", flows)
	}
}
