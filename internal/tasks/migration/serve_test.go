package migration

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe/troupe/internal/data/network"
	"github.com/troupe/troupe/internal/serve/servetest"
)

func TestServeAnswersAsMigrateNext(t *testing.T) {
	sh := withStored(t)
	rows := strings.Fields(sh.Read("run/" + trafficFile))
	var chains []string // on other hosts
	for line := range strings.Lines(sh.Read("run/" + chainsFile)) {
		start, _, _ := strings.Cut(line, `"hosts"`)
		chains = append(chains, start+`"hosts":["n1","n1","n2","n2","n3"]}`)
	}
	sh.Write("moved", strings.Join(chains, "\n"))
	moved := []network.Name{{Text: "n1"}, {Text: "n1"}, {Text: "n2"}, {Text: "n2"}, {Text: "n3"}}

	for _, method := range []string{"dppo", "local-search"} {
		c, _ := servetest.Start(sh, "run --method "+method+" --states "+method)
		c.ExamplesHold()
		var clients sync.WaitGroup
		for slots, hosts := range map[int]layout{5: nil, 60: nil, 90: {"c0": moved, "c1": moved}} {
			sh.Write("so-far.csv", strings.Join(rows[:1+slots], "\n"))
			line := "policy migrate run --next --traffic so-far.csv --method " + method
			if hosts != nil {
				line += " --chains moved"
			}
			want := sh.Start(line).Output()
			body, _ := json.Marshal(request{Traffic: recorded(sh, 0, slots), Hosts: hosts})
			clients.Go(func() {
				for range 5 {
					if got := c.Post("/migrate", string(body)); got != want {
						t.Errorf("%s printed %s, and the server answered %s", line, want, got)
					}
				}
			})
		}
		clients.Wait()
	}

	c, _ := servetest.Start(sh, "run/policy.safetensors --network run/"+networkFile+" --chains moved")
	for _, fault := range [][3]string{
		{`{"traffic": {"c0": [1]}}`, "traffic.c1", "is missing"},
		{`{"traffic": {"c0": [1], "c1": [1], "c2": [1]}}`, "traffic.c2", "is not a chain"},
		{`{"traffic": {"c0": [], "c1": []}}`, "traffic.c0", "must have 1 to"},
		{`{"traffic": {"c0": [1], "c1": [1, 2]}}`, "traffic.c1", "has 2 slots"},
		{`{"traffic": {"c0": [1], "c1": [-1]}}`, "traffic.c1[0]", "must be a number from 0"},
		{`{"traffic": {"c0": [1], "c1": [1]}, "hosts": {"c0": ["n0"], "c1": []}}`, "hosts.c0", "has 1 nodes for 5 VNFs"},
		{`{"traffic": {"c0": [1], "c1": [1]}, "hosts": {"c0": [true]}}`, "hosts.c0[0]", "must be a string"},
	} {
		c.Refuses("/migrate", fault[0], fault[1], fault[2])
	}
	for _, extreme := range [][]float64{{0}, {1e15}, slices.Repeat([]float64{0, 1e15, 1e-300}, 50)} {
		body, _ := json.Marshal(request{Traffic: history{"c0": extreme, "c1": extreme}})
		c.Post("/migrate", string(body))
	}
	sh.Refuses("policy serve run/policy.safetensors --listen 127.0.0.1:0", "needs --network and --chains")
	sh.Refuses("policy serve run --listen 127.0.0.1:0 --failures moved", `each request's "down"`)
	sh.Refuses("policy serve run --listen 127.0.0.1:0 --method best", "--method must be one of")
}
