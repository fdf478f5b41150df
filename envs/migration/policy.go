package migration

import (
	"math"

	"github.com/troupe/troupe/envs"
)

// The features of a change. Each is scaled to about ±1, and their order is that of stored policies.
const (
	changeMerit = iota // falls with the cost, and is added to the score, so an untrained policy is a noisy Search
	isStop
	isSleep
	isWake
	isReplace
	changeCost
	costOverCheapest
	addedEnergy
	addedImbalance
	addedRisk
	addedStrain
	addedDetour
	addedSway
	costOfMoves
	addedUtilisation
	leastHeadroom
	addedLinkShare // of the busiest link
	changeFeatures
)

// The features of the slot, which follow those of each change.
const (
	meanCPU = iota
	slotRisk
	slotStrain
	cpuDeviation
	memoryDeviation
	slotDetour
	slotSway
	overRecentDemand
	overUsualDemand
	demandToCome
	hasChanged
	busiestLink
	slotFeatures
)

// Shape is that of the Simulator. An action is a change on the menu, and is
// described by its effects and by the state of the slot, in units that do not
// depend on the size of the network.
var Shape = envs.Shape{
	Observations: menuSize*(changeFeatures+slotFeatures) + criticFeatures, Hints: criticFeatures,
	Actions: menuSize, Masked: true, Described: true,
}

// Learned lets a trained policy choose from the menu.
func (m *Model) Learned(o *Outlook, tuning *Tuning, choose func(observation []float32, allowed []bool) int) Planner {
	observation := make([]float32, Shape.Observations)
	allowed := make([]bool, Shape.Actions)
	demandAt := m.demandOf(o)
	return newMenu(m, tuning).planner(o, func(menu *menu) int {
		menu.describe(observation, allowed, demandAt(menu.slot))
		return choose(observation, allowed)
	})
}

func (m *Model) cpuNeeded(mbps []float64) (sum float64) {
	for _, v := range m.vnfs {
		sum += float64(v.CPUPerMbps * mbps[v.chain])
	}
	return sum
}

// unit is a cost of the size that one move can change: a twentieth of a node's peak power.
func (m *Model) unit() float64 { return 0.05 / float64(len(m.servers)) }

// squash keeps small values apart and large ones in range.
func squash(x float64) float64 { return x / math.Sqrt(math.Sqrt(1+float64(x*x))) }

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// put stores features, and returns the room that is left.
func put(dst []float32, features ...float64) []float32 {
	for i, x := range features {
		dst[i] = float32(squash(x))
	}
	return dst[len(features):]
}

// describe fills in what a policy sees.
func (m *menu) describe(observation []float32, allowed []bool, d demand) {
	const width = changeFeatures + slotFeatures
	clear(observation)
	clear(allowed)
	m.summarise(observation[changeFeatures:], d)
	per := 1 / m.unit()
	now := m.changes[0].after
	least := m.changes[cheapest(m)].cost
	for i, c := range m.changes {
		e := c.effect
		row := observation[i*width:]
		cost := float64(c.cost * (2 * per))
		features := [changeFeatures]float64{
			isStop:           flag(c.kind == stop),
			isSleep:          flag(c.kind == sleep),
			isWake:           flag(c.kind == wake),
			isReplace:        flag(c.kind == replace),
			changeCost:       cost + cost,
			costOverCheapest: (c.cost - least) * (2 * per),
			addedEnergy:      e.energy * per,
			addedImbalance:   e.imbalance * (2 * per),
			addedRisk:        e.risk * per,
			addedStrain:      e.strain * per / 2,
			addedDetour:      e.detour * per / 2,
			addedSway:        e.sway * per * 20,
			costOfMoves:      e.once * per / 4,
			addedUtilisation: (c.after.utilisation - now.utilisation) * m.cpu.count,
			leastHeadroom:    (c.after.tightest - 3) / 4,
			addedLinkShare:   (c.after.busiest - now.busiest) * 20,
		}
		allowed[i] = true
		row[changeMerit] = float32(-4 * squash(cost))
		put(row[isStop:], features[isStop:]...)
		copy(row[changeFeatures:], observation[changeFeatures:width])
	}
}

// summarise stores the slot's features, and returns the room that is left.
func (m *menu) summarise(dst []float32, d demand) []float32 {
	features := [slotFeatures]float64{
		meanCPU:          (m.cpu.mean() - 0.85) * 15,
		slotRisk:         m.now.risk * 100,
		slotStrain:       m.now.strain * 20,
		cpuDeviation:     m.cpu.deviation() * 20,
		memoryDeviation:  m.memory.deviation() * 20,
		slotDetour:       (m.now.detour - 0.6) * 5,
		slotSway:         m.now.sway * 30 * float64(len(m.servers)) / m.cpu.count,
		overRecentDemand: d.recent * 40,
		overUsualDemand:  d.usual * 15,
		demandToCome:     d.later * 30,
		hasChanged:       flag(m.taken > 0),
		busiestLink:      (m.changes[0].after.busiest - 0.7) * 5,
	}
	return put(dst, features[:]...)
}
