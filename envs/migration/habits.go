package migration

import (
	"math"

	"github.com/troupe/troupe/internal/numeric/detmath"
)

// Habits are what a controller remembers of each chain's forecasts. Hosts are kept for many slots, so what
// suits them is how a chain usually behaves, as well as what it will do next.
type Habits struct {
	Chains []Habit
}

// A Habit is one chain's, in Mbit/s.
type Habit struct {
	Slots         int     // that it has seen
	Recent, Usual float64 // running means of its median, over an hour and over six at five minutes a slot
	Surge         float64 // the mean square of how far its median has stood over Recent
	Spread        float64 // the running mean of its spread
}

func (h *Habits) add(median, spread []float64) {
	const recentSlots, usualSlots, surgeSlots = 8, 72, 576
	if len(h.Chains) != len(median) {
		*h = Habits{Chains: make([]Habit, len(median))}
	}
	for c := range h.Chains {
		habit := &h.Chains[c]
		habit.Slots++
		rate := func(slots int) float64 { return 1 / float64(min(habit.Slots, slots)) }
		over := max(median[c]-habit.Recent, 0)
		if habit.Slots == 1 {
			over = spread[c]
		}
		habit.Surge = detmath.Lerp(habit.Surge, float64(over*over), rate(surgeSlots))
		habit.Recent = detmath.Lerp(habit.Recent, median[c], rate(recentSlots))
		habit.Usual = detmath.Lerp(habit.Usual, median[c], rate(usualSlots))
		habit.Spread = detmath.Lerp(habit.Spread, spread[c], rate(usualSlots))
	}
}

// The weights by which a Worth turns the next slot's forecast into the load that hosts should suit.
const (
	towardsRecent = iota // of a chain's median
	towardsUsual
	fromPeak // the same as towardsRecent, for a median above it
	recentTrend
	usualTrend
	comingTrend
	spreadToSurge
	spreadToUsual
	spreadToSize
	spreadLevel
	loadFeatures
)

// reshape changes the projection's traffic from the forecast to what the worth expects of the slots to come.
func (m *menu) reshape(h *Habits) {
	w := &m.worth.Load
	lean := 1 + float64(w[recentTrend]*m.trends[0]) + float64(w[usualTrend]*m.trends[1]) + float64(w[comingTrend]*m.trends[2])
	level := detmath.Exp(w[spreadLevel])
	spreads := 0.0
	surges := slack
	sizes := slack
	for _, habit := range h.Chains {
		spreads += habit.Spread
		surges += math.Sqrt(habit.Surge)
		sizes += habit.Usual
	}
	for c, habit := range h.Chains {
		if m.Chains[c].suspended {
			continue
		}
		median := m.median[c]
		median += float64(w[towardsRecent]*(habit.Recent-median)) + float64(w[towardsUsual]*(habit.Usual-median)) + float64(w[fromPeak]*min(habit.Recent-median, 0))
		m.median[c] = max(lean*median, 0)
		spread := m.spread[c]
		blend := float64(w[spreadToSurge]*(math.Sqrt(habit.Surge)*spreads/surges-spread)) + float64(w[spreadToUsual]*(habit.Spread-spread)) +
			float64(w[spreadToSize]*(habit.Usual*spreads/sizes-spread))
		m.spread[c] = level * max(spread+blend, spread/4)
	}
}
