package migration

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/serve/servetest"
)

// The node "isle" is behind the offline one. The one live way from a to b takes 20 ms.
const (
	withOutages = `{"nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}, {"id": "off", "online": false}, {"id": "isle"}],
 "edges": [{"source": "a", "target": "b", "delay_ms": 1, "cost": Infinity}, {"source": "a", "target": "c", "delay_ms": 10}, {"source": "c", "target": "b", "delay_ms": 10},
  {"source": "a", "target": "off", "delay_ms": 1}, {"source": "off", "target": "b", "delay_ms": 1}, {"source": "off", "target": "isle", "delay_ms": 1}]}`
	oneVNF   = `{"type": "fw", "cpu_per_mbps": 1, "memory": 1, "memory_per_mbps": 0, "delay_ms": 1}`
	stranded = `{"id": "web", "tenant": "blue", "ingress": "a", "egress": "b", "max_delay_ms": 30, "hosts": ["off", "isle"], "vnfs": [` + oneVNF + `,` + oneVNF + `]}`
)

func TestVNFsLeaveHostsThatAreOutOfService(t *testing.T) {
	sh := withStored(t)
	sh.Write("net", withOutages)
	sh.Write("chains", stranded)
	sh.Write("traffic", goodTraffic())
	const own = " --network net --chains chains"
	server, _ := servetest.Start(sh, "run"+own)
	sh.Start("learner migration --network net --slots 100 --steps 256 --horizon 8 --forecast-rounds 1 --no-ablation --workers 1 --out new").Output()
	for what, plan := range map[string]string{
		"the next slot":        sh.Start("policy migrate run --traffic traffic --next" + own).Output(),
		"a plan without moves": sh.Start("policy migrate run --traffic traffic --from 0 --method never" + own).Output(),
		"the server's answer":  server.Post("/migrate", `{"traffic": {"web": [1, 2]}, "hosts": {"web": ["a", "off"]}}`),
		"a new run's plan":     sh.Start("policy migrate new").Output(),
		"its chains":           sh.Read("new/" + chainsFile),
	} {
		if !strings.Contains(plan, `"hosts"`) || strings.Contains(plan, `"off"`) || strings.Contains(plan, `"isle"`) {
			t.Errorf("%s is %.200s", what, plan)
		}
	}

	sh.Write("plan", `{"slot": 71, "hosts": {"web": ["a", "off"]}}`)
	sh.Start("policy eval run --traffic traffic --answers plan" + own).Says(`has "off", which is offline`)
}

func TestLimitsOfAChainAreKeptOrRefusedByName(t *testing.T) {
	sh := withStored(t)
	sh.Write("traffic", goodTraffic())
	for _, c := range []struct{ old, new, want string }{
		{old: `"max_delay_ms": 30`, new: `"max_delay_ms": 9`, want: "on its fastest hosts it takes 22 ms"},
		{old: `"ingress": "a"`, new: `"ingress": "off"`, want: `its ingress "off" is offline`},
		{old: `"egress": "b"`, new: `"egress": "isle"`, want: `its egress "isle" is cut off`},
		{old: `"tenant"`, new: `"affinity"`, want: `"affinity" is unknown`},
		{old: `"type": "fw"`, new: `"host": "a"`, want: `VNF 1: "host" is unknown`},
		{old: `{"id": "c"}`, new: `{"id": "c", "ram_gb": 4}`, want: `"ram_gb" and no "memory"`},
	} {
		sh.Write("net", strings.Replace(withOutages, c.old, c.new, 1))
		sh.Write("chains", strings.Replace(stranded, c.old, c.new, 1))
		sh.Refuses("policy migrate run --next --network net --chains chains --traffic traffic", c.want)
		sh.Refuses("learner migration --network net --chains chains --traffic traffic", c.want)
	}
}
