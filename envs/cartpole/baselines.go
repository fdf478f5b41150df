package cartpole

import "github.com/troupe/troupe/internal/numeric/random"

// A Controller chooses an action from position, speed, angle and spin.
type Controller func(observation []float32) int

// Linear pushes the way that a weighted sum of the state points. It is all that
// the problem needs.
func Linear(o []float32) int {
	if float32(0.1*o[0])+float32(0.3*o[1])+float32(3*o[2])+o[3] > 0 {
		return Right
	}
	return Left
}

// Random returns a controller that tosses a coin.
func Random(rng random.Source) Controller {
	return func([]float32) int { return rng.IntN(2) }
}

// Play returns the return of one episode.
func Play(controller Controller, seed uint64) float64 {
	var c cart
	c.Reset(seed)
	observation := make([]float32, 4)
	for {
		c.Observe(observation, nil)
		if step := c.Step(controller(observation)); step.Terminated || step.Truncated {
			return float64(c.Steps)
		}
	}
}
