package embedding_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/tasks/embedding"
)

func TestMain(m *testing.M) { commandtest.Main(m, embedding.Task) }

const (
	small = "learner embedding --nodes 12 --steps 400 --streams 2 --length 40 --effort 0.2"

	// line is three hosts, of which the middle one has the only memory.
	line = `{"nodes": [{"id": "a", "cpu": 10}, {"id": "b", "cpu": 10, "memory": 8}, {"id": "c", "cpu": 10}],
		"edges": [{"source": "a", "target": "b", "mbps": 10, "delay_ms": 1}, {"source": "b", "target": "c", "mbps": 10, "delay_ms": 1}]}`
	pair = `"lifetime_s": 10, "vnfs": [{"cpu": 1, "host": "a"}, {"cpu": 1, "memory": 2}], "links": [{"from": 0, "to": 1, "mbps": 8}]}` + "\n"
)

func TestAnyActorsGiveTheSameWeightsAndEvalTheSameTable(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	one := sh.Start(small + " --json --workers 1 --out one").Results()
	three := sh.Start(small + " --json --workers 3 --out three").Results()
	other := sh.Start(small + " --json --seed 2 --out other").Results()
	if one.Weights != three.Weights || one.Weights == other.Weights {
		t.Errorf("weights %s, with three actors %s, and with another seed %s", one.Weights, three.Weights, other.Weights)
	}
	again := sh.Start("policy eval one --json").Results()
	for _, method := range []string{"learned", "no-refusals", "untrained", "hand-set", "grc-tuned", "nrm", "grc"} {
		if got, want := again.Figure(t, method, "revenue_per_s"), one.Figure(t, method, "revenue_per_s"); got != want {
			t.Errorf("%s earns %v, and in training's table %v", method, got, want)
		}
	}

	own := sh.Start("policy eval one --json --requests one/scenario/requests.jsonl").Results()
	for _, method := range []string{"learned", "grc"} {
		printed := sh.Start("policy embed one --effort 0.2 --method " + method).Output()
		if got, want := float64(strings.Count(printed, `"paths"`))/40, own.Figure(t, method, "accepted"); got != want || got == 0 {
			t.Errorf("%s embeds %v of the stream, and in the table %v", method, got, want)
		}
	}
}

func TestStepsThatAreFewerThanARoundOfWholeStreamsAreKept(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	sh.Start(small + " --out run").Output()
	for stage, want := range map[string]string{"run": `"steps":400,`, "run/hand-set": `"steps":80,`} {
		if got := sh.Read(stage + "/metrics.jsonl"); sh.Rounds(stage) != 1 || !strings.Contains(got, want) {
			t.Errorf("%s has not one round with %s\n%s", stage, want, got)
		}
	}
}

func TestEmbedHoldsCapacityAndAnswersEveryLine(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	sh.Start(small + " --out run").Output()
	sh.Write("line.json", line)
	sh.Write("r.jsonl", `{"id": "late", "arrival_s": 11, `+pair+`{"id": "first", "arrival_s": 0, `+pair+`{"id": "tie", "arrival_s": 10, `+pair+
		`{"id": "odd", "arrival_s": 30, "lifetime_s": 1, "vnfs": [{"cpu": 1, "gpu": 1}]}`)
	got := strings.Split(sh.Start("policy embed run --network line.json --requests r.jsonl --no-refusals").Output(), "\n")
	for i, want := range []string{
		`{"id":"late","hosts":["a","b"],"paths":[["a","b"]]}`,
		`{"id":"first","hosts":["a","b"],"paths":[["a","b"]]}`,
		`{"id":"tie","hosts":null,"reason":"no `,
		`{"id":"odd","hosts":null,"reason":"r.jsonl line 4`,
	} {
		if !strings.HasPrefix(got[i], want) {
			t.Errorf("got %s, want %s", got[i], want)
		}
	}
	sh.Refuses("policy embed run --method best", "--method must be one of learned,")
	sh.Refuses("policy embed run --effort 0", "--effort must be")
}

func TestBadSettingsAreRefusedBeforeTraining(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	sh.Write("line.json", line)
	sh.Write("large.jsonl", `{"vnfs": [{"cpu": 11}]}`)
	sh.Refuses("learner embedding --network line.json --requests large.jsonl", "no request fits on the empty network")
	sh.Refuses("learner embedding --streams 0", "--streams must be")
	sh.Refuses("learner embedding --rate=-1", "--rate must be")
	sh.Refuses("learner embedding --streams 1000", "--streams × --length must be")
}

func TestNodesThatAreNumbersAreAnsweredAsNumbers(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	sh.Write("net.json", strings.NewReplacer(`"a"`, "1", `"b"`, "2", `"c"`, `"3"`).Replace(line))
	sh.Write("virne.gml", `graph [ node [ id 1 cpu 9 ] node [ id 2 cpu 9 ] node [ id "3" cpu 9 ]
		edge [ source 1 target 2 bw 9 ] edge [ source 2 target "3" bw 9 ] ]`)
	sh.Write("r.jsonl", `{"id": 7, "vnfs": [{"cpu": 1, "host": 1}, {"cpu": 1, "host": 3}], "links": [{"from": 0, "to": 1, "mbps": 1}]}`)
	sh.Start(small + " --network net.json --requests r.jsonl --out run").Output()
	for _, flags := range []string{"", " --network virne.gml"} {
		got := sh.Start("policy embed run --requests r.jsonl" + flags).Output()
		if got != `{"id":7,"hosts":[1,"3"],"paths":[[1,2,"3"]]}`+"\n" {
			t.Errorf("with %q it answered %s", flags, got)
		}
	}
}

func TestRefusalsStayOnANetworkLikeTrainings(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	const network = `{"nodes": [{"id": "a", "cpu": %d}], "edges": []}`
	sh.Write("net.json", fmt.Sprintf(network, 100))
	sh.Write("sample.jsonl", `{"arrival_s": 0, "lifetime_s": 10, "vnfs": [{"cpu": 5}]}`)
	sh.Start(small + " --network net.json --requests sample.jsonl --out run").Output()
	sh.Write("r.jsonl", `{"arrival_s": 0, "lifetime_s": 10, "vnfs": [{"cpu": 50}]}
		{"arrival_s": 1, "lifetime_s": 900, "vnfs": [{"cpu": 20}]}`)
	for cpu, refuses := range map[int]bool{100: true, 90: true, 70: false, 130: false} {
		sh.Write("other.json", fmt.Sprintf(network, cpu))
		embed := sh.Start("policy embed run --method learned --network other.json --requests r.jsonl")
		if strings.Contains(embed.Output(), "refused:") != refuses || strings.Contains(embed.Log(), "No request is refused") == refuses {
			t.Errorf("with %d of cpu it answered %s%s", cpu, embed.Output(), embed.Log())
		}
		table := sh.Start("policy eval run --json --network other.json --requests r.jsonl").Results()
		if accepted := table.Figure(t, "learned", "accepted"); (accepted < 1) != refuses {
			t.Errorf("with %d of cpu its table accepts %v", cpu, accepted)
		}
	}
}
