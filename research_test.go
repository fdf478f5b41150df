package troupe_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/serve/servetest"
)

// An auction pays the bid that is chosen, three times. A row shows a bid as its first logit.
type auction struct {
	Bids   int    `default:"3"`
	Hints  int    `default:"1"`
	Width  int    `default:"2"`
	Metric string `default:"paid"`
}

func (a *auction) Shape() envs.Shape {
	return envs.Shape{Observations: a.Width*a.Bids + a.Hints, Hints: a.Hints, Actions: a.Bids, Described: true}
}
func (a *auction) New() envs.Env { return &lot{auction: a} }

type lot struct {
	auction *auction
	Highest int
	Sales   int
	Paid    float64
	Random  envs.Random
}

func (l *lot) State() any { return l }
func (l *lot) Reset(seed uint64) {
	*l = lot{auction: l.auction, Random: envs.Random(seed)}
}

func (l *lot) Observe(observation []float32, _ []bool) {
	clear(observation)
	observation[l.auction.Width*l.Highest] = 1
	observation[len(observation)-1] = 7
}

func (l *lot) Step(bid int) envs.Step {
	var price float64
	if bid == l.Highest {
		price = 1
	}
	l.Paid += price
	l.Sales++
	l.Highest = l.Random.IntN(l.auction.Bids)
	return envs.Step{Reward: price, Terminated: l.Sales == 3}
}

func (l *lot) Metrics() []envs.Metric {
	metrics := []envs.Metric{{Name: l.auction.Metric, Value: l.Paid}, {Name: "sales_per_win", Value: math.NaN()}}
	if l.Paid > 0 {
		metrics[1].Value = float64(l.Sales) / l.Paid
	}
	return metrics
}

// insider reads the state of a copy, and spoils that copy.
func (*auction) insider() troupe.InformedController[int] {
	return func(observation []float32, _ []bool, clone func() envs.Env) int {
		if observation[len(observation)-1] != 7 {
			panic("an informed baseline was shown no hint")
		}
		twin := clone().(*lot)
		highest := twin.Highest
		twin.Step(0)
		return highest
	}
}

func auctionMain() {
	troupe.Main(troupe.Task[auction, int]{
		Name: "auction", Defaults: map[string]string{"steps": "64", "envs": "4", "shards": "1", "horizon": "8", "hidden": "4", "epochs": "1"},
		InformedBaselines: map[string]func(*auction) troupe.InformedController[int]{"insider": (*auction).insider},
	})
}

func TestMetricsAreColumnsOfEveryTable(t *testing.T) {
	sh := shell(t, "auction")
	r := sh.Start("learner --json --workers 1 --out run").Results()
	for _, method := range []string{"ppo", "insider", "random"} {
		if paid := r.Figure(t, method, "paid"); paid != r.Figure(t, method, "return") || (paid == 3) != (method != "random") {
			t.Errorf("%s was paid %v, in %s", method, paid, r.Results)
		}
	}
	if got := r.Figure(t, "random", "sales_per_win"); got <= 1 || got > 3 || r.Figure(t, "random", "paid_ci95") <= 0 {
		t.Errorf("at random it takes %v sales to win one, in %s", got, r.Results)
	}
	table := sh.Start("policy eval run").Prose()
	for _, want := range []string{"sees the simulator", "Some episodes have no sales_per_win."} {
		if !strings.Contains(table, want) {
			t.Errorf("the table lacks %q:\n%s", want, table)
		}
	}
	if got := sh.Start("policy eval run --json --episode-limit 2").Results().Figure(t, "ppo", "paid"); got != 2 {
		t.Errorf("two sales paid %v", got)
	}

	renamed := sh.Start("policy eval run --json --metric return").Results()
	if got := renamed.Figure(t, "ppo", "own_return"); got != 3 {
		t.Errorf("a metric called return is %v", got)
	}

	sh.Start("learner sweep --vary metric=paid,earned --seeds 1 --workers 1 --out sweep").Output()
	if header, _, _ := strings.Cut(sh.Read("sweep/runs.csv"), "\n"); !strings.Contains(header, ",paid,") || !strings.Contains(header, ",earned,") {
		t.Errorf("the sweep has the columns %s", header)
	}
	for name, want := range map[string]string{"x_ci95": "the table uses itself", "sales_per_win": "twice", "": "needs a name"} {
		sh.Refuses("learner --metric="+name, want)
	}
}

func TestADescribedPolicyPlaysAnyNumberOfRows(t *testing.T) {
	sh := shell(t, "auction")
	sh.Start("learner --workers 1 --attention --out run").Output()
	if got := sh.Start("policy eval run --json --bids 40 --hints 6").Results().Figure(t, "ppo", "paid"); got != 3 {
		t.Errorf("with 40 bids it is paid %v", got)
	}
	sh.Refuses("policy eval run --width 3", "cannot play")

	server, _ := servetest.Start(sh, "run")
	for body, want := range map[string]string{
		`{"observation": [0,0, 0,0, 1,0]}`:                                           "2",
		`{"observation": [0,0, 0,0, 1,0, 7]}`:                                        "2",
		`{"observation": [0,0, 0,0, 0,0, 1,0], "allowed": [true, true, true, true]}`: "3",
		`{"observation": [0,0, 1,0, 7], "allowed": [true, true]}`:                    "1",
		`{"observation": [9,0, 0,0, 1,0], "allowed": [false, true, true]}`:           "2",
	} {
		if got := server.Post("/act", body); got != `{"action":`+want+"}\n" {
			t.Errorf("%s got %s", body, got)
		}
	}
	server.Refuses("/act", `{"observation": [0]}`, "observation", "3 rows of 2")
	server.Refuses("/act", `{"observation": [0,0, 1,0, 0,0], "allowed": [true]}`, "allowed", "must have 2 numbers")
	server.Refuses("/act", `{"observation": [0,0], "allowed": [true], "memory": [0]}`, "memory", "not recurrent")
	tooMany := fmt.Sprintf(`{"observation": [%s0,0], "allowed": [%strue]}`, strings.Repeat("0,0,", 4096), strings.Repeat("true,", 4096))
	server.Refuses("/act", tooMany, "observation", "4096")
}

// With a hint for each bid, four bids and their hints are as many numbers as six bids.
func TestOtherRowsAreNotCountedFromTheObservationsLength(t *testing.T) {
	sh := shell(t, "auction")
	sh.Start("learner --workers 1 --bids 3 --hints 3 --out run").Output()
	policy, err := troupe.Load[int](sh.Path("run"))
	if err != nil {
		t.Fatal(err)
	}
	for _, bids := range []int{1, 4, 5} {
		rows := make([]float32, 2*bids)
		rows[2*(bids-1)] = 1
		withHints := slices.Concat(rows, slices.Repeat([]float32{7}, bids))
		if got, err := policy.Act(withHints, nil); err == nil || !strings.Contains(err.Error(), "give allowed too") {
			t.Errorf("of %d bids and their hints it chooses %d (%v)", bids, got, err)
		}
		if got, err := policy.Act(rows, slices.Repeat([]bool{true}, bids)); got != bids-1 || err != nil {
			t.Errorf("of %d bids it chooses %d (%v)", bids, got, err)
		}
	}
}

func TestRowsAreNotMistakenForHints(t *testing.T) {
	sh := shell(t, "auction")
	sh.Start("learner --workers 1 --hints 2 --out run").Output()
	policy, err := troupe.Load[int](sh.Path("run"))
	if err != nil {
		t.Fatal(err)
	}
	five := []float32{0, 0, 1, 0, 0, 0, 7, 7, 9, 9}
	if _, err := policy.Act(five[:8], nil); err == nil || !strings.Contains(err.Error(), "rows or hints") {
		t.Error(err)
	}
	for rows, want := range map[int]int{4: 3, 5: 4} {
		if got, err := policy.Act(five, slices.Repeat([]bool{true}, rows)); got != want || err != nil {
			t.Errorf("of %d rows it chooses %d (%v)", rows, got, err)
		}
	}
	if got, err := policy.Act(five[:6], nil); got != 1 || err != nil {
		t.Errorf("of the three rows of training it chooses %d (%v)", got, err)
	}
}

func TestARunRecordsItsLagAndAnnealing(t *testing.T) {
	sh := shell(t, "auction")
	sh.Write("my.yaml", "lag: 1\nanneal: true")
	const long = "--steps 3200 --learning-rate 0.03"
	for _, c := range []struct{ out, flags, lag, anneal string }{
		{out: "short", lag: "0", anneal: "false"},
		{out: "long", flags: long, lag: "1", anneal: "true"},
		{out: "flags", flags: "--lag 1 --anneal", lag: "1", anneal: "true"},
		{out: "file", flags: "--config my.yaml", lag: "1", anneal: "true"},
		{out: "long-flags", flags: long + " --lag 0 --no-anneal", lag: "0", anneal: "false"},
	} {
		want := sh.Start("learner --json --workers 1 --episodes 2 --out " + c.out + " " + c.flags).Results().Weights
		config := sh.Read(c.out + "/config.yaml")
		if !strings.Contains(config, "\nlag: "+c.lag+"\n") || !strings.Contains(config, "\nanneal: "+c.anneal+"\n") {
			t.Errorf("with %q the run recorded:\n%s", c.flags, config)
		}
		if sh.Start("learner --json --workers 1 --config "+c.out+"/config.yaml").Results().Weights != want {
			t.Errorf("the config of %q trains other weights", c.flags)
		}
	}
}
