package migration

import (
	"cmp"
	"slices"

	"github.com/troupe/troupe/internal/numeric/random"
)

// A district is some hosting nodes that lie near each other, and the links that a search looks after with them.
// A brisk search settles one district at a time, so its work grows with the network's size and not with its square.
type district struct {
	servers []int // from the most frugal
	links   []int32
}

const (
	districtSize = 80 // the most hosting nodes in one
	divisions    = 8  // that take turns, so that load can cross any border
)

// everywhere is the district of the whole network.
func (m *Model) everywhere() district {
	d := district{servers: m.servers, links: make([]int32, len(m.Links))}
	for link := range d.links {
		d.links[link] = int32(link)
	}
	return d
}

// divide returns the ways in which the network is cut into districts.
func (m *Model) divide() [][]district {
	if len(m.servers) <= districtSize {
		return [][]district{{m.everywhere()}}
	}
	all := make([][]district, divisions)
	for i := range all {
		rng := random.New(0, "districts", i)
		parts := m.halve(slices.Clone(m.servers), (len(m.servers)+districtSize-1)/districtSize, &rng)
		home := make([]int, len(m.Nodes))
		for d, part := range parts {
			for _, n := range part {
				home[n] = d
			}
		}
		districts := make([]district, len(parts))
		for _, n := range m.servers {
			districts[home[n]].servers = append(districts[home[n]].servers, n)
		}
		for link, l := range m.Links {
			delayMS := m.paths.From(l.A)
			nearest := slices.MinFunc(m.servers, func(a, b int) int { return cmp.Compare(delayMS[a], delayMS[b]) })
			districts[home[nearest]].links = append(districts[home[nearest]].links, int32(link))
		}
		all[i] = districts
	}
	return all
}

// halve cuts nodes into so many parts, across the line from one of them to the one that is farthest from it.
func (m *Model) halve(nodes []int, parts int, rng *random.Source) [][]int {
	if parts == 1 {
		return [][]int{nodes}
	}
	here := m.paths.From(nodes[rng.IntN(len(nodes))])
	there := m.paths.From(slices.MaxFunc(nodes, func(a, b int) int { return cmp.Compare(here[a], here[b]) }))
	slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(here[a]-there[a], here[b]-there[b]) })
	cut := len(nodes) * (parts / 2) / parts
	return append(m.halve(nodes[:cut], parts/2, rng), m.halve(nodes[cut:], parts-parts/2, rng)...)
}
