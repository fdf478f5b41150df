package migration

import "github.com/troupe/troupe/envs"

// A Simulator lets a policy take changes from the menu. Time passes only when the
// change is stop.
type Simulator struct {
	Replay
	Tuning Tuning `msgpack:"Judgement"`
}

// Shape implements envs.Simulator.
func (s *Simulator) Shape() envs.Shape { return Shape }

// New implements envs.Simulator.
func (s *Simulator) New() envs.Env {
	m := newMenu(s.model(), &s.Tuning)
	return &env{menu: m, borne: s.Tuning.Borne, player: player{Replay: &s.Replay, open: m.open, take: m.retake}}
}

// retake is take for a choice in a snapshot. A run of the first release is resumed with a search that has
// been tuned afresh, whose menu may be shorter than the one that the choice was made from.
func (m *menu) retake(i int) {
	if i < len(m.changes) {
		m.take(i)
	}
}

type env struct {
	menu  *menu
	borne float64
	player
}

// Reset lets Search tidy the starting hosts, which can be so wasteful that the
// critic would otherwise learn of little else.
func (e *env) Reset(seed uint64) {
	e.player.Reset(seed)
	e.catchUp()
	e.menu.settle(cheapest)
	e.Before = convert[int32](e.menu.hosts)
	e.current = false
}

// The features that only the critic sees, beside the slot's, the best change of each kind and the demand to come.
const (
	excessEnergy = iota // over the floor
	excessCost
	smallExcessEnergy
	largeRisk
	demandOverCapacity
	shareAwake
	cheapestChange
	changesTaken
	costFeatures
)

// slotsAhead are those whose demand the critic sees.
var slotsAhead = [...]int{1, 2, 3, 5, 8, 12}

const criticFeatures = slotFeatures + int(kinds-1) + costFeatures + len(slotsAhead)

// Observe shows the critic the state of the slot, the best of each kind of change, and the demand to come.
func (e *env) Observe(observation []float32, allowed []bool) {
	e.catchUp()
	m := e.menu
	now := e.demands[e.Slot]
	m.describe(observation, allowed, now)
	per := 1 / m.unit()
	best := [kinds]float64{0, 4, 4, 4, 4}
	for _, c := range m.changes {
		best[c.kind] = min(best[c.kind], c.cost*per)
	}
	hints := put(m.summarise(observation[Shape.Seen():], now), best[1:]...)
	excess := m.now.energy - e.floor()
	features := [costFeatures]float64{
		excessEnergy:       excess * 20,
		excessCost:         (excess + m.now.imbalance + m.now.risk) * 20,
		smallExcessEnergy:  min(excess, 0.05) * 20,
		largeRisk:          m.now.risk * 5,
		demandOverCapacity: now.cpu * e.Scale / m.capacity().cpu,
		shareAwake:         m.cpu.count / float64(len(m.servers)),
		cheapestChange:     m.changes[cheapest(m)].cost * per / 10,
		changesTaken:       float64(m.taken) / 10,
	}
	hints = put(hints, features[:]...)
	_, gap := e.Traffic.Stretch(e.Slot)
	for i, ahead := range slotsAhead {
		hints[i] = float32(e.demands[min(e.Slot+ahead, gap-1)].cpu/(now.cpu+slack) - 1)
	}
}

// floor is the energy of the slot's demand on the most frugal nodes, well filled.
// No action changes it, so measuring rewards from it only removes noise.
func (e *env) floor() (energy float64) {
	const full = 0.85
	m := e.menu
	left := float64(e.demands[e.Slot].cpu * e.Scale)
	for _, n := range m.servers {
		node := &m.Nodes[n]
		share := min(left/(full*node.CPU), 1)
		energy += float64(share * node.watts(full) * m.perWatt)
		left -= float64(share * full * node.CPU)
	}
	return energy
}

// Step rewards the cost that the projection expects, since the true one is mostly luck.
// The luck goes into the budget instead, so that the multiplier follows true violations.
func (e *env) Step(action int) envs.Step {
	const surcharge = 0.4 // on violations, where the multiplier starts
	e.catchUp()
	m := e.menu
	per := 0.1 / e.menu.unit()
	if action != 0 {
		once := m.changes[action].effect.once
		m.take(action)
		e.Taken = append(e.Taken, action)
		return envs.Step{Reward: -once * per, Instant: true}
	}
	violated := float64(min(m.now.risk, 1) * e.borne)
	reward := per * (e.floor() - m.now.energy - m.now.imbalance - violated)
	score := e.advance(m.hosts)
	return envs.Step{
		Reward: reward,
		Cost:   per * surcharge * violated, Budget: per * surcharge * (m.aim() + violated - score.Violated),
		Truncated: e.ended(),
	}
}
