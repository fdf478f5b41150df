package main

import (
	"math"
	"slices"

	"github.com/troupe/troupe/envs"
)

const (
	userCount = 15
	cellCount = 8
	pairCost  = 0.05 // of every two users in one cell
)

// cells has each user choose a cell. Every step has new rates and new masks. The reward is
// the sum of the chosen rates, less a cost for crowding.
type cells struct {
	Rates   []float32 // of each user in each cell
	Allowed []bool
	Steps   int
	Random  envs.Random
}

var cellParts = envs.PartsOf(slices.Repeat([]envs.Part{envs.Choice(cellCount)}, userCount)...)

func (*cells) shape() envs.Shape {
	return envs.Shape{Observations: userCount * cellCount, Parts: cellParts, Masked: true}
}

func (c *cells) State() any { return c }

func (c *cells) Reset(seed uint64) {
	*c = cells{Rates: make([]float32, userCount*cellCount), Allowed: make([]bool, userCount*cellCount), Random: envs.Random(seed)}
	c.draw()
}

func (c *cells) draw() {
	for i := range c.Rates {
		c.Rates[i] = float32(c.Random.Float64())
	}
	for own := range slices.Chunk(c.Allowed, cellCount) {
		drawMask(own, &c.Random)
	}
}

func (c *cells) Observe(observation []float32, allowed []bool) {
	copy(observation, c.Rates)
	copy(allowed, c.Allowed)
}

func (c *cells) Step(action []float32) (step envs.Step) {
	var loads [cellCount]float64
	for user, value := range action {
		cell := int(value)
		if !c.Allowed[user*cellCount+cell] {
			panic("a user chose a cell that is masked")
		}
		step.Reward += c.gain(user, cell) - float64(pairCost*loads[cell])
		loads[cell]++
	}
	c.Steps++
	step.Truncated = c.Steps == episodeSteps
	c.draw()
	return step
}

func (c *cells) gain(user, cell int) float64 {
	if !c.Allowed[user*cellCount+cell] {
		return math.Inf(-1)
	}
	return float64(c.Rates[user*cellCount+cell])
}

// best is exact: the cost of a cell is convex in its load, so this is a flow of least cost. Each
// user joins in turn, by the best chain of moves of those before it (successive shortest paths).
func (c *cells) best() []float32 {
	action := make([]float32, userCount)
	var loads [cellCount]float64
	for newcomer := range action {
		var gains [cellCount]float64 // of the best chain that adds one user to each cell
		var movers [cellCount]int    // who enters the cell in that chain
		for cell := range gains {
			gains[cell] = c.gain(newcomer, cell)
			movers[cell] = newcomer
		}
		for range cellCount {
			for user, value := range action[:newcomer] {
				from := int(value)
				for to := range gains {
					gain := gains[from] - c.gain(user, from) + c.gain(user, to)
					if gain > gains[to]+1e-12 {
						gains[to] = gain
						movers[to] = user
					}
				}
			}
		}
		for cell := range gains {
			gains[cell] -= float64(pairCost * loads[cell])
		}
		cell := slices.Index(gains[:], slices.Max(gains[:]))
		loads[cell]++
		for movers[cell] != newcomer {
			mover := movers[cell]
			left := int(action[mover])
			action[mover] = float32(cell)
			cell = left
		}
		action[newcomer] = float32(cell)
	}
	return action
}
