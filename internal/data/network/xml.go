package network

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// xmlReader walks the elements of a GraphML or SNDlib file without keeping them.
type xmlReader struct {
	*builder
	data    []byte
	decoder *xml.Decoder
	depth   int
}

// element is a start tag and its place.
type element struct {
	name   string
	attrs  []xml.Attr
	offset int
}

func (e element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func readXML(b *builder, data []byte) error {
	x := &xmlReader{builder: b, data: data, decoder: xml.NewDecoder(bytes.NewReader(data))}
	x.decoder.Entity = xml.HTMLEntity
	// The text is UTF-8 by now, whatever it declares.
	x.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	_, err := x.content(func(root element) error {
		switch {
		case b.Format != "":
			return errSecondNetwork(root.offset)
		case root.name == "graphml":
			return readGraphML(x)
		case root.name == "network":
			return readSNDlibXML(x)
		}
		return errorAt(root.offset, "this XML holds %.40q, and only GraphML and SNDlib networks are read", root.name)
	})
	return err
}

// content reads to the end of the current element and returns its own text. It
// calls visit for each child, and skips a child that visit leaves unread.
func (x *xmlReader) content(visit func(element) error) (string, error) {
	var text []byte
	for depth := x.depth; x.depth >= depth; {
		offset := int(x.decoder.InputOffset())
		token, err := x.decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", x.explain(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			x.depth++
			if x.depth > maxDepth {
				return "", errTooDeep(offset)
			}
			if x.depth == depth+1 && visit != nil {
				if err := visit(element{name: token.Name.Local, attrs: token.Attr, offset: offset}); err != nil {
					return "", err
				}
			}
		case xml.EndElement:
			x.depth--
		case xml.CharData:
			if x.depth == depth && (len(text) > 0 || len(bytes.TrimSpace(token)) > 0) {
				text = append(text, token...)
			}
		}
	}
	return string(text), nil
}

// children is content for an element whose text does not matter.
func (x *xmlReader) children(visit func(element) error) error {
	_, err := x.content(visit)
	return err
}

// addText adds the text of the current element e to r.
func (x *xmlReader) addText(r *record, name string, e element) error {
	text, err := x.content(nil)
	if err != nil {
		return err
	}
	return r.add(name, text, e.offset)
}

func (x *xmlReader) explain(err error) error {
	message := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = syntax.Msg
	}
	if strings.HasPrefix(message, "unexpected EOF") {
		return errCutOff(x.data)
	}
	// The decoder's messages hold parts of the file as they stand.
	return errorAt(int(x.decoder.InputOffset())-1, "this is not valid XML: %.100q", message)
}

// newRecord starts a record with the named attributes of its tag.
func newRecord(e element, names ...string) *record {
	r := &record{offset: e.offset}
	for _, name := range names {
		r.fields = append(r.fields, field{name: name, text: strings.TrimSpace(e.attr(name)), offset: e.offset})
	}
	return r
}
