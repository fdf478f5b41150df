package routing

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/troupe/troupe/envs/routing"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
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

func TestRealMeshesAreRoutedWithinTheLimits(t *testing.T) {
	meshes, _ := filepath.Glob("../../../../shared/data/topologies/mesh/*.json")
	if meshes == nil {
		t.Skip("there are no meshes beside the checkout")
	}
	_, p := storedPolicy(t)
	for _, path := range meshes {
		text, _ := os.ReadFile(path)
		mesh, err := readText(path, text)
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

// BenchmarkReroute predicts every link, learns every destination's values and reads out every pair's path.
func BenchmarkReroute(b *testing.B) {
	_, p := storedPolicy(b)
	text, _ := os.ReadFile(case50)
	shipped, err := readText(case50, text)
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
