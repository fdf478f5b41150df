package forecast

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/actor"
	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/algo/fedavg"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/data/series"
	"github.com/troupe/troupe/internal/encoding/codec"
	"github.com/troupe/troupe/internal/tasks/task"
	"github.com/troupe/troupe/protocol"
)

// startServer starts a NATS server, and returns the flags that reach it.
func startServer(sh *commandtest.Shell) (broker.Access, string) {
	_, port := sh.Server("--auth secret")
	sh.Write("token", "secret")
	access := broker.Access{URL: "nats://127.0.0.1:" + port, Credential: broker.Credential{Secret: "secret"}}
	return access, " --token-file token --nats " + access.URL
}

// overhear returns a function that gives every message sent through a server so far.
func overhear(t *testing.T, access broker.Access) func() []byte {
	conn, err := broker.Connect(access, hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	inbox := conn.NewInbox(1 << 16)
	if _, err := inbox.Listen(">"); err != nil {
		t.Fatal(err)
	}
	return func() (all []byte) {
		for {
			m, _ := inbox.Receive(t.Context(), 200*time.Millisecond)
			if m == nil {
				return all
			}
			all = append(append(all, m.Subject...), m.Data...)
		}
	}
}

// forms returns the ways in which a number could travel.
func forms(x float64) [][]byte {
	little32 := binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(x)))
	little64 := binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))
	return [][]byte{little32, little64, codec.Marshal(float32(x)), codec.Marshal(x), fmt.Appendf(nil, "%.9g", x)[:8]}
}

func TestNoRowLeavesASite(t *testing.T) {
	for _, flags := range []string{"", "--framing plain --column-count 2 "} {
		sh := withSlices(t)
		access, server := startServer(sh)
		heard := overhear(t, access)
		const columns = " --columns bandwidth,cpu"
		site := sh.Start("actor --data a.csv --out site-a" + columns + server)
		both := sh.Start("actor --data b.csv c.csv --out sites" + columns + server)
		federated := sh.Start(quick + flags + "--clients 3 --out run" + server).Results()
		if table := site.Output() + both.Output(); strings.Count(table, "training alone [alone]") != 3 || strings.Contains(table, "memory") {
			t.Errorf("the sites printed:\n%s", table)
		}

		servesAsItPrints(sh, "site-a", "a.csv", "", "", "bandwidth", "cpu")

		traffic := heard()
		file, _ := os.ReadFile(sh.Path("run/policy.safetensors"))
		if len(traffic) < 6*3*len(file) {
			t.Fatalf("only %d bytes were overheard", len(traffic))
		}
		traffic = slices.Concat(traffic, file, []byte(sh.Read("run/checkpoint")+sh.Read("run/metrics.jsonl")))
		table, _ := series.Read(sh.Path("a.csv"), series.Options{})
		secrets := slices.Concat(table.Columns[0].Values[:100], table.Columns[2].Values[764:], []float64{table.Columns[0].Mean})
		own, _ := task.ReadPolicy(sh.Path("site-a"), name)
		policy, _ := load(own)
		for _, scale := range policy.Forecaster.Members[0].Scales {
			secrets = append(secrets, scale.Mean, scale.Deviation)
		}
		var found int
		for _, x := range secrets {
			for _, form := range forms(x) {
				if bytes.Contains(traffic, form) {
					found++
					if len(form) > 4 {
						t.Errorf("%v travelled", x)
					}
				}
			}
		}
		if found > 2 || bytes.Contains(traffic, []byte("bandwidth")) { // four bytes may match by chance
			t.Errorf("%d values, or a column's name, travelled", found)
		}

		// The sites have what a simulation of the same clients gives.
		simulated := sh.Start(quick + flags + "--data a.csv b.csv c.csv --out simulated" + columns).Results()
		if got, want := federated.Figure(t, "fedbi-gru", "mae_ratio"), simulated.Figure(t, "fedbi-gru", "mae_ratio"); math.Abs(got-want) > 1e-9 {
			t.Errorf("the sites report %v, and the simulation gives %v", got, want)
		}
		if sh.Start("policy forecast site-a --data a.csv --method model").Output() != sh.Start("policy forecast simulated --data a.csv --method model").Output() {
			t.Error("the site's own folder forecasts differently")
		}
		sh.Start("policy eval site-a --no-retrain").Output()
		sh.Refuses("learner resume site-a", "a site's folder")
	}
}

func TestASiteThatSendsNaNIsNamedAndChangesNothing(t *testing.T) {
	sh := withSlices(t)
	access, server := startServer(sh)
	sh.Start("actor --data a.csv --out first --no-secure-aggregation" + server)
	want := sh.Start(cheap + "--clients 1 --no-secure-aggregation" + server).Results().Weights

	var faulty sync.WaitGroup
	defer faulty.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	faulty.Go(func() {
		_ = actor.Run(ctx, actor.Config{Access: access, Site: "mad *.>", Log: hclog.NewNullLogger(), Build: func(_ string, spec []byte) (actor.Worker, error) {
			var c charter
			err := codec.Unmarshal(spec, &c)
			return newWorker(c.Settings, func(_ *protocol.Ticket, shared []float32) (any, error) {
				return fedavg.Update{Change: slices.Repeat([]float32{float32(math.NaN())}, len(shared)), Weight: 9, Windows: 9}, nil
			}), err
		}})
	})
	sh.Start("actor --data a.csv --out second --no-secure-aggregation" + server)
	learner := sh.Start(cheap + "--clients 2 --no-secure-aggregation" + server)
	if learner.Results().Weights != want || !strings.Contains(learner.Log(), `mad *.>\": its update is not finite`) {
		t.Errorf("other weights, or no word of the site:\n%s", learner.Log())
	}
}

func TestASiteLearnsOnlineAndReturnsAfterACrash(t *testing.T) {
	t.Parallel() // the rounds are slow, so that the site is back before the last even on a busy machine
	sh := withSlices(t)
	_, server := startServer(sh)
	spike(sh, "4294967295", 500)
	rows := strings.SplitAfter(sh.Read("a.csv"), "\n")
	sh.Write("live.csv", strings.Join(rows[:401], ""))
	learner := sh.Start(cheap + "--clients 1 --no-secure-aggregation --online --rounds 25 --round-every 250ms --out run" + server)
	const line = "actor --data live.csv --no-secure-aggregation --out site --name edge"
	first := sh.Start(line + server)
	sh.AwaitRounds("run", 2)
	sh.Start("policy forecast site --data live.csv").Output()
	first.Kill()

	second := sh.Start(line + server)
	before := strings.Count(sh.Read("run/metrics.jsonl"), "rows:edge")
	sh.Await("the site's return", func() bool { return strings.Count(sh.Read("run/metrics.jsonl"), "rows:edge") > before+1 })
	file, err := os.OpenFile(sh.Path("live.csv"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprint(file, strings.Join(rows[401:601], ""), rows[601][:23]) // the last is half written

	ratio := learner.Results().Figure(t, "fedbi-gru", "mae_ratio")
	table := second.Output()
	if ratio > 1.2 || !strings.Contains(table, "live/cpu") {
		t.Errorf("the ratio on the new rows is %v", ratio)
	}
	if logged := strings.Count(second.Log(), "4294967295 at"); logged != 1 || strings.Contains(table, "e+0") {
		t.Errorf("the appended spike is logged %d times, and the table is\n%s", logged, table)
	}
	if metrics := sh.Read("run/metrics.jsonl"); !strings.Contains(metrics, `"rows:edge":400`) || !strings.Contains(metrics, `"rows:edge":600`) {
		t.Errorf("the record lacks a row count:\n%s", metrics)
	}
}
