package routing

import (
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestServerAnswersAsTheCommandDoes(t *testing.T) {
	sh := withStored(t)
	server, _ := servetest.Start(sh, "run")
	lines := func(flags string) string {
		return "[" + strings.ReplaceAll(strings.TrimSpace(sh.Start("policy route run "+flags).Output()), "\n", ",") + "]"
	}
	flows := strings.ReplaceAll(strings.TrimSpace(sh.Read("run/scenario/flows.jsonl")), "\n", ",")
	for _, c := range []struct {
		path, body string
		status     int
		want       string
	}{
		{"/route", `{"flows": [` + flows + `]}`, 200, lines("--flows run/scenario/flows.jsonl")},
		{"/tables", `{"max_delay_ms": 2}`, 200, lines("--tables --max-delay 2ms")},
		{"/route", `{"pairs": [{"source": 7, "target": "=1+1"}], "network": ` + mesh + `}`, 200, `[{"source":"7","target":"=1+1","path":null,"reason":"snr"}]`},
		{"/route", `{"pairs": [{"source": "n0", "target": "x"}]}`, 400, "pairs[0].target"},
		{"/route", `{"flows": [{"source": "n0", "target": "n1", "packets_per_s": -1}]}`, 400, "flows[0].packets_per_s"},
		{"/route", `{"network": {"nodes": []}}`, 400, "network"},
	} {
		if status, text := server.Do(http.MethodPost, c.path, c.body); status != c.status || !strings.Contains(text, c.want) {
			t.Errorf("%.60s: %d %.300s", c.body, status, text)
		}
	}
}
