package upf

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/envs/upf"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/encoding/onnx/onnxtest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/store/policyfile"
	"github.com/troupe/troupe/internal/store/runfolder"
)

// officeRate is in requests a second. It climbs steeply each morning, and is low at weekends.
func officeRate(at time.Time) float64 {
	hour := float64(at.Unix()%86400) / 3600
	busy := math.Pow(math.Sin(math.Pi*hour/24), 6)
	if at.Weekday() == time.Saturday || at.Weekday() == time.Sunday {
		busy /= 3
	}
	return 100 + 900*busy
}

func officeTrace(days int) string {
	rng := random.New(1, "office")
	var trace strings.Builder
	trace.WriteString("time,rate\n")
	for at := day(0); at.Before(day(days)); at = at.Add(30 * time.Minute) {
		fmt.Fprintf(&trace, "%s,%.1f\n", at.Format(time.RFC3339), officeRate(at)*(1+0.03*rng.Normal()))
	}
	return trace.String()
}

const (
	officeFlags = " --trace office.csv --trace-kind rate --correction-rounds 60 --json"
	officePool  = " --slots 2000 --session 60s --boot 1h --decide-every 10m --boot-cost 1"
	matched     = "with_booting_at_same_blocking"
)

// officeWeek plays a week that follows the training, scaled by a factor and with a clock that is wrong by some hours.
func officeWeek(t *testing.T, trained *Trained, factor, wrongHours float64, clock bool) upf.Tally {
	traffic := upf.Traffic{RowSeconds: 1800}
	for at := day(35); at.Before(day(42)); at = at.Add(30 * time.Minute) {
		traffic.Rates = append(traffic.Rates, float32(factor*officeRate(at)))
	}
	if clock {
		traffic.Clock = upf.Clock{{Start: upf.UnixSeconds(day(35)) + 3600*wrongHours}}
	}
	trial := upf.Trial{Settings: &trained.Pool, Traffic: traffic, Plays: 1, Seconds: traffic.Seconds()}
	return trial.PlayOne(t.Context(), 0, trained.methods[0].controller(&trained.Pool)).Tally
}

func TestACorrectionFromATrace(t *testing.T) {
	sh := commandtest.New(t)
	sh.Write("office.csv", officeTrace(30))
	results := sh.Start("learner upf --out run --workers 1" + officeFlags + officePool).Results()
	learned := results.Figure(t, correction, matched)
	rising := results.Figure(t, dailyRise, matched)
	reacting := results.Figure(t, reactive, matched)
	if !(learned < rising && rising < 0.95*reacting && results.Figure(t, correction, "blocking") <= 0.0105) {
		t.Errorf("each step should save pods, within the budget: %s", results.Results)
	}
	trained, err := Open(sh.Path("run"))
	if err != nil {
		t.Fatal(err)
	}
	if trained.Deployed != correction || trained.saved.Forecaster == nil {
		t.Fatalf("the run deploys %s, with the forecaster %v", trained.Deployed, trained.saved.Forecaster)
	}

	t.Run("the actors do not matter", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		sh.Start("learner upf --out again --workers 3" + officeFlags + officePool).Results()
		first, _ := os.ReadFile(sh.Path("run/" + runfolder.Policy))
		second, _ := os.ReadFile(sh.Path("again/" + runfolder.Policy))
		if string(first) != string(second) {
			t.Error("three actors gave another policy file")
		}
	})

	t.Run("scale answers as the table's policy does", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		s, _, err := storedScenario(sh.Path("run"), hclog.NewNullLogger())
		if err != nil {
			t.Fatal(err)
		}
		controller := trained.on(t.Context(), s.test).methods[0].controller(&trained.Pool)
		var readings strings.Builder
		var want []int
		upf.Evaluation(&s.Pool, s.test, 1).PlayOne(t.Context(), 0, func(r upf.Reading) int {
			_ = json.NewEncoder(&readings).Encode(statusOf(r))
			want = append(want, controller(r))
			return want[len(want)-1]
		})
		sh.Stdin = readings.String()
		var differing int
		for i, line := range strings.Split(strings.TrimSpace(sh.Start("policy scale run").Output()), "\n") {
			if line != fmt.Sprintf(`{"replicas": %d}`, want[i]) {
				differing++
			}
		}
		if differing > len(want)/10 { // the table forecasts from the true rates, and scale from the counted ones
			t.Errorf("%d of %d answers differ", differing, len(want))
		}
		sh.Stdin = strings.Replace(reading, "}", `, "time": "yesterday"}`, 1)
		sh.Refuses("policy scale run", `"time" must be in RFC 3339`)
	})

	t.Run("other worlds", func(t *testing.T) {
		usual := officeWeek(t, trained, 1, 0, true)
		blind := officeWeek(t, trained, 1, 0, false)
		if !(usual.Count(upf.WithBooting) < 0.97*blind.Count(upf.WithBooting)) {
			t.Errorf("with a clock %+v, and without %+v", usual, blind)
		}
		for world, got := range map[string]upf.Tally{
			"two weeks later":         usual,
			"without a clock":         blind,
			"at twice the traffic":    officeWeek(t, trained, 2, 0, true),
			"at half the traffic":     officeWeek(t, trained, 0.5, 0, true),
			"with a clock 12 h wrong": officeWeek(t, trained, 1, 12, true),
			"with a clock 2 h wrong":  officeWeek(t, trained, 1, -2, true),
			"with a clock in 1970":    officeWeek(t, trained, 1, -483_000, true),
		} {
			pods := got.Count(upf.WithBooting) / got.Arrivals
			t.Logf("%s: %.2f pods, %.2f%%", world, got.Count(upf.WithBooting), 100*got.Blocking())
			if got.Blocking() > 0.02 || pods > 1.25*blind.Count(upf.WithBooting)/blind.Arrivals {
				t.Errorf("%s: %.2f pods block %.2f%%", world, got.Count(upf.WithBooting), 100*got.Blocking())
			}
		}
	})

	t.Run("a controller that has caught up looks ahead at once", func(t *testing.T) {
		span, step := trained.History()
		now := day(70).Add(7 * time.Hour)
		var rates []float64
		for at := now.Add(-span); at.Before(now); at = at.Add(step) {
			rates = append(rates, officeRate(at))
		}
		caughtUp, _ := trained.CaughtUp("", now.Add(-span), step, rates)
		cold, _ := trained.Controller("")
		load := int(60 * officeRate(now))
		r := upf.Reading{Serving: 1 + load/2000, Sessions: load, Arrivals: 10 * load, Time: upf.UnixSeconds(now) + 600}
		if ahead, reacting := caughtUp(r), cold(r); ahead <= reacting {
			t.Errorf("before the morning's climb it asks for %d pods, and without the past for %d", ahead, reacting)
		}
	})

	t.Run("from", func(t *testing.T) {
		sh := &commandtest.Shell{T: t, Dir: sh.Dir}
		sh.Start("learner upf --from run/policy.safetensors --out next --max-pods 90 --trace office.csv --trace-kind rate --correction-rounds 1 --no-baselines --json").Results()
		next, err := Open(sh.Path("next"))
		if err != nil {
			t.Fatal(err)
		}
		want := trained.Pool
		want.MaxPods = 90
		if next.Pool != want {
			t.Errorf("the pool is %+v", next.Pool)
		}
		for i, weight := range trained.weights[reactingNetwork] {
			if moved := math.Abs(float64(next.weights[reactingNetwork][i] - weight)); moved > 2*learningRate {
				t.Fatalf("one round moved weight %d by %v", i, moved)
			}
		}
		early := sh.Start("learner upf --from run --out early --test-from 100 --trace office.csv --trace-kind rate --correction-rounds 1 --no-baselines")
		early.Says("after the test rows begin")
		early.Output()
		sh.Refuses("learner upf --from run --agent ppo", "--from continues a correction")
		sh.Refuses("learner upf --agent correction --steps 1000", "do not apply to a correction")
		sh.Refuses("policy distil run", "--agent ppo")
	})

	t.Run("ONNXRuntime", func(t *testing.T) {
		onnxtest.Require(t)
		for _, change := range []func(*saved){
			func(*saved) {},
			func(s *saved) {
				s.Pool.Balancer = "random"
				s.Pool.HourlyBlocking = 0.02
				s.Correction.Reacting.Share = 0.5
				s.Correction.Ahead.Rule.Hold = 3 * time.Hour
			},
		} {
			matchExport(t, sh.Path("run"), change)
		}
	})
}

// matchExport plays three pools through a changed policy and its graph. The second has
// longer sessions than it should, and a clock that stops, vanishes, jumps and goes back.
// The third's traffic has gone flat.
func matchExport(t *testing.T, run string, change func(*saved)) {
	file, err := runfolder.ReadPolicy(run)
	if err != nil {
		t.Fatal(err)
	}
	var s saved
	if err := file.Settings(&s); err != nil {
		t.Fatal(err)
	}
	change(&s)
	file, _ = policyfile.New(name, file.Tensors, s)
	trained, err := load(file)
	if err != nil {
		t.Fatal(err)
	}
	const pools, decisions = 3, 150
	traffic := upf.Traffic{RowSeconds: 600, Clock: upf.Clock{{Start: upf.UnixSeconds(day(21))}}}
	for i := range decisions {
		traffic.Rates = append(traffic.Rates, float32(officeRate(traffic.RowTime(i))))
	}
	readings := make([][]int, decisions)
	times := make([][]float64, decisions)
	replicas := make([][]int, decisions)
	for pool := range pools {
		world := s.Pool
		switch pool {
		case 1:
			world.Session += 30 * time.Second
		case 2:
			traffic.Rates = slices.Repeat([]float32{250}, decisions)
		}
		controller := trained.methods[0].controller(&s.Pool)
		var at int
		trial := upf.Trial{Settings: &world, Traffic: traffic, Plays: 1, Seconds: traffic.Seconds()}
		trial.PlayOne(t.Context(), 0, func(r upf.Reading) int {
			if pool == 1 {
				stopped := upf.UnixSeconds(traffic.RowTime(40))
				r.Time = []float64{r.Time, min(r.Time, stopped), 0, r.Time + 30*86400, r.Time - 86400}[at/30]
			}
			readings[at] = append(readings[at], r.Serving, r.Booting, r.Sessions, r.Arrivals, r.Blocked)
			times[at] = append(times[at], r.Time)
			replicas[at] = append(replicas[at], controller(r))
			at++
			return replicas[at-1][pool]
		})
	}
	var feeds []onnxtest.Tensors
	for at := range decisions {
		feeds = append(feeds, onnxtest.Tensors{"reading": onnxtest.Of(readings[at], pools, 5), "time": onnxtest.Of(times[at], pools)})
	}
	g, err := new(scenario).Export(file)
	if err != nil {
		t.Fatal(err)
	}
	onnxtest.Match(t, "replicas", onnxtest.Joined(onnxtest.Run(t, g, feeds...), "replicas"), slices.Concat(replicas...), 1)
}

func TestOnlyAClearSavingLeads(t *testing.T) {
	rule := []float64{10, 20, 30, 40}
	for _, c := range []struct {
		about string
		pods  []float64
		leads bool
	}{
		{about: "saves in every play", pods: []float64{9.9, 19.8, 29.7, 39.6}, leads: true},
		{about: "saves as much by luck", pods: []float64{14, 15, 34, 36}},
		{about: "is the rule", pods: rule},
		{about: "costs more", pods: []float64{11, 21, 31, 41}},
		{about: "cannot block so little"},
	} {
		if got := lead(c.pods, rule); (got > negligible) != c.leads {
			t.Errorf("a correction that %s leads by %v", c.about, got)
		}
	}
}
