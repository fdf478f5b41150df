package placement_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

const tiny = " --nodes 10 --longest 6 --models 1 --shards 1 --batch 2 --hidden 4 --samples 3 --tests 60 "

// onlineRows returns the figures of each stream.
func onlineRows(t *testing.T, printed string) (rows []map[string]float64) {
	t.Helper()
	var results struct{ Details []map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(printed), &results); err != nil {
		t.Fatal(printed, err)
	}
	for _, fields := range results.Details {
		row := map[string]float64{}
		for key, text := range fields {
			var figure float64
			if json.Unmarshal(text, &figure) == nil {
				row[key] = figure
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// sameHost puts the whole chain on the first node that it is told has the CPU free.
const sameHost = `
import json, os, sys
nodes = json.load(open(os.environ["TROUPE_SETUP"]))["network"]["nodes"]
for line in sys.stdin:
    request = json.loads(line)
    free = request.get("free", {"cpu": [node["cpu"] for node in nodes]})["cpu"]
    roomy = [node["id"] for node, cpu in zip(nodes, free) if cpu >= request["vnfs"][0]["cpu"]]
    print(json.dumps({"hosts": roomy[:1]}), flush=True)
`

func TestOnlineTheLearnedWorthIsPlayedDeployedAndServed(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	rows := onlineRows(t, sh.Start("learner placement --json --rounds 100 --loads 0.3,2 --arrivals 300 --out run"+tiny).Output())
	light := rows[0]
	heavy := rows[1]
	if heavy["policy_accepted"] <= max(heavy["exact_accepted"], heavy["tabu_accepted"], heavy["no-refusals_accepted"]) ||
		light["policy_accepted"] <= heavy["policy_accepted"] || light["saved_on_shared"] <= 0 || light["polished-nearest-fit_accepted"] == 0 {
		t.Errorf("%v", rows)
	}

	const refusal = "would keep out more than one later request"
	answers := sh.Start("policy place run --load 3").Output()
	if !strings.Contains(answers, refusal) || strings.Contains(sh.Start("policy place run --load 3 --no-refusals").Output(), refusal) {
		t.Errorf("--no-refusals makes no difference to\n%s", answers)
	}
	sh.Refuses("policy place run --method priced", "needs --online")

	// The same requests with the answers' times: served, and scored as the user's own.
	server, _ := servetest.Start(sh, "run")
	requests := strings.SplitAfter(sh.Read("run/scenario/requests.jsonl"), "\n")
	var timed, served string
	for i, answer := range strings.Split(strings.TrimSpace(answers), "\n") {
		request := "{" + answer[strings.Index(answer, `"arrival_s"`):len(answer)-1] + "," + requests[i][1:]
		timed += request
		served += server.Post("/online/b", request)
	}
	if served != answers {
		t.Errorf("serve answered\n%s\nand place\n%s", served, answers)
	}
	sh.Write("timed", timed)
	sh.Write("answers", answers)
	rows = onlineRows(t, sh.Start("policy eval run --json --requests timed --answers answers --loads 1 --arrivals 20").Output())
	_, drawn := rows[0]["yours_accepted"]
	if file := rows[1]; drawn || file["yours_accepted"] != file["policy_accepted"] || file["yours_delay_ms"] != file["policy_delay_ms"] || file["yours_accepted"] == 0 {
		t.Errorf("%v", rows)
	}
}

func TestOnlineAControllerIsToldWhatIsFree(t *testing.T) {
	commandtest.Need(t, "python3")
	sh := withStored(t)
	sh.Write("same.py", sameHost)
	sh.Script("same", "exec python3 same.py")
	sh.Write("timed", fmt.Sprintln(timed("a", 0), timed("b", 1), timed("c", 2), timed("d", 101)))
	sh.Write("two", `{"nodes": [{"id": 1, "cpu": 4}, {"id": 2, "cpu": 4}], "edges": [{"source": 1, "target": 2, "mbps": 99, "delay_ms": 1}]}`)
	const eval = "policy eval run --network two --requests timed --loads 0 "
	if rows := onlineRows(t, sh.Start(eval+"--json --controller ./same").Output()); rows[0]["yours_accepted"] != 0.75 {
		t.Errorf("%v", rows)
	}
	sh.Write("answers", `{"id": "a", "hosts": [1]} {"id": "b", "hosts": [1]}`)
	if table := sh.Start(eval + "--answers answers").Prose(); !strings.Contains(table, "1 of your online answers break a capacity") {
		t.Error(table)
	}
}

func TestASweepKeepsTheOnlineFigures(t *testing.T) {
	t.Parallel()
	sh := commandtest.New(t)
	printed := sh.Start("learner sweep placement --json --rounds 1 --arrivals 20 --vary loads=0.5,2 --seeds 1 --out grid" + tiny).Output()
	lines := strings.Split(sh.Read("grid/runs.csv"), "\n")
	if !strings.Contains(printed, `"accepted_at_0.5"`) || !strings.Contains(printed, `"delay_ms_at_2"`) || !strings.Contains(lines[0], ",accepted_at_0.5,") {
		t.Fatal(printed, lines[0])
	}
	column := slices.Index(strings.Split(lines[0], ","), "accepted_at_0.5")
	for _, line := range lines {
		if strings.HasPrefix(line, "0.5,1,tabu,") && strings.Split(line, ",")[column] != "" {
			return
		}
	}
	t.Errorf("tabu has no online figure in %s", lines)
}
