package migration

import "slices"

// The features of a change, in the units of the cost. Their order is that of stored policies.
const (
	sleepAlone = iota
	sleepRecentTrend
	sleepUsualTrend
	sleepComingTrend
	sleepRisk
	sleepStrain
	wakeAlone
	wakeRecentTrend
	wakeUsualTrend
	wakeComingTrend
	wakeRisk
	wakeStrain
	replaceAlone
	settledEnergy // once the load has been spread evenly
	settledRisk
	passingImbalance // which later shifts will undo
	shiftMoves
	lateRelief  // the risk and strain that a shift takes away, times the slots until it does
	interimRisk // of nodes that take VNFs before their own have left
	worthFeatures
)

// A Worth is what has been learnt of the slots after the next. Its zero value adds nothing to a search.
type Worth struct {
	Changes [worthFeatures]float64 // what each feature of a change adds to its cost
	Load    [loadFeatures]float64  // see reshape
}

// WorthSize is how many weights a Worth has.
const WorthSize = worthFeatures + loadFeatures

// worthSpreads are how far a trial moves each weight.
var worthSpreads = Worth{
	Changes: [...]float64{
		sleepAlone: 0.3, sleepRecentTrend: 0.2, sleepUsualTrend: 0.3, sleepComingTrend: 0.3, sleepRisk: 0.4, sleepStrain: 0.12,
		wakeAlone: 0.3, wakeRecentTrend: 0.2, wakeUsualTrend: 0.3, wakeComingTrend: 0.3, wakeRisk: 0.4, wakeStrain: 0.12,
		replaceAlone: 0.3, settledEnergy: 0.3, settledRisk: 0.5, passingImbalance: 1, shiftMoves: 0.2, lateRelief: 0.08, interimRisk: 0.25,
	},
	Load: [...]float64{
		towardsRecent: 0.12, towardsUsual: 0.05, fromPeak: 0.15, recentTrend: 0.005, usualTrend: 0.007, comingTrend: 0.005,
		spreadToSurge: 0.25, spreadToUsual: 0.3, spreadToSize: 0.12, spreadLevel: 0.08,
	},
}

// Vector returns the weights, those of Changes first.
func (w *Worth) Vector() []float64 { return slices.Concat(w.Changes[:], w.Load[:]) }

// WorthOf undoes Vector.
func WorthOf(vector [WorthSize]float64) Worth {
	return Worth{Changes: [worthFeatures]float64(vector[:]), Load: [loadFeatures]float64(vector[worthFeatures:])}
}

// trends are how demand has moved over the last slots and the last hours, and where it is heading. Each is scaled to about ±1.
func (d demand) trends() [3]float64 {
	return [...]float64{squash(d.recent * 40), squash(d.usual * 15), squash(d.later * 30)}
}

// Foreseeing is Search with a learned worth: it also counts what a change will save or cost in later slots.
func (m *Model) Foreseeing(o *Outlook, tuning *Tuning, worth *Worth) Planner {
	return m.foreseeing(o, m.demandOf(o), tuning, worth)
}

func (m *Model) foreseeing(o *Outlook, demandAt func(slot int) demand, tuning *Tuning, worth *Worth) Planner {
	menu := newMenu(m, tuning)
	menu.worth = worth
	plan := menu.planner(o, cheapest)
	return func(slot int, s *State) {
		menu.trends = demandAt(slot).trends()
		s.Habits.add(o.Median.Row(slot), o.Spread.Row(slot))
		plan(slot, s)
	}
}

// cost is that of a change under the menu's weights and its worth. Its moves, if it has any, are in the projection.
func (m *menu) cost(c *change) float64 {
	cost := m.weights.of(c.effect)
	if m.worth == nil {
		return cost
	}
	for i, x := range m.features(c) {
		cost += float64(m.worth.Changes[i] * x)
	}
	return cost
}

func (m *menu) features(c *change) (f [worthFeatures]float64) {
	node := 0.5 * m.perServer // about what one costs while it idles
	common := []float64{node, node * m.trends[0], node * m.trends[1], node * m.trends[2], c.effect.risk, c.effect.strain}
	switch c.kind {
	case sleep:
		copy(f[sleepAlone:], common)
	case wake:
		copy(f[wakeAlone:], common)
	case replace:
		f[replaceAlone] = node
	}
	if c.kind == shift {
		f[shiftMoves] = float64(len(c.moves)) * m.perMove
	} else {
		f[settledEnergy] = m.settled.energy
		f[settledRisk] = m.settled.risk
		f[passingImbalance] = c.effect.imbalance
	}
	if m.Timing == (Timing{}) {
		return f
	}
	var longestS float64
	for i, made := range c.moves {
		v := &m.vnfs[made.vnf]
		longestS = max(longestS, m.Timing.copyS(&v.VNF, m.median[v.chain]))
		if !slices.ContainsFunc(c.moves[:i], func(earlier move) bool { return earlier.to == made.to }) {
			f[interimRisk] += m.interim(made.to, &m.nodes[made.to]) - m.interim(made.to, &m.saved.nodes[made.to])
		}
	}
	if c.kind == shift {
		f[lateRelief] = -m.stake(hazard{risk: c.effect.risk, strain: c.effect.strain}) * (min(longestS/m.Timing.SlotS, 4) - 1)
	}
	return f
}

// interim is what a node has at stake beyond its hazard, for as long as it still runs the VNFs that are leaving it.
func (m *menu) interim(n int, u *nodeUse) float64 {
	if m.leaving[n] <= slack {
		return 0
	}
	full := load{mean: u.cpu.mean + m.leaving[n], variance: u.cpu.variance}
	return m.stake(m.hazard(full, u.chains)) - m.stake(m.hazard(u.cpu, u.chains))
}
