package placement

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/paths"
	"github.com/troupe/troupe/internal/random"
)

// line is a – b – c, with a fast host in the middle and a thin link after it.
func line() *Model {
	return NewModel(Network{
		Nodes: []Node{{"a", 2, 1}, {"b", 3, 2}, {"c", 4, 0.5}, {"island", 9, 9}},
		Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 1}, 100}, {paths.Edge{A: 1, B: 2, DelayMS: 2}, 50}},
	})
}

func TestTheRulesOnAWorkedExample(t *testing.T) {
	m, r := line(), &Request{0, 1, 40, []VNF{{2, 4, 30}, {3, 6, 10}}}
	hosts, free := []int{2, 1}, line().Whole()
	if ms := m.Delay(r, hosts); ms != 3+8+2+3 {
		t.Errorf("the delay is %v", ms)
	}
	if route := m.Route(r, hosts); !slices.Equal(route, []int{0, 1, 2, 1}) {
		t.Errorf("the route is %v", route)
	}
	// The thin link carries 40 out and 30 back.
	if e := m.reserve(free, r, hosts); e != (Excess{Mbps: 20}) || !slices.Equal(free.CPU, []float64{2, 0, 2, 9}) || !slices.Equal(free.Mbps, []float64{60, -20}) {
		t.Errorf("it leaves %v, with an excess of %v", free, e)
	}
	if c := m.Case(&Request{0, 0, 0, []VNF{{0.1, 1, 0}, {0.2, 1, 0}}}, &Capacity{[]float64{0.3, 0, 0, 9}, []float64{0, 0}}); !c.Fits([]int{0, 0}) || c.Fits([]int{0, 3}) {
		t.Error("0.1 and 0.2 must fit in 0.3, and nothing on an island")
	}
}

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

func exactly(c *Case) ([]int, error) { return c.Exact(math.MaxInt32) }

// tight draws a network on which CPU and bandwidth both often bind.
func tight(rng *random.Source, nodes int) *Model {
	var n Network
	for i := range nodes {
		n.Nodes = append(n.Nodes, Node{fmt.Sprint("n", i), float64(rng.IntN(8)), rng.Uniform(0.5, 2)})
		for j := range i {
			if j == i/2 || rng.IntN(nodes) == 0 {
				n.Links = append(n.Links, Link{paths.Edge{A: j, B: i, DelayMS: float64(rng.IntN(4))}, float64(60 + 40*rng.IntN(5))})
			}
		}
	}
	n.Nodes[0].CPU++
	return NewModel(n)
}

func bruteForce(c *Case, hosts []int) float64 {
	if len(hosts) == len(c.VNFs) {
		if c.Fits(hosts) {
			return c.Delay(&c.Request, hosts)
		}
		return math.Inf(1)
	}
	least := math.Inf(1)
	for host := range c.Nodes {
		least = min(least, bruteForce(c, append(hosts, host)))
	}
	return least
}

func TestExactEqualsBruteForceAndNothingBeatsIt(t *testing.T) {
	var placeable, hopeless int
	for seed := range 400 {
		rng := random.New(1, "case", seed)
		m := tight(&rng, 2+rng.IntN(5))
		c := m.Case(m.Invent(UsualScale, 1, 5, rng).Draw(m, &rng), m.Whole())
		want := bruteForce(c, nil)
		hosts, err := c.Place(exactly)
		if math.IsInf(want, 1) {
			if hopeless++; err == nil || !c.Proven {
				t.Fatalf("case %d has no placement, but exact gave %v, %v", seed, hosts, err)
			}
			continue
		}
		if placeable++; err != nil || !c.Proven || math.Abs(c.Delay(&c.Request, hosts)-want) > 1e-7 {
			t.Fatalf("case %d: exact gave %v, %v, and the optimum is %v", seed, hosts, err, want)
		}
		for i, method := range []Method{FirstFit, NearestFit, Polished(FirstFit), usualTabu.Method(Steps(20))} {
			if hosts, err := method(c); err == nil && (!c.Fits(hosts) || c.Delay(&c.Request, hosts) < want-1e-7) {
				t.Fatalf("case %d: method %d gave %v", seed, i, hosts)
			}
		}
	}
	if placeable < 200 || hopeless < 40 {
		t.Errorf("the cases are lopsided: %d can be placed, and %d cannot", placeable, hopeless)
	}
}

func TestExactSaysWhenItGivesUp(t *testing.T) {
	rng := random.New(1, "long")
	m := tight(&rng, 60)
	c := m.Case(&m.Invent(Scale{CPU: 4, Mbps: 10}, 30, 30, rng)[0], m.Whole())
	if hosts, err := c.Exact(1000); err != nil || !c.Fits(hosts) || c.Proven {
		t.Errorf("it gave %v, %v, proven %v", hosts, err, c.Proven)
	}
}

// The moves' delays are worked out from differences, so a slip would leave a gain untaken.
func TestNoSingleMoveImprovesOnPolish(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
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

func TestMaskedDraftsAreOfferedOnlyWhatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := random.Source(rapid.Uint64().Draw(t, "seed"))
		m := tight(&rng, 2+rng.IntN(40))
		mix := m.Invent(Scale{CPU: float64(4 * rng.IntN(2)), Mbps: float64(100 * rng.IntN(2))}, 1, 8, rng)
		c := m.Case(mix.Draw(m, &rng), mix.Busy(m, &rng))
		if c.Hopeless() != nil {
			return
		}
		d, features, used := Drafts{Masked: true}, make([]float32, StateFeatures+Choices*HostFeatures), make([]bool, Choices)
		d.Start(c, 1)
		for range c.VNFs {
			d.Offer(0, features[:StateFeatures], features[StateFeatures:], used)
			if !used[0] || slices.ContainsFunc(features, func(x float32) bool { return !(x >= -2 && x <= 2) }) {
				t.Fatalf("the offer is %v, with %v", used, features)
			}
			choice, w := rng.IntN(Choices), &d.walks[0]
			for !used[choice] {
				choice--
			}
			open, before := slices.ContainsFunc(c.nearby(), w.admits), w.excess
			if d.Choose(0, choice); open && w.excess != before {
				t.Fatalf("host %d did not fit, and another would have", w.at)
			}
		}
		if score := d.Score(0); (score.Excess == Excess{}) != c.Fits(d.Hosts(0)) || math.IsNaN(score.Stretch) {
			t.Fatalf("the score is %v", score)
		}
	})
}

func TestOnlineConservesCapacityAndAcceptsFewerUnderLoad(t *testing.T) {
	rng := random.New(1, "online")
	m := tight(&rng, 20)
	requests, before := m.Invent(Scale{CPU: 3.3, Mbps: 33.3}, 2, 6, rng), math.MaxInt
	for _, load := range []float64{0.2, 0.6, 1.2, 3} {
		book, stays, held := m.NewBook(), m.Stays(requests, load, rng), map[int][]int{}
		for i, stay := range stays {
			if hosts, err := book.Admit(book.Case(&requests[i], stay), stay, NearestFit); err == nil {
				held[i] = hosts
			}
			want, free := m.Whole(), book.freeAt(stay.ArrivalS)
			for j := range i + 1 {
				if held[j] != nil && stays[j].ArrivalS+stays[j].LifetimeS > stay.ArrivalS && m.reserve(want, &requests[j], held[j]) != (Excess{}) {
					t.Fatalf("request %d broke a capacity", i)
				}
			}
			if !floats.EqualApprox(free.CPU, want.CPU, 1e-12) || !floats.EqualApprox(free.Mbps, want.Mbps, 1e-12) {
				t.Fatalf("after request %d, %v is free, and should be %v", i, free, want)
			}
		}
		if free := book.freeAt(math.Inf(1)); !slices.Equal(free.CPU, m.Whole().CPU) || !slices.Equal(free.Mbps, m.Whole().Mbps) {
			t.Errorf("once all have left, %v is free", free)
		}
		if len(held) >= before {
			t.Errorf("it accepted %d at a load of %v, and %d at a lower one", len(held), load, before)
		}
		before = len(held)
	}
}

// One host and chains of one VNF are Erlang's loss system.
func TestOnlineMatchesErlangB(t *testing.T) {
	const servers, load = 5, 0.8
	m := NewModel(Network{Nodes: []Node{{"a", servers, 1}}})
	requests := slices.Repeat([]Request{{VNFs: []VNF{{CPU: 1}}}}, 50_000)
	book, lost, want := m.NewBook(), 0.0, 1.0
	for i, stay := range m.Stays(requests, load, 1) {
		if _, err := book.Admit(book.Case(&requests[i], stay), stay, FirstFit); err != nil {
			lost += 1 / float64(len(requests))
		}
	}
	for n := 1.0; n <= servers; n++ {
		want = load * servers * want / (n + load*servers*want)
	}
	if math.Abs(lost-want) > 0.01 {
		t.Errorf("it lost %.4f, and Erlang-B gives %.4f", lost, want)
	}
}
