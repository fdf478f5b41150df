package migration

import (
	"context"
	"slices"

	"github.com/troupe/troupe/internal/numeric/parallel"
)

// usual is where the tuning of the weights starts.
var usual = []float64{3, 3, 2.5, 0.2, 0.1, 30}

func weights(x []float64) Weights {
	return Weights{
		Energy:    x[0],
		Imbalance: x[1],
		Risk:      x[2],
		Strain:    x[3],
		Detour:    x[4],
		Sway:      x[5],
	}
}

// UsualTuning measures an outlook's errors on training traffic, and leaves the weights where tuning starts.
func (m *Model) UsualTuning(ctx context.Context, t Traffic, o *Outlook) Tuning {
	tuning := Tuning{Tail: measureTail(t, *o), Weights: weights(usual)}
	tuning.Borne = m.borne(ctx, t, o, tuning)
	return tuning
}

// TuneSearch measures an outlook's errors on training traffic, and tunes Search there.
// Violations are rare, so a trial counts half of those that came and half of those
// to be expected, lest the weights be chosen for their luck.
func (m *Model) TuneSearch(ctx context.Context, t Traffic, o *Outlook) Tuning {
	tuning := m.UsualTuning(ctx, t, o)
	tuning.Weights = weights(tune(usual, []float64{1.8, 1.3}, func(x []float64) float64 {
		s, risk := m.searchTrial(ctx, t, o, Tuning{Tail: tuning.Tail, Weights: weights(x)})
		luck := (s.Violated - float64(tuning.Borne*risk)) / 2
		return m.demerit(Score{Cost: s.Cost - float64(luck), Violated: s.Violated - float64(luck)})
	}))
	tuning.Borne = m.borne(ctx, t, o, tuning)
	return tuning
}

func (m *Model) borne(ctx context.Context, t Traffic, o *Outlook, tuning Tuning) float64 {
	s, risk := m.searchTrial(ctx, t, o, tuning)
	doubt := 1 / float64(t.Slots()) // so that a few violations do not decide it
	return (s.Violated + doubt) / (risk + doubt)
}

// searchTrial is a trial of Search without its feedback, and the mean risk that it expected.
func (m *Model) searchTrial(ctx context.Context, t Traffic, o *Outlook, tuning Tuning) (Score, float64) {
	menu := newMenu(m, &tuning)
	var risk, slots float64
	s := m.trial(ctx, t, func(slot int, s *State) {
		menu.plan(o, slot, s, cheapest)
		risk += min(menu.now.risk, 1)
		slots++
	})
	return s, risk / max(slots, 1)
}

// TunePersistence returns the weight of the older slot that suits Search on training traffic.
func (m *Model) TunePersistence(ctx context.Context, t Traffic) float64 {
	return least([]float64{0, 0.15, 0.3, 0.5}, func(older float64) float64 {
		o := Persistence(t, older)
		s, _ := m.searchTrial(ctx, t, &o, Tuning{Tail: measureTail(t, o), Weights: weights(usual)})
		return m.demerit(s)
	})
}

// trial is a planner's mean score on the last of some traffic: all of it, at the paper's size.
func (m *Model) trial(ctx context.Context, t Traffic, plan Planner) (mean Score) {
	const work = 8e6 // a slot's grows with the VNFs and the nodes
	slots := min(max(work/(len(m.vnfs)*len(m.servers)), 100), 3000, t.Slots())
	for _, s := range m.Play(plan, t, t.Slots()-slots) {
		mean.Add(s, 1/float64(slots))
		if ctx.Err() != nil {
			break
		}
	}
	return mean
}

// demerit is the cost, with a surcharge for violating too many chains.
func (m *Model) demerit(s Score) float64 { return s.Cost + float64(2*max(s.Violated-m.aim(), 0)) }

func least[T any](choices []T, demerit func(T) float64) T {
	demerits := parallel.Map(choices, demerit)
	return choices[slices.Index(demerits, slices.Min(demerits))]
}

// tune is a pattern search for the dials of least demerit. It multiplies and
// divides each dial by each factor in turn, and goes round again if that helped.
func tune(dials, factors []float64, demerit func(dials []float64) float64) []float64 {
	const mostPasses = 2
	lowest := demerit(dials)
	for _, factor := range factors {
		improved := true
		for pass := 0; improved && pass < mostPasses; pass++ {
			improved = false
			for i := range dials {
				pair := [][]float64{slices.Clone(dials), slices.Clone(dials)}
				pair[0][i] *= factor
				pair[1][i] /= factor
				for j, x := range parallel.Map(pair, demerit) {
					if x < lowest {
						dials = pair[j]
						lowest = x
						improved = true
					}
				}
			}
		}
	}
	return dials
}
