package migration

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/eval/usermethod/usermethodtest"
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
	r.Says(t, "Yours loses to local-search: its cost is ")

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
