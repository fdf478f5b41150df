package routing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/store/config"
	"github.com/troupe/troupe/internal/tasks/task"
)

func TestPicturesShowRealRoutes(t *testing.T) {
	file, _ := storedPolicy(t)
	s := &scenario{Network: config.File{Path: "mesh", Text: []byte(mesh)}, Nodes: 2, MinSNR: 23, MaxDelay: 1e9, Trials: trialFlags{Radios: 5, Congestion: 0.1, Burst: 1, BurstPackets: 10}}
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

func TestNamesStayTextInTheReport(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("mesh.json", mesh)
	sh.Start("learner routing --network mesh.json --simulations 200 --packets 10000 --mixes 200 --trials 1 --radios 5 --out run").Output()
	if page := sh.Read("run/report.html"); !strings.Contains(page, "&lt;script&gt; to =1") || strings.Contains(page, "<script> to") {
		t.Error("the report lacks the route's name as text")
	}
}
