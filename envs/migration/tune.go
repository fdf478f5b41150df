package migration

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/calls"
)

// usualWeights suit a search that is not tuned.
var usualWeights = Weights{Energy: 3, Imbalance: 3, Risk: 2.5, Strain: 0.2, Detour: 0.1, Sway: 30}

// UsualTuning measures an outlook's errors on training traffic, and leaves the weights untuned.
func (m *Model) UsualTuning(ctx context.Context, t Traffic, o *Outlook) Tuning {
	return m.ForPolicy(ctx, t, o, Tuning{Tail: measureTail(t, *o, m.leadSlots(t)), Weights: usualWeights})
}

// ForPolicy returns a tuning as a Simulator needs it: with the full menu, and with Borne measured on training traffic.
func (m *Model) ForPolicy(ctx context.Context, t Traffic, o *Outlook, tuning Tuning) Tuning {
	tuning.Brisk = false
	s, risk := m.searchTrial(ctx, t, o, tuning)
	doubt := 1 / float64(t.Slots()) // so that a few violations do not decide it
	tuning.Borne = (s.Violated + doubt) / (risk + doubt)
	return tuning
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

// trial is a planner's mean score on the last of some traffic: all that is typical, at the paper's size.
func (m *Model) trial(ctx context.Context, t Traffic, plan Planner) (mean Score) {
	const work = 8e6 // a slot's grows with the VNFs and the nodes
	slots := min(max(work/(len(m.vnfs)*len(m.servers)), 24), 3000, t.Slots()-firstTypical(t))
	for _, s := range m.Play(plan, t, t.Slots()-slots) {
		mean.Add(s, 1/float64(slots))
		if ctx.Err() != nil {
			break
		}
	}
	return mean
}

// A candidate is the settings of Thresholds, or else the weight of the older slot for a search on Persistence.
type candidate struct {
	Thresholds *Thresholds
	Older      float64
}

// trying gives a candidate's cost on training traffic, with a surcharge for violating too many chains.
var trying = &calls.Function[Replay, candidate, float64]{
	Name: "migration: try a baseline's settings",
	Do: func(ctx context.Context, r *Replay, c candidate) (float64, error) {
		m := r.model()
		var plan Planner
		if c.Thresholds != nil {
			plan = m.Thresholds(&r.Outlook, *c.Thresholds)
		} else {
			o := Persistence(r.Traffic, c.Older)
			lesson := m.NewLesson(r.Traffic, &o, 1, 0)
			tuning, _ := lesson.Dials(lesson.Evolution.Start)
			plan = m.Search(&o, &tuning)
		}
		s := m.trial(ctx, r.Traffic, plan)
		return s.Cost + float64(2*max(s.Violated-m.aim(), 0)), nil
	},
	Check: func(_ *Replay, _ candidate, demerit float64) error {
		if !(math.Abs(demerit) < math.MaxFloat64) {
			return errors.New("a trial's cost is not finite")
		}
		return nil
	},
}

// Functions are the calls that tuning makes, for actors to serve.
var Functions = []calls.Service{trying}

// Rules are the baselines' settings that no Lesson tunes.
type Rules struct {
	Older      float64 // for Persistence
	Thresholds Thresholds
}

// TuneRules tunes them on training traffic, and on the forecaster's outlook of it.
func (m *Model) TuneRules(ctx context.Context, t Traffic, o *Outlook) (rules Rules, err error) {
	bound := trying.With(new(m.Replay(t, o)))
	err = calls.Each(2, func(i int) (err error) {
		if i == 0 {
			rules.Thresholds, err = tuneThresholds(ctx, bound, m.leadSlots(t) > 0)
			return err
		}
		candidates := []candidate{{Older: 0}, {Older: 0.15}, {Older: 0.3}, {Older: 0.5}}
		demerits, err := bound.Map(ctx, candidates)
		if err == nil {
			rules.Older = candidates[slices.Index(demerits, slices.Min(demerits))].Older
		}
		return err
	})
	return rules, err
}

func tuneThresholds(ctx context.Context, bound *calls.Bound[Replay, candidate, float64], slowMoves bool) (Thresholds, error) {
	rule := func(x []float64) Thresholds {
		return Thresholds{Band: Band{Low: x[1] * min(x[0], 1), High: x[1]}, Fill: x[1] * min(x[2], 1), Ahead: x[3]}
	}
	demerits := func(xs [][]float64) ([]float64, error) {
		candidates := make([]candidate, len(xs))
		for i, x := range xs {
			candidates[i].Thresholds = new(rule(x))
		}
		return bound.Map(ctx, candidates)
	}
	highs := []float64{0.75, 0.84, 0.92}
	aheads := []float64{0}
	if slowMoves {
		highs = append(highs, 0.58, 0.66)
		aheads = append(aheads, 1)
	}
	var grid [][]float64 // the cost is too rugged for a search from one point
	for _, low := range []float64{0.4, 0.65, 0.9} {
		for _, high := range highs {
			for _, ahead := range aheads {
				grid = append(grid, []float64{low, high, 0.88, ahead}, []float64{low, high, 0.97, ahead})
			}
		}
	}
	x, err := tune(grid, []float64{1.08, 1.04, 1.02}, demerits)
	if err != nil {
		return Thresholds{}, err
	}
	return rule(x), nil
}

// tune is a pattern search for the dials of least demerit, from the best of a grid. It multiplies and
// divides each dial by each factor in turn, and goes round again if that helped.
func tune(grid [][]float64, factors []float64, demerits func(dials [][]float64) ([]float64, error)) (dials []float64, _ error) {
	const mostPasses = 2
	lowest := math.Inf(1)
	try := func(choices [][]float64) error {
		costs, err := demerits(choices)
		for i, cost := range costs {
			if cost < lowest {
				dials = choices[i]
				lowest = cost
			}
		}
		return err
	}
	if err := try(grid); err != nil {
		return nil, err
	}
	for _, factor := range factors {
		before := math.Inf(1)
		for pass := 0; lowest < before && pass < mostPasses; pass++ {
			before = lowest
			for i := range dials {
				if dials[i] == 0 {
					continue
				}
				pair := [][]float64{slices.Clone(dials), slices.Clone(dials)}
				pair[0][i] *= factor
				pair[1][i] /= factor
				if err := try(pair); err != nil {
					return nil, err
				}
			}
		}
	}
	return dials, nil
}
