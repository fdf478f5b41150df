package demands

import (
	"bytes"
	"html"
	"slices"
)

// tags walks the tags of SNDlib's XML without copying them. A published set is a
// gigabyte, which encoding/xml would take most of a minute to read.
type tags struct {
	text []byte
	at   int // the offset after the latest tag
}

// A tag opens an element, closes one, or does both.
type tag struct {
	name          []byte // without a namespace's prefix
	opens, closes bool
	before        []byte // the text since the tag before it
	offset        int
}

// next returns errCutOff if there is none. It passes over comments and declarations.
func (x *tags) next() (tag, error) {
	var t tag
	for {
		gap := bytes.IndexByte(x.text[x.at:], '<')
		if gap < 0 {
			return t, errCutOff
		}
		t.add(x.text[x.at : x.at+gap])
		t.offset = x.at + gap
		rest := x.text[t.offset+1:]
		if len(rest) > 0 && (rest[0] == '!' || rest[0] == '?') {
			data, length := aside(rest)
			if length < 0 {
				return t, errCutOff
			}
			t.add(data)
			x.at = t.offset + 1 + length
			continue
		}
		length := bytes.IndexByte(rest, '>')
		if length < 0 {
			return t, errCutOff
		}
		x.at = t.offset + length + 2
		t.read(rest[:length])
		return t, nil
	}
}

func (t *tag) add(text []byte) {
	if len(t.before) == 0 {
		t.before = slices.Clip(text) // so that appending copies it
	} else {
		t.before = append(t.before, text...)
	}
}

// read takes what stands between a tag's angle brackets.
func (t *tag) read(inside []byte) {
	t.opens = len(inside) == 0 || inside[0] != '/'
	t.closes = !t.opens || len(inside) > 0 && inside[len(inside)-1] == '/'
	from := 0
	if !t.opens {
		from = 1
	}
	to := from
	for ; to < len(inside) && inside[to] > ' ' && inside[to] != '/'; to++ {
		if inside[to] == ':' {
			from = to + 1
		}
	}
	t.name = inside[from:to]
}

// aside measures a comment, a declaration or a CDATA section, from after its "<", and
// returns the text of the last. The length is negative if it never ends.
func aside(text []byte) (data []byte, length int) {
	const cdata = "![CDATA["
	end := ">"
	switch {
	case bytes.HasPrefix(text, []byte("!--")):
		end = "-->"
	case bytes.HasPrefix(text, []byte(cdata)):
		end = "]]>"
	}
	length = bytes.Index(text, []byte(end))
	if length < 0 {
		return nil, length
	}
	if end == "]]>" {
		data = text[len(cdata):length]
	}
	return data, length + len(end)
}

// content is the text of the element that the tag closes.
func (t *tag) content() []byte {
	if t.opens {
		return nil
	}
	text := bytes.TrimSpace(t.before)
	if bytes.IndexByte(text, '&') >= 0 {
		return []byte(html.UnescapeString(string(text)))
	}
	return text
}

func scanXML(text []byte, visit visitor) (head header, _ error) {
	x := &tags{text: text}
	for inMeta := false; ; {
		t, err := x.next()
		if err != nil {
			return head, err
		}
		switch name := t.name; {
		case string(name) == "network" && t.closes:
			return head, nil
		case string(name) == "meta":
			inMeta = !t.closes
		case inMeta && t.closes:
			head.set(name, t.content())
		case string(name) == "link":
			head.hasLinks = true
		case string(name) == "demand" && t.opens:
			if err := x.demand(t, visit); err != nil {
				return head, err
			}
		}
	}
}

// demand reads the element that a tag has opened.
func (x *tags) demand(opening tag, visit visitor) (err error) {
	var source, target, value []byte
	var offset int
	for t := opening; string(t.name) != "demand" || !t.closes; {
		if t, err = x.next(); err != nil {
			return err
		}
		switch string(t.name) {
		case "source":
			source = t.content()
		case "target":
			target = t.content()
		case "demandValue":
			value = t.content()
			offset = t.offset
		case "demand":
			if t.opens {
				return errorAt(opening.offset, "this demand is never closed")
			}
		}
	}
	if len(source) == 0 || len(target) == 0 || len(value) == 0 {
		return errorAt(opening.offset, "a demand needs a source, a target and a demandValue")
	}
	amount, err := parseValue(value, offset)
	if err != nil {
		return err
	}
	visit(source, target, amount)
	return nil
}
