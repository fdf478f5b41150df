package upf

import (
	"context"
	"math"
	"slices"
	"sync"
)

// A tunable is a family whose settings can be told apart.
type tunable interface {
	Family
	comparable
}

// reach is how many settings a search tries on each side of its best. So it goes on past one that gains nothing, but not past two.
const reach = 2

// together runs some searches at once. They spend their time waiting for plays.
func together(searches ...func()) {
	var running sync.WaitGroup
	for _, search := range searches {
		running.Go(search)
	}
	running.Wait()
}

// tune searches one axis at a time on a short trial, until none gains anything. The settings
// that the pool pays least for get their dial on the whole trial, whose Point it also returns.
func tune[F tunable](ctx context.Context, whole, short Trial, family F, axes ...func(F) []F) (best Best[F], paid Point) {
	s := whole.Settings
	search := &search[F]{trial: short, points: map[F]Point{}}
	search.meet(ctx, 0, family)
	improve := search.descend
	point := func(f F) Point { return search.points[f] }
	racing := newRace(short, family, point(family))
	if racing != nil {
		improve = racing.improve
		point = func(f F) Point { return racing.point(ctx, f) }
	}

	first := s.Measure()
	var setting sync.WaitGroup // the dial, while the search by the other measure goes on
	for _, m := range []Measure{first, WithBooting - first} {
		for settled, turn := 0, 0; settled < len(axes) && ctx.Err() == nil; turn++ {
			next := improve(ctx, axes[turn%len(axes)](family), family, m)
			if next != family {
				settled = 0
			}
			settled++
			family = next
			if turn < len(axes) && whole.Stepped != nil {
				whole.Stepped()
			}
		}
		if m != first && family == best[first].Family {
			best[m] = best[first]
			break
		}
		found := family
		rough := point(found)
		best[m] = Tuned[F]{Family: found, Dial: rough.Dial}
		switch {
		case m != first:
		case racing != nil:
			setting.Go(func() { paid = whole.refine(ctx, found, rough, s.goal(toSet)) })
		default:
			setting.Go(func() { paid = whole.Meet(ctx, found, rough.Dial, s.goal(toSet)) })
		}
	}
	setting.Wait()
	for m := range best {
		if best[m].Family == best[first].Family {
			best[m].Dial = paid.Dial
		}
	}
	return best, paid
}

// A search gives each setting that it tries all of a trial.
type search[F tunable] struct {
	trial  Trial
	points map[F]Point
}

// meet finds the points of those settings that have none yet, all at once.
func (s *search[F]) meet(ctx context.Context, guess float64, settings ...F) {
	found := make([]Point, len(settings))
	var meetings []func()
	for i, f := range settings {
		var known bool
		found[i], known = s.points[f]
		if !known {
			meetings = append(meetings, func() { found[i] = s.trial.Meet(ctx, f, guess, s.trial.Settings.goal(toRank)) })
		}
	}
	together(meetings...)
	for i, f := range settings {
		s.points[f] = found[i]
	}
}

// descend returns the cheapest of some variants that it finds by going both ways from one of them.
func (s *search[F]) descend(ctx context.Context, variants []F, from F, m Measure) F {
	guess := s.points[from].Dial
	at := slices.Index(variants, from)
	below := slices.Clone(variants[:max(at, 0)])
	slices.Reverse(below)
	s.meet(ctx, guess, around(variants, from)...)

	best := from
	least := s.points[from].cost(m)
	for _, way := range [][]F{variants[at+1:], below} {
		for i, failed := 0, 0; i < len(way) && failed < reach; i++ {
			s.meet(ctx, guess, way[i:min(i+reach-failed, len(way))]...)
			if cost := s.points[way[i]].cost(m); cost < least {
				best = way[i]
				least = cost
				failed = 0
			} else if !math.IsInf(least, 1) {
				failed++
			}
		}
	}
	return best
}

// around returns the variants within reach of one, which need not be among them.
func around[F comparable](variants []F, centre F) []F {
	at := slices.Index(variants, centre)
	return slices.Concat(variants[max(at-reach, 0):max(at, 0)], variants[at+1:min(at+1+reach, len(variants))])
}
