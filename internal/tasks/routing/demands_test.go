package routing

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/demands/demandstest"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// ringWith has links of 100,000 packets a second, half of which their own load takes.
func ringWith(mbps float64) demandstest.File {
	ring := demandstest.Ring(1200)
	ring.Demands = []demands.Demand{
		{Source: "a1.aa", Target: "b1.bb", Mbps: mbps},
		{Source: "far.ff", Target: "c1.cc", Mbps: mbps / 2},
		{Source: "c1.cc", Target: "d1.dd"},
	}
	return ring
}

func TestANetworksOwnDemandsAreFlows(t *testing.T) {
	for _, c := range []struct {
		name              string
		mbps, scale       float64
		limit             time.Duration
		packetsPerS, inMS float64
	}{
		{name: "light", mbps: 12, packetsPerS: 1000, inMS: 55},
		{name: "too much for one route", mbps: 900, packetsPerS: 75_000, inMS: 55},
		{name: "too much for any routing", mbps: 60_000, packetsPerS: 50_000, inMS: 55},
		{name: "as the user says", mbps: 60_000, scale: 1, limit: 10 * time.Millisecond, packetsPerS: 5e6, inMS: 10},
	} {
		file := config.File{Path: "ring", Text: []byte(ringWith(c.mbps).Native())}
		s := &scenario{Network: file, Flows: file, Nodes: 2, MinSNR: 23, MaxDelay: c.limit, Trials: trialFlags{Radios: 5, Congestion: 0.1, Burst: 1, BurstPackets: 10}}
		s.Demands.DemandScale = c.scale
		if err := s.Prepare(task.Seeds{}, hclog.NewNullLogger()); err != nil {
			t.Fatal(err)
		}
		flows := s.traffic.flows
		if len(flows) != 2 || math.Abs(flows[0].PacketsPerS/c.packetsPerS-1) > 1e-9 || flows[1].PacketsPerS != flows[0].PacketsPerS/2 || s.limits().MaxDelayMS != c.inMS {
			t.Errorf("%s: the flows are %+v, within %v ms", c.name, flows, s.limits().MaxDelayMS)
		}
	}
}

func TestSNDlibsFilesNeedNoOtherFlag(t *testing.T) {
	ring := ringWith(60_000)
	ring.Nodes = append(ring.Nodes, demandstest.Node{ID: "isle"})
	ring.Demands = append(ring.Demands, demands.Demand{Source: "isle", Target: "a1.aa", Mbps: 5})
	for i := range ring.Nodes { // a drawing, and too wide for radios
		ring.Nodes[i].Longitude = 1000 * float64(i)
	}
	sh := commandtest.New(t)
	sh.Write("ring.xml", ring.XML())
	sh.Start("learner routing --network ring.xml --flows ring.xml --largest-component --simulations 200 --packets 20000 --trials 0 --out run").Output()
	routes := sh.Start("policy route run --flows ring.xml").Output()
	if strings.Count(routes, "\n") != 2 || strings.Count(routes, `"path"`) != 2 || routes != sh.Start("policy route run --flows run/scenario/flows.jsonl").Output() {
		t.Errorf("the routes are\n%s", routes)
	}
	if sh.Start("policy eval run").Output() != sh.Start("policy eval run --flows run/scenario/flows.jsonl").Output() {
		t.Error("the same flows as lines of JSON are scored under another limit")
	}
	sh.Write("bare.xml", demandstest.Ring(1200).XML())
	sh.Refuses("policy route run --flows bare.xml", "has no demands")
}
