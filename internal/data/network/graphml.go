package network

import "cmp"

// graphmlReader reads GraphML, where attributes are declared once as keys and
// then given by the key's id.
type graphmlReader struct {
	*xmlReader
	names    map[string]string // by key id
	defaults map[string]*record
}

func readGraphML(x *xmlReader) error {
	x.Format = GraphML
	g := graphmlReader{xmlReader: x, names: map[string]string{}, defaults: map[string]*record{"node": {}, "edge": {}}}
	graphs := 0
	return x.children(func(e element) error {
		switch e.name {
		case "key":
			return g.key(e)
		case "graph":
			graphs++
			if graphs > 1 {
				return errSecondNetwork(e.offset)
			}
			x.undirected = e.attr("edgedefault") == "undirected"
			return x.children(g.member)
		}
		return nil
	})
}

func (g graphmlReader) key(e element) error {
	if len(g.names) == maxFields {
		return errorAt(e.offset, "the file declares more than the limit of %d attributes", maxFields)
	}
	name := g.canonical(cmp.Or(e.attr("attr.name"), e.attr("id")))
	g.names[e.attr("id")] = name
	return g.children(func(child element) error {
		if child.name != "default" {
			return nil
		}
		text, err := g.content(nil)
		for kind, defaults := range g.defaults {
			if domain := cmp.Or(e.attr("for"), "all"); domain == kind || domain == "all" {
				err = cmp.Or(err, defaults.add(name, text, child.offset))
			}
		}
		return err
	})
}

// member reads one child of a graph.
func (g graphmlReader) member(e element) error {
	var r *record
	var add func(*record) error
	switch e.name {
	case "node":
		r = newRecord(e, "id")
		add = g.addNode
	case "edge":
		r = newRecord(e, "source", "target")
		add = g.addLink
	case "hyperedge":
		return errorAt(e.offset, "a hyperedge is not a link; replace it by a node with an edge to each endpoint")
	default:
		return nil
	}
	err := g.children(func(child element) error {
		switch child.name {
		case "data":
			key := child.attr("key")
			name, declared := g.names[key]
			if !declared {
				name = g.canonical(key)
			}
			return g.data(r, name, child)
		case "graph": // a group in a drawing, whose members belong to the network
			return cmp.Or(r.add("junction", "1", child.offset), g.children(g.member))
		}
		return nil
	})
	if err != nil {
		return err
	}
	given := make(map[string]bool)
	for _, f := range r.fields {
		given[f.name] = true
	}
	for _, f := range g.defaults[e.name].fields {
		if !given[f.name] {
			r.fields = append(r.fields, f)
		}
	}
	return add(r)
}

// data adds the text of e to r, and any label that yEd keeps deep in its drawing.
func (g graphmlReader) data(r *record, name string, e element) error {
	var findLabel func(element) error
	findLabel = func(e element) error {
		if e.name == "NodeLabel" || e.name == "EdgeLabel" {
			return g.addText(r, "label", e)
		}
		return g.children(findLabel)
	}
	text, err := g.content(findLabel)
	return cmp.Or(err, r.add(name, text, e.offset))
}
