package migration

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// withFirstChain returns a file of traffic with other figures for its first chain in some slots.
func withFirstChain(traffic string, figures map[int]string) string {
	rows := strings.Fields(traffic)
	for slot, figure := range figures {
		cells := strings.Split(rows[1+slot], ",")
		cells[1] = figure
		rows[1+slot] = strings.Join(cells, ",")
	}
	return strings.Join(rows, "\n")
}

func TestABadCellLeavesTheCostAlone(t *testing.T) {
	sh := commandtest.New(t)
	clean := sh.Start(small + "--no-ablation --out run").Results()
	traffic := sh.Read("run/" + trafficFile)
	const within = 0.03 // over so few slots, any change of a forecast can move the cost by half of that
	same := func(what string, got commandtest.Results) {
		t.Helper()
		for _, method := range []string{"dppo", "no-learning", "local-search", "thresholds", "never"} {
			if cost, want := got.Figure(t, method, "cost"), clean.Figure(t, method, "cost"); !(math.Abs(cost-want) <= within) {
				t.Errorf("%s: %s costs %v, and %v on clean traffic", what, method, cost, want)
			}
		}
	}
	for slot, figure := range map[int]string{0: "4294967295", 199: "-4294967000", 230: "18446744073709551615", 279: "65535"} {
		sh.Write("bad.csv", withFirstChain(traffic, map[int]string{slot: figure}))
		got := sh.Start("policy eval run --json --traffic bad.csv").Results()
		same(figure, got)
		if table := sh.Start("policy eval run --traffic bad.csv").Output(); !strings.Contains(strings.Join(strings.Fields(table), " "), fmt.Sprintf("at slot %d (", slot)) {
			t.Errorf("the table does not name slot %d:\n%s", slot, table)
		}
	}

	// Training on a wrapped counter and on a reset one is the same, since neither is read.
	var costs []string
	for _, figure := range []string{"4294967295", "-4294967000"} {
		sh.Write("bad.csv", withFirstChain(traffic, map[int]string{120: figure}))
		got := sh.Start(small + "--no-ablation " + strings.Replace(files, "run/"+trafficFile, "bad.csv", 1)).Results()
		same("trained with "+figure, got)
		costs = append(costs, fmt.Sprint(got.Figure(t, "dppo", "cost"), got.Figure(t, "thresholds", "cost")))
	}
	if costs[0] != costs[1] {
		t.Errorf("the size of a suspect figure changed the costs: %v", costs)
	}
}

// A spike is suspect until it has lasted four slots, and the plan for those may not know that it will.
func TestHindsightDoesNotSwayThePlan(t *testing.T) {
	sh := withStored(t)
	traffic := sh.Read("run/" + trafficFile)
	sh.Write("spike.csv", withFirstChain(traffic, map[int]string{80: "9000", 81: "9000", 82: "9000"}))
	sh.Write("burst.csv", withFirstChain(traffic, map[int]string{80: "9000", 81: "9000", 82: "9000", 83: "9000"}))
	for _, method := range []string{"dppo", "local-search"} {
		plan := func(file string) []string {
			return strings.Fields(sh.Start("policy migrate run --from 70 --method " + method + " --traffic " + file).Output())
		}
		spike := plan("spike.csv")
		burst := plan("burst.csv")
		if diff := cmp.Diff(spike[:14], burst[:14]); diff != "" {
			t.Error(method, diff)
		}
		if cmp.Equal(spike[14:], burst[14:]) {
			t.Errorf("%s does not answer a burst", method)
		}
	}
}

func TestServeNamesASuspectFigure(t *testing.T) {
	sh := withStored(t)
	c, _ := servetest.Start(sh, "run")
	ask := func(last float64) (answer reply) {
		traffic := recorded(sh, 0, 60)
		traffic["c0"][59] = last
		body, _ := json.Marshal(request{Traffic: traffic})
		if err := json.Unmarshal([]byte(c.Post("/migrate", string(body))), &answer); err != nil {
			t.Fatal(err)
		}
		return answer
	}
	held := ask(recorded(sh, 58, 59)["c0"][0])
	for _, glitch := range []float64{4294967295, -4294967000} {
		got := ask(glitch)
		if fmt.Sprint(got.Hosts) != fmt.Sprint(held.Hosts) || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], fmt.Sprintf("%.0f at slot 59", glitch)) {
			t.Errorf("got %v and %q, and without the glitch %v", got.Hosts, got.Notes, held.Hosts)
		}
	}
}
