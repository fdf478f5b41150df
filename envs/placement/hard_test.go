package placement

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/paths"
	"github.com/troupe/troupe/internal/random"
)

// firstOffered is a model that knows nothing, and takes the first host on offer.
func firstOffered(c *Case) ([]int, error) {
	d := Drafts{Masked: true}
	d.Start(c, 1)
	for range c.VNFs {
		d.Offer(0, make([]float32, StateFeatures), make([]float32, Choices*HostFeatures), make([]bool, Choices))
		d.Choose(0, 0)
	}
	return d.Hosts(0), nil
}

func TestLargeVNFsFindTheFewLargeHosts(t *testing.T) {
	var n Network
	for i := range 100 {
		n.Nodes = append(n.Nodes, Node{fmt.Sprint("n", i), 1, 1})
		n.Links = append(n.Links, Link{paths.Edge{A: max(i-1, 0), B: i, DelayMS: 1}, 100})
	}
	n.Nodes[80].CPU, n.Nodes[90].CPU = 4, 4
	m := NewModel(n)
	c := m.Case(&Request{0, 1, 1, []VNF{{1, 1, 1}, {4, 1, 1}, {3, 1, 1}}}, m.Whole())
	if hosts, err := c.Place(firstOffered); err != nil || !slices.Equal(hosts, []int{0, 80, 90}) {
		t.Errorf("it gave %v, %v", hosts, err)
	}
}

func TestDeadEndsAreNotOffered(t *testing.T) {
	// The fast host is behind a link that carries the VNF's input, and not its output.
	m := NewModel(Network{
		Nodes: []Node{{"slow", 9, 1}, {"fast", 1, 100}},
		Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 1}, 50}},
	})
	c := m.Case(&Request{0, 0, 10, []VNF{{1, 50, 60}, {1, 50, 10}}}, m.Whole())
	if hosts, err := c.Place(firstOffered); err != nil || !slices.Equal(hosts, []int{0, 0}) {
		t.Errorf("it gave %v, %v", hosts, err)
	}
}

func TestNoPlacementPassesThroughADeadEnd(t *testing.T) {
	for seed := range 300 {
		rng := random.New(1, "dead ends", seed)
		m := tight(&rng, 2+rng.IntN(12))
		mix := m.Invent(UsualScale, 1, 6, rng)
		c := m.Case(mix.Draw(m, &rng), mix.Busy(m, &rng))
		hosts, _ := c.Place(exactly)
		for vnf, host := range hosts {
			if !c.leadsOn(vnf, host) {
				t.Fatalf("case %d: VNF %d of %v is said to be at one", seed, vnf, hosts)
			}
		}
	}
}

func TestLinksAreNotBlamedForALackOfCPU(t *testing.T) {
	m := line() // only c holds 3.5, and it cannot hold two
	c := m.Case(&Request{0, 1, 1, []VNF{{3.5, 1, 1}, {3.5, 1, 1}, {1, 1, 1}}}, m.Whole())
	if _, err := c.Place(exactly); !errors.Is(err, errNoRoom) {
		t.Error(err)
	}
}

// In such units, a sum rounds by more than the slack, and its order decides what fits.
func TestExactIsNotMisledByRounding(t *testing.T) {
	const cpu, mbps = 1e9 / 3, 1e9 / 7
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
		if hosts, err := exactly(c); err == nil && !c.Fits(hosts) {
			t.Fatalf("case %d: %v does not fit", seed, hosts)
		}
	}
}

func TestALargeBookConservesCapacity(t *testing.T) {
	m, r := line(), Request{0, 1, 0.01, []VNF{{0.001, 1, 0.03}}}
	book := m.NewBook()
	for i := range 5000 {
		stay := Stay{float64(i), 1000}
		if _, err := book.Admit(book.Case(&r, stay), stay, FirstFit); err != nil {
			t.Fatal(err)
		}
		held, free := float64(min(i+1, 1000)), book.freeAt(stay.ArrivalS)
		if math.Abs(free.CPU[0]-(2-held*0.001)) > 1e-11 || math.Abs(free.Mbps[0]-(100-held*0.03)) > 1e-10 {
			t.Fatalf("after request %d, %v is free", i, free)
		}
	}
	if free := book.freeAt(math.Inf(1)); free.CPU[0] != 2 || free.Mbps[0] != 100 {
		t.Errorf("once all have left, %v is free", free)
	}
}

func TestExactSearchesEvenIfItsBoundTakesAllTheEffort(t *testing.T) {
	// The only way out of the ingress is to shrink the traffic there, and then to go far
	// off for the one host whose link carries what the second VNF sends.
	n := Network{Nodes: []Node{{"in", 1, 1}, {"far", 1, 1}}, Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 50}, 100}}}
	for i := 2; i < 200; i++ {
		n.Nodes = append(n.Nodes, Node{fmt.Sprint("n", i), 1, 1})
		n.Links = append(n.Links, Link{paths.Edge{A: 0, B: i, DelayMS: 1}, 10})
	}
	m := NewModel(n)
	c := m.Case(&Request{0, 0, 200, []VNF{{1, 1, 1}, {1, 1, 50}, {0, 1, 50}}}, m.Whole())
	if hosts, err := c.Exact(10_000); err != nil || !c.Fits(hosts) {
		t.Errorf("it gave %v, %v", hosts, err)
	}
}
