package placement

import (
	"errors"
	"math"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A request that is taken for shut in must have no placement among all the hosts, and for the same reason.
func TestShutInAgreesWithTheWholeSearch(t *testing.T) {
	reasons := map[error]int{}
	for seed := range 600 {
		rng := random.New(1, "shut in", seed)
		m := tight(&rng, 90)
		free := m.Whole()
		for link := range free.Mbps {
			free.Mbps[link] *= rng.Uniform(0, 0.8)
		}
		c := m.Case(m.Invent(UsualScale, 2, 5, rng).Draw(m, &rng), free)
		if c.Hopeless() != nil {
			continue
		}
		reason := c.shutIn()
		reasons[reason]++
		if reason == nil {
			continue
		}
		whole := &exact{Case: m.Case(&c.Request, free), effort: math.MaxInt32, record: math.Inf(1)}
		whole.prepare()
		want := errNoLink // since some two hosts have the CPU
		if !math.IsInf(whole.relax(), 1) {
			want = errNoRoom
			whole.left.set(free)
			whole.branch(0, len(whole.pool), 0, 0)
		}
		if whole.best != nil || !errors.Is(reason, want) {
			t.Fatalf("case %d is shut in since %q, but the whole search gives %v, or %q", seed, reason, whole.best, want)
		}
	}
	if reasons[nil] < 10 || reasons[errNoLink] < 10 || reasons[errNoRoom] < 3 {
		t.Errorf("the cases are lopsided: %v", reasons)
	}
}
