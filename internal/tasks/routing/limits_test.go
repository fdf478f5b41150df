package routing

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestLimitsOfAFlowOrAPairAreRefusedByName(t *testing.T) {
	sh := withStored(t)
	server, _ := servetest.Start(sh, "run")
	const ends = `{"source": "n0", "target": "n1", "name": "video", `
	for name, value := range map[string]string{"max_delay_ms": "1", "via": `"n3"`, "avoid": `["n3"]`, "delay_ms": "1", "blocking": "0.01"} {
		field := `"` + name + `": ` + value
		flow := ends + field + `, "packets_per_s": 1}`
		sh.Write("flows", flow)
		sh.Refuses("policy route run --flows flows", `"`+name+`" is`)
		server.Refuses("/route", `{"flows": [`+flow+`]}`, "flows[0]."+name, " is ")
		server.Refuses("/tables", `{"pairs": [`+ends+field+`}]}`, "pairs[0]."+name, "is unknown")
	}
	server.Post("/route", `{"flows": [`+ends+`"packets_per_s": 1}]}`)
}

func TestRoutesGoRoundOutages(t *testing.T) {
	sh := withStored(t)
	sh.Write("net", `{"nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}, {"id": "d"}, {"id": "off", "enabled": false}], "edges": [
		{"source": "a", "target": "d", "status": "down"}, {"source": "a", "target": "off"}, {"source": "off", "target": "d"},
		{"source": "a", "target": "b"}, {"source": "b", "target": "c"}, {"source": "c", "target": "d"}]}`)
	sh.Write("flows", `{"source": "a", "target": "d", "packets_per_s": 1} {"source": "a", "target": "off", "packets_per_s": 1}`)
	got := sh.Start("policy route run --network net --flows flows --method fewest-hops").Output()
	if !strings.Contains(got, `"path":["a","b","c","d"]`) || !strings.Contains(got, `"path":null,"reason":"offline"`) {
		t.Errorf("got %s", got)
	}
}
