package network

import (
	"errors"
	"strings"
)

// SNDlib has two formats for the same content. Both give a position as a bare
// pair, and a link's capacity as what is installed plus modules that could be.
// Paths and costs are not part of a topology, and are skipped. Package demands reads the demands.

// ErrNoLinks is within the error for an SNDlib file that has none.
var ErrNoLinks = errors.New("this SNDlib file has no links; it may be cut off, or be a demand matrix and not the network")

// addSNDlib adds a "node" or a "link", after checking that its numbers are numbers.
func (b *builder) addSNDlib(r *record, kind string) error {
	for i, f := range r.fields {
		value, ok := f.number()
		if !ok && (f.name == "pos" || f.name == Mbps || f.name == "module") {
			return errorAt(f.offset, "%.40q is not a number", f.text)
		}
		if f.name == Mbps && value == 0 {
			r.fields[i].name = "module" // nothing is installed, so the modules decide
		}
	}
	if kind == "node" {
		return b.addNode(r)
	}
	return b.addLink(r)
}

type sndlibReader struct {
	*builder
	*lexer
}

func readSNDlibNative(b *builder, data []byte) error {
	b.Format = SNDlibNative
	s := sndlibReader{builder: b, lexer: newLexer(data, "(", ")", false)}
	for s.token != "" {
		switch strings.ToUpper(s.word("the name of a section")) {
		case "NODES":
			s.list(s.node)
		case "LINKS":
			s.list(s.link)
		default: // another section, or a word of the ?SNDlib line
			if s.token == s.opening {
				s.skip()
			}
		}
	}
	if s.err == nil && len(b.listed) == 0 {
		return ErrNoLinks
	}
	return s.err
}

// node reads: id [ ( longitude latitude ) ]
func (s sndlibReader) node() {
	r := &record{offset: s.offset}
	s.field(r, "id", "a node's id")
	if s.token == s.opening {
		s.list(func() {
			s.field(r, "pos", "a longitude")
			s.field(r, "pos", "a latitude")
		})
	}
	s.fail(s.addSNDlib(r, "node"))
}

// link reads: id ( source target ) capacity cost routingCost setupCost ( { capacity cost } )
func (s sndlibReader) link() {
	r := &record{offset: s.offset}
	s.word("a link's id")
	s.bracket("(")
	s.field(r, "source", "the link's source")
	s.field(r, "target", "the link's target")
	s.bracket(")")
	s.field(r, Mbps, "the installed capacity")
	s.word("the cost of the installed capacity")
	s.word("the routing cost")
	s.word("the set-up cost")
	s.list(func() {
		s.field(r, "module", "a module's capacity")
		s.word("a module's cost")
	})
	s.fail(s.addSNDlib(r, "link"))
}

func (s sndlibReader) field(r *record, name, what string) {
	offset := s.offset
	s.fail(r.add(name, s.word(what), offset))
}

// sndlibFields names the fields of a record by their path under <node> or <link>.
var sndlibFields = map[string]string{
	"/coordinates/x": "pos", "/coordinates/y": "pos", "/source": "source", "/target": "target",
	"/preInstalledModule/capacity": Mbps, "/additionalModules/addModule/capacity": "module",
}

func readSNDlibXML(x *xmlReader) error {
	x.Format = SNDlibXML
	var visit func(element) error
	visit = func(e element) error {
		switch e.name {
		case "nodes":
			x.planar = e.attr("coordinatesType") == "pixel"
			return x.children(visit)
		case "networkStructure", "links":
			return x.children(visit)
		case "node", "link":
			r := newRecord(e, "id")
			if err := x.sndlibFields(r, ""); err != nil {
				return err
			}
			return x.addSNDlib(r, e.name)
		}
		return nil
	}
	err := x.children(visit)
	if err == nil && len(x.listed) == 0 {
		return ErrNoLinks
	}
	return err
}

func (x *xmlReader) sndlibFields(r *record, path string) error {
	return x.children(func(e element) error {
		if name, ok := sndlibFields[path+"/"+e.name]; ok {
			return x.addText(r, name, e)
		}
		return x.sndlibFields(r, path+"/"+e.name)
	})
}
