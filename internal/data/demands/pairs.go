package demands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/data/network"
)

// arrow parts the two nodes in the name of a pair's column.
const arrow = ">"

// IsPair reports whether a column has the name of a demand.
func IsPair(column string) bool {
	source, target := Names(column)
	return source != "" && target != ""
}

// Names returns the two that a pair's column has.
func Names(column string) (source, target string) {
	source, target, _ = strings.Cut(column, arrow)
	return source, target
}

// ErrLeftOut is the error for a demand with an end that Network.KeepLargest has left out.
var ErrLeftOut = errors.New("an end is outside the largest component")

// A Finder finds the ends of demands in a network.
type Finder struct {
	network *network.Network
	index   map[string]int

	// ByPlace says that Abilene's nodes are taken to be the network's, in order.
	ByPlace bool
}

// NewFinder returns one for a network.
func NewFinder(n *network.Network) *Finder {
	return &Finder{network: n, index: n.Index()}
}

// Ends returns the nodes with two names.
func (f *Finder) Ends(source, target string) (ends [2]int, err error) {
	for i, name := range [2]string{source, target} {
		if _, known := f.index[name]; !known && slices.Contains(f.network.LeftOut, name) {
			return ends, ErrLeftOut
		}
		if ends[i], err = f.node(name); err != nil {
			return ends, fmt.Errorf("the demand from %.40q to %.40q: %w", source, target, err)
		}
	}
	return ends, nil
}

// node finds one by its name. Abilene's matrices often come with a list of links that
// only numbers the nodes, so they suit any twelve nodes that have none of their names.
func (f *Finder) node(name string) (int, error) {
	node, err := network.Find(f.index, name)
	place := slices.Index(abileneNodes, name)
	named := func(name string) bool {
		_, known := f.index[name]
		return known
	}
	switch {
	case err == nil || place < 0 || slices.ContainsFunc(abileneNodes, named):
		return node, err
	case len(f.network.Nodes) != len(abileneNodes):
		return 0, fmt.Errorf("%w, which has %d nodes where Abilene's matrices have %d: give SNDlib's abilene, or the list of links that came with them",
			err, len(f.network.Nodes), len(abileneNodes))
	}
	f.ByPlace = true
	return place, nil
}

// Column is Ends for the name of a pair's column. A node's own name may have an arrow in it.
func (f *Finder) Column(name string) (ends [2]int, err error) {
	parts := strings.Split(name, arrow)
	var first error
	for cut := 1; cut < len(parts); cut++ {
		ends, err = f.Ends(strings.TrimSpace(strings.Join(parts[:cut], arrow)), strings.TrimSpace(strings.Join(parts[cut:], arrow)))
		if err == nil {
			return ends, nil
		}
		first = cmp.Or(first, err)
	}
	return ends, cmp.Or(first, fmt.Errorf("%.80q does not name two nodes", name))
}
