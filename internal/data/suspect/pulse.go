package suspect

import "math"

const (
	// A series has ended after more than leastSilence rows without a sample,
	// unless it has come back from two gaps of half that length.
	leastSilence = 12
	silenceTimes = 2

	// A series that has changed leastChanges times is stuck after leastRepeats
	// samples without a change, unless it has twice rested for a quarter as long.
	leastChanges = 24
	leastRepeats = 24
	repeatTimes  = 4

	// Nor is it stuck at a value at which it has once rested about as long, as over the last
	// weekend. The margin is for a holiday beside this one.
	restMargin = 1.5

	// A series that changed in fewer than one of so many samples is a setting, and may rest for good.
	settingSamples = 20

	// A series is stuck as soon as it makes a level of one exact value that can only be a code:
	// its first negative one, or one that is codeTimes the size of all before it, and of 1.
	codeRepeats = levelSamples / 2
	codeTimes   = 20
)

// A Pulse tells whether a series is still alive, from its rows so far.
type Pulse struct {
	Silence int     // rows since the last sample
	Repeats int     // samples since the last change
	Last    float64 // the last sample
	Changed int     // the row at which it came to that

	begun                  bool
	rows, samples, changes int
	least, largest         float64 // of 0 and the samples before Changed: the least, and the greatest magnitude
	gaps, rests            longest
	restedAt               float64 // the value of the longest rest
}

// PulseOf returns the pulse at the end of a series.
func PulseOf(values []float64) Pulse {
	var p Pulse
	for _, x := range values {
		p.Add(x)
	}
	return p
}

// Add takes the next row.
func (p *Pulse) Add(x float64) {
	p.rows++
	if math.IsNaN(x) {
		if p.begun {
			p.Silence++
		}
		return
	}
	p.gaps.add(p.Silence)
	p.Silence = 0
	p.samples++
	if p.begun && x == p.Last {
		p.Repeats++
	} else if p.begun {
		if p.Repeats > p.rests.first {
			p.restedAt = p.Last
		}
		p.rests.add(p.Repeats)
		p.Repeats = 0
		p.least = min(p.least, p.Last)
		p.largest = max(p.largest, math.Abs(p.Last))
		p.changes++
		p.Changed = p.rows - 1
	}
	p.Last = x
	p.begun = true
}

// Ended reports whether the series has had no sample for far longer than is usual for it.
func (p *Pulse) Ended() bool { return p.Silence > max(leastSilence, silenceTimes*p.gaps.second) }

// Stuck reports whether a series that used to change has kept one value for far longer than
// is usual for it, or keeps giving a code.
func (p *Pulse) Stuck() bool {
	if p.changes < leastChanges || p.changes*settingSamples < p.samples-p.Repeats {
		return false
	}
	code := p.Last < 0 && p.least == 0 || math.Abs(p.Last) > codeTimes*max(p.largest, 1)
	if code && p.Repeats >= codeRepeats {
		return true
	}
	if p.Last == p.restedAt && float64(p.Repeats) <= restMargin*float64(p.rests.first+1) {
		return false
	}
	return p.Repeats >= max(leastRepeats, repeatTimes*p.rests.second)
}

// longest keeps the two greatest of some lengths. The second is the measure, so
// that one outage in the past does not excuse the next.
type longest struct{ first, second int }

func (l *longest) add(length int) {
	l.second = max(l.second, min(l.first, length))
	l.first = max(l.first, length)
}
