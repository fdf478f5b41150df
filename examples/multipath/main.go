// Command multipath learns which of several links each packet should queue for.
//
//	go run . learner --rates 0.6,0.3,0.1 --load 0.8
package main

import (
	"errors"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/envs"
)

type network struct { // its exported fields are flags and config keys
	Rates []float64 `default:"0.7,0.1,0.1,0.1" help:"Packets that each link sends in a millisecond."`
	Load  float64   `default:"0.6" help:"Packets that arrive in a millisecond."`
}

func (n *network) Prepare() error {
	if len(n.Rates) == 0 || !(slices.Min(n.Rates) > 0 && n.Load > 0) {
		return errors.New("--rates and --load must be above 0")
	}
	return nil
}

func (n *network) Shape() envs.Shape {
	return envs.Shape{Observations: len(n.Rates), Actions: len(n.Rates)}
}
func (n *network) New() envs.Env { return &queues{network: n} }

type queues struct { // its exported fields are the snapshot
	network *network
	Waiting []int
	Packets int
	Random  envs.Random
}

func (q *queues) State() any { return q }
func (q *queues) Reset(seed uint64) {
	*q = queues{network: q.network, Waiting: make([]int, len(q.network.Rates)), Random: envs.Random(seed)}
}

func (q *queues) Observe(observation []float32, _ []bool) {
	for link, packets := range q.Waiting {
		observation[link] = float32(packets)
	}
}

// Step queues a packet, and runs until the next. Its reward is minus the packet's expected delay.
func (q *queues) Step(link int) envs.Step {
	q.Waiting[link]++
	q.Packets++
	delayMS := float64(q.Waiting[link]) / q.network.Rates[link]
	gapMS := q.Random.Exponential() / q.network.Load
	for i, rate := range q.network.Rates {
		q.Waiting[i] = max(0, q.Waiting[i]-q.Random.Poisson(rate*gapMS))
	}
	return envs.Step{Reward: -delayMS, Truncated: q.Packets == 500}
}

// soonest is the usual rule: the link on which this packet expects the least delay.
func (n *network) soonest() troupe.Controller[int] {
	return func(waiting []float32, _ []bool) (best int) {
		for link, rate := range n.Rates {
			if float64(waiting[link]+1)/rate < float64(waiting[best]+1)/n.Rates[best] {
				best = link
			}
		}
		return best
	}
}

func main() {
	troupe.Main(troupe.Task[network, int]{
		Name: "multipath", Help: "Choose a link for each packet, for the least mean delay.",
		Defaults:  map[string]string{"steps": "2000000"},
		Baselines: map[string]func(*network) troupe.Controller[int]{"soonest": (*network).soonest},
	})
}
