package network

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// builder gives records their meaning. It checks the limits as they come, and
// leaves the rest to finish, since a file may list links before nodes and name
// its format last.
type builder struct {
	Network
	undirected bool // the file says that a–b and b–a are two links, not two directions of one
	planar     bool // the file says that positions are not on Earth
	etx        bool // the file says that a link's cost is its expected transmission count
	literal    bool // see ParseLiterally
	asGiven    bool // see ParseAsGiven

	canonicals map[string]string         // by spelling
	spellings  map[string]string         // by canonical name
	meanings   [2]map[string]meaning     // by kind, and then by canonical name
	states     [2]map[string]stateCensus // likewise

	index     map[string]int
	positions map[int][]float64 // by node, until it is known what they are measured in
	listed    []listedLink
	numbers   int
	unbuilt   int   // links whose capacity is a module's
	fault     error // the first thing that only a snapshot is forgiven
	tallies   []tally
}

// tally counts the cases that one note is about.
type tally struct {
	what, example string
	count         int
}

func newBuilder() *builder {
	return &builder{
		canonicals: map[string]string{},
		spellings:  map[string]string{},
		meanings:   [2]map[string]meaning{{}, {}},
		states:     [2]map[string]stateCensus{{}, {}},
		index:      map[string]int{},
		positions:  map[int][]float64{},
	}
}

// note counts one more case of what, and keeps the first one's names as an example.
func (b *builder) note(what string, names ...string) {
	if i := slices.IndexFunc(b.tallies, func(t tally) bool { return t.what == what }); i >= 0 {
		b.tallies[i].count++
		return
	}
	b.tallies = append(b.tallies, tally{what: what, example: quoted(names), count: 1})
}

// quoted words the name of a node, or those of a link's ends.
func quoted(names []string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = fmt.Sprintf("%.40q", name)
	}
	return strings.Join(parts, " to ")
}

// tolerate records a fault that finish returns, unless the file is a snapshot.
func (b *builder) tolerate(fault error, what string, names ...string) {
	b.fault = cmp.Or(b.fault, fault)
	b.note(what, names...)
}

// attrs returns the numbers of a node or link, and whether it is out of service.
func (b *builder) attrs(k kind, r *record, names ...string) (attrs Attrs, out bool, _ error) {
	out = !b.literal && b.outOfService(r, k, names...)
	attrs, fault := k.schema().numbers(r)
	if !b.literal {
		b.adopt(r, k, attrs, names...)
		delete(attrs, outageKeys[k])
	}
	if fault != nil {
		b.tolerate(fault, "nodes and links with an unusable number, which was left out", names...)
	}
	b.numbers += len(attrs)
	if b.numbers > maxNumbers {
		return nil, false, errorAt(r.offset, "the file has more than the limit of %d numeric attributes", maxNumbers)
	}
	return attrs, out, nil
}

func (b *builder) finish() (*Network, error) {
	if len(b.Nodes) == 0 {
		return nil, cmp.Or(b.fault, errors.New("the file lists no nodes"))
	}
	resolved := b.resolveEnds()
	if b.fault != nil && !b.Format.snapshot() {
		return nil, b.fault
	}
	for i, link := range resolved {
		b.setQuality(link.Attrs)
		if !b.literal && b.hasInfiniteCost(link) {
			resolved[i].Dead = true
		}
	}
	b.Unbuilt = b.unbuilt > 0 && b.unbuilt == len(b.listed)
	b.restoreIDs()
	b.merge(resolved)
	b.placeNodes()
	b.reviewNodes()
	b.noteOutages()
	for _, t := range b.tallies {
		b.Notes = append(b.Notes, fmt.Sprintf("%s: %d (first: %s)", t.what, t.count, t.example))
	}
	network := b.Network // a copy, so that the builder's tables can be freed
	return &network, nil
}
