package main

import (
	"math"

	"github.com/troupe/troupe/envs"
)

const (
	hostCount   = 6
	leastWindow = 15
	mostWindow  = 1023
	slotsEach   = 16 // the best window, for each station
)

// host places a job: a host among those allowed, a share of that host, and a contention
// window. The reward is the product of the host's speed and of how well the other two fit.
// The share that fits depends on the host that was chosen.
type host struct {
	Speeds   []float32
	Allowed  []bool
	Demand   float32
	Stations int
	Steps    int
	Random   envs.Random
}

var hostParts = envs.PartsOf(envs.Choice(hostCount), envs.Real(0, 1), envs.Whole(leastWindow, mostWindow))

func (*host) shape() envs.Shape {
	return envs.Shape{Observations: hostCount + 2, Parts: hostParts, Masked: true}
}

func (h *host) State() any { return h }

func (h *host) Reset(seed uint64) {
	*h = host{Speeds: make([]float32, hostCount), Allowed: make([]bool, hostCount), Random: envs.Random(seed)}
	h.draw()
}

func (h *host) draw() {
	for i := range h.Speeds {
		h.Speeds[i] = float32(h.Random.Uniform(0.4, 1))
	}
	drawMask(h.Allowed, &h.Random)
	h.Demand = float32(h.Random.Uniform(0.1, 0.4))
	h.Stations = 1 + h.Random.IntN(mostWindow/slotsEach)
}

func (h *host) Observe(observation []float32, allowed []bool) {
	copy(observation, h.Speeds)
	observation[hostCount] = h.Demand
	observation[hostCount+1] = float32(h.Stations)
	copy(allowed, h.Allowed)
}

// fit is 1 where x is the best value. Its fourth power is 0.62 at half or twice that.
func fit(x, best float64) float64 { return 4 * x * best / ((x + best) * (x + best)) }

func (h *host) Step(action []float32) (step envs.Step) {
	chosen := int(action[0])
	share := float64(action[1])
	window := float64(action[2])
	if !h.Allowed[chosen] || share < 0 || share > 1 || window != math.Floor(window) || window < leastWindow || window > mostWindow {
		panic("an action is masked, or out of its bounds")
	}
	speed := h.Speeds[chosen]
	both := fit(share, float64(h.Demand/speed)) * fit(window, float64(slotsEach*h.Stations))
	step.Reward = float64(speed) * both * both * both * both
	h.Steps++
	step.Truncated = h.Steps == episodeSteps
	h.draw()
	return step
}

func (h *host) best() []float32 {
	chosen := -1
	for i, speed := range h.Speeds {
		if h.Allowed[i] && (chosen < 0 || speed > h.Speeds[chosen]) {
			chosen = i
		}
	}
	return []float32{float32(chosen), h.Demand / h.Speeds[chosen], float32(slotsEach * h.Stations)}
}
