package routing

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestServerAnswersAsTheCommandDoes(t *testing.T) {
	sh := withStored(t)
	address := sh.Start("policy serve run --listen 127.0.0.1:0").Says(`(http://127.0.0.1:\d+)`)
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
		response, err := http.Post(address+c.path, "application/json", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(response.Body)
		if response.Body.Close(); response.StatusCode != c.status || !strings.Contains(string(text), c.want) {
			t.Errorf("%.60s: %d %.300s", c.body, response.StatusCode, text)
		}
	}
}
