package upf

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/troupe/troupe/internal/calls"
)

const (
	firstLap   = 8 // plays
	mostPlays  = 32
	nearEnough = 0.06 // in ln blocking, to the reference's

	// A challenger must save this share of the pods, so that a tie ends a race soon.
	worthChanging = 2e-4
)

// A race is a search that drops a setting once a part of the trial shows it to be clearly behind. A
// setting's cost in a play is its pods at the blocking of a reference, which is the first setting at the aim.
type race[F tunable] struct {
	trial     Trial
	order     []int     // of the plays, such that each lap's are spread over the traffic
	reference []Outcome // in that order
	leader    Point     // from which a new setting's dial is sought
	entrants  map[F]*entrant
	led       [2]map[F]bool // by Measure: the settings that have been the best, to which the search does not return
}

// An entrant is a setting's plays so far.
type entrant struct {
	point Point        // on the first lap
	costs [2][]float64 // by Measure, in the race's order
}

// newRace returns nil unless a few of the trial's plays can stand for the rest. They cannot if blocking
// is rare or comes in a few bursts, or if there is an hourly budget.
func newRace[F tunable](t Trial, first F, at Point) *race[F] {
	const leastBlocked, mostTimesTheMean = 1e4, 4
	blocked := Total(at.outcomes).Blocked
	bursts := func(o Outcome) bool { return o.Blocked > mostTimesTheMean*blocked/float64(t.Plays) }
	if t.Plays < 3*firstLap || t.Settings.HourlyBlocking > 0 || t.Settings.Large(t.Traffic) ||
		!at.Reached || !hasRoom(at.Dial) || blocked < leastBlocked || slices.ContainsFunc(at.outcomes, bursts) {
		return nil
	}
	r := &race[F]{trial: t, order: t.Numbers(), led: [2]map[F]bool{{}, {}}}
	// Multiples of the golden ratio leave no large gap, however few are taken.
	turn := func(play int) float64 { return math.Mod(float64(play)*math.Phi, 1) }
	ranks := t.Numbers()
	slices.SortFunc(ranks, func(a, b int) int { return cmp.Compare(turn(a), turn(b)) })
	for play, place := range ranks {
		r.order[place] = play
	}
	for _, play := range r.order {
		r.reference = append(r.reference, at.outcomes[play])
	}
	r.entrants = map[F]*entrant{first: {point: at, costs: at.convert(r.reference, r.reference).Pods}}
	return r
}

// improve races the best of some variants against those around it, until it wins.
func (r *race[F]) improve(ctx context.Context, variants []F, best F, m Measure) F {
	for ctx.Err() == nil {
		r.led[m][best] = true
		r.leader = r.entrants[best].point
		field := append([]F{best}, slices.DeleteFunc(around(variants, best), func(f F) bool { return r.led[m][f] })...)
		race := calls.Race{Candidates: len(field), Samples: min(len(r.order), mostPlays), First: firstLap}
		standings, _ := race.Run(func(heats []calls.Heat) ([]float64, error) { return r.lap(ctx, field, heats, m), nil })
		if standings[0].Candidate == 0 {
			break
		}
		best = field[standings[0].Candidate]
	}
	return best
}

// lap returns the costs of some heats. The first of the field is the one to beat.
func (r *race[F]) lap(ctx context.Context, field []F, heats []calls.Heat, m Measure) (costs []float64) {
	until := heats[len(heats)-1].Sample + 1
	var plays []func()
	for _, h := range heats {
		f := field[h.Candidate]
		if r.entrants[f] == nil {
			r.entrants[f] = new(entrant)
		}
		if e := r.entrants[f]; h.Sample == until-1 {
			plays = append(plays, func() { r.extend(ctx, f, e, until) })
		}
	}
	together(plays...)
	for _, h := range heats {
		cost := r.entrants[field[h.Candidate]].costs[m][h.Sample]
		if h.Candidate > 0 {
			cost += float64(worthChanging * Total(r.reference).Count(m))
		}
		costs = append(costs, cost)
	}
	return costs
}

// extend plays an entrant up to some place in the order. Its first lap finds its dial.
func (r *race[F]) extend(ctx context.Context, family F, e *entrant, until int) {
	from := len(e.costs[Running])
	if from >= until {
		return
	}
	part := r.trial.only(r.order[from:until])
	reference := r.reference[from:until]
	var outcomes []Outcome
	if from == 0 {
		guess := r.leader
		guess.excess = -nearEnough
		e.point = part.refine(ctx, family, guess, Goal{Blocking: (1 + nearEnough) * Total(reference).Blocking(), Tolerance: 2 * nearEnough})
		outcomes = e.point.outcomes
	} else {
		outcomes = part.Try(ctx, family, e.point.Dial)
	}
	for m, pods := range e.point.convert(outcomes, reference).Pods {
		if !hasRoom(e.point.Dial) {
			pods = slices.Repeat([]float64{math.Inf(1)}, len(pods))
		}
		e.costs[m] = append(e.costs[m], pods...)
	}
}

// point returns where a setting that has raced meets the aim, on the whole of the trial.
func (r *race[F]) point(ctx context.Context, family F) Point {
	return r.trial.Meet(ctx, family, r.entrants[family].point.Dial, r.trial.Settings.goal(toRank))
}
