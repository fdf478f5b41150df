package placement

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/numeric/random"
)

func TestReasons(t *testing.T) {
	m := line()
	for want, r := range map[string]Request{
		`no path joins its ingress "a" to its egress "island"`: {0, 3, 1, []VNF{{1, 1, 1}}},
		"VNF 2 needs 5 CPU":            {0, 1, 1, []VNF{{1, 1, 1}, {5, 1, 1}}},
		"its VNFs need 10 CPU":         {0, 1, 1, slices.Repeat([]VNF{{2, 1, 1}}, 5)},
		"lacks the bandwidth":          {0, 2, 60, []VNF{{1, 1, 60}}},
		"every placement needs a link": {0, 2, 60, []VNF{{4, 1, 1}}}, // only the first hop is too wide
		"would break the capacity of":  {0, 1, 1, slices.Repeat([]VNF{{1.5, 1, 1}}, 6)},
	} {
		c := m.Case(&r, m.Whole())
		if _, err := c.Place(exactly); err == nil || !strings.Contains(err.Error(), want) || !c.Proven {
			t.Errorf("wanted %q, and got %v", want, err)
		}
	}
	c := m.Case(&Request{0, 1, 1, []VNF{{2, 1, 1}, {2, 1, 1}}}, m.Whole())
	if _, err := c.Place(func(*Case) ([]int, error) { return []int{0, 0}, nil }); !errors.Is(err, ErrNotFound) {
		t.Errorf("an answer over capacity gave %v", err)
	}
}

func TestLinksAreNotBlamedForALackOfCPU(t *testing.T) {
	m := line() // only c holds 3.5, and it cannot hold two
	c := m.Case(&Request{0, 1, 1, []VNF{{3.5, 1, 1}, {3.5, 1, 1}, {1, 1, 1}}}, m.Whole())
	if _, err := c.Place(exactly); !errors.Is(err, errNoRoom) {
		t.Error(err)
	}
}

func TestNoPlacementPassesThroughADeadEnd(t *testing.T) {
	var placed int
	for seed := range 300 {
		rng := random.New(1, "dead ends", seed)
		m := tight(&rng, 2+rng.IntN(12))
		mix := m.Invent(UsualScale, 1, 6, rng)
		c := m.Case(mix.Draw(m, &rng), mix.Busy(m, &rng))
		hosts, _ := c.Place(exactly)
		if hosts != nil {
			placed++
		}
		for vnf, host := range hosts {
			if !c.leadsOn(vnf, host) {
				t.Fatalf("case %d: VNF %d of %v is said to be at one", seed, vnf, hosts)
			}
		}
	}
	if placed < 100 {
		t.Errorf("only %d cases were placed", placed)
	}
}
