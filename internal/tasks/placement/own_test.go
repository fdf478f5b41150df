package placement_test

import (
	"strings"
	"testing"
)

func TestOwnAnswersAndControllers(t *testing.T) {
	sh := withStored(t)
	sh.Write("answers", sh.Start("policy place run --method first-fit").Output())
	sh.Script("replay", `exec 3<answers; while read -r _; do read -r line <&3; printf '%s\n' "$line"; done`)
	for _, flags := range []string{"--answers answers", "--controller ./replay"} {
		r := sh.Start("policy eval run --json --loads 0 " + flags).Results()
		if got, want := r.Figure(t, "yours", "delay_ms"), r.Figure(t, "first-fit", "delay_ms"); got != want {
			t.Errorf("%s scored %v, and the method itself %v", flags, got, want)
		}
	}
	sh.Write("r.jsonl", `{"id": "a", "ingress": 1, "egress": 2, "mbps": 1, "vnfs": [{"cpu": 3, "delay_ms": 4, "out_mbps": 1}, {"cpu": 3, "delay_ms": 4, "out_mbps": 1}]}`)
	sh.Write("answers", `{"id": "a", "hosts": [2, 2]}`)
	if table := sh.Start("policy eval run --requests r.jsonl --answers answers").Prose(); !strings.Contains(table, "1 of your answers break a capacity") || strings.Contains(table, "Yours wins") {
		t.Errorf("a quick answer that breaks a capacity gave\n%s", table)
	}
	sh.Refuses("policy eval run --answers answers", "--tests 0")
}
