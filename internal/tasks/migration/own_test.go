package migration

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/usermethod/usermethodtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// withStored returns a shell with a run of two chains, whose test slots are 71 to 99.
func withStored(t commandtest.T) *commandtest.Shell {
	return commandtest.New(t).Copy("run", storedRun)
}

// recorded returns the run's traffic in some slots.
func recorded(sh *commandtest.Shell, from, to int) history {
	h := history{}
	for _, row := range strings.Fields(sh.Read("run/" + trafficFile))[1+from : 1+to] {
		for c, text := range strings.Split(row, ",")[1:] {
			mbps, _ := strconv.ParseFloat(text, 64)
			h[fmt.Sprint("c", c)] = append(h[fmt.Sprint("c", c)], mbps)
		}
	}
	return h
}

var metrics = []string{"cost", "watts", "imbalance", "violated", "moves", "awake"}

func TestAPlanGetsItsOwnRow(t *testing.T) {
	sh := withStored(t)
	for _, c := range [][3]string{{"thresholds", "--from 0", "--test-from 0"}, {"dppo", "", ""}} {
		sh.Write("plan", sh.Start("policy migrate run --method "+c[0]+" "+c[1]).Output())
		usermethodtest.Judge(sh, "policy eval run --answers plan "+c[2]).Same(t, c[0], metrics...)
	}
	plan := sh.Read("plan")
	lines := strings.SplitAfter(plan, "\n")
	for text, want := range map[string]string{
		strings.Join(lines[1:], ""):                       `bad line 1: "slot" must be 71, not 72`,
		strings.Join(lines[:20], ""):                      "bad ends after 20 answers",
		plan + lines[0]:                                   "bad line 30: the file goes on",
		strings.Replace(plan, `"c1"`, `"c9"`, 1):          `bad line 1: "hosts.c9" is not a chain`,
		strings.Replace(plan, `["n`, `["x`, 1):            `which is not a node of the network`,
		strings.Replace(plan, `"c1":[`, `"c1":["n0",`, 1): `"hosts.c1" has 6 nodes for 5 VNFs`,
		lines[0] + `{"slot": 72, "hosts": {}}`:            `bad line 2: "hosts.c0" is missing`,
	} {
		sh.Write("bad", text)
		usermethodtest.Fails(sh, "policy eval run --answers bad", want)
	}
	sh.Write("bad", strings.Replace(lines[1], `"slot":72`, `"slot":0`, 1))
	usermethodtest.Fails(sh, "policy eval run --answers bad --test-from 0", "nothing is known before slot 0")
}

func TestAControllerIsToldJustThePast(t *testing.T) {
	sh := withStored(t)
	r := usermethodtest.Judge(sh, "policy eval run --controller "+usermethodtest.Script(sh, `cp "$TROUPE_SETUP" setup; tee questions`))
	r.Same(t, "never", metrics...) // since each question has the present hosts
	r.Says(t, "Yours loses to the search on past traffic: it has ")

	told := history{}
	slot := 71
	for line := range strings.Lines(sh.Read("questions")) {
		var q question
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			t.Fatal(err)
		}
		for id, mbps := range q.Traffic {
			told[id] = append(told[id], mbps...)
		}
		if f := q.Forecast["c1"]; !(math.Abs(f.Median/told["c1"][slot-1]-1) < 0.5 && f.Spread > 0 && f.Later > 0) {
			t.Errorf("after %v Mbit/s, the forecast is %+v", told["c1"][slot-1], f)
		}
		if q.Slot != slot || fmt.Sprint(told) != fmt.Sprint(recorded(sh, 0, slot)) {
			t.Fatalf("by slot %d it has been told %v", q.Slot, told)
		}
		slot++
	}
	var setup struct {
		Network struct{ Nodes []json.RawMessage }
		Chains  []struct{ ID string }
	}
	if text := sh.Read("setup"); json.Unmarshal([]byte(text), &setup) != nil || len(setup.Network.Nodes) != 4 || len(setup.Chains) != 2 || slot != 100 {
		t.Errorf("it was asked up to slot %d, with the setup %s", slot, text)
	}
}

// A controller that passes each question on to the server must be told enough to get the policy's own plan.
func TestAControllerIsToldWhatThePolicyKnows(t *testing.T) {
	s := &scenario{Nodes: 6, Slots: 140, Disruptions: disruptions{NodeMTBF: 10 * time.Hour, LinkMTBF: 10 * time.Hour, RepairTime: time.Hour}}
	generatedDeployer(t, s, "", 2)
	s.traffic.Row(120)[1] = 4e9
	sh := written(t, s)
	const inputs = ownFiles + "--traffic traffic.csv --failures failures.jsonl "
	sh.Write("plan", sh.Start("policy migrate "+inputs+"--from 110").Output())
	script := usermethodtest.Script(sh, `while read -r line; do echo "$line" >> questions; read -r answer <&3; echo "$answer"; done 3< plan`)
	usermethodtest.Judge(sh, "policy eval "+inputs+"--test-from 110 --controller "+script).Same(t, "dppo", metrics...)

	c, _ := servetest.Start(sh, ownFiles)
	var plan string
	for line := range strings.Lines(sh.Read("questions")) {
		var q question
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			t.Fatal(err)
		}
		if slices.Contains(q.Suspect, "c1") != (q.Slot == 121) {
			t.Errorf("before slot %d, the figures of %v are suspect", q.Slot, q.Suspect)
		}
		r := (&request{Traffic: q.Traffic, Hosts: q.Hosts, Down: q.Down}).asSlotRequest()
		r.Slot = &q.Slot
		r.Violated = &q.Violated
		body, _ := json.Marshal(r)
		answer, _ := parted(t, c.Post("/migrate/own", string(body)))
		plan += answer
	}
	if plan != sh.Read("plan") || !strings.Contains(sh.Read("questions"), `"down"`) {
		t.Errorf("the questions %s get the plan %s", sh.Read("questions"), plan)
	}
}
