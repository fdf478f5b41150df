package migration

import (
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe/internal/numeric/detmath"
	"github.com/troupe/troupe/internal/numeric/evolution"
	"github.com/troupe/troupe/internal/numeric/random"
)

// The dials that a Lesson turns. That of a weight, and that of the price, is a logarithm.
const (
	energyDial = iota
	imbalanceDial
	riskDial
	strainDial
	detourDial
	swayDial
	aheadDial
	priceDial  // of a violation, which follows the limit on them and not the slope
	worthDials // in the order of Worth.Vector
	dials      = worthDials + WorthSize
)

// Where tuning starts, with instant moves and with slow ones, and how far a trial turns each dial.
var (
	instantStart  = [worthDials]float64{3.2, 3, 3, 0.35, 0.1, 45, 0.15, 1}
	slowStart     = [worthDials]float64{3.5, 2.2, 8, 1, 0.5, 60, 1, 2}
	searchSpreads = [worthDials]float64{0.2, 0.35, 0.2, 0.4, 0.5, 0.45, 0.13, 0}
)

// A Lesson tunes a search, or learns its Worth, by rollouts on common traffic. No action changes the traffic
// to come, so two settings can be played from one state through the same slots, and what differs is their own doing.
// An evolution strategy follows those differences.
type Lesson struct {
	Replay
	Tail       Tail
	TrialSlots int
	Evolution  evolution.Settings
}

// LessonFigures name those of a lesson's trials.
var LessonFigures = []string{"cost", "violated"}

const violatedFigure = 1

// NewLesson returns the lesson that tunes a search on training traffic.
func (m *Model) NewLesson(t Traffic, o *Outlook, trials int, seed uint64) *Lesson {
	l := &Lesson{Replay: m.Replay(t, o), TrialSlots: m.trialSlots()}
	lead := m.leadSlots(t)
	l.Tail = measureTail(t, *o, lead)
	start := instantStart
	if lead > 0 {
		start = slowStart
	}
	x := make([]float64, dials)
	for dial, value := range start {
		x[dial] = value
		if dial != aheadDial {
			x[dial] = detmath.Log(value)
		}
	}
	spreads := make([]float64, dials)
	copy(spreads, searchSpreads[:])
	const leastRounds = 8 // for the price of violations to rise, and then for the weights to follow it
	l.Evolution = evolution.Settings{Start: x, Spreads: spreads, Trials: l.scaled(trials, leastRounds), Seed: seed}
	return l
}

// usualWork is that of a trial on a network of about the paper's size, in VNFs × slots.
const usualWork = 160 * 48

// trialSlots is 48 up to 160 VNFs, 24 from 320 to 2,400, and 12 from 4,800.
// Each district of a large network is a sample of its own, so fewer and shorter trials teach as much.
func (m *Model) trialSlots() int {
	const mostWork = 2400 * 24
	vnfs := max(len(m.vnfs), 1)
	slots := min(max(usualWork/vnfs, 24), 48)
	return max(min(slots, mostWork/vnfs), 12)
}

// scaled returns how many trials take as much work here as so many do on a network of the paper's size,
// but it does not cut them to fewer than so many rounds.
func (l *Lesson) scaled(trials, leastRounds int) int {
	work := max(len(l.model().vnfs)*l.TrialSlots, usualWork)
	return max(trials*usualWork/work, min(trials, leastRounds*evolution.Shards))
}

// Further returns the lesson that keeps a search as some dials have it, and learns its worth from nothing.
func (l *Lesson) Further(x []float64, trials int) *Lesson {
	const leastRounds = 4
	spreads := slices.Concat(make([]float64, worthDials), worthSpreads.Vector())
	return &Lesson{
		Replay:     l.model().Replay(l.Traffic, &l.Outlook),
		Tail:       l.Tail,
		TrialSlots: l.TrialSlots,
		Evolution:  evolution.Settings{Start: slices.Clone(x), Spreads: spreads, Trials: l.scaled(trials, leastRounds), Seed: l.Evolution.Seed + 1},
	}
}

// Check returns an error unless the lesson can be played.
func (l *Lesson) Check() error {
	switch {
	case l == nil || l.Traffic.Chains != len(l.Problem.Chains) || l.Traffic.Chains == 0 || l.Traffic.Slots() < 3 || l.TrialSlots < 1:
		return errors.New("the lesson has no traffic to play")
	case len(l.Evolution.Start) != dials:
		return fmt.Errorf("the lesson has %d dials, not %d", len(l.Evolution.Start), dials)
	}
	return errors.Join(l.Outlook.Check(l.Traffic), l.Evolution.Check())
}

// Dials returns the tuning and the worth that some dials stand for.
func (l *Lesson) Dials(x []float64) (Tuning, Worth) {
	weight := func(dial int) float64 { return detmath.Exp(x[dial]) }
	weights := Weights{
		Energy:    weight(energyDial),
		Imbalance: weight(imbalanceDial),
		Risk:      weight(riskDial),
		Strain:    weight(strainDial),
		Detour:    weight(detourDial),
		Sway:      weight(swayDial),
	}
	return Tuning{Tail: l.Tail, Weights: weights, Ahead: x[aheadDial], Brisk: true}, WorthOf([WorthSize]float64(x[worthDials:]))
}

// A Place is where one of a lesson's shards has come to. Its zero value is that before the first trial.
type Place struct {
	Slot  int
	State *State
}

// Try plays the trial of a round and a shard, and moves the shard's place on. So a trial starts
// from a state that the dials themselves have led to.
func (l *Lesson) Try(x []float64, place *Place, round, shard int) *evolution.Trial {
	m := l.model()
	first := firstTypical(l.Traffic)
	if place.State == nil {
		*place = Place{Slot: first + shard*(l.Traffic.Slots()-first)/evolution.Shards, State: m.NewState(m.Start())}
	}
	from := *place
	_, end := l.Traffic.Stretch(from.Slot)
	end = min(end, from.Slot+l.TrialSlots)
	slots := end - from.Slot
	play := func(x []float64, _ random.Source) evolution.Outcome {
		tuning, worth := l.Dials(x)
		plan := m.foreseeing(&l.Outlook, func(slot int) demand { return l.demands[slot] }, &tuning, &worth)
		s := from.State.Clone()
		var mean Score
		for slot := from.Slot; slot < end; slot++ {
			s.Debt = min(s.Debt, 1) // or the dials would lean on a caution that a deployment gains only by missing its limit
			m.Decide(plan, slot, s)
			mean.Add(m.Settle(s, l.Traffic.Row(slot), m.Failures.At(slot)), 1/float64(slots))
		}
		*place = Place{Slot: end, State: s}
		cost := mean.Cost - mean.Violated + float64(detmath.Exp(x[priceDial])*mean.Exposed)
		return evolution.Outcome{Score: -cost * float64(slots), Steps: slots, Figures: []float64{mean.Cost, mean.Violated}}
	}
	trial := l.Evolution.Try(play, x, round, shard)
	if end == l.Traffic.Slots() {
		*place = Place{Slot: first, State: m.NewState(m.Start())}
	}
	return trial
}

// Reprice follows each of the strategy's updates. It raises the price of violations after a round with more than is aimed
// at, lowers it after one with fewer, and returns it. It also draws the worth towards 0, so that what only luck has taught fades.
func (l *Lesson) Reprice(x []float64, round int, trials []*evolution.Trial) float64 {
	const (
		aim   = 0.8 // of the limit, which is just under what the feedback allows
		speed = 3
		decay = 3
		most  = 3 // of the price's logarithm
	)
	var violated float64
	for _, trial := range trials {
		violated += (trial.Plus.Figures[violatedFigure] + trial.Minus.Figures[violatedFigure]) / float64(2*len(trials))
	}
	rounds := float64(max(l.Evolution.Rounds(), 16))
	excess := min(violated/float64(aim*l.Problem.MaxViolated)-1, 3)
	x[priceDial] = min(max(x[priceDial]+speed*excess/rounds, 0), most)
	for dial := worthDials; dial < dials; dial++ {
		x[dial] -= float64(x[dial] * decay * (1 - float64(round)/rounds) / rounds)
	}
	return detmath.Exp(x[priceDial])
}

// leadSlots is how many slots later a typical move takes effect. Some moves wait for a node to wake.
func (m *Model) leadSlots(t Traffic) int {
	if m.Timing == (Timing{}) {
		return 0
	}
	seconds := float64(m.Timing.WakeS / 2)
	mbps := make([]float64, t.Chains)
	for i, x := range t.Mbps {
		mbps[i%t.Chains] += x / float64(t.Slots())
	}
	for i := range m.vnfs {
		v := &m.vnfs[i]
		seconds += m.Timing.copyS(&v.VNF, mbps[v.chain]) / float64(len(m.vnfs))
	}
	return int(min(seconds/m.Timing.SlotS+0.5, float64(t.Slots())))
}
