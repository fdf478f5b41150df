package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/troupe/troupe/internal/data/paths"
	"github.com/troupe/troupe/internal/numeric/random"
)

// line is a – b – c, with a fast host in the middle and a thin link after it.
func line() *Model {
	return NewModel(Network{
		Nodes: []Node{{ID: "a", CPU: 2, Speed: 1}, {ID: "b", CPU: 3, Speed: 2}, {ID: "c", CPU: 4, Speed: 0.5}, {ID: "island", CPU: 9, Speed: 9}},
		Links: []Link{{paths.Edge{A: 0, B: 1, DelayMS: 1}, 100}, {paths.Edge{A: 1, B: 2, DelayMS: 2}, 50}},
	})
}

func TestTheRulesOnAWorkedExample(t *testing.T) {
	m := line()
	r := &Request{0, 1, 40, []VNF{{2, 4, 30}, {3, 6, 10}}}
	hosts := []int{2, 1}
	free := line().Whole()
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

// tight draws a network on which CPU and bandwidth both often bind.
func tight(rng *random.Source, nodes int) *Model {
	var n Network
	for i := range nodes {
		n.Nodes = append(n.Nodes, Node{ID: fmt.Sprint("n", i), CPU: float64(rng.IntN(8)), Speed: rng.Uniform(0.5, 2)})
		for j := range i {
			if j == i/2 || rng.IntN(nodes) == 0 {
				n.Links = append(n.Links, Link{paths.Edge{A: j, B: i, DelayMS: float64(rng.IntN(4))}, float64(60 + 40*rng.IntN(5))})
			}
		}
	}
	n.Nodes[0].CPU++
	return NewModel(n)
}
