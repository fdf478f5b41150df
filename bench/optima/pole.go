package main

import (
	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/envs/cartpole"
)

// pole is CartPole without its two velocities.
type pole struct{ envs.Env }

func newPole() pole { return pole{Env: cartpole.Simulator{}.New()} }

var poleParts = envs.PartsOf(envs.Choice(2))

func (pole) shape() envs.Shape { return envs.Shape{Observations: 2, Parts: poleParts} }

func (p pole) whole() (position, speed, angle, spin float32) {
	var o [4]float32
	p.Env.Observe(o[:], nil)
	return o[0], o[1], o[2], o[3]
}

func (p pole) Observe(observation []float32, _ []bool) {
	position, _, angle, _ := p.whole()
	observation[0] = position
	observation[1] = angle
}

func (p pole) Step(action []float32) envs.Step { return p.Env.Step(int(action[0])) }

// best is a linear rule on the whole state, which never lets the pole fall.
func (p pole) best() []float32 {
	position, speed, angle, spin := p.whole()
	if float32(0.1*position)+float32(0.5*speed)+float32(10*angle)+float32(2*spin) > 0 {
		return []float32{cartpole.Right}
	}
	return []float32{cartpole.Left}
}
