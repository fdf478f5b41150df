package network

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader reads node-link JSON, NetJSON and meshviewer files. All three are
// an object with a list of nodes and a list of links.
type jsonReader struct {
	*builder
	data               []byte
	decoder            *jsontext.Decoder
	hasLinks           bool
	directed, multiple string // the values of "directed" and "multigraph"
}

func newJSONReader(b *builder, data []byte) *jsonReader {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &jsonReader{builder: b, data: data, decoder: decoder}
}

func readJSON(b *builder, data []byte) error {
	b.Format = NodeLink
	j := newJSONReader(b, standardNumbers(data))
	err := j.network()
	if err == nil && len(bytes.TrimSpace(data[j.decoder.InputOffset():])) > 0 {
		return errorAt(j.offset(), "there is more text after the end of the network")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff(data)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return errorAt(int(syntax.ByteOffset), "this is not valid JSON: %v", syntax.Err)
	}
	if err == nil && !j.hasLinks {
		return errors.New(`the file has no list of "edges" or "links"; from NetworkX, save node_link_data`)
	}
	b.undirected = j.directed == "false" && j.multiple != "false"
	return err
}

// hasNetworkKey reports whether a JSON object has a key that no series has.
func hasNetworkKey(data []byte) bool {
	keys := []string{"nodes", "links", "edges", "directed", "multigraph", "graph", "collection", "protocol"}
	j := newJSONReader(newBuilder(), data)
	found := errors.New("found")
	return errors.Is(j.members(func(key string) error {
		if slices.Contains(keys, key) {
			return found
		}
		return j.skip()
	}), found)
}

var stringOrPythonNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// standardNumbers replaces the numbers that Python writes and JSON lacks by
// strings of the same lengths, so that offsets still hold.
func standardNumbers(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) && !bytes.Contains(data, []byte("Infinity")) {
		return data
	}
	standard := map[string][]byte{"NaN": []byte(`" "`), "Infinity": []byte(`"Inf"   `), "-Infinity": []byte(`"-Inf"   `)}
	return stringOrPythonNumber.ReplaceAllFunc(data, func(match []byte) []byte {
		if replacement, ok := standard[string(match)]; ok {
			return replacement
		}
		return match
	})
}

func (j *jsonReader) network() error {
	return j.members(func(key string) (err error) {
		var text string
		switch key {
		case "nodes":
			if len(j.Nodes) > 0 {
				return errSecondNetwork(j.offset())
			}
			return j.items(j.node)
		case "edges", "links":
			earlier := len(j.listed)
			j.hasLinks = true
			return j.items(func() error {
				if earlier > 0 {
					return errorAt(j.offset(), `this is a second list of links; keep one, under "edges" or "links"`)
				}
				return j.link()
			})
		case "collection":
			return j.items(j.network)
		case "graph":
			return j.graph()
		case "directed":
			j.directed, err = j.scalar()
		case "multigraph":
			j.multiple, err = j.scalar()
		case "type":
			if text, err = j.scalar(); text == "NetworkGraph" {
				j.Format = NetJSON
			}
		case "metric":
			text, err = j.scalar()
			j.etx = strings.Contains(strings.ToLower(text), "etx")
		default:
			return j.skip()
		}
		return err
	})
}

// graph reads what WriteJSON says of the whole network.
func (j *jsonReader) graph() error {
	if j.decoder.PeekKind() != '{' {
		return j.skip()
	}
	return j.members(func(key string) error {
		if key != "left_out" || j.decoder.PeekKind() != '[' {
			return j.skip()
		}
		return j.items(func() error {
			name, err := j.scalar()
			j.LeftOut = append(j.LeftOut, name)
			return err
		})
	})
}

func (j *jsonReader) node() error {
	r := &record{offset: j.offset()}
	if err := j.fields(r); err != nil {
		return err
	}
	if j.Format == NodeLink && r.first("id").text == "" && r.first("is_online", "is_gateway", "hostname").text != "" {
		j.Format = Meshviewer
	}
	return j.addNode(r)
}

func (j *jsonReader) link() error {
	r := &record{offset: j.offset()}
	if err := j.fields(r); err != nil {
		return err
	}
	return j.addLink(r)
}

// fields adds an object's members to r, and after them the members of the objects
// in which NetJSON and meshviewer wrap attributes, so that a record's own id wins.
func (j *jsonReader) fields(r *record) error {
	var wrapped record
	err := j.members(func(key string) error {
		kind := j.decoder.PeekKind()
		switch {
		case kind == '{' && (key == "properties" || key == "location" || key == "position"):
			return j.fields(&wrapped)
		case kind == '[' && key == "pos":
			return j.items(func() error { return j.field(r, key) })
		case kind == '{':
			return j.object(r, key)
		}
		return j.field(r, key)
	})
	r.inner = append(r.inner, wrapped.inner...)
	if err != nil {
		return err
	}
	for _, f := range wrapped.fields {
		if err := r.add(f.name, f.text, f.offset); err != nil {
			return err
		}
	}
	return nil
}

// object adds a field whose value is an object, and its members as inner fields.
func (j *jsonReader) object(r *record, key string) error {
	if err := r.add(key, compound, j.offset()); err != nil {
		return err
	}
	return j.inner(r, j.spelling(key), innerLevels)
}

// innerLevels reaches Kubernetes' status.allocatable.cpu.
const innerLevels = 2

func (j *jsonReader) inner(r *record, path string, levels int) error {
	return j.members(func(member string) error {
		if levels > 1 && j.decoder.PeekKind() == '{' {
			return j.inner(r, path+"."+j.spelling(member), levels-1)
		}
		offset := j.offset()
		text, err := j.scalar()
		text = strings.TrimSpace(text)
		if text != "" && len(r.inner) < maxFields {
			name := j.canonical(path + "." + j.spelling(member))
			r.inner = append(r.inner, field{name: name, text: text, offset: offset})
		}
		return err
	})
}

func (j *jsonReader) field(r *record, key string) error {
	offset := j.offset()
	kind := j.decoder.PeekKind()
	text, err := j.scalar()
	if err != nil {
		return err
	}
	if key == "id" {
		r.numberID = kind == '0'
	}
	if key == "id" || key == "source" || key == "target" {
		switch kind {
		case '[': // a Python tuple, as in NetworkX's grids
			text = strings.Join(strings.Fields(string(j.data[offset:j.decoder.InputOffset()])), "")
		case '0': // pandas writes 7 as 7.0
			text = strings.TrimSuffix(text, ".0")
		}
	}
	return r.add(key, text, offset)
}

// scalar returns the next value as text: blank for null, and compound for a list or an object.
func (j *jsonReader) scalar() (string, error) {
	if kind := j.decoder.PeekKind(); kind == '{' || kind == '[' {
		return compound, j.skip()
	}
	token, err := j.token()
	if err != nil || token.Kind() == 'n' {
		return "", err
	}
	return token.String(), nil
}

// members calls visit with each canonical key of an object. visit must consume the value.
func (j *jsonReader) members(visit func(key string) error) error {
	return j.within('{', "an object in { }", func() error {
		key, err := j.token()
		if err != nil {
			return err
		}
		return visit(j.canonical(key.String()))
	})
}

// items calls visit before each item of a list. visit must consume the item.
func (j *jsonReader) items(visit func() error) error {
	if j.decoder.PeekKind() == 'n' { // how Go programs write an empty list
		return j.skip()
	}
	return j.within('[', "a list in [ ]", visit)
}

func (j *jsonReader) within(opening jsontext.Kind, want string, visit func() error) error {
	offset := j.offset()
	token, err := j.token()
	if err != nil {
		return err
	}
	if token.Kind() != opening {
		return errorAt(offset, "expected %s, found %.40q", want, token.String())
	}
	for kind := j.decoder.PeekKind(); kind != '}' && kind != ']'; kind = j.decoder.PeekKind() {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err = j.token()
	return err
}

func (j *jsonReader) skip() error {
	for depth := j.decoder.StackDepth(); ; {
		if _, err := j.token(); err != nil || j.decoder.StackDepth() <= depth {
			return err
		}
	}
}

func (j *jsonReader) token() (jsontext.Token, error) {
	token, err := j.decoder.ReadToken()
	if j.decoder.StackDepth() > maxDepth {
		return token, errTooDeep(int(j.decoder.InputOffset()) - 1)
	}
	return token, err
}

// offset is where the next value starts.
func (j *jsonReader) offset() int {
	return len(j.data) - len(bytes.TrimLeft(j.data[j.decoder.InputOffset():], " \t\r\n,:"))
}
