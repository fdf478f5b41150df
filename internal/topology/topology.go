// Package topology makes up what a user's network leaves out: the whole of it, or
// the attributes that a task needs. It knows nothing of what those mean.
package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/troupe/troupe/internal/network"
	"github.com/troupe/troupe/internal/random"
)

// A Range is what an attribute is drawn from, if the network does not give it.
type Range struct {
	Name      string
	Low, High float64
}

// Draw returns a value with few enough digits to read.
func (r Range) Draw(rng *random.Source) float64 { return Rounded(rng.Uniform(r.Low, r.High)) }

// Rounded keeps four significant digits.
func Rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
	return x
}

// Scatter puts nodes on a square. Each is joined to its three nearest, and to
// the two nearest before it, so that the whole is connected and has no bridge.
func Scatter(nodes int, seed uint64) *network.Network {
	n, rng := &network.Network{}, random.New(seed, "topology")
	order := make([]int, nodes)
	for i := range order {
		order[i] = i
		n.Nodes = append(n.Nodes, network.Node{ID: fmt.Sprint("n", i), Attrs: network.Attrs{"x": Rounded(rng.Float64()), "y": Rounded(rng.Float64())}})
	}
	var pairs [][2]int
	for i, node := range n.Nodes {
		distance := func(j int) float64 {
			x, y := node.Attrs["x"]-n.Nodes[j].Attrs["x"], node.Attrs["y"]-n.Nodes[j].Attrs["y"]
			return float64(x*x) + float64(y*y)
		}
		others := slices.Delete(slices.Clone(order), i, i+1)
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
		earlier := 0
		for rank, j := range others {
			if j < i {
				earlier++
			}
			if rank < 3 || j < i && earlier <= 2 {
				pairs = append(pairs, [2]int{min(i, j), max(i, j)})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	for _, pair := range slices.Compact(pairs) {
		n.Links = append(n.Links, network.Link{Source: pair[0], Target: pair[1], Attrs: network.Attrs{}})
	}
	return n
}
