package upf

import (
	"context"
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// A Goal is what Meet turns a dial to.
type Goal struct {
	Blocking  float64
	WorstHour float64 // of a play, on average; 0 for no limit
	Tolerance float64 // the share by which it may be overshot
}

// Tolerances, for when the dial is to be used, and when only the interpolated pods are.
const (
	toSet     = 0.01
	ToCompare = 0.05
	toRank    = 0.1
)

// aimShare keeps every controller a little under its budget, so that chance does
// not carry a day over it.
const aimShare = 0.97

// Aim is the blocking that every controller is tuned for.
func (s *Settings) Aim() float64 { return float64(aimShare * s.MaxBlocking) }

func (s *Settings) goal(tolerance float64) Goal {
	return Goal{Blocking: s.Aim(), WorstHour: aimShare * s.HourlyBlocking, Tolerance: tolerance}
}

// A Measure is a way of counting pods.
type Measure int

// The measures.
const (
	Running     Measure = iota // serving and draining pods
	WithBooting                // and booting ones too
)

// Measure returns the one that is nearer to what the pool pays.
func (s *Settings) Measure() Measure {
	if s.BootCost >= 0.5 {
		return WithBooting
	}
	return Running
}

// Count returns the time average of pods by a measure.
func (t Tally) Count(m Measure) float64 { return t.Pods() + float64(float64(m)*t.Booting()) }

// A Point is where a family's curve of pods against blocking meets a goal.
type Point struct {
	Dial    float64    // the setting tried that is closest without blocking more
	Pods    [2]float64 // by Measure, interpolated between the settings on either side
	Slope   float64    // of ln blocking against the dial
	PerFold [2]float64 // by Measure, the pods that divide blocking by e
	Reached bool       // false if no setting blocks so little, or none so much

	outcomes []Outcome // at the Dial
	excess   float64   // likewise, as in a probe
}

// cost returns the pods by a measure. It is infinite if no setting keeps the budget,
// or only one that leaves the dial no room for rougher traffic.
func (p Point) cost(m Measure) float64 {
	if !hasRoom(p.Dial) {
		return math.Inf(1)
	}
	return p.Pods[m]
}

func hasRoom(dial float64) bool {
	const room = 6
	return dial <= maxDial-room
}

// Fold returns the turn of the dial that divides blocking by e.
func (p Point) Fold() float64 { return 1 / max(-p.Slope, 0.25) }

const (
	maxDial    = 16
	mostProbes = 8     // once the goal is bracketed
	leastUsed  = 0.001 // of a goal's blocking, which keeps its logarithm finite
	wideApart  = 0.1   // in ln blocking: the slope between closer probes is mostly chance
)

// probe is one setting's result. Its excess is ln(blocking / the blocking sought).
type probe struct {
	dial, excess float64
	Tally
	outcomes []Outcome
}

func (t Trial) probe(ctx context.Context, family Family, dial float64, goal Goal) probe {
	outcomes := t.Try(ctx, family, dial)
	total := Total(outcomes)
	used := max(total.Blocking()/goal.Blocking, leastUsed)
	if goal.WorstHour > 0 {
		used = max(used, WorstHour(outcomes)/goal.WorstHour)
	}
	return probe{dial: dial, excess: detmath.Log(used), Tally: total, outcomes: outcomes}
}

// Meet turns a family's dial, from a first guess, until the trial just meets a
// goal: outwards until that is bracketed, and then by false position.
func (t Trial) Meet(ctx context.Context, family Family, guess float64, goal Goal) Point {
	try := func(dial float64) probe { return t.probe(ctx, family, dial, goal) }
	low := try(guess) // blocks too much, once bracketed
	high := low
	firstStep := max(min(math.Abs(low.excess), 1), 0.05)
	_, whole := family.(Fixed)
	if whole && firstStep < 1 { // its blocking is steep, so the answer is a pod or two away
		firstStep = 0.03
	}
	for step := firstStep; ctx.Err() == nil; step *= 3 {
		if low.excess > 0 && high.excess <= 0 {
			break
		}
		switch {
		case low.excess <= 0 && low.dial > -maxDial:
			high = low
			low = try(low.dial - step)
		case high.excess > 0 && high.dial < maxDial:
			low = high
			high = try(high.dial + step)
		default:
			return Point{Dial: high.dial, Pods: [2]float64{high.Count(Running), high.Count(WithBooting)}, outcomes: high.outcomes}
		}
	}
	slope := (high.excess - low.excess) / (high.dial - low.dial)
	pods := perFold(low, high)
	for range mostProbes {
		if high.excess >= -goal.Tolerance || ctx.Err() != nil {
			break
		}
		if whole && high.Pods()-low.Pods() < 1.5 { // nothing lies between
			break
		}
		// Aim just inside the budget, and keep clear of the ends so that the bracket shrinks.
		share := min(max((low.excess+float64(goal.Tolerance/3))/(low.excess-high.excess), 0.15), 0.85)
		next := try(detmath.Lerp(low.dial, high.dial, share))
		if next.excess > 0 {
			low = next
		} else {
			high = next
		}
		if low.excess-high.excess > wideApart {
			pods = perFold(low, high)
		}
	}
	share := low.excess / (low.excess - high.excess)
	between := func(m Measure) float64 { return detmath.Lerp(low.Count(m), high.Count(m), share) }
	return Point{
		Dial:     high.dial,
		Pods:     [2]float64{between(Running), between(WithBooting)},
		Slope:    slope,
		PerFold:  pods,
		Reached:  true,
		outcomes: high.outcomes,
		excess:   high.excess,
	}
}

// refine is Meet from the Point of a smaller trial. Along that one's slope, two probes are usually
// enough. If a few all miss, the rest is chance, and one that is nearly within the tolerance will do.
func (t Trial) refine(ctx context.Context, family Family, rough Point, goal Goal) Point {
	const tries, farOff, leastSlope, nearly = 4, 1, 0.25, 2
	if _, whole := family.(Fixed); whole || !rough.Reached || rough.Slope > -leastSlope {
		return t.Meet(ctx, family, rough.Dial, goal)
	}
	last := probe{dial: rough.Dial, excess: rough.excess}
	best := probe{excess: math.Inf(-1)} // that keeps the goal
	slope := rough.Slope
	for try := 0; try < tries && best.excess < -goal.Tolerance; try++ {
		next := t.probe(ctx, family, last.dial-(last.excess+float64(goal.Tolerance/2))/slope, goal)
		if math.Abs(next.excess) > farOff {
			return t.Meet(ctx, family, rough.Dial, goal)
		}
		if try > 0 && math.Abs(last.excess) > nearly*goal.Tolerance {
			slope = min(max((next.excess-last.excess)/(next.dial-last.dial), 4*slope), slope/2)
		}
		if next.excess <= 0 && next.excess > best.excess {
			best = next
		}
		last = next
	}
	if best.excess < -nearly*goal.Tolerance {
		return t.Meet(ctx, family, last.dial, goal)
	}
	point := rough
	point.Dial = best.dial
	point.outcomes = best.outcomes
	point.excess = best.excess
	for _, m := range []Measure{Running, WithBooting} {
		point.Pods[m] = best.Count(m) + float64(rough.PerFold[m]*best.excess)
	}
	return point
}

func perFold(low, high probe) (pods [2]float64) {
	for _, m := range []Measure{Running, WithBooting} {
		pods[m] = max(high.Count(m)-low.Count(m), 0) / (low.excess - high.excess)
	}
	return pods
}
