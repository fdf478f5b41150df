package upf

import (
	"math"
	"math/bits"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

func TestEveryOrderOfEventsIsAsLikely(t *testing.T) {
	const length, draws = 7, 70_000
	for ones, orders := range []float64{1: 7, 2: 21, 3: 35, 4: 35, 5: 21, 6: 7, 7: 1} {
		if ones == 0 {
			continue
		}
		counts := map[uint64]float64{}
		for i := range draws {
			counts[shuffled(nil, random.New(1, "order", i), length, ones)[0]]++
		}
		for order, count := range counts {
			if want := draws / orders; bits.OnesCount64(order) != ones || math.Abs(count-want) > 4*math.Sqrt(want) {
				t.Errorf("%07b came %v times, not about %v", order, count, want)
			}
		}
	}
}

func TestTheInnerLoopAgreesWithPlayingEachEvent(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		slots := rapid.IntRange(1, 40).Draw(t, "slots")
		free := rapid.IntRange(0, slots).Draw(t, "free")
		arrivals := rapid.IntRange(0, 200).Draw(t, "arrivals")
		ticks := rapid.IntRange(0, 200).Draw(t, "ticks")
		seed := rapid.Uint64().Draw(t, "seed")
		order := shuffled(nil, random.Source(seed), arrivals+ticks, ticks)
		gotFree, gotBlocked := interleave(order, seed, arrivals, free, slots)

		var blocked int
		draw := seed | 1
		for event := range arrivals + ticks {
			switch {
			case ticks > 0 && order[event/64]>>(event%64)&1 == 1:
				draw *= slotMultiplier
				if int(draw>>32*uint64(slots)>>32) >= free {
					free++
				}
			case free > 0:
				free--
			default:
				blocked++
			}
		}
		if gotFree != free || gotBlocked != blocked {
			t.Fatalf("got %d free and %d blocked, not %d and %d", gotFree, gotBlocked, free, blocked)
		}
	})
}
