// Command hub learns which site should host a controller, for the least mean distance to the
// sites that are up. A site's row tells only where it is, so the policy needs attention to
// know where the others are. One policy serves any number of sites.
//
//	go run . learner --out run
//	go run . policy eval run --sites 50
//	go run . policy eval run --network backbone.gml
package main

import (
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/data/network"
	"github.com/troupe/troupe/envs"
)

type region struct {
	Sites   int         `default:"12" help:"Sites, which each episode scatters anew."`
	Network troupe.File `help:"A network whose nodes with a location are the sites, in place of those."`
	Down    float64     `default:"0.25" help:"Chance that a site is down."`

	given []point // of the Network
}

func (r *region) Prepare() error {
	if r.Sites < 2 || !(r.Down >= 0 && r.Down <= 0.9) {
		return errors.New("--sites must be at least 2, and --down from 0 to 0.9")
	}
	if len(r.Network.Text) == 0 {
		return nil
	}
	graph, err := network.Parse("--network", r.Network.Text)
	if err != nil {
		return err
	}
	r.given, err = project(graph)
	r.Sites = len(r.given)
	return err
}

// rowWidth is for a site's logit before training, and its x and y.
const rowWidth = 3

func (r *region) Shape() envs.Shape {
	return envs.Shape{Observations: rowWidth*r.Sites + 1, Hints: 1, Actions: r.Sites, Masked: true, Described: true}
}
func (r *region) New() envs.Env { return &choice{region: r} }

// A choice is an episode of one step.
type choice struct {
	region *region
	Sites  []point
	Up     []bool
	Hub    int
}

func (c *choice) State() any { return c }

// Reset puts the region anywhere on the map, so that no place is central in itself.
func (c *choice) Reset(seed uint64) {
	*c = choice{region: c.region}
	rng := envs.Random(seed)
	centre := point{X: rng.Uniform(-1, 1), Y: rng.Uniform(-1, 1)}
	for site := range c.region.Sites {
		offset := point{X: rng.Uniform(-reach, reach), Y: rng.Uniform(-reach, reach)}
		if c.region.given != nil {
			offset = c.region.given[site]
		}
		c.Sites = append(c.Sites, point{X: centre.X + offset.X, Y: centre.Y + offset.Y})
		c.Up = append(c.Up, rng.Float64() >= c.region.Down)
	}
	if !slices.Contains(c.Up, true) {
		c.Up[0] = true
	}
}

func (c *choice) Observe(observation []float32, allowed []bool) {
	for site, at := range c.Sites {
		copy(observation[rowWidth*site:], []float32{0, float32(at.X), float32(at.Y)})
	}
	observation[rowWidth*len(c.Sites)] = float32(c.leastDistance()) // so that the critic knows what can be had
	copy(allowed, c.Up)
}

func (c *choice) Step(hub int) envs.Step {
	c.Hub = hub
	return envs.Step{Reward: -c.meanDistance(hub), Terminated: true}
}

// Metrics are columns of the table.
func (c *choice) Metrics() []envs.Metric {
	distance := c.meanDistance(c.Hub)
	least := c.leastDistance()
	excess := math.NaN() // a site that is alone has none
	if least > 0 {
		excess = 100 * (distance/least - 1)
	}
	return []envs.Metric{{Name: "excess_percent", Value: excess}}
}

func (c *choice) meanDistance(hub int) float64 {
	var sum, count float64
	for site, at := range c.Sites {
		if c.Up[site] {
			sum += at.distanceTo(c.Sites[hub])
			count++
		}
	}
	return sum / count
}

func (c *choice) leastDistance() float64 {
	least := math.Inf(1)
	for site, up := range c.Up {
		if up {
			least = min(least, c.meanDistance(site))
		}
	}
	return least
}

// search tries each site on a copy of the episode, and so finds the optimum.
func (*region) search() troupe.InformedController[int] {
	return func(_ []float32, allowed []bool, clone func() envs.Env) int {
		rewards := slices.Repeat([]float64{math.Inf(-1)}, len(allowed))
		for site, up := range allowed {
			if up {
				rewards[site] = clone().Step(site).Reward
			}
		}
		return slices.Index(rewards, slices.Max(rewards))
	}
}

func main() {
	troupe.Main(troupe.Task[region, int]{
		Name: "hub", Help: "Choose the site of a controller, for the least mean distance to the others.",
		Defaults: map[string]string{
			"attention": "true", "steps": "400000", "horizon": "32", "hidden": "32,32", "epochs": "2", "learning-rate": "0.005",
		},
		InformedBaselines: map[string]func(*region) troupe.InformedController[int]{"search": (*region).search},
	})
}
