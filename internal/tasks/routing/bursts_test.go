package routing

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/routing/burstfit"
	"github.com/troupe/troupe/internal/tasks/task"
)

// From a to b, the direct link is quick and has a short queue. The way by c has room for any burst.
const twoWays = `{"nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}], "edges": [
 {"source": "a", "target": "b", "load": 0.05, "queue": 10, "packets_per_s": 4000},
 {"source": "a", "target": "c", "load": 0.05, "queue": 200, "packets_per_s": 3000},
 {"source": "c", "target": "b", "load": 0.05, "queue": 200, "packets_per_s": 3000}]}`

const (
	burstyFlow = `{"source": "a", "target": "b", "packets_per_s": 300, "peak_to_mean": 16, "burst_packets": 20}`
	smoothFlow = `{"source": "a", "target": "b", "packets_per_s": 300, "peak_to_mean": 1}`
	silentFlow = `{"source": "a", "target": "b", "packets_per_s": 300}`
)

func TestFlowsArePlannedWithTheirBurstsEverywhere(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("net.json", twoWays)
	sh.Write("bursty", burstyFlow)
	sh.Start("learner routing --network net.json --flows bursty --simulations 200 --packets 100000 --mixes 2000 --trials 0 --out run").Output()
	route := func(flows, flags string) string {
		sh.Write("flows", flows)
		return sh.Start("policy route run --flows flows " + flags).Output()
	}
	first := func(flows, flags string) printed { return decodeLines[printed](t, route(flows, flags))[0] }

	answer := route(burstyFlow, "")
	if !strings.Contains(answer, `"peak_to_mean":16,"burst_packets":20,"path":["a","c","b"]`) || !strings.Contains(answer, `"delay_p99_ms":`) {
		t.Errorf("the bursty flow got %s", answer)
	}
	if again := route(answer, ""); again != answer {
		t.Errorf("handed back, it got %s", again)
	}
	smooth := first(smoothFlow, "")
	if !slices.Equal(smooth.Path, []string{"a", "b"}) {
		t.Errorf("the Poisson flow got %+v", smooth)
	}
	if silent := first(silentFlow, ""); silent.Blocking <= smooth.Blocking && slices.Equal(silent.Path, smooth.Path) {
		t.Errorf("a flow that states nothing got %+v", silent)
	}
	if told := first(silentFlow, "--burst 1"); told.Blocking != smooth.Blocking {
		t.Errorf("with --burst 1 it got %+v, want %+v", told, smooth)
	}
	shared := decodeLines[printed](t, route(smoothFlow+"\n"+burstyFlow, ""))
	if len(shared) != 2 || len(shared[0].Path) != 3 || len(shared[1].Path) != 3 {
		t.Errorf("two flows between the same nodes got %+v", shared)
	}

	server, _ := servetest.Start(sh, "run")
	if got := server.Post("/route", `{"flows": [`+burstyFlow+`]}`); !strings.Contains(got, strings.TrimSpace(answer)) {
		t.Errorf("the server answered %s, and the command %s", got, answer)
	}

	table := sh.Start("policy eval run --trials 2 --radios 5 --congestion 0.001").Prose()
	if !strings.Contains(table, "fewer packets lost or late than formula routing") || !strings.Contains(table, "headroom 0.1 for loss") {
		t.Errorf("the table is %s", table)
	}

	for flows, want := range map[string]string{
		`{"source": "a", "target": "b", "packets_per_s": 1, "burst_packets": 5}`:  `"burst_packets" needs "peak_to_mean"`,
		`{"source": "a", "target": "b", "packets_per_s": 1, "peak_to_mean": 0.5}`: `"peak_to_mean" must be a number from 1 to 1000`,
		`{"source": "a", "target": "b", "packets_per_s": 1, "delay_p99_ms": 5}`:   "no limit of its own",
	} {
		sh.Write("bad", flows)
		sh.Refuses("policy route run --flows bad", want)
	}
}

func TestAPolicyWithoutTheModelSaysSo(t *testing.T) {
	sh := withStored(t)
	sh.Write("net.json", twoWays)
	sh.Write("flows", burstyFlow)
	p := sh.Start("policy route run --network net.json --flows flows")
	if got := p.Output(); !strings.Contains(got, `"path":["a","b"]`) || !strings.Contains(p.Log(), "has not learnt what bursts do: 1") {
		t.Errorf("got %s, and the log %s", got, p.Log())
	}
	sh.Refuses("policy route run --burst 2", "train again")
}

// A model of samples in which bursts did nothing sends the flow the direct way, which loses a tenth of it.
func TestAPolicyThatLosesItsTrialsIsNotDeployed(t *testing.T) {
	_, p := storedPolicy(t)
	survey := routing.MixSurvey{Packets: 100, Seed: 1}
	samples := make([]routing.MixSample, 1000)
	for i := range samples {
		samples[i] = survey.Sample(i)
		for c := range samples[i].Classes {
			samples[i].Classes[c].Blocking = 0
			samples[i].Classes[c].Packets = 1e5
		}
	}
	var err error
	if p.Bursts, err = burstfit.Fit(samples, p.Fit, 1); err != nil {
		t.Fatal(err)
	}
	s := &scenario{
		Network: config.File{Path: "net.json", Text: []byte(twoWays)},
		Flows:   config.File{Path: "flows", Text: []byte(burstyFlow)},
		Nodes:   2,
		Trials:  trialFlags{Trials: 8, Radios: 5, Congestion: 0.1, Burst: 3, BurstPackets: 10},
	}
	if err := s.Prepare(task.Seeds{}, hclog.NewNullLogger()); err != nil {
		t.Fatal(err)
	}
	p.Trained = s.Trials.burst()
	winner, err := s.settle(t.Context(), p)
	if err != nil || winner != closedForm || p.Margins[closedForm].LossHeadroom == 0 {
		t.Errorf("%s is deployed, with %+v: %v", winner, p.Margins, err)
	}
}

func TestOnlyGivenFlowsAreTheSameInEveryTrial(t *testing.T) {
	_, p := storedPolicy(t)
	draws := func(flows config.File) int {
		s := &scenario{Flows: flows, Nodes: 12, Trials: trialFlags{Radios: 5, Congestion: 0.1, Burst: 3, BurstPackets: 10}}
		if err := s.Prepare(task.Seeds{}, hclog.NewNullLogger()); err != nil {
			t.Fatal(err)
		}
		g, err := s.ground(p)
		if err != nil {
			t.Fatal(err)
		}
		variants := map[string]int{}
		for trial := range 4 {
			f := g.network(heat{Arena: ownNetwork, Purpose: forTest, Trial: trial})
			variants[fmt.Sprint(f.Flows)] = f.variant
		}
		// Trials of one variant share their routes, so other flows need another.
		return len(slices.Compact(slices.Sorted(maps.Values(variants))))
	}
	if got := draws(config.File{}); got != 4 {
		t.Errorf("4 trials have %d sets of generated flows", got)
	}
	given := config.File{Path: "flows", Text: []byte(`{"source": "n0", "target": "n1", "packets_per_s": 300}`)}
	if got := draws(given); got != 1 {
		t.Errorf("4 trials have %d sets of the given flows", got)
	}
}
