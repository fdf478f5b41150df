package placement

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/numeric/random/randomtest"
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
		n.Nodes = append(n.Nodes, Node{ID: fmt.Sprint("n", i), CPU: 1, Speed: 1})
		n.Links = append(n.Links, Link{paths.Edge{A: max(i-1, 0), B: i, DelayMS: 1}, 100})
	}
	n.Nodes[80].CPU = 4
	n.Nodes[90].CPU = 4
	m := NewModel(n)
	c := m.Case(&Request{0, 1, 1, []VNF{{1, 1, 1}, {4, 1, 1}, {3, 1, 1}}}, m.Whole())
	if hosts, err := c.Place(firstOffered); err != nil || !slices.Equal(hosts, []int{0, 80, 90}) {
		t.Errorf("it gave %v, %v", hosts, err)
	}
}

func TestDeadEndsAreNotOffered(t *testing.T) {
	// The fast host is behind a link that carries the VNF's input, and not its output.
	m := NewModel(Network{
		Nodes: []Node{{ID: "slow", CPU: 9, Speed: 1}, {ID: "fast", CPU: 1, Speed: 100}},
		Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 1}, 50}},
	})
	c := m.Case(&Request{0, 0, 10, []VNF{{1, 50, 60}, {1, 50, 10}}}, m.Whole())
	if hosts, err := c.Place(firstOffered); err != nil || !slices.Equal(hosts, []int{0, 0}) {
		t.Errorf("it gave %v, %v", hosts, err)
	}
}

func TestMaskedDraftsAreOfferedOnlyWhatFits(t *testing.T) {
	randomtest.Check(t, func(t *rapid.T) {
		rng := random.Source(rapid.Uint64().Draw(t, "seed"))
		m := tight(&rng, 2+rng.IntN(40))
		mix := m.Invent(Scale{CPU: float64(4 * rng.IntN(2)), Mbps: float64(100 * rng.IntN(2))}, 1, 8, rng)
		c := m.Case(mix.Draw(m, &rng), mix.Busy(m, &rng))
		if c.Hopeless() != nil {
			return
		}
		d := Drafts{Masked: true}
		features := make([]float32, StateFeatures+Choices*HostFeatures)
		used := make([]bool, Choices)
		d.Start(c, 1)
		for range c.VNFs {
			d.Offer(0, features[:StateFeatures], features[StateFeatures:], used)
			if !used[0] || slices.ContainsFunc(features, func(x float32) bool { return !(x >= -2 && x <= 2) }) {
				t.Fatalf("the offer is %v, with %v", used, features)
			}
			choice := rng.IntN(Choices)
			w := &d.walks[0]
			for !used[choice] {
				choice--
			}
			open := slices.ContainsFunc(c.nearby(), w.admits)
			before := w.excess
			d.Choose(0, choice)
			if open && w.excess != before {
				t.Fatalf("host %d did not fit, and another would have", w.at)
			}
		}
		if score := d.Score(0); (score.Excess == Excess{}) != c.Fits(d.Hosts(0)) || math.IsNaN(score.Stretch) {
			t.Fatalf("the score is %v", score)
		}
	})
}
