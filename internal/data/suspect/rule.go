package suspect

import "math"

// levelSamples is how many samples, centred on one, have their median taken as its
// level. At either end of a series they are its first or its last.
const levelSamples = 7

// A step of the ladder says that a sample is suspect if it strays so many times as far as
// the series' highest level, and as it has ever strayed but for its so many furthest strays.
type step struct {
	times  float64
	strays int
}

// ladder asks twice as many precedents of a stray that is ten times as far. So a
// job that runs every night is soon believed, and a counter that keeps wrapping is not.
var ladder = [...]step{
	{times: 40, strays: 6},
	{times: 400, strays: 12},
	{times: 4e3, strays: 24},
	{times: 4e4, strays: 48},
	{times: 4e5, strays: mostStrays},
}

const mostStrays = 96

const (
	// A sample is suspect if it strays leastTimes as far as the series ever has, but for its
	// fewStrays furthest. That is more than the three rises by which a ramp leads its level.
	leastTimes = 4
	fewStrays  = 3

	// A series of fewer than youngSamples has shown too little of itself for
	// that. A sample must then stray youngTimes as far as its level is from 0.
	youngSamples = 24
	youngTimes   = 20

	// Zeros give no scale at all. Among them, anything up to this may be a count.
	mostAmongZeros = 500

	// A dropout is a reading of next to nothing, beside the lowest level that a series has had.
	// It cannot stray further than the level is high, so half the usual stray makes it
	// suspect, in a series that has had no more than so many.
	dropoutTimes = 20
	mostDropouts = 3

	// A negative whole number, such as -1 or -999, is a code for "no reading" in a
	// series that has no more than so many negative samples.
	mostCodes = 3

	// It is a code more often than that, and so is 0, in a series whose lowest level is leastTimes
	// as far from 0 as its strays are, but for those that this step of the ladder passes over.
	codeStep = 2
)

// A sample is a value beside its level.
type sample struct {
	row          int
	value, level float64
	suspect      bool
}

// stray is how far the value is from the level.
func (s sample) stray() float64 { return math.Abs(s.value - s.level) }

// share is the stray as a share of the level. It finds a spike in the quiet hours that
// would be nothing much at the peak. Beside a level of 0 or less it is infinite, so shares
// accuse nothing in a series that rises from 0 or crosses it.
func (s sample) share() float64 {
	switch {
	case s.value == s.level:
		return 0
	case s.level <= 0:
		return math.Inf(1)
	}
	return s.stray() / s.level
}

// size is the lesser of the value and the level in magnitude, or 0 if 0 lies between them.
func (s sample) size() float64 {
	if s.value > 0 && s.level > 0 || s.value < 0 && s.level < 0 {
		return min(math.Abs(s.value), math.Abs(s.level))
	}
	return 0
}

// far is what every suspect sample is: over five times its level, under a fifth of it, or across 0.
func (s sample) far() bool { return s.stray() > leastTimes*s.size() }

// A record is how far a series' samples were from their levels when each was the latest.
type record struct {
	count               int
	negatives, dropouts int
	strays, shares      greatest
	lowest, highest     float64 // of the levels of full windows: the least, and the greatest magnitude
}

// note adds the latest sample, and reports whether that could change the verdict on another.
func (r *record) note(s sample) bool {
	r.count++
	changed := r.count == youngSamples
	if s.value < 0 {
		r.negatives++
		changed = changed || r.negatives == mostCodes+1
	}
	if r.count == levelSamples || r.count > levelSamples && s.level < r.lowest {
		r.lowest = s.level
		changed = true
	}
	if r.count >= levelSamples && math.Abs(s.level) > r.highest {
		r.highest = math.Abs(s.level)
		changed = true
	}
	if r.dropout(s) {
		r.dropouts++
		changed = changed || r.dropouts == mostDropouts+1
	}
	newStray := r.strays.add(s.stray())
	newShare := r.shares.add(s.share())
	return changed || newStray || newShare
}

func (r *record) dropout(s sample) bool { return s.value >= 0 && s.value*dropoutTimes < r.lowest }

// clearOfZero reports whether a series varies, and yet has kept far above 0.
func (r *record) clearOfZero() bool {
	noise := r.strays[ladder[codeStep].strays]
	return noise > 0 && r.lowest > leastTimes*noise
}

// doubts is the rule. Export says it again, in a graph.
func (r *record) doubts(s sample) bool {
	stray := s.stray()
	usual := r.strays[fewStrays]
	code := s.value < 0 && s.level >= 0 && s.value == math.Round(s.value)
	switch {
	case code && r.count >= youngSamples && r.negatives <= mostCodes:
		return true
	case s.value <= 0 && s.level > 0 && s.value == math.Round(s.value) && r.clearOfZero():
		return true
	case usual == 0 && s.level == 0:
		return stray > mostAmongZeros
	case r.count < youngSamples:
		return stray > youngTimes*max(usual, math.Abs(s.level))
	case stray > leastTimes*max(usual, s.size()):
		return true
	case r.dropout(s) && r.dropouts <= mostDropouts && stray > usual/2:
		return true
	case s.value > 0 && s.level > 0 && s.share() > leastTimes*max(r.shares[fewStrays], 1):
		return true
	}
	for _, step := range ladder {
		scale := max(r.strays[step.strays], r.highest)
		if scale > 0 && stray > step.times*scale {
			return true
		}
	}
	return false
}

// cleared reports whether a sample will never be suspect. Once every step of the
// ladder has a scale, more samples can only make the rule more lenient.
func (r *record) cleared(s sample) bool {
	return r.strays[mostStrays] > 0 && !r.doubts(s)
}

// greatest keeps the greatest of some numbers, in falling order, and then zeros.
type greatest [mostStrays + 1]float64

// add reports whether the number was among them.
func (g *greatest) add(x float64) bool {
	at := len(g) - 1
	if x <= g[at] {
		return false
	}
	for at > 0 && g[at-1] < x {
		g[at] = g[at-1]
		at--
	}
	g[at] = x
	return true
}
