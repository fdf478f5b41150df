package migration

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/page"
)

func TestThePicturesHaveTheTablesFiguresAndTheUsersNames(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("net.json", `{"nodes": [{"id": "<script>"}, {"id": "=1+1"}, {"id": "c"}],
		"links": [{"source": "<script>", "target": "=1+1"}, {"source": "=1+1", "target": "c"}]}`)
	sh.Write("chains.jsonl", `{"id": "=1+1", "ingress": "<script>", "egress": "c", "vnfs": [{"cpu_per_mbps": 5, "memory": 5, "memory_per_mbps": 1, "delay_ms": 1}]}`)
	sh.Start("learner migration --network net.json --chains chains.jsonl --slots 140 --forecast-rounds 1 --no-ablation --workers 1 --out run").Output()
	kept, err := page.DecodeResults([]byte(sh.Read("run/results")))
	if err != nil {
		t.Fatal(err)
	}
	for key, picture := range map[string]int{"awake": 1, "watts": 2} {
		series := kept.Pictures[picture].Chart.Series
		for i, row := range kept.Table.Rows {
			if row.Method == untrained || row.Method == foresight {
				continue
			}
			s := series[0]
			series = series[1:]
			if s.Name != row.Method || !(math.Abs(stat.Mean(s.Y, nil)/kept.Table.Figure(i, key)-1) <= 1e-9) {
				t.Errorf("%s of %s: %v in the table, and %v", key, row.Method, kept.Table.Figure(i, key), s)
			}
		}
	}
	if html := sh.Read("run/report.html"); strings.Contains(html, "<script") || !strings.Contains(html, ">&lt;script&gt;</text>") || !strings.Contains(html, ">=1&#43;1</text>") {
		t.Error("the nodes' names are not text in the map")
	}
	if head, _, _ := strings.Cut(sh.Read("run/scenario/traffic.csv"), "\n"); head != "time,'=1+1" {
		t.Error(head)
	}
}
