package migration

import (
	"context"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/data/suspect"
)

// A Meter is all that is remembered of one chain's traffic. The zero value has seen none.
type Meter struct {
	Series suspect.Live
	Seemed float64 // the last slot's Mbit/s, or the last before it that was measured and not suspect on arrival
	Blend  blend
	Trail  []byte // a Forecaster's own, or nil
}

// add takes a slot's Mbit/s, or NaN if it was not measured.
func (m *Meter) add(mbps float64, sight *Sight) {
	m.Series.Add(mbps, sight.Keep)
	believed := m.Series.Believed()
	last := len(believed) - 1
	if !math.IsNaN(believed[last]) {
		m.Seemed = max(mbps, 0)
	}
	from := last
	if m.Series.Revised() < last {
		from = 0
		m.Blend = blend{}
	}
	for row := from; row <= last; row++ {
		switch {
		case math.IsNaN(m.Series.Measured()[row]):
		case !math.IsNaN(believed[row]):
			m.Blend.add(believed[row], sight.Older)
		case m.Blend.Slots > 0: // the figure before stands in for a suspect one
			m.Blend.add(m.Blend.Last, sight.Older)
		default: // or else the first one after it
			if i := slices.IndexFunc(believed, func(x float64) bool { return !math.IsNaN(x) }); i >= 0 {
				m.Blend.add(believed[i], sight.Older)
			}
		}
	}
}

// A Forecaster follows some meters. Its figures are a chain's each, and NaN where nothing is known.
type Forecaster interface {
	// Advance takes in the slot that has been added to every meter.
	Advance()
	// Median stores that of the next slot.
	Median(dst []float64)
	// Rest stores the other parts of the next slot's Outlook.
	Rest(spread, later []float64)
	// Save sets each meter's Trail, from which another Forecaster goes on as this one would.
	Save()
}

// A Sight says how a Lookout sees ahead.
type Sight struct {
	Keep       int                       // the latest slots that are remembered
	Older      float64                   // as for Persistence
	Forecaster func([]*Meter) Forecaster // or nil for Persistence
}

// A Past is all that a Lookout remembers. Its size does not grow once the meters keep their most.
type Past struct {
	Meters []*Meter
	Trend  trend
}

// NewPast returns that of chains whose traffic is unknown.
func (m *Model) NewPast() Past {
	meters := make([]*Meter, len(m.Chains))
	for c := range meters {
		meters[c] = new(Meter)
	}
	return Past{Meters: meters}
}

// A Lookout takes in measured traffic as it comes, and gives the outlook for the next slot. It does without
// the figures that are suspect by then. The table and a running network both get their outlooks from one.
type Lookout struct {
	past       Past
	model      *Model
	sight      Sight
	forecaster Forecaster
	median     []float64
}

// NewLookout returns one that goes on from a past, which it takes over.
func (m *Model) NewLookout(sight Sight, past Past) *Lookout {
	l := &Lookout{past: past, model: m, sight: sight, median: make([]float64, len(m.Chains))}
	l.attach()
	return l
}

func (l *Lookout) attach() {
	l.forecaster = persister(l.past.Meters)
	if l.sight.Forecaster != nil {
		l.forecaster = l.sight.Forecaster(l.past.Meters)
	}
}

// Past returns what the lookout remembers, until it is next used.
func (l *Lookout) Past() Past {
	l.forecaster.Save()
	return l.past
}

// Series returns the latest slots of a chain.
func (l *Lookout) Series(chain int) *suspect.Live { return &l.past.Meters[chain].Series }

// Seemed returns the last slot's traffic as it seemed on arrival.
func (l *Lookout) Seemed() []float64 {
	mbps := make([]float64, len(l.past.Meters))
	for c, meter := range l.past.Meters {
		mbps[c] = meter.Seemed
	}
	return mbps
}

// trendSlots are so many that no earlier one shows in a trend: (23/24)^1024 is under 2^-62.
const trendSlots = 1024

// Follow takes in the slots of some traffic from one up to another. A figure that was not measured is NaN.
// If the context ends first, the lookout is of no more use.
func (l *Lookout) Follow(ctx context.Context, t Traffic, from, to int) error {
	for slot := from; slot < to && ctx.Err() == nil; slot++ {
		l.take(t, slot)
		if to-slot <= trendSlots {
			l.forecaster.Median(l.median)
			floor(l.median)
			l.past.Trend.add(l.model, l.median)
		}
	}
	return context.Cause(ctx)
}

func (l *Lookout) take(t Traffic, slot int) {
	if slices.Contains(t.Starts, slot) {
		l.past.Meters = l.model.NewPast().Meters
		l.attach()
	}
	for c, mbps := range t.Row(slot) {
		l.past.Meters[c].add(mbps, &l.sight)
	}
	l.forecaster.Advance()
}

// Recall gives some chains a new past: for each, its Mbit/s up to the last slot that was taken in.
func (l *Lookout) Recall(mbps map[int][]float64) {
	l.forecaster.Save()
	for c, column := range mbps {
		l.past.Meters[c] = new(Meter)
		for _, x := range column {
			l.past.Meters[c].add(x, &l.sight)
		}
	}
	l.attach()
}

// floor makes 0 of a figure that is negative or unknown.
func floor(mbps []float64) {
	for c, x := range mbps {
		if !(x > 0) {
			mbps[c] = 0
		}
	}
}

// NewOutlook returns room for a Lookout's outlook on so many slots.
func (m *Model) NewOutlook(slots int) *Outlook {
	blank := func() Traffic { return NewTraffic(slots, len(m.Chains)) }
	return &Outlook{Median: blank(), Spread: blank(), Later: blank(), demands: make([]demand, slots)}
}

// Look stores the outlook for the next slot, which has the given number. If that is
// outside an outlook's rows, they start there from then on.
func (l *Lookout) Look(o *Outlook, slot int) {
	if slot < o.Median.first || slot >= o.Median.Slots() {
		o.Median.first = slot
		o.Spread.first = slot
		o.Later.first = slot
	}
	l.forecaster.Median(o.Median.Row(slot))
	l.forecaster.Rest(o.Spread.Row(slot), o.Later.Row(slot))
	floor(o.Median.Row(slot))
	floor(o.Spread.Row(slot))
	floor(o.Later.Row(slot))
	o.demands[slot-o.Median.first] = l.past.Trend.demand(l.model, o, slot)
}

// Record returns what a new lookout says of each slot of some traffic from one on, so that many planners can share it.
func (m *Model) Record(ctx context.Context, sight Sight, t Traffic, from int) (*Outlook, error) {
	l := m.NewLookout(sight, m.NewPast())
	o := m.NewOutlook(t.Slots())
	taken := 0
	for slot := max(from, 1); slot < t.Slots(); slot++ {
		if err := l.Follow(ctx, t, taken, slot); err != nil {
			return nil, err
		}
		taken = slot
		l.Look(o, slot)
	}
	return o, nil
}

// A persister is the Forecaster of Persistence, which the meters keep themselves.
type persister []*Meter

func (persister) Advance() {}

func (p persister) Median(dst []float64) {
	for c, meter := range p {
		dst[c] = meter.Blend.Median
	}
}

func (p persister) Rest(spread, later []float64) {
	for c, meter := range p {
		spread[c] = meter.Blend.Spread
	}
	p.Median(later)
}

// Save drops the trails of another Forecaster, which have not kept up.
func (p persister) Save() {
	for _, meter := range p {
		meter.Trail = nil
	}
}
