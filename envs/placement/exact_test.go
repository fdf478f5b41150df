package placement

import (
	"fmt"
	"math"
	"testing"

	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/numeric/random"
)

func exactly(c *Case) ([]int, error) { return c.Exact(math.MaxInt32) }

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
			hopeless++
			if err == nil || !c.Proven {
				t.Fatalf("case %d has no placement, but exact gave %v, %v", seed, hosts, err)
			}
			continue
		}
		placeable++
		if err != nil || !c.Proven || !(math.Abs(c.Delay(&c.Request, hosts)-want) <= 1e-7) {
			t.Fatalf("case %d: exact gave %v, %v, and the optimum is %v", seed, hosts, err, want)
		}
		for i, method := range []Method{FirstFit, NearestFit, Polished(FirstFit), usualTabu.Method(20)} {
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

// In such units, a sum rounds by more than the slack, and its order decides what fits.
func TestExactIsNotMisledByRounding(t *testing.T) {
	const cpu, mbps = 1e9 / 3, 1e9 / 7
	var placed int
	for seed := range 200 {
		rng := random.New(1, "units", seed)
		n := tight(&rng, 5).Network
		for i := range n.Nodes {
			n.Nodes[i].CPU *= cpu
		}
		for i := range n.Links {
			n.Links[i].Mbps *= mbps
		}
		m := NewModel(n)
		c := m.Case(&m.Invent(Scale{4 * cpu, 100 * mbps}, 3, 6, rng)[0], m.Whole())
		if c.Hopeless() != nil {
			continue
		}
		hosts, err := exactly(c)
		if err != nil {
			continue
		}
		placed++
		if !c.Fits(hosts) {
			t.Fatalf("case %d: %v does not fit", seed, hosts)
		}
	}
	if placed < 50 {
		t.Errorf("only %d cases were placed", placed)
	}
}

func TestExactSearchesEvenIfItsBoundTakesAllTheEffort(t *testing.T) {
	// The only way out of the ingress is to shrink the traffic there, and then to go far
	// off for the one host whose link carries what the second VNF sends.
	n := Network{Nodes: []Node{{ID: "in", CPU: 1, Speed: 1}, {ID: "far", CPU: 1, Speed: 1}}, Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 50}, 100}}}
	for i := 2; i < 200; i++ {
		n.Nodes = append(n.Nodes, Node{ID: fmt.Sprint("n", i), CPU: 1, Speed: 1})
		n.Links = append(n.Links, Link{paths.Edge{A: 0, B: i, DelayMS: 1}, 10})
	}
	m := NewModel(n)
	c := m.Case(&Request{0, 0, 200, []VNF{{1, 1, 1}, {1, 1, 50}, {0, 1, 50}}}, m.Whole())
	if hosts, err := c.Exact(10_000); err != nil || !c.Fits(hosts) {
		t.Errorf("it gave %v, %v", hosts, err)
	}
}

func TestBackedGivesTheBetterAnswerWhereNoneIsProven(t *testing.T) {
	m := NewModel(Network{Nodes: []Node{{ID: "slow", CPU: 1, Speed: 1}, {ID: "fast", CPU: 1, Speed: 4}}, Links: []Link{{Edge: paths.Edge{A: 0, B: 1}, Mbps: 1}}})
	request := &Request{Egress: 1, VNFs: []VNF{{CPU: 1, DelayMS: 8}}}
	const none, slow, fast = -1, 0, 1
	answer := func(host int, proven bool) Method {
		return func(c *Case) ([]int, error) {
			c.Proven = proven
			if host == none {
				return nil, ErrNotFound
			}
			return []int{host}, nil
		}
	}
	for _, c := range []struct {
		solver, other, want int
		proven              bool
	}{
		{slow, fast, slow, true}, {slow, fast, fast, false}, {fast, slow, fast, false}, {none, slow, slow, false}, {slow, none, slow, false},
	} {
		hosts, err := m.Case(request, m.Whole()).Place(Backed(answer(c.solver, c.proven), answer(c.other, false)))
		if err != nil || hosts[0] != c.want {
			t.Errorf("%+v gave %v, %v", c, hosts, err)
		}
	}
}
