package troupe_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// A market sells one of some goods in each step. It shows which are in stock, and as a hint the step.
type market struct {
	Prices troupe.File   `help:"One a line."`
	Day    time.Duration `default:"10s"`
	Leak   bool
	Tips   []float64 `default:"0"`
	Net    netip.Prefix

	prices []float64
}

func (m *market) Prepare() error {
	if m.Net.IsValid() == (len(m.Tips) > 0) {
		return errors.New("give --net or --tips")
	}
	m.Day /= time.Second // which would spoil it if it were done twice
	for line := range strings.FieldsSeq(string(m.Prices.Text)) {
		price, err := strconv.ParseFloat(line, 64)
		if err != nil {
			return err
		}
		m.prices = append(m.prices, price)
	}
	if len(m.prices) == 0 {
		return errors.New("give --prices")
	}
	return nil
}

func (m *market) Shape() envs.Shape {
	return envs.Shape{Observations: 2, Hints: 1, Actions: len(m.prices), Masked: true}
}
func (m *market) New() envs.Env { return &stall{market: m} }

type stall struct {
	market     *market
	sold       int
	Out, Steps int
	Random     envs.Random
}

func (s *stall) State() any { return s }
func (s *stall) Reset(seed uint64) {
	*s = stall{market: s.market, Random: envs.Random(seed)}
}

func (s *stall) Observe(o []float32, allowed []bool) {
	o[0] = float32(s.Out)
	o[1] = float32(s.Steps)
	for i := range allowed {
		allowed[i] = i != s.Out
	}
}

func (s *stall) Step(good int) envs.Step {
	if good == s.Out {
		panic("it is out of stock")
	}
	s.Out = s.Random.IntN(len(s.market.prices))
	s.Steps++
	if s.market.Leak {
		s.sold++
	}
	return envs.Step{Reward: s.market.prices[good] + float64(s.sold), Terminated: s.Steps == int(s.market.Day)}
}

// dearest is the best that can be done.
func (m *market) dearest() troupe.Controller[int] {
	return func(seen []float32, allowed []bool) int {
		if len(seen) != 1 {
			panic("a baseline was shown a hint")
		}
		prices := slices.Clone(m.prices)
		prices[slices.Index(allowed, false)] = math.Inf(-1)
		return slices.Index(prices, slices.Max(prices))
	}
}

// A tap earns the flow that it is set to, which is also its cost, and never ends.
type tap struct {
	Budget float64 `default:"0.5"`
}

func (*tap) Shape() envs.Shape             { return envs.Shape{Observations: 1, Actions: 1, Continuous: true} }
func (t *tap) New() envs.ContinuousEnv     { return new(*t) }
func (t *tap) State() any                  { return t }
func (*tap) Reset(uint64)                  {}
func (*tap) Observe(o []float32, _ []bool) { o[0] = 1 }
func (t *tap) Step(flow []float32) envs.Step {
	return envs.Step{Reward: float64(flow[0]), Cost: float64(1+flow[0]) * float64(1+flow[0]), Budget: t.Budget}
}

// A brittle tap breaks later than the check before a run looks.
type brittle struct {
	tap
	Turns int
}

func (b *brittle) New() envs.ContinuousEnv { return new(*b) }
func (b *brittle) State() any              { return b }
func (b *brittle) Reset(uint64)            { b.Turns = 0 }
func (b *brittle) Step([]float32) envs.Step {
	b.Turns++
	return envs.Step{Reward: []float64{1}[b.Turns/1000]}
}

func (*market) clumsy() troupe.Controller[int] { panic("dropped") }

type clash struct {
	tap
	Steps int
}

type keyed struct {
	tap
	Weights map[string]int
}

type holding[T any] struct {
	tap
	Held T
}

type marketTask = troupe.Task[market, int]

var mains = map[string]func(){
	"auction": auctionMain,
	"courier": courierMain,
	"market": func() {
		troupe.Main(marketTask{
			Name: "market", Defaults: map[string]string{"steps": "4096", "horizon": "16", "learning-rate": "0.01", "hidden": "8"},
			Baselines: map[string]func(*market) troupe.Controller[int]{"dearest": (*market).dearest},
		})
	},
	"cheat": func() {
		troupe.Main(marketTask{Name: "market", Baselines: map[string]func(*market) troupe.Controller[int]{
			"first": func(*market) troupe.Controller[int] { return func([]float32, []bool) int { return 0 } },
		}})
	},
	"clumsy": func() {
		troupe.Main(marketTask{Name: "market", Baselines: map[string]func(*market) troupe.Controller[int]{"clumsy": (*market).clumsy}})
	},
	"brittle": func() { troupe.Main(troupe.Task[brittle, []float32]{Name: "x"}) },
	"tap": func() {
		troupe.Main(troupe.Task[tap, []float32]{Name: "tap", Baselines: map[string]func(*tap) troupe.Controller[[]float32]{
			"wide-open": func(*tap) troupe.Controller[[]float32] {
				return func([]float32, []bool) []float32 { return []float32{7} }
			},
		}})
	},
	"clash":    func() { troupe.Main(troupe.Task[clash, []float32]{Name: "x"}) },
	"keyed":    func() { troupe.Main(troupe.Task[keyed, []float32]{Name: "x"}) },
	"time":     func() { troupe.Main(troupe.Task[holding[time.Time], []float32]{Name: "x"}) },
	"files":    func() { troupe.Main(troupe.Task[holding[[]troupe.File], []float32]{Name: "x"}) },
	"nameless": func() { troupe.Main(marketTask{}) },
	"resume":   func() { troupe.Main(marketTask{Name: "resume"}) },
	"defaults": func() { troupe.Main(marketTask{Name: "x", Defaults: map[string]string{"stepz": "1"}}) },
	"random": func() {
		troupe.Main(marketTask{Name: "x", Baselines: map[string]func(*market) troupe.Controller[int]{"random": (*market).dearest}})
	},
}

func TestMain(m *testing.M) {
	if program := os.Getenv(commandtest.Program); program != "" {
		os.Args[0] = program
		mains[os.Getenv("TROUPE_TEST_MAIN")]()
	}
	os.Exit(m.Run())
}

func shell(t *testing.T, main string) *commandtest.Shell {
	sh := commandtest.New(t)
	sh.Env = []string{"TROUPE_TEST_MAIN=" + main}
	sh.Write("prices.txt", "\ufeff1\r\n5\r\n3\r\n")
	return sh
}

func TestAUsersTaskHasAllThatOursHave(t *testing.T) {
	sh := shell(t, "market")
	want := sh.Start("learner --json --prices prices.txt --day 20s --tips= --net 10.0.0.0/8 --workers 1 --out run").Results()
	if got, best := want.Figure(t, "ppo", "return"), want.Figure(t, "dearest", "return"); got != best || got <= want.Figure(t, "random", "return") ||
		want.Task != "market" || want.Steps != 4096 || want.Figure(t, "ppo", "length") != 20 {
		t.Errorf("a return of %v against the best %v, in %+v", got, best, want)
	}

	sh.Write("my.yaml", "prices: prices.txt\nday: 20s\ntips: []\nnet: 10.0.0.0/8")
	remote := sh.Start("mine learner --json --config my.yaml --workers 0")
	sh.Start("mine " + remote.Says(`to add an actor: (.*)\n`)).Output()
	if remote.Results().Weights != want.Weights {
		t.Error("a remote actor gave other weights")
	}
	if err := os.Remove(sh.Path("prices.txt")); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"learner --config run/config.yaml --workers 5", "learner resume run", "policy eval run"} {
		if got := sh.Start(line + " --json").Results(); got.Weights != want.Weights || got.Figure(t, "random", "return") != want.Figure(t, "random", "return") {
			t.Errorf("%s gave %+v", line, got)
		}
	}
	if got := sh.Start("policy eval run --json --day 3s").Results().Figure(t, "ppo", "length"); got != 3 {
		t.Errorf("a day of 3s has %v steps", got)
	}
	sh.Write("other.txt", "2 1 4")
	if got := sh.Start("policy eval run --json --prices other.txt").Results().Figure(t, "ppo", "length"); got != 20 {
		t.Errorf("with other prices the run's day of 20s has %v steps", got)
	}
	sh.Start("learner --prices other.txt --day 20s --steps 512 --workers 1 --out a").Output()
	for day, same := range map[string]bool{"20s": true, "3s": false} {
		sh.Start("learner --config a/config.yaml --seed 2 --workers 1 --day " + day + " --out " + day).Output()
		if page := sh.Start("policy report --out - a " + day).Output(); strings.Contains(page, "not all scored on the same test") == same {
			t.Errorf("days of 20s and %s are wrongly compared", day)
		}
	}
	sh.Write("more.txt", "1 2 3 4")
	sh.Refuses("policy eval run --prices more.txt", "cannot play")
	sh.Env = []string{"TROUPE_TEST_MAIN=cheat"}
	sh.Refuses("policy eval run", "playing first: the action 0 is not allowed")
	sh.Env = []string{"TROUPE_TEST_MAIN=clumsy"}
	sh.Refuses("policy eval run", "playing clumsy: panic: dropped, in troupe_test.(*market).clumsy (troupe_test.go:")

	t.Run("Load", func(t *testing.T) { testLoad(t, sh.Path("run")) })
}

func testLoad(t *testing.T, run string) {
	policy, err := troupe.Load[int](run + "/policy.safetensors")
	if err != nil || policy.Shape().Actions != 3 {
		t.Fatal(err)
	}
	var users sync.WaitGroup
	for out, want := range []int{1, 2, 1} {
		users.Go(func() {
			seen := []float32{float32(out)}
			allowed := []bool{out != 0, out != 1, out != 2}
			if got, err := policy.Act(seen, allowed); got != want || err != nil || seen[0] != float32(out) {
				t.Errorf("without good %d it sells %d (%v), and leaves the observation %v", out, got, err, seen)
			}
		})
	}
	users.Wait()
	all := []bool{true, true, true}
	for want, c := range map[string]struct {
		seen    []float32
		allowed []bool
	}{
		"must have 1 numbers": {nil, all}, "not finite": {[]float32{float32(math.NaN())}, all},
		"must have 3 values": {[]float32{0}, nil}, "allows no action": {[]float32{0}, make([]bool, 3)},
	} {
		if _, err := policy.Act(c.seen, c.allowed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	if _, err := troupe.Load[[]float32](run); err == nil || !strings.Contains(err.Error(), "must be an int") {
		t.Error(err)
	}
	if _, err := troupe.Load[int]("internal/cli/command/testdata/format1/cartpole"); err == nil || !strings.Contains(err.Error(), `the task "cartpole"`) {
		t.Error(err)
	}
}

// The most that can be earned within (1 + flow)² ≤ 2 is a flow of √2 − 1, less what exploring costs.
func TestAContinuousPolicyKeepsItsBudgetAndIsServed(t *testing.T) {
	sh := shell(t, "tap")
	const train = "learner --json --budget 2 --episodes 2 --episode-limit 10 --envs 8 --shards 2 --horizon 32 --hidden 4 --epochs 2 --discount 0 --learning-rate 0.01 "
	r := sh.Start(train + "--steps 100000 --out run").Results()
	flow := r.Figure(t, "ppo", "return") / 10
	if math.Abs(flow-(math.Sqrt2-1)) > 0.1 || r.Figure(t, "wide-open", "return") != 10 || r.Figure(t, "wide-open", "budget_used") != 2 {
		t.Errorf("a flow of %v in %s", flow, r.Results)
	}
	if one := sh.Start(train + "--steps 2000 --dppo --workers 1").Results(); one.Weights != sh.Start(train+"--steps 2000 --dppo --workers 3").Results().Weights {
		t.Error("DPPO's weights depend on the actors")
	}

	server, _ := servetest.Start(sh, "run")
	for body, want := range map[string]string{`{"observation": [1]}`: fmt.Sprintf("200 [%.4f] ", flow), `{"observation": [1, 2]}`: "400 [] observation"} {
		status, text := server.Do(http.MethodPost, "/act", body)
		var answer struct {
			Action []float64
			Field  string
		}
		err := json.Unmarshal([]byte(text), &answer)
		if got := fmt.Sprintf("%d %.4f %s", status, answer.Action, answer.Field); err != nil || got != want {
			t.Errorf("%s got %q (%v), want %q", body, got, err, want)
		}
	}
}

func TestAPanicInTrainingNamesItsPlace(t *testing.T) {
	shell(t, "brittle").Start("learner --workers 1 --envs 1 --shards 1 --horizon 512 --hidden 4").Says(`fails on every actor: panic: .*, in troupe_test\.\(\*brittle\)\.Step \(troupe_test\.go:\d+\)`)
}

func TestMistakesGetOneLine(t *testing.T) {
	for main, want := range map[string]string{
		"clash": "duplicate flag --steps", "keyed": "--weights is a map", "nameless": "the Name must be", "resume": "that of a command",
		"time": "--held is a time.Time, which a run folder cannot keep", "files": "cannot keep",
		"defaults": `not "stepz"`, "random": `the baseline "random"`, "market": "give --prices",
	} {
		shell(t, main).Refuses("learner", want)
	}
	sh := shell(t, "market")
	sh.Refuses("learner --prices prices.txt --leak", "these are not exported: sold")
	for _, command := range []string{"learner", "learner sweep", "learner resume", "actor", "policy", "policy eval", "policy export"} {
		if ours := regexp.MustCompile(`upf|cartpole|migration|--boot|policy scale`).FindString(sh.Start(command + " --help").Output()); ours != "" {
			t.Errorf("the help of %s speaks of %s", command, ours)
		}
	}
	if help := sh.Start("mine learner --help").Output(); !strings.Contains(help, "--prices") || !strings.Contains(help, "--workers") {
		t.Errorf("the help lacks flags:\n%s", help)
	}
	sh.Refuses("mine train", "must be learner, actor or policy")
	sh.Refuses("actor --nats nats://127.0.0.1:1 --simulator x", "unknown flag --simulator")
}
