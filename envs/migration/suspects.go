package migration

import (
	"github.com/troupe/troupe/internal/data/suspect"
)

// Column returns a copy of one chain's figures.
func (t Traffic) Column(chain int) []float64 {
	column := make([]float64, t.Slots())
	for slot := range column {
		column[slot] = t.Row(slot)[chain]
	}
	return column
}

// Believed returns measured traffic in which each suspect figure repeats the one before it.
// It judges in hindsight, so it suits training and scoring, but not planning.
func (t Traffic) Believed() Traffic {
	result := NewTraffic(t.Slots(), t.Chains)
	result.Starts = t.Starts
	for c := range t.Chains {
		column := t.Column(c)
		for slot, mbps := range suspect.Replaced(column, suspect.Rows(column)) {
			result.Row(slot)[c] = max(mbps, 0)
		}
	}
	return result
}
