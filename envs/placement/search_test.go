package placement

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
)

// The moves' delays are worked out from differences, so a slip would leave a gain untaken.
func TestNoSingleMoveImprovesOnPolish(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		rng := random.Source(rapid.Uint64().Draw(t, "seed"))
		m := tight(&rng, 10)
		c := m.Case(&m.Invent(Scale{CPU: 4, Mbps: 50}, 2, 8, rng)[0], m.Whole())
		start, err := c.Place(FirstFit)
		if err != nil {
			return
		}
		hosts := c.Polish(start)
		ms := c.Delay(&c.Request, hosts)
		if !c.Fits(hosts) || ms > c.Delay(&c.Request, start) {
			t.Fatalf("it made %v of %v", hosts, start)
		}
		try := func(other []int) {
			if c.Fits(other) && c.Delay(&c.Request, other) < ms-1e-6 {
				t.Fatalf("%v is better than %v", other, hosts)
			}
		}
		for i := range hosts {
			for host := range m.Nodes {
				try(slices.Replace(slices.Clone(hosts), i, i+1, host))
			}
			for j := range i {
				other := slices.Clone(hosts)
				other[i], other[j] = other[j], other[i]
				try(other)
			}
		}
	})
}
