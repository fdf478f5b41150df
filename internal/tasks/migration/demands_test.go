package migration

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/demands"
	"github.com/troupe/troupe/internal/data/demands/demandstest"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

// writeMatrices writes 210 slots in a folder, with a gap of 40 after slot 99 and no demands in slot 20.
// A pair's traffic grows with the places of its ends, and edit may change it.
func writeMatrices(sh *commandtest.Shell, folder string, edit func(slot int, d *demands.Demand)) {
	nodes := demandstest.Ring(0).Nodes
	for slot := range 210 {
		step := slot + 40*min(slot/100, 1)
		m := demandstest.File{Time: time.Date(2024, 5, 1, 0, 15*step, 0, 0, time.UTC), Unit: "MBITPERSEC", Nodes: nodes}
		for i, source := range nodes {
			for j, target := range nodes {
				d := demands.Demand{Source: source.ID, Target: target.ID, Mbps: math.Round(float64(1+5*i+j) * (100 + 30*math.Sin(float64(step+i)/15)))}
				edit(slot, &d)
				if slot != 20 {
					m.Demands = append(m.Demands, d)
				}
			}
		}
		sh.Write(folder+"/"+m.Name()+".xml", m.XML())
	}
}

func asWritten(int, *demands.Demand) {}

func withDemands(t *testing.T, s *scenario, net demandstest.File, edit func(int, *demands.Demand)) error {
	sh := commandtest.New(t)
	writeMatrices(sh, "set", edit)
	if err := kong.ApplyDefaults(s); err != nil {
		t.Fatal(err)
	}
	s.Network = config.File{Path: "net", Text: []byte(net.Native())}
	file, err := s.Series.Traffic.read([]string{sh.Path("set")})
	if err != nil {
		t.Fatal(err)
	}
	s.Series.Traffic.File = file
	return s.Prepare(task.Seeds{}, hclog.NewNullLogger())
}

func mustHaveDemands(t *testing.T, net demandstest.File, edit func(int, *demands.Demand)) *scenario {
	s := &scenario{}
	if err := withDemands(t, s, net, edit); err != nil {
		t.Fatal(err)
	}
	return s
}

func cpuShare(s *scenario, slot int) float64 {
	var needed, all float64
	for c, chain := range s.model.Chains {
		for _, v := range chain.VNFs {
			needed += v.CPUPerMbps * s.traffic.Row(slot)[c]
		}
	}
	for _, node := range s.model.Nodes {
		all += node.CPU
	}
	return needed / all
}

func TestTheLargestDemandsBecomeChains(t *testing.T) {
	s := mustHaveDemands(t, demandstest.Ring(40_000), asWritten)
	var ids []string
	for _, c := range s.model.Chains {
		ids = append(ids, c.ID)
		ends := s.model.Nodes[c.Ingress].ID + ">" + s.model.Nodes[c.Egress].ID
		if ends != c.ID || c.MaxDelayMS < max(30, s.model.PathMS(c.Ingress, c.Egress)+15) {
			t.Errorf("%s runs %s within %v ms", c.ID, ends, c.MaxDelayMS)
		}
	}
	want := []string{"far.ff>d1.dd", "far.ff>c1.cc", "far.ff>b1.bb", "far.ff>a1.aa", "d1.dd>far.ff", "d1.dd>c1.cc", "d1.dd>b1.bb"}
	if !slices.Equal(ids, want) || s.traffic.Slots() != 210 || !slices.Equal(s.traffic.Starts, []int{100}) {
		t.Errorf("the chains are %v, with %d slots and stretches from %v", ids, s.traffic.Slots(), s.traffic.Starts)
	}
	if !slices.Equal(s.traffic.Row(20), s.traffic.Row(19)) || s.when(100) != "2024-05-02T11:00:00Z" {
		t.Errorf("the empty slot has %v, and the one after the gap is at %s", s.traffic.Row(20), s.when(100))
	}
	if share := cpuShare(s, 0); share < 0.3 || share > 0.5 || s.model.Links[0].Mbps != 40_000 {
		t.Errorf("usual traffic takes %v of the CPU, and a link has %v Mbit/s", share, s.model.Links[0].Mbps)
	}
}

func TestTheProblemIsMadeOfOrdinaryTrainingSlots(t *testing.T) {
	clean := mustHaveDemands(t, demandstest.Ring(40), asWritten)
	if narrow := clean.model.Links[0].Mbps; narrow < 3*clean.traffic.Row(0)[0] {
		t.Errorf("modules too small for the demands leave a link with %v Mbit/s", narrow)
	}
	changedTest := mustHaveDemands(t, demandstest.Ring(40), func(slot int, d *demands.Demand) {
		if slot >= clean.test && d.Source == "a1.aa" {
			d.Mbps *= 100
		}
	})
	if fingerprint(changedTest.model.Problem) != fingerprint(clean.model.Problem) {
		t.Error("the test slots have a say in the chains")
	}
	wild := mustHaveDemands(t, demandstest.Ring(40), func(slot int, d *demands.Demand) {
		if slot == 30 && d.Source == "a1.aa" || slot >= 50 && slot < 80 && d.Source == "far.ff" {
			d.Mbps *= 1e4
		}
	})
	fromSmall := slices.ContainsFunc(wild.model.Chains, func(c migration.Chain) bool { return c.Ingress == 0 })
	if share := cpuShare(wild, 0); share < 0.25 || share > 0.5 || fromSmall {
		t.Errorf("after wild figures, usual traffic takes %v of the CPU, with the chains %v", share, wild.model.Chains)
	}
}

func TestUsersChainsTakeTheDemandBetweenTheirEnds(t *testing.T) {
	const line = `{"id": %q, "ingress": "a1.aa", "egress": %q, "vnfs": [{"cpu_per_mbps": 0.01, "memory": 1, "memory_per_mbps": 0, "delay_ms": 1}]}`
	s := &scenario{}
	s.Chains = config.File{Path: "chains", Text: fmt.Appendf(nil, line+line+line, "web", "b1.bb", "mail", "b1.bb", "video", "c1.cc")}
	if err := withDemands(t, s, demandstest.Ring(40_000), asWritten); err != nil {
		t.Fatal(err)
	}
	if got := s.traffic.Row(0); !slices.Equal(got, []float64{100, 100, 300}) {
		t.Errorf("the first slot has %v", got)
	}
}

func TestDemandsThatCannotBeServed(t *testing.T) {
	cut := demandstest.Ring(40_000)
	cut.Links = cut.Links[:4]
	lacking := cut
	lacking.Nodes = cut.Nodes[:4]
	for _, c := range []struct {
		s    *scenario
		net  demandstest.File
		want string
	}{
		{s: &scenario{MaxDelay: 20 * time.Millisecond}, net: demandstest.Ring(40_000), want: "cannot meet its limit of 20 ms"},
		{s: &scenario{ChainCount: 21}, net: demandstest.Ring(40_000), want: "has 20 demands"},
		{s: &scenario{}, net: cut, want: "--largest-component"},
		{s: &scenario{}, net: lacking, want: `"far.ff" is not a node`},
	} {
		if err := withDemands(t, c.s, c.net, asWritten); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	s := &scenario{}
	s.Scope.LargestComponent = true
	if err := withDemands(t, s, cut, asWritten); err != nil || len(s.model.Nodes) != 4 || s.model.Chains[0].ID != "d1.dd>c1.cc" {
		t.Errorf("the largest component gave %v", err)
	}
}

func TestARunOnMatricesNeedsThemNoMore(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("net.xml", demandstest.Ring(40_000).XML())
	writeMatrices(sh, "set", asWritten)
	trained := sh.Start("learner migration --network net.xml --traffic set --steps 1024 --horizon 16 --forecast-rounds 1 --no-ablation --json --out run").Results()
	if kept := sh.Read("run/config.yaml"); !strings.Contains(kept, "traffic: inputs/traffic/demands.csv") {
		t.Errorf("the config is\n%s", kept)
	}
	for _, line := range []string{"learner resume --json run", "policy eval --json run", "policy eval --json run --traffic set"} {
		again := sh.Start(line).Results()
		if again.Weights != trained.Weights || again.Figure(t, "local-search", "cost") != trained.Figure(t, "local-search", "cost") {
			t.Errorf("%s gives another result", line)
		}
	}
	if sh.Start("policy migrate run --from 90").Output() != sh.Start("policy migrate run --from 90 --traffic set").Output() {
		t.Error("the run's own traffic gives another plan across the gap than the matrices do")
	}

	// A running network hands over each new matrix by itself.
	table := slices.Collect(strings.Lines(sh.Start("policy migrate run --from 96").Output()))
	matrices, _ := filepath.Glob(sh.Path("set/*"))
	for i, traffic := range []string{"set/*20240501-*", matrices[96], matrices[97] + "*"} {
		if got := sh.Start("policy migrate run --next --state state --traffic " + traffic).Output(); got != table[i] {
			t.Errorf("after %s it prints %s, want %s", traffic, got, table[i])
		}
	}
}

// The slots are 15 minutes long. Slot 99 starts at 00:45 on 2 May, and slot 100 after the gap, at 11:00.
func TestAFailureCoversEverySlotThatItTouches(t *testing.T) {
	s := mustHaveDemands(t, demandstest.Ring(40_000), asWritten)
	for _, c := range []struct{ from, until, slots, note string }{
		{from: "2024-05-01T01:00", until: "2024-05-01T01:30", slots: "[4 5]"},
		{from: "2024-05-01T01:02", until: "2024-05-01T01:31", slots: "[4 5 6]"},
		{from: "2024-05-01T01:02", until: "2024-05-01T01:03", slots: "[4]"},
		{from: "2024-04-01T00:00", until: "2024-05-01T00:01", slots: "[0]"},
		{from: "2024-05-02T00:50", until: "2024-05-02T11:00", slots: "[99]"},
		{from: "2024-05-02T05:00", until: "2024-05-02T11:01", slots: "[100]"},
		{from: "2024-05-02T05:00", until: "2024-05-02T06:00", slots: "[]", note: "cover no slot"},
		{from: "2023-05-01T01:00", until: "2023-05-01T02:00", slots: "[]", note: "cover no slot"},
		{from: "2025-05-01T01:00", until: "2025-05-01T02:00", slots: "[]", note: "after the traffic's last slot"},
		{from: "7", until: "9", slots: "[7 8]"},
	} {
		s.model.Failures = nil
		s.notes = nil
		s.Failures = config.File{Path: "failures", Text: fmt.Appendf(nil, `{"node": %q, "from": %q, "until": %q}`, s.model.Nodes[0].ID, c.from, c.until)}
		if err := s.readFailures(); err != nil {
			t.Fatal(err)
		}
		var down []int
		for slot := range s.traffic.Slots() {
			if s.model.Failures.At(slot).Nodes != nil {
				down = append(down, slot)
			}
		}
		notes := strings.Join(s.notes, " ")
		if fmt.Sprint(down) != c.slots || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("from %s until %s the node is down in %v, want %s. The notes are %q", c.from, c.until, down, c.slots, notes)
		}
	}
}
