package migration

// Agent is Learned without its feedback on violations, which the Simulator lacks too.
// So a chooser is shown just what it would be there, but for the hints.
func (m *Model) Agent(o *Outlook, tuning *Tuning, choose func(observation []float32, allowed []bool) int) Planner {
	observation := make([]float32, Shape.Observations)
	allowed := make([]bool, Shape.Actions)
	demandAt := m.demandOf(o)
	changes := newMenu(m, tuning)
	return func(slot int, s *State) {
		changes.plan(o, slot, s, func(*menu) int {
			changes.describe(observation, allowed, demandAt(slot))
			return choose(observation, allowed)
		})
	}
}
