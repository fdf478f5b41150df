package migration

import (
	"iter"
	"slices"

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
func (t Traffic) Believed() Traffic { return t.replaced(suspect.History.Rows) }

func (t Traffic) replaced(suspects func(suspect.History) []int) Traffic {
	result := NewTraffic(t.Slots(), t.Chains)
	result.Starts = t.Starts
	for c := range t.Chains {
		column := t.Column(c)
		for slot, mbps := range suspect.Replaced(column, suspects(suspect.Review(column))) {
			result.Row(slot)[c] = max(mbps, 0)
		}
	}
	return result
}

// MeasuredPersistence is Persistence on measured traffic. Each slot's outlook does
// without the figures that were suspect just before it.
func MeasuredPersistence(t Traffic, older float64) Outlook {
	return ByStretch(t, func(part Traffic, _ int) Outlook { return measuredPersistence(part, older) })
}

func measuredPersistence(t Traffic, older float64) Outlook {
	o := Outlook{Median: NewTraffic(t.Slots(), t.Chains), Spread: NewTraffic(t.Slots(), t.Chains)}
	for c := range t.Chains {
		column := t.Column(c)
		for _, era := range suspect.Review(column).Eras {
			known := suspect.Replaced(column[:min(era.To+1, len(column))], era.Rows)
			own := Persistence(Traffic{Chains: 1, Mbps: known}, older)
			for slot := era.From + 1; slot < len(known); slot++ {
				o.Median.Row(slot)[c] = max(own.Median.Mbps[slot], 0)
				o.Spread.Row(slot)[c] = max(own.Spread.Mbps[slot], 0)
			}
		}
	}
	o.Later = o.Median
	return o
}

// PlayMeasured is Play on measured traffic, with scores for what is Believed. The planner
// is told of violations as they seemed at the time, so that no later slot sways it.
func (m *Model) PlayMeasured(plan Planner, measured Traffic, from int) iter.Seq2[[]int, Score] {
	believed := measured.Believed()
	seemed := measured.replaced(func(h suspect.History) []int { return h.OnArrival })
	return func(yield func([]int, Score) bool) {
		s := m.NewState(m.Start())
		for slot := from; slot < measured.Slots(); slot++ {
			m.Decide(plan, slot, s)
			down := m.Failures.At(slot)
			var score Score
			if slices.Equal(seemed.Row(slot), believed.Row(slot)) {
				score = m.Settle(s, seemed.Row(slot), down)
			} else {
				score = m.Settle(s.Clone(), believed.Row(slot), down)
				m.Settle(s, seemed.Row(slot), down)
			}
			if !yield(s.Hosts, score) {
				return
			}
		}
	}
}
