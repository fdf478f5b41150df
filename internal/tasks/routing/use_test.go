package routing

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/config"
	"github.com/troupe/troupe/internal/network"
	"github.com/troupe/troupe/internal/policyfile"
	"github.com/troupe/troupe/internal/runfolder"
	"github.com/troupe/troupe/internal/task"
)

func storedPolicy(t testing.TB) (*policyfile.File, *policy) {
	file, err := runfolder.ReadPolicy("testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	p, err := load(file)
	if err != nil {
		t.Fatal(err)
	}
	return file, p
}

func TestRoutesComeFromTheStoredValues(t *testing.T) {
	file, p := storedPolicy(t)
	d, err := new(choice).open("testdata/format1", file)
	if err != nil {
		t.Fatal(err)
	}
	recalled, err := p.plan(t.Context(), p.method(), d.topology.links, p.Limits)
	fresh := p.method().Pose(d.topology.links, p.Limits)
	if err != nil || fresh.Learn(t.Context()) != nil || fmt.Sprint(recalled.Values) != fmt.Sprint(fresh.Values) {
		t.Errorf("the actors learnt other values: %v", err)
	}
	file.Tensor(nextTensor).Data[0] = 5
	if _, err := p.plan(t.Context(), p.method(), d.topology.links, p.Limits); err == nil {
		t.Error("spoilt values went unnoticed")
	}
}

func TestMissingAttributesAreFilledIn(t *testing.T) {
	const nodes = `{"nodes": [{"id": "a", "x": 0, "y": 0}, {"id": "b", "x": 15, "y": 20}, {"id": "c"}], "edges": [{"source": "a", `
	for edges, want := range map[string]routing.Link{
		`"target": "b"}`: {B: 1, Load: 0.5, Queue: 32, PacketsPerS: 4000, SNRdB: 50},
		`"target": "c", "mbps": 12, "delay_ms": 2}`:                                           {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 1000, SNRdB: 90, TravelMS: 2},
		`"target": "c", "quality": 0.36787944117144233}`:                                      {B: 2, Load: math.E / 2, Queue: 32, PacketsPerS: 4000 / math.E, SNRdB: 20},
		`"target": "c", "type": "wifi"}`:                                                      {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 4000, SNRdB: math.Inf(-1)},
		`"target": "c", "packets_per_s": 0, "snr_db": 9}`:                                     {B: 2, Load: 0.5, Queue: 32, SNRdB: 9, Dead: true},
		`"target": "c"}, {"source": "b", "target": "c", "load": 0, "queue": 7, "snr_db": 30}`: {B: 2, Queue: 7, PacketsPerS: 4000, SNRdB: math.Inf(-1)},
		`"target": "c"}, {"source": "b", "target": "c", "mbps": 12}`:                          {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 1000, SNRdB: 90},
		`"target": "c"}, {"source": "b", "target": "c", "mbps": 0}`:                           {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 4000, SNRdB: 90},
		`"target": "c", "bandwidth": 20, "packets_per_s": 7}`:                                 {B: 2, Load: 0.5, Queue: 32, PacketsPerS: 7, SNRdB: 90},
	} {
		text := nodes + edges + "]}"
		for range 2 { // as given, and as the run folder keeps it
			got, err := readTopology("net", []byte(text))
			if err != nil || fmt.Sprintf("%.6v", got.links.Links[0]) != fmt.Sprintf("%.6v", want) {
				t.Fatalf("%s: got %+v, %v", text, got.links, err)
			}
			var kept strings.Builder
			if err := got.WriteJSON(&kept); err != nil {
				t.Fatal(err)
			}
			text = kept.String()
		}
	}
}

func TestABackboneGetsDelaysFromItsMap(t *testing.T) {
	const text = `graph [ node [ id 0 Longitude 10 Latitude 0 ] node [ id 1 Longitude 100 Latitude 0 ] edge [ source 0 target 1 ] ]`
	got, err := readTopology("net.gml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if ms := got.links.Links[0].TravelMS; math.Abs(ms-50) > 0.1 { // 10,000 km of fibre
		t.Errorf("a quarter of the equator takes %v ms", ms)
	}
}

func TestTooMuchWorkIsRefused(t *testing.T) {
	n := &network.Network{Nodes: make([]network.Node, 2000), Links: make([]network.Link, 5001)}
	if _, err := complete("net", n); err == nil || !strings.Contains(err.Error(), "multiplied") {
		t.Errorf("got %v", err)
	}
	if _, err := generate(maxGenerated, 1); err != nil {
		t.Error(err)
	}
}

func TestSamplesAreReadAsSpreadsheetsSaveThem(t *testing.T) {
	text := "Bench 3\r\n\r\nLink;Queue;Load;Delay (ms);Blocking;Packets per s\r\n" + strings.Repeat("a;5;0,5;1,25;1,5E-02;2000\r\nb;5;;1;0;2000\r\n", 50)
	got, err := readSamples(config.File{Path: "f", Text: []byte(text)}, "", hclog.NewNullLogger())
	if want := (routing.Sample{Load: 0.5, Queue: 5, Packets: usualPackets, Blocking: 0.015, Delay: 2.5}); err != nil || len(got) != 50 || got[49] != want {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRealMeshesAreRoutedWithinTheLimits(t *testing.T) {
	meshes, _ := filepath.Glob("../../../../shared/data/topologies/mesh/*.json")
	if meshes == nil {
		t.Skip("there are no meshes beside the checkout")
	}
	_, p := storedPolicy(t)
	for _, path := range meshes {
		text, _ := os.ReadFile(path)
		mesh, err := readTopology(path, text)
		if err != nil {
			t.Fatal(err)
		}
		judge, _ := routing.NewJudge(t.Context(), mesh.links, routing.Limits{MinSNRdB: 23, MaxDelayMS: 5})
		cautious, _ := routing.NewJudge(t.Context(), mesh.links, routing.Limits{MinSNRdB: 23, MaxDelayMS: 0.98 * 5})
		plan, _ := p.plan(t.Context(), p.method(), mesh.links, routing.Limits{MinSNRdB: 23, MaxDelayMS: 5})
		if s := judge.Score(plan.Routes()); s.OverLimit > 0 || s.Routed < 1000 || s.Routed < cautious.Routable {
			t.Errorf("%s: %+v of %d", path, s, judge.Routable)
		}
	}
}

func TestPicturesShowRealRoutes(t *testing.T) {
	file, _ := storedPolicy(t)
	s := &scenario{Network: config.File{Path: "mesh", Text: []byte(mesh)}, Nodes: 2, MinSNR: 23, MaxDelay: 1e9, Trials: trialFlags{Radios: 5, Congestion: 0.1, Burst: 1}}
	if err := s.Prepare(task.Seeds{}, hclog.NewNullLogger()); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Evaluate(t.Context(), file); err != nil {
		t.Fatal(err)
	}
	pictures, err := task.Illustrator(s).Illustrate(t.Context(), file)
	if err != nil || len(pictures) != 3 || len(pictures[0].Network.Links) != 1 || fmt.Sprint(pictures[0].Network.Routes) != "[{<script> to =1+1 [0 1] []}]" {
		t.Errorf("got %+v, %v", pictures[0].Network, err)
	}
}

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

// BenchmarkReroute predicts every link, learns every destination's values and reads out every pair's path.
func BenchmarkReroute(b *testing.B) {
	_, p := storedPolicy(b)
	text, _ := os.ReadFile(case50)
	shipped, err := readTopology(case50, text)
	if err != nil {
		b.Fatal(err)
	}
	large, _ := generate(500, 1)
	for _, c := range []struct {
		*topology
		maxDelayMS float64
	}{{shipped, 10}, {large, 20}} {
		b.Run(fmt.Sprint(len(c.Nodes)), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				plan, _ := p.plan(b.Context(), p.method(), c.links, routing.Limits{MinSNRdB: 23, MaxDelayMS: c.maxDelayMS})
				for r := range plan.Routes() {
					_ = r
				}
			}
		})
	}
}
