// Package cartpole is the pole-balancing problem of Barto, Sutton and Anderson,
// with the constants and limits of Gymnasium's CartPole-v1. It is the yardstick
// for speed, since every peer has it.
package cartpole

import (
	"math"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

const (
	gravity   = 9.8 // m/s²
	poleKg    = 0.1
	totalKg   = 1.1
	halfPoleM = 0.5
	pushN     = 10.0
	stepS     = 0.02
	trackM    = 2.4                // each way from the centre
	fallenRad = 12 * math.Pi / 180 // each way from upright
)

// MaxSteps is the length of the longest episode, and so the best return.
const MaxSteps = 500

// The actions push the cart.
const (
	Left = iota
	Right
)

// Simulator implements envs.Simulator.
type Simulator struct{}

// Shape implements envs.Simulator.
func (Simulator) Shape() envs.Shape { return envs.Shape{Observations: 4, Actions: 2} }

// New implements envs.Simulator.
func (Simulator) New() envs.Env { return new(cart) }

type cart struct {
	X, Speed, Angle, Spin float64
	Steps                 int
}

func (c *cart) State() any { return c }

func (c *cart) Reset(seed uint64) {
	rng := random.Source(seed)
	draw := func() float64 { return rng.Uniform(-0.05, 0.05) }
	*c = cart{X: draw(), Speed: draw(), Angle: draw(), Spin: draw()}
}

func (c *cart) Observe(o []float32, _ []bool) {
	o[0] = float32(c.X)
	o[1] = float32(c.Speed)
	o[2] = float32(c.Angle)
	o[3] = float32(c.Spin)
}

func (c *cart) Step(action int) envs.Step {
	force := -pushN
	if action == Right {
		force = pushN
	}
	sin, cos := detmath.Sincos(c.Angle)
	push := (force + float64(poleKg*halfPoleM*c.Spin*c.Spin*sin)) / totalKg
	turn := (float64(gravity*sin) - float64(cos*push)) / (halfPoleM * (4./3 - poleKg*cos*cos/totalKg))
	thrust := push - poleKg*halfPoleM*turn*cos/totalKg

	c.X += float64(stepS * c.Speed)
	c.Speed += float64(stepS * thrust)
	c.Angle += float64(stepS * c.Spin)
	c.Spin += float64(stepS * turn)
	c.Steps++
	fell := math.Abs(c.X) > trackM || math.Abs(c.Angle) > fallenRad
	return envs.Step{Reward: 1, Terminated: fell, Truncated: !fell && c.Steps >= MaxSteps}
}
