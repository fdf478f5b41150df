package embedding_test

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

func TestOwnAnswersAndControllers(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	sh.Start(small + " --out run").Output()
	if page := sh.Read("run/report.html"); !strings.Contains(page, "A request on the network") || !strings.Contains(page, "Acceptance and revenue") {
		t.Error("the report lacks its pictures")
	}
	sh.Write("answers", sh.Start("policy embed run --method nrm").Output())
	sh.Script("replay", `exec 3<answers; while read -r question; do printf '%s\n' "$question" >>asked; read -r line <&3; printf '%s\n' "$line"; done`)
	for _, flags := range []string{"--answers answers", "--controller ./replay --streams 1"} {
		r := sh.Start("policy eval run --json " + flags).Results()
		for _, key := range []string{"accepted", "revenue_per_cost", "revenue_per_s"} {
			if got, want := r.Figure(t, "yours", key), r.Figure(t, "nrm", key); got != want {
				t.Errorf("with %s, %s is %v, and the method's own %v", flags, key, got, want)
			}
		}
	}

	// The second meets the first, and the third puts a pinned VNF elsewhere.
	sh.Write("line.json", line)
	sh.Write("r.jsonl", `{"id": 1, "arrival_s": 0, `+pair+`{"id": 2, "arrival_s": 10, `+pair+`{"id": 3, "arrival_s": 11, `+pair+`{"id": 4, "arrival_s": 12, `+pair)
	const sound = `"hosts": ["a", "b"], "paths": [["a", "b"]]}` + "\n"
	sh.Write("answers", `{"id": 1, `+sound+`{"id": 2, `+sound+`{"id": 3, "hosts": ["c", "b"], "paths": [["c", "b"]]}`+"\n"+`{"id": 4, `+sound)
	sh.Write("asked", "")
	const eval = "policy eval run --network line.json --requests r.jsonl "
	for _, flags := range []string{"--answers answers", "--controller ./replay"} {
		if table := sh.Start(eval + flags).Prose(); !strings.Contains(table, `2 of your answers are invalid, and count as lost. The first is for "2"`) {
			t.Error(table)
		}
	}
	if asked := strings.Split(sh.Read("asked"), "\n"); !strings.Contains(asked[1], `"free":{"cpu":[9,9,10],"mbps":[2,10],"memory":[0,6,0]}`) {
		t.Errorf("the second question is %s", asked[1])
	}
	sh.Write("answers", `{"id": 1, "hosts": ["a", "c"], "paths": [["a", "c"]]}`)
	sh.Refuses(eval+"--answers answers", "which no live link joins")
	sh.Refuses("policy eval run --answers answers", "--streams 0")
}
