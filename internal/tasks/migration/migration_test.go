package migration

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/compare"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/store/runfolder"
)

func TestMain(m *testing.M) { commandtest.Main(m, Task) }

const (
	small = "learner migration --nodes 8 --slots 280 --steps 4096 --horizon 64 --forecast-rounds 3 --json "
	files = "--network run/scenario/network.json --chains run/scenario/chains.jsonl --traffic run/scenario/traffic.csv "
)

func TestFromNothingToAPlan(t *testing.T) {
	top := commandtest.New(t)
	trained := top.Start(small + "--out run --workers 2").Results()
	if cost, never := trained.Figure(t, "dppo", "cost"), trained.Figure(t, "never", "cost"); cost > 0.8*never {
		t.Errorf("the policy costs %v, and never moving %v", cost, never)
	}
	plan := top.Start("policy migrate run").Output()
	// changed is the traffic with every chain at 9 Mbit/s from a slot on.
	changed := func(from int) string {
		rows := strings.Fields(top.Read("run/scenario/traffic.csv"))
		for i := from + 1; i < len(rows); i++ {
			when, _, _ := strings.Cut(rows[i], ",")
			rows[i] = when + strings.Repeat(",9", strings.Count(rows[i], ","))
		}
		return strings.Join(rows, "\n")
	}
	run := func(name string, test func(t *testing.T, sh *commandtest.Shell)) {
		t.Run(name, func(t *testing.T) { test(t, &commandtest.Shell{T: t, Dir: top.Dir}) })
	}

	run("the referee agrees", func(t *testing.T, sh *commandtest.Shell) {
		commandtest.Need(t, "python3")
		for _, method := range []string{"dppo", "no-forecast", "no-learning", "local-search", "thresholds", "never"} {
			sh.Write("plan.jsonl", sh.Start("policy migrate run --method "+method).Output())
			text, err := exec.Command("python3", "../../../bench/referee/referee.py", "migration",
				sh.Path("run/"+networkFile), sh.Path("run/"+chainsFile), sh.Path("run/"+trafficFile), sh.Path("plan.jsonl"), "200").CombinedOutput()
			var want map[string]float64
			if err != nil || json.Unmarshal(text, &want) != nil {
				t.Fatalf("%v: %s", err, text)
			}
			for _, key := range []string{"cost", "watts", "imbalance", "violated", "moves"} {
				if got := trained.Figure(t, method, key); math.Abs(got-want[key]) > 1e-9 {
					t.Errorf("%s: %s is %v, but the referee has %v", method, key, got, want[key])
				}
			}
		}
	})

	run("the kept files with other held-back and test slots train the same weights", func(t *testing.T, sh *commandtest.Shell) {
		sh.Write("other.csv", changed(175))
		again := sh.Start(small + strings.Replace(files, "run/scenario/traffic.csv", "other.csv", 1) + "--out again --workers 1").Results()
		if again.Weights != trained.Weights {
			t.Error("the weights differ")
		}
		if results := sh.Start("policy eval run --json").Results().Results; fmt.Sprint(results) != fmt.Sprint(trained.Results) {
			t.Errorf("eval gave %s", results)
		}
	})

	run("hosts depend only on earlier traffic", func(t *testing.T, sh *commandtest.Shell) {
		want := strings.Fields(plan)
		for _, slot := range []int{200, 241} {
			sh.Write("other.csv", changed(slot))
			got := strings.Fields(sh.Start("policy migrate run --traffic other.csv").Output())
			if at := slot - 200; fmt.Sprint(got[:at+1]) != fmt.Sprint(want[:at+1]) || got[at+1] == want[at+1] {
				t.Errorf("a change from slot %d on shows too early, or not in the next slot", slot)
			}
		}
		sh.Write("short.csv", strings.Join(strings.Fields(changed(200))[:201], "\n"))
		if got := strings.TrimSpace(sh.Start("policy migrate run --traffic short.csv --next").Output()); got != want[0] {
			t.Errorf("the next slot is %s, want %s", got, want[0])
		}
		sh.Refuses("policy migrate run --traffic short.csv", "give --from or --next")
		sh.Refuses("policy migrate run --method best", "--method must be one of dppo, ")
	})

	run("only other inputs are said to have settings carried over", func(t *testing.T, sh *commandtest.Shell) {
		sh.Write("other.csv", changed(100))
		for flags, want := range map[string]bool{"": false, files: false, "--move-weight 1": true, "--nodes 9": true, "--traffic other.csv": true} {
			if table := sh.Start("policy eval run " + flags).Prose(); strings.Contains(table, compare.CarriedOver) != want {
				t.Errorf("with %q: %s", flags, table)
			}
		}
	})

	run("a policy that training has spoilt is not deployed", func(t *testing.T, sh *commandtest.Shell) {
		sh.Start(small + "--no-ablation --forecaster run --learning-rate 1 --entropy 1 --out spoilt").Output()
		file, err := runfolder.ReadPolicy(sh.Path("spoilt"))
		if err != nil || !slices.Contains([]string{noLearning, localSearch, thresholds}, file.Deployed) {
			t.Fatalf("it deploys %q: %v", file.Deployed, err)
		}
		got := sh.Start("policy migrate spoilt").Output()
		if got != sh.Start("policy migrate spoilt --method "+file.Deployed).Output() || got == sh.Start("policy migrate spoilt --method dppo").Output() {
			t.Errorf("the plan is not that of %s", file.Deployed)
		}
		const eval = "policy eval spoilt --max-violated 0.1" // on so few slots, luck decides who keeps a tighter limit
		r := sh.Start(eval + " --json").Results()
		if r.Figure(t, untrained, "cost") >= r.Figure(t, "dppo", "cost") || !strings.Contains(sh.Start(eval).Prose(), "Learning itself does harm") {
			t.Errorf("learning is credited: %s", r.Results)
		}
	})

	run("the policy plans a larger network", func(t *testing.T, sh *commandtest.Shell) {
		r := sh.Start("policy eval run --nodes 80 --slots 100 --json").Results()
		if cost, never := r.Figure(t, "dppo", "cost"), r.Figure(t, "never", "cost"); cost > 0.9*never {
			t.Errorf("the policy costs %v, and never moving %v", cost, never)
		}
	})

	run("a forecaster that saw the test slots moves them, and is kept", func(t *testing.T, sh *commandtest.Shell) {
		sh.Refuses(small+"--forecaster run --test-from 150", "up to slot 174, and the test starts at 150")
		sh.Start(small + "--no-ablation --steps 1 --test-from 240 --out later").Output()
		want := sh.Start(small + "--no-ablation --steps 1 --forecaster later --out reused").Results().Weights
		if err := os.RemoveAll(sh.Path("later")); err != nil {
			t.Fatal(err)
		}
		if table := sh.Start("policy eval reused").Output(); !strings.Contains(table, "Time slots 210 to 279") || sh.Start("learner resume reused --json").Results().Weights != want {
			t.Error(table)
		}
		sh.Refuses("policy migrate run --traffic run/scenario/traffic.csv --interval 10m", "trained on slots of 5m0s")
	})

	run("the paper's preset, with the run's forecaster", func(t *testing.T, sh *commandtest.Shell) {
		r := sh.Start(small + "--preset paper --async --no-ablation --forecaster run --out paper").Results()
		if got, want := r.Figure(t, "no-learning", "cost"), trained.Figure(t, "no-learning", "cost"); got != want || r.Figure(t, "paper", "moves") == 0 {
			t.Errorf("search on the same forecaster costs %v, not %v, or nothing moved: %s", got, want, r.Results[0])
		}
		if sh.Read("paper/forecaster/metrics.jsonl") != "" || sh.Rounds("run/forecaster") == 0 {
			t.Error("a forecaster was trained, or the first run has no record of one")
		}
	})
}

const (
	goodNetwork = `{"nodes": [{"id": "a"}, {"id": "b"}, {"id": "hub", "junction": true}], "edges": [
		{"source": "a", "target": "hub", "delay_ms": 4}, {"source": "hub", "target": "b", "delay_ms": 4}]}`
	goodChain = `{"id": "web", "ingress": "a", "egress": "b", "max_delay_ms": 30, "hosts": ["a"],` +
		` "vnfs": [{"cpu_per_mbps": 5, "memory": 7, "memory_per_mbps": 2, "delay_ms": 1}]}` + "\n"
)

func goodTraffic() string {
	text := "time,web,other\n"
	for slot := range 100 {
		text += fmt.Sprintf("%d,%d.5,1\n", 1_700_000_100+300*slot, slot)
	}
	return text
}

func TestFaultsAreNamed(t *testing.T) {
	sh := commandtest.New(t)
	for _, c := range []struct{ old, new, want string }{
		{`"ingress": "a"`, `"ingress": "A"`, `chains line 1: chain "web": its ingress "A" is not a node of the network; did you mean "a"?`},
		{`["a"]`, `[17]`, `its host "17" is not a node`},
		{`["a"]`, `["hub"]`, `its host "hub" is a junction`},
		{`["a"]`, `["a", "b"]`, "2 hosts for 1 VNFs"},
		{`"max_delay_ms": 30`, `"max_delay_ms": 8.5`, `chain "web" cannot meet its limit of 8.5 ms: on its fastest hosts it takes 9 ms`},
		{`"max_delay_ms"`, `"max_delay"`, `did you mean "max_delay_ms"?`},
		{`"memory": 7`, `"memory": -7`, `VNF 1: "memory" must be from 0`},
		{`"memory": 7`, `"memory": "7 GB"`, `"memory" must be a number, not "7 GB"`},
		{`"memory": 7,`, ``, `"memory" is missing`},
		{`"memory": 7`, `"memory": 7, "memory": 70`, `"vnfs[0].memory" is given twice`},
		{`"max_delay_ms": 30`, `"max_delay_ms": 0`, `"max_delay_ms" must be above 0`},
		{`"web"`, `"time"`, `the id "time" cannot name a column`},
		{goodChain, goodChain + goodChain, `line 2: a second chain has the id "web"`},
		{goodChain, goodChain + goodChain[:40], "line 2: this is not valid JSON"},
		{goodChain, "[" + goodChain, "cut off"},
		{`{"id": "b"}`, `{"id": "b"}, {"id": "isle"}`, `disconnected: it has 2 parts, and no path joins "isle" to "a"`},
		{`"b", "delay_ms": 4`, `"b", "mbps": 0`, `its egress "b" is cut off from the largest part`},
		{",41.5,", ",,", `traffic, column "web", slot 41 (2023-11-15T01:40:00Z): the value is missing`},
		{"1700012400,41.5,1\n", "", "slot 41 (2023-11-15T01:40:00Z): the value is missing"},
		{",41.5,", ",-2,", "slot 41 (2023-11-15T01:40:00Z): the value is -2, but traffic cannot be negative"},
		{"time,web", "time,www", `no column of numbers for chain "web"`},
	} {
		for name, text := range map[string]string{"network": goodNetwork, "chains": goodChain, "traffic": goodTraffic()} {
			sh.Write(name, strings.Replace(text, c.old, c.new, 1))
		}
		sh.Refuses("learner migration --network network --chains chains --traffic traffic", c.want)
	}
	sh.Refuses("learner migration --no-dppo --async", "--async needs --dppo")
	sh.Refuses("learner migration --test-from 20", "20 slots to train on")
}

func TestChainsAsPeopleWriteThem(t *testing.T) {
	read := func(chains string) string {
		s := scenario{MaxDelay: 30 * time.Millisecond, Slots: 100, fileFlags: fileFlags{
			Network: config.File{Path: "network", Text: []byte(strings.ReplaceAll(goodNetwork, `"a"`, "1"))},
			Chains:  config.File{Path: "chains", Text: []byte(strings.ReplaceAll(chains, `"a"`, `"1"`))},
		}}
		if err := s.assemble(1); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(s.model.Chains)
	}
	for _, text := range []string{
		"[\r\n" + strings.ReplaceAll(goodChain, ", ", ",\r\n") + "]",
		strings.NewReplacer(`"ingress": "a"`, `"ingress": 1`, `["a"]`, "[1.0]", "30", `"30"`).Replace(goodChain),
		strings.Replace(goodChain, `"max_delay_ms": 30`, `"max_delay_ms": null, "owner": "ops"`, 1),
	} {
		if got, want := read(text), read(goodChain); got != want {
			t.Errorf("%s was read as %s, want %s", text, got, want)
		}
	}
}
