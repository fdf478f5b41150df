package routing

import "math"

// A curve is a table of what a Model says of one queue as its load grows. Routing
// flows asks that of every arc for every flow, and a lookup is a hundred times as quick.
type curve struct {
	model  Model
	queue  int
	points [2*cells + 1]curvePoint // each filled when it is first needed
}

type curvePoint struct{ loss, bound float64 }

// cells is how many there are on each side of a load of 1. They crowd about it,
// where a long queue changes fastest: the one at load 1 + v is ±cells·√(|v|/(1 + |v|)).
const cells = 512

func (c *curve) at(load float64) (loss, bound float64) {
	v := math.Abs(load - 1)
	place := cells + float64(math.Copysign(cells*math.Sqrt(v/(1+v)), load-1))
	i := min(int(place), 2*cells-1)
	low := &c.points[i]
	high := &c.points[i+1]
	share := place - float64(i)
	if low.bound == 0 || high.bound == 0 {
		c.fill(i)
		c.fill(i + 1)
	}
	return low.loss + float64(share*(high.loss-low.loss)), low.bound + float64(share*(high.bound-low.bound))
}

func (c *curve) fill(i int) {
	z := float64(i-cells) / cells
	square := min(float64(z*z), 1-1e-9)
	o := c.model.Predict(max(0, 1+math.Copysign(square/(1-square), z)), c.queue)
	c.points[i] = curvePoint{loss: loss(o.Blocking), bound: o.Bound}
}
