package migration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// written returns a shell with the stored run, and a scenario's files under the names of their flags.
func written(t commandtest.T, s *scenario) *commandtest.Shell {
	sh := withStored(t)
	for name, write := range map[string]func(io.Writer) error{
		"network.json": s.network.WriteJSON, "chains.jsonl": s.writeChains, "traffic.csv": s.writeTraffic, "failures.jsonl": s.writeFailures,
	} {
		var text bytes.Buffer
		if err := write(&text); err != nil {
			t.Fatal(err)
		}
		sh.Write(name, text.String())
	}
	return sh
}

// asking returns the body that asks for a slot, with the traffic from an earlier one on.
func asking(s *scenario, from, slot int, edits ...func(*slotRequest)) string {
	r := (&request{Traffic: historyOf(s.model, s.traffic, from, slot), Down: s.partsOf(s.model.Failures.At(slot - 1))}).asSlotRequest()
	r.Slot = &slot
	for _, edit := range edits {
		edit(r)
	}
	body, _ := json.Marshal(r)
	return string(body)
}

// parted returns an answer's plan, as the command prints it, and its notes.
func parted(t testing.TB, answer string) (line, notes string) {
	var r reply
	if err := json.Unmarshal([]byte(answer), &r); err != nil {
		t.Fatal(answer, err)
	}
	text, _ := json.Marshal(r.slotPlan)
	return string(text) + "\n", strings.Join(r.Notes, "\n")
}

// window writes some rows of the traffic as a file.
func window(sh *commandtest.Shell, from, to int) {
	rows := strings.Fields(sh.Read("traffic.csv"))
	sh.Write("latest.csv", strings.Join(slices.Concat(rows[:1], rows[1+from:1+to]), "\n"))
}

const ownFiles = "run --network network.json --chains chains.jsonl "

func TestTheServerAndTheCommandGiveTheTablesPlan(t *testing.T) {
	s := &scenario{Nodes: 8, Slots: 170, test: 110, Disruptions: disruptions{NodeMTBF: 20 * time.Hour, LinkMTBF: 20 * time.Hour, RepairTime: time.Hour}}
	generatedDeployer(t, s, "", 3)
	rng := random.Source(3)
	spoil(s.traffic, &rng)
	sh := written(t, s)
	table := slices.Collect(strings.Lines(sh.Start("policy migrate " + ownFiles + "--traffic traffic.csv --failures failures.jsonl --from 110").Output()))

	c, server := servetest.Start(sh, ownFiles)
	from := 0
	forgetful := 0
	for i, want := range table {
		slot := s.test + i
		if i == 30 {
			server.Kill()
			c, _ = servetest.Start(sh, ownFiles)
		}
		for range 1 + i%2 {
			if got, _ := parted(t, c.Post("/migrate/core", asking(s, from, slot))); got != want {
				t.Fatalf("the server answers %s, want %s", got, want)
			}
		}
		if i > 0 && i%4 == 0 {
			var before slotPlan
			_ = json.Unmarshal([]byte(table[i-1]), &before)
			body, _ := json.Marshal(request{Traffic: historyOf(s.model, s.traffic, 0, slot), Hosts: before.Hosts, Down: s.partsOf(s.model.Failures.At(slot - 1))})
			if got, _ := parted(t, c.Post("/migrate", string(body))); got != want {
				forgetful++
			}
		}
		from = slot
	}
	if forgetful == 0 {
		t.Error("the plan is the same without a state, so this shows nothing of it")
	}

	var hostless []string
	for line := range strings.Lines(sh.Read("chains.jsonl")) {
		start, _, _ := strings.Cut(line, `,"hosts"`)
		hostless = append(hostless, start+"}")
	}
	for i, want := range table[:16] {
		window(sh, 0, s.test+i)
		if got := sh.Start("policy migrate " + ownFiles + "--traffic latest.csv --failures failures.jsonl --next --state state").Output(); got != want {
			t.Fatalf("the command prints %s, want %s", got, want)
		}
		sh.Write("chains.jsonl", strings.Join(hostless, "\n"))
	}
}

func TestTheCommandTakesAWindowOfTheTraffic(t *testing.T) {
	sh := withStored(t)
	sh.Write("traffic.csv", sh.Read("run/"+trafficFile))
	table := slices.Collect(strings.Lines(sh.Start("policy migrate run").Output()))
	const next = "policy migrate run --traffic latest.csv --interval 5m --next --state state"
	sh.Write("state", "")
	for _, rows := range [][2]int{{0, 71}, {60, 72}, {70, 72}, {71, 73}, {73, 74}} {
		window(sh, rows[0], rows[1])
		if got := sh.Start(next).Output(); got != table[rows[1]-71] {
			t.Fatalf("after rows %v it prints %s, want %s", rows, got, table[rows[1]-71])
		}
	}
	window(sh, 60, 73)
	sh.Refuses(next, "give a file that is as recent")
	window(sh, 80, 90)
	sh.Start(next).Says("No traffic was given for slots 74 to 79")
	window(sh, 89, 91)
	sh.Write("failures", `{"node": "n0", "from": "2024-01-01T01:00:00Z"} {"node": "n2", "from": "2023-12-01T00:00:00Z", "until": "2024-01-01T02:00:00Z"}`)
	if got := sh.Start(next + " --failures failures").Output(); strings.Contains(got, "n0") || !strings.Contains(table[20], "n0") {
		t.Errorf("with n0 down since before the file's first row, it prints %s", got)
	}
	sh.Write("latest.csv", "time,c0,c1\n2024-01-01T07:30:00Z,8,4\n2024-01-01T07:35:00Z,,-4e9")
	sh.Start(next).Says(`(?s)Chain "c0" has no figure for slot 91.*Chain "c1" has a suspect value`)
	sh.Refuses("policy migrate run --state state", "--state needs --next")

	sh.Refuses("policy migrate run --next --state traffic.csv", "it is not the state of a migration")
	sh.Write("foreign", strings.Replace(sh.Read("state"), `"run":"run","weights_sha256":"`, `"run":"other","weights_sha256":"0`, 1))
	sh.Refuses("policy migrate run --next --state foreign", `it is of another policy: that of "other"`)
	sh.Write("renamed.json", strings.ReplaceAll(sh.Read("run/"+networkFile), `"n3"`, `"paris"`))
	sh.Write("renamed.jsonl", strings.ReplaceAll(sh.Read("run/"+chainsFile), `"n3"`, `"paris"`))
	sh.Refuses("policy migrate run --network renamed.json --chains renamed.jsonl --next --state state", `it is of another network, which has the node "n3"`)
	sh.Write("later", strings.Replace(sh.Read("state"), `"format":1`, `"format":2`, 1))
	sh.Refuses("policy migrate run --next --state later", "it is in format 2")
}

func TestANetworkThatDoesNotGoAsPlanned(t *testing.T) {
	s := &scenario{Nodes: 6, Slots: 130}
	generatedDeployer(t, s, "", 1)
	sh := written(t, s)
	c, server := servetest.Start(sh, ownFiles)
	var last slotPlan
	ask := func(body, want string) {
		t.Helper()
		line, notes := parted(t, c.Post("/migrate/a", body))
		last = slotPlan{}
		_ = json.Unmarshal([]byte(line), &last)
		if !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("slot %d has the notes %q, want %q", *last.Slot, notes, want)
		}
	}
	answers := func(method, path, body string, status int, want string) {
		t.Helper()
		if got, text := c.Do(method, path, body); got != status || !strings.Contains(text, want) {
			t.Errorf("%s %s gave %d %s, want %d with %q", method, path, got, text, status, want)
		}
	}
	uses := func(node string) bool { return strings.Contains(fmt.Sprint(last.Hosts), node) }

	answers(http.MethodGet, "/migrate/a", "", http.StatusNotFound, "POST its history")
	ask(asking(s, 0, 100), "There was no state")
	ask(asking(s, 100, 101), "")
	answers(http.MethodPost, "/migrate/a", asking(s, 99, 100), http.StatusConflict, "slot 101 has been planned already")
	answers(http.MethodPost, "/migrate/a", asking(s, 101, 102, func(r *slotRequest) { *r.Slot = 5000 }), http.StatusConflict, "after_gap")
	ask(asking(s, 100, 101, func(r *slotRequest) { r.Traffic["c1"][0] = new(1.5) }), `is not what was given before: 1, the first "c1"`)
	ask(asking(s, 104, 105), "No traffic was given for slots 101 to 103")
	ask(asking(s, 105, 106, func(r *slotRequest) { r.Traffic["c2"][0] = nil }), `Chain "c2" has no figure for slot 105`)
	ask(asking(s, 106, 107, func(r *slotRequest) { r.Traffic["c0"][0] = new(4e9) }), `Chain "c0" has a suspect value`)
	ask(asking(s, 107, 108, func(r *slotRequest) { r.Hosts = layoutOf(s.model, s.model.Start()) }), "not those that were planned")
	ask(asking(s, 108, 109, func(r *slotRequest) { r.Violated = new(1.0) }), "")
	answers(http.MethodGet, "/migrate/a", "", http.StatusOK, `"violated":1,`)
	c.Refuses("/migrate/a", strings.Replace(asking(s, 109, 110), "{", `{"down": {"nodes": ["n99"]},`, 1), "down.nodes[0]", "cannot be down")

	failed := last.Hosts["c0"][0].Text
	ask(strings.Replace(asking(s, 108, 109), "{", `{"down": {"nodes": ["`+failed+`"]},`, 1), "") // within the slot
	if uses(failed) || *last.Slot != 109 {
		t.Errorf("with %s down, the plan is %v", failed, last.Hosts)
	}

	second, _ := servetest.Start(sh, ownFiles)
	if status, text := second.Do(http.MethodPost, "/migrate/a", asking(s, 109, 110)); status != http.StatusConflict {
		t.Errorf("a second server answered %d %s", status, text)
	}

	// The server is restarted with c0 renamed, and with a host that has lost its CPU.
	server.Kill()
	emptied := last.Hosts["c1"][0].Text
	s.network.Nodes[s.network.Index()[emptied]].Attrs["cpu"] = 0
	s.model.Chains[0].ID = "new"
	edited := written(t, s)
	sh.Write("network.json", edited.Read("network.json"))
	sh.Write("chains.jsonl", edited.Read("chains.jsonl"))
	c, _ = servetest.Start(sh, ownFiles+"--method local-search")
	ask(asking(s, 0, 110), `that are new, and start on the hosts of the chains file: 1, the first "new"`)
	if uses(emptied) || last.Hosts["new"] == nil || last.Hosts["c0"] != nil {
		t.Errorf("without %s, the plan is %v", emptied, last.Hosts)
	}
	ask(asking(s, 110, 111, func(r *slotRequest) { r.Traffic["new"][0] = new(4e3) }), `Chain "new" has a suspect value`) // by its history
	ask(asking(s, 111, 112, func(r *slotRequest) { *r.Slot = 5000 }, func(r *slotRequest) { r.AfterGap = true }), "")

	answers(http.MethodDelete, "/migrate/a", "", http.StatusOK, `"forgotten":true`)
	ask(asking(s, 0, 3), "There was no state")
	for i := range maxNetworks - 1 {
		c.Post(fmt.Sprint("/migrate/", i), asking(s, 0, 1))
	}
	answers(http.MethodPost, "/migrate/more", asking(s, 0, 1), http.StatusTooManyRequests, "DELETE one")
}

// BenchmarkServe times the round trip of a slot, with its write to the disk, to a server in another process.
func BenchmarkServe(b *testing.B) {
	run := trainedRun(b)
	for _, size := range []struct{ nodes, history int }{{22, 288}, {22, 4032}, {22, 20_000}, {220, 2016}} {
		b.Run(fmt.Sprintf("nodes=%d/history=%d", size.nodes, size.history), func(b *testing.B) {
			s := &scenario{Nodes: size.nodes, Slots: size.history + b.N}
			generatedDeployer(b, s, "", 1)
			c, _ := servetest.Start(written(b, s).Copy("trained", run), "trained --network network.json --chains chains.jsonl --method "+worthAgent)
			c.Post("/migrate/a", asking(s, 0, size.history))
			times := make([]time.Duration, b.N)
			b.ResetTimer()
			for i := range times {
				body := asking(s, size.history+i, size.history+i+1)
				start := time.Now()
				c.Post("/migrate/a", body)
				times[i] = time.Since(start)
			}
			slices.Sort(times)
			for unit, share := range map[string]float64{"p50-µs": 0.5, "p99-µs": 0.99, "p99.9-µs": 0.999} {
				b.ReportMetric(float64(times[int(share*float64(b.N))])/1e3, unit)
			}
		})
	}
}
