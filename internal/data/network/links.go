package network

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/base/suggest"
)

// listedLink is a link whose ends are still names.
type listedLink struct {
	Link
	source, target field
}

func (b *builder) addLink(r *record) error {
	if len(b.listed) == maxLinks {
		return errorAt(r.offset, "the file has more than the limit of %d links", maxLinks)
	}
	source := r.first("source")
	target := r.first("target")
	if source.text == "" || target.text == "" {
		return errorAt(r.offset, `this link needs both a "source" and a "target"`)
	}
	attrs, dead, err := b.attrs(aLink, r, source.text, target.text)
	if err != nil {
		return err
	}
	if _, given := attrs[Mbps]; !given {
		if mbps, assumption := b.speed(r); mbps > 0 && !math.IsInf(mbps, 0) {
			attrs[Mbps] = mbps
			if assumption != "" {
				b.note(assumption, source.text, target.text)
			}
		}
	}
	if !b.literal && hasNoCapacity(r, attrs) {
		dead = true
	}
	link := Link{Type: strings.ToLower(r.first("type").text), Dead: dead, Attrs: attrs}
	b.listed = append(b.listed, listedLink{Link: link, source: source, target: target})
	return nil
}

// resolveEnds returns the links whose ends are both nodes, with their indices set.
func (b *builder) resolveEnds() []Link {
	index := b.index
	if b.Format == NodeLink && len(b.listed) > 0 && !slices.ContainsFunc(b.listed, b.namesANode) {
		// D3 and NetworkX 1 give an end as a position in the list of nodes.
		index = map[string]int{}
		for i := range b.Nodes {
			index[strconv.Itoa(i)] = i
		}
		b.Notes = append(b.Notes, "no link names a node's id, so their ends were read as positions in the list of nodes, from 0")
	}
	links := make([]Link, 0, len(b.listed))
	for _, l := range b.listed {
		var hasSource, hasTarget bool
		l.Source, hasSource = index[l.source.text]
		l.Target, hasTarget = index[l.target.text]
		if hasSource && hasTarget {
			links = append(links, l.Link)
			continue
		}
		if b.fault == nil { // a suggestion costs a pass over the nodes
			b.fault = b.errUnknownEnd(l, hasSource)
		}
		b.note("links to a node that is not listed, dropped", l.source.text, l.target.text)
	}
	return links
}

func (b *builder) namesANode(l listedLink) bool {
	_, hasSource := b.index[l.source.text]
	_, hasTarget := b.index[l.target.text]
	return hasSource || hasTarget
}

func (b *builder) errUnknownEnd(l listedLink, hasSource bool) error {
	end := l.source
	if hasSource {
		end = l.target
	}
	ids := make([]string, len(b.Nodes))
	for i, node := range b.Nodes {
		ids[i] = node.ID
	}
	if id, ok := suggest.Closest(end.text, ids); ok {
		return errorAt(end.offset, "a link ends at %.40q, which is no node's id; did you mean %.40q?", end.text, id)
	}
	return errorAt(end.offset, "a link ends at %.40q, which is no node's id", end.text)
}

func (b *builder) setQuality(attrs Attrs) {
	forward, hasForward := attrs["source_tq"]
	back, hasBack := attrs["target_tq"]
	switch _, given := attrs[Quality]; {
	case given:
	case hasForward && hasBack && min(forward, back) >= 0 && max(forward, back) <= 1:
		attrs[Quality] = forward * back
	case b.etx && attrs["cost"] > 0:
		attrs[Quality] = min(1, 1/attrs["cost"])
	}
}
