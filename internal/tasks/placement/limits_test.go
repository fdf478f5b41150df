package placement_test

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestFiguresUnderOtherNamesAreNeverMadeUp(t *testing.T) {
	sh := withStored(t).Copy("cases", "testdata")
	const files = " --network cases/other-names.graphml --requests cases/other-names.jsonl"
	for _, command := range []string{"policy place run --method exact", "policy eval run", "learner placement"} {
		for _, want := range []string{`"NodeCap" and no "cpu"`, `"LinkFwdCap" and no "mbps"`, `"LinkDelay" and no "delay_ms"`} {
			sh.Refuses(command+files, want)
		}
	}

	withUnits := strings.NewReplacer("NodeCap", "NodeCores", "LinkFwdCap", "LinkFwdCapMbps", "LinkDelay", "LinkDelayMs")
	sh.Write("cases/other-names.graphml", withUnits.Replace(sh.Read("cases/other-names.graphml")))
	lines := strings.Split(sh.Start("policy place run --method exact"+files).Output(), "\n")
	// Berlin has no CPU, so the chain goes 40 ms to a neighbour and back. No link carries 500 Mbit/s.
	if !strings.Contains(lines[0], `"delay_ms":81,`) || !strings.Contains(lines[1], `"hosts":null`) {
		t.Errorf("got %s", lines)
	}
}

func TestUnknownLimitsOfARequestAreRefusedByName(t *testing.T) {
	sh := withStored(t).Copy("cases", "testdata")
	server, _ := servetest.Start(sh, "run")
	for _, name := range []string{"vnfs[0].memory", "vnfs[1].host", "links", "anti_affinity"} {
		sh.Refuses("policy place run --requests cases/unread-limits.jsonl", `"`+name+`"`)
		sh.Refuses("learner placement --requests cases/unread-limits.jsonl", `"`+name+`"`)
		server.Refuses("/place", sh.Read("cases/unread-limits.jsonl"), "vnfs[0].memory", name)
		server.Refuses("/online/book", sh.Read("cases/unread-limits.jsonl"), "vnfs[0].memory", name)
	}

	const plain = `{"id": 1, "ingress": 1, "egress": 2, "mbps": 1, "vnfs": [{"cpu": 1, "delay_ms": 1, "out_mbps": 1}]}`
	labelled := strings.NewReplacer(`"mbps"`, `"tenant": "blue", "mbps"`, `"cpu"`, `"id": "a", "type": "fw", "cpu"`).Replace(plain)
	sh.Write("labelled", labelled)
	want := server.Post("/place", plain)
	if server.Post("/place", labelled) != want || sh.Start("policy place run --requests labelled").Output() != want {
		t.Error("labels changed the answer")
	}
}

// The quick ways from a to d are a dead link, and the fast node "off". The one way that works is round by c.
const outages = `{"nodes": [{"id": "a", "cpu": 0}, {"id": "off", "cpu": 9, "speed": 9, "status": "down"}, {"id": "c", "cpu": 9}, {"id": "d", "cpu": 0}],
 "edges": [{"source": "a", "target": "d", "mbps": 99, "delay_ms": 1, "up": false},
  {"source": "a", "target": "off", "mbps": 99, "delay_ms": 1}, {"source": "off", "target": "d", "mbps": 99, "delay_ms": 1},
  {"source": "a", "target": "c", "mbps": 99, "delay_ms": 10}, {"source": "c", "target": "d", "mbps": 99, "delay_ms": 20}]}`

func TestOutagesAreAvoidedAndKeptWithTheRun(t *testing.T) {
	sh := withStored(t)
	const oneVNF = `"mbps": 1, "vnfs": [{"cpu": 1, "delay_ms": 1, "out_mbps": 1}]}` + "\n"
	sh.Write("net", outages)
	sh.Write("requests", `{"id": "r", "ingress": "a", "egress": "d", `+oneVNF+`{"id": "lost", "ingress": "a", "egress": "off", `+oneVNF)
	trained := sh.Start("learner placement --network net --rounds 2 --models 1 --hidden 4 --tests 20 --loads 0 --workers 1 --out new")
	trained.Output()
	if strings.Contains(sh.Read("new/scenario/requests.jsonl"), `"off"`) {
		t.Error("a generated request has an offline end")
	}

	const want = `{"id":"r","hosts":["c"],"delay_ms":31,"route":["a","c","d"]}` + "\n" +
		`{"id":"lost","hosts":null,"reason":"its egress \"off\" is offline"}` + "\n"
	for _, flags := range []string{"new", "new --online", "run --network net", "run --network net --method exact", "run --network net --method first-fit"} {
		if got := sh.Start("policy place " + flags + " --requests requests").Output(); got != want {
			t.Errorf("%s: got %s", flags, got)
		}
	}
}

func TestARunOfFormat1KeepsTheInputsThatItBeganOn(t *testing.T) {
	sh := withStored(t)
	before := sh.Start("policy eval run --json").Results()
	const kept = "run/inputs/network/network.json"
	sh.Write(kept, strings.ReplaceAll(sh.Read(kept), `"source"`, `"status": "down", "LinkDelay": 4, "source"`))

	again := sh.Start("policy eval run --json")
	if got, want := again.Results().Figure(t, "exact", "delay_ms"), before.Figure(t, "exact", "delay_ms"); got != want {
		t.Errorf("the delay was %v, and is now %v", want, got)
	}
	if !strings.Contains(again.Log(), "is read as the release that made this run read it") {
		t.Errorf("the log is %s", again.Log())
	}
}
