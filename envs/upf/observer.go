package upf

import (
	"math"
	"slices"

	"github.com/troupe/troupe/envs"
	"github.com/troupe/troupe/internal/numeric/detmath"
)

// weights are those of the latest reading in each smoothed load. The gaps between
// the loads show the trend.
var weights = [...]float64{1, 0.4, 0.12, 0.03, 0.005, 0.0008}

// The loads that have another use, by their index in weights.
const (
	recentLoad = 2 // of about 8 readings
	usualLoad  = 4 // of about 200
)

const (
	unrestWeight  = 0.002 // of the latest reading
	starvedSpare  = -2    // deviations, below which the pool must grow
	squashKnee    = 3     // deviations, where squash turns from a line into a root
	unitDeviation = 4     // pods in a deviation of the load, for each that a move of 1 starts or stops
)

// Observations names what a policy sees. Spare slots are in deviations of the load.
var Observations = []string{
	"spare, last reading", "spare, 2 readings", "spare, 8 readings", "spare, 30 readings", "spare, 200 readings", "spare, 1,250 readings",
	"free slots now", "booting slots", "blocked", "unrest", "a pod's slots",
}

// The features that follow the spare slots at each smoothed load.
const (
	freeSlots = iota
	bootingSlots
	blockedRequests
	loadUnrest
	podSlots
	otherFeatures
)

// moves are the actions: changes in replicas, in units that grow with the load.
var moves = [...]int{0, 1, -1, 2, -2, 4, -4, 8, -8}

// smallerMove returns the next smaller move in the direction of an action's.
func smallerMove(action int) int { return moves[max(action-2, 0)] }

// Shape is what a policy sees and does.
var Shape = envs.Shape{Observations: len(weights) + otherFeatures + len(hintBoots), Hints: len(hintBoots), Actions: len(moves), Masked: true}

// An observer turns readings into a policy's observations, and its actions into
// replicas. It has no clock and sees no future. It measures spare slots in
// deviations of the load, √load, so what is learnt at one load serves at others.
type observer struct {
	Last     Reading
	Readings float64
	Loads    [len(weights)]float64 // erlangs
	Unrest   float64               // how far the load has lately been from its average, in deviations
}

func (o *observer) add(s *Settings, r Reading) {
	o.Last = r
	if o.Readings == 0 {
		for i := range o.Loads {
			o.Loads[i], o.Readings = s.prior(r)
		}
	}
	o.Readings++
	for i, weight := range weights {
		o.Loads[i] = detmath.Lerp(o.Loads[i], s.load(r), max(weight*s.pace(), 1/o.Readings))
	}
	o.Unrest = detmath.Lerp(o.Unrest, math.Abs(o.Loads[recentLoad]-o.Loads[usualLoad])/o.deviation(s), max(unrestWeight, 1/o.Readings))
}

func (o *observer) deviation(s *Settings) float64 {
	return math.Sqrt(o.Loads[recentLoad] + float64(s.Slots))
}

// observe fills in the observation and the mask. A policy that is given headroom
// sees that many deviations fewer slots than there are, and so runs more.
func (o *observer) observe(s *Settings, headroom float64, x []float32, allowed []bool) {
	deviation := o.deviation(s)
	r := o.Last
	spare := func(pods int, load float64) float64 {
		return (float64(pods*s.Slots)-float64(load*(1-s.MaxBlocking)))/deviation - headroom
	}
	for i, load := range o.Loads {
		x[i] = squash(spare(r.Replicas(), load))
	}
	rest := x[len(weights):]
	rest[freeSlots] = squash(spare(r.Serving, float64(r.Sessions)))
	rest[bootingSlots] = squash(float64(r.Booting*s.Slots) / deviation)
	rest[blockedRequests] = squash(float64(r.Blocked) / deviation)
	rest[loadUnrest] = squash(o.Unrest)
	rest[podSlots] = float32(float64(s.Slots) / deviation)

	// Whatever the policy has learnt, it may not leave the pool far below the load.
	least := slices.Min(o.Loads[:recentLoad+1])
	for action, move := range moves {
		next := o.replicas(s, move)
		starved := next < s.MaxPods && spare(next, least) < starvedSpare
		repeated := action > 0 && next == o.replicas(s, smallerMove(action)) // a limit makes it the same as the smaller move
		allowed[action] = !repeated && (move > 0 || !starved)
	}
}

// replicas returns what a move asks for.
func (o *observer) replicas(s *Settings, move int) int {
	unit := max(1, int(o.deviation(s))/(unitDeviation*s.Slots))
	return s.clamp(s.clamp(o.Last.Replicas()) + unit*move)
}

// squash is nearly x around 0, and grows as √x far from it.
func squash(x float64) float32 { return float32(x / math.Sqrt(1+math.Abs(x)/squashKnee)) }
