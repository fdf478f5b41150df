package migration

import "fmt"

// settle takes the changes that choose picks, until it picks stop.
func (m *menu) settle(choose func(*menu) int) {
	for i := choose(m); i != 0; i = choose(m) {
		m.take(i)
	}
}

// plan settles each district in turn.
func (m *menu) plan(o *Outlook, slot int, s *State, choose func(*menu) int) {
	m.open(o, slot, 1, s)
	m.settle(choose)
	for m.nextDistrict() {
		m.settle(choose)
	}
	copy(s.Hosts, m.hosts)
}

// planner holds the limit on violations by feedback: while more chains have been
// violated than it allows, overloads are taken to be likelier.
func (m *menu) planner(o *Outlook, choose func(*menu) int) Planner {
	const gain, steepening = 0.8, 0.4
	return func(slot int, s *State) {
		m.owe(s)
		debt := max(s.Debt, 0)
		m.caution = 1 + float64(gain*debt)
		if m.brisk { // stored tunings keep the feedback that they had, which is too gentle for slow moves
			m.caution += float64(steepening * debt * debt)
		}
		m.plan(o, slot, s, choose)
	}
}

// owe adds the last slot's violations to the debt.
func (m *Model) owe(s *State) {
	const allowed, mostCredit, mostDebt = 0.85, 4, 6 // the last two in slots with every chain violated
	s.Debt = min(max(s.Debt+s.Violated-float64(allowed*m.MaxViolated), -mostCredit), mostDebt)
}

// Search is local search: it takes the best change on the menu while one pays.
func (m *Model) Search(o *Outlook, tuning *Tuning) Planner {
	return newMenu(m, tuning).planner(o, cheapest)
}

func cheapest(m *menu) int {
	if len(m.changes) > 1 && m.changes[1].cost < -slack {
		return 1
	}
	return 0
}

func (t *Tuning) String() string { return t.Weights.String() + aheadText(t.Ahead) }

func aheadText(ahead float64) string {
	if ahead == 0 {
		return ""
	}
	return fmt.Sprintf(", ahead %.2f", ahead)
}

func (w Weights) String() string {
	return fmt.Sprintf("energy ×%.2g, imbalance ×%.2g, risk ×%.2g, strain ×%.2g, detour ×%.2g, sway ×%.3g", w.Energy, w.Imbalance, w.Risk, w.Strain, w.Detour, w.Sway)
}
