package routing

import (
	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/random"
)

// A packet costs two exponential draws and little else, so they come from a
// ziggurat (Marsaglia and Tsang, 2000): layers of equal area under e⁻ˣ. Half a
// random word picks a layer and a point across it, and that is nearly always enough.
const (
	layerBits = 10
	layers    = 1 << layerBits
	across    = 1 << (32 - layerBits)
	tailStart = 9.256164544265545 // at which the top layer ends at height 1
)

// Layer i is edges[i] wide, and reaches from heights[i] to heights[i+1]. The lowest holds the tail.
var edges, heights = func() (x, y [layers + 1]float64) {
	x[0] = tailStart + 1
	x[1] = tailStart
	y[1] = detmath.Exp(-tailStart)
	area := x[0] * y[1]
	for i := 2; i < layers; i++ {
		y[i] = y[i-1] + area/x[i-1]
		x[i] = -detmath.Log(y[i])
	}
	y[layers] = 1
	return x, y
}()

func point(bits uint32) (x float64, layer uint32) {
	layer = bits % layers
	return float64(float64(int32(bits>>layerBits<<1|1)) * (0.5 / across) * edges[layer]), layer
}

// overhang finishes a draw whose point is not under the layer above.
func overhang(rng *random.Source, x float64, layer uint32) float64 {
	if layer == 0 {
		return tailStart + rng.Exponential()
	}
	if rng.Uniform(heights[layer], heights[layer+1]) < detmath.Exp(-x) {
		return x
	}
	return rng.Exponential()
}

// draws is a stream of exponential numbers with mean 1.
type draws struct {
	rng   random.Source
	left  int
	ready [64]float64
}

func (d *draws) refill() {
	rng := d.rng // stays in a register, as the rare draws take a stream of their own
	for i := 0; i < len(d.ready); i += 2 {
		word := rng.Uint64()
		x, lower := point(uint32(word))
		y, upper := point(uint32(word >> 32))
		if x >= edges[lower+1] || y >= edges[upper+1] {
			rare := random.Source(rng.Uint64())
			if x >= edges[lower+1] {
				x = overhang(&rare, x, lower)
			}
			if y >= edges[upper+1] {
				y = overhang(&rare, y, upper)
			}
		}
		d.ready[i] = x
		d.ready[i+1] = y
	}
	d.rng = rng
	d.left = len(d.ready)
}

// ticks draws a time with a mean. Times are whole numbers, which no machine rounds its own way.
func (d *draws) ticks(mean float64) int64 {
	if d.left == 0 {
		d.refill()
	}
	d.left--
	return int64(d.ready[d.left&63] * mean)
}
