package placement

import (
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

func TestTheBoundRulesOutMuchAndNeverACheaperMove(t *testing.T) {
	var moves, ruledOut int
	for seed := range 200 {
		rng := random.New(1, "bound", seed)
		m := tight(&rng, 4+rng.IntN(12))
		mix := m.Invent(UsualScale, 2, 8, rng)
		c := m.Case(mix.Draw(m, &rng), mix.Busy(m, &rng))
		hosts := make([]int, len(c.VNFs))
		for i := range hosts {
			hosts[i] = m.servers[rng.IntN(len(m.servers))]
		}
		s := c.search(hosts)
		s.price = Excess{rng.Float64(), rng.Float64()}
		for i := range s.spans {
			for _, host := range m.servers {
				a := &s.spans[i]
				moved := slices.Clone(hosts)
				(&move{a: *a}).apply(moved, host, a.host)
				ms := c.Delay(&c.Request, moved)
				excess := c.excessOf(moved)
				cost := ms + float64(s.price.CPU*excess.CPU) + float64(s.price.Mbps*excess.Mbps)
				s.lowest = math.Nextafter(cost, math.Inf(1))
				if s.overpriced(a, host, ms, excess.CPU) {
					t.Fatalf("case %d: %v costs %v, and was ruled out", seed, moved, cost)
				}
				s.lowest = cost - s.price.Mbps*excess.Mbps/4
				if excess.Mbps > 0 {
					moves++
					if s.overpriced(a, host, ms, excess.CPU) {
						ruledOut++
					}
				}
			}
		}
	}
	if moves < 1000 || ruledOut < moves/2 {
		t.Errorf("%d of %d dear moves were ruled out", ruledOut, moves)
	}
}
