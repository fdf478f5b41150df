// Command priced changes the reward of a built-in task without a fork. It wraps the simulator
// of "learner upf", and puts a price on blocked requests in place of the budget for them.
//
//	go run . learner sweep --vary price=1,10
//	go run . learner --trace requests.csv --boot 10s
package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/data/series"
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/upf"
)

type pool struct {
	Price   float64        `default:"1" help:"Weight of blocked requests against pods. It takes the place of --max-blocking."`
	Pool    upf.Settings   `embed:""`
	Trace   troupe.File    `help:"Requests a second, as a series. Default: the built-in day."`
	Reading series.Options `embed:""`

	builtIn *upf.Simulator
}

func (p *pool) Prepare() error {
	if err := p.Pool.Check(); err != nil {
		return err
	}
	if !(p.Price >= 0 && p.Price <= 1e6) {
		return errors.New("--price must be from 0 to 1e6")
	}
	const usualBlocking = 0.01 // which stays, as the unit of the built-in cost
	if p.Pool.MaxBlocking != usualBlocking || p.Pool.HourlyBlocking > 0 {
		return errors.New("--max-blocking and --hourly-blocking cannot be kept, since --price takes the place of any limit on blocking")
	}
	traffic, err := p.traffic()
	p.builtIn = &upf.Simulator{Settings: p.Pool, Traffic: traffic}
	return err
}

func (p *pool) traffic() (upf.Traffic, error) {
	if len(p.Trace.Text) == 0 {
		if p.Reading.Given() {
			return upf.Traffic{}, errors.New("the flags for reading a series need a --trace")
		}
		return upf.PaperTraining(), nil
	}
	table, err := series.Parse("--trace", p.Trace.Text, p.Reading)
	if err != nil {
		return upf.Traffic{}, err
	}
	column, err := table.Only()
	if err != nil {
		return upf.Traffic{}, err
	}
	per := table.Columns[column].Per
	if per != 0 && per != time.Second {
		return upf.Traffic{}, fmt.Errorf("--trace needs requests a second, and its unit or name says that it counts them every %v", per)
	}
	most := upf.MaxRequests / max(p.Pool.DecideEvery, p.Pool.Session).Seconds()
	var rates []float32
	for row, rate := range table.Filled(column) {
		if !(rate >= 0 && rate <= most) {
			return upf.Traffic{}, fmt.Errorf("--trace needs a rate from 0 to %.3g at %v; --gaps says what a missing one means", most, table.Time(row))
		}
		rates = append(rates, float32(rate))
	}
	if slices.Max(rates) == 0 {
		return upf.Traffic{}, errors.New("--trace has no requests")
	}
	return upf.Traffic{RowSeconds: table.Step.Seconds(), Rates: rates}, nil
}

func (p *pool) Shape() envs.Shape { return p.builtIn.Shape() }
func (p *pool) New() envs.Env     { return &priced{Env: p.builtIn.New(), pool: p} }

// priced takes Observe, with its masks and hints, from the built-in Env.
type priced struct {
	envs.Env
	pool *pool
	sums sums
}

type sums struct{ Decisions, SparePods, Cost, Budget float64 }

// State joins the built-in state to the wrapper's own.
func (p *priced) State() any {
	return &struct {
		BuiltIn any
		Sums    *sums
	}{BuiltIn: p.Env.State(), Sums: &p.sums}
}

func (p *priced) Reset(seed uint64) {
	p.Env.Reset(seed)
	p.sums = sums{}
}

// Step moves the built-in cost, which counts blocked requests, into the reward.
func (p *priced) Step(action int) envs.Step {
	step := p.Env.Step(action)
	p.sums.Decisions++
	p.sums.SparePods -= step.Reward
	p.sums.Cost += step.Cost
	p.sums.Budget += step.Budget

	step.Reward -= float64(p.pool.Price * step.Cost)
	step.Cost = 0
	step.Budget = 0
	return step
}

// Metrics show the two things that the new reward trades. The built-in
// budget is what the cost would be if the share Aim were blocked.
func (p *priced) Metrics() []envs.Metric {
	return []envs.Metric{
		{Name: "spare_pods", Value: p.sums.SparePods / p.sums.Decisions},
		{Name: "blocked_percent", Value: 100 * p.pool.Pool.Aim() * p.sums.Cost / p.sums.Budget},
	}
}

func main() {
	troupe.Main(troupe.Task[pool, int]{
		Name: "priced", Help: "Scale user-plane pods for the least cost of pods and of blocked requests.",
		Defaults: map[string]string{
			"steps": "4000000", "envs": "128", "epochs": "1", "minibatch": "1024", "learning-rate": "0.003", "discount": "0.97", "gae-lambda": "0.8",
			"entropy": "0.002", // or the policy learns to move rarely and at random, which its most probable action never does
		},
	})
}
