package network

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// Parse reads a network from UTF-8 text, as textfile.Read returns it, in the format
// that its content shows. Errors start with name, and give a line and a column
// when one place is at fault.
func Parse(name string, data []byte) (*Network, error) {
	return newBuilder().parsePlaced(name, data)
}

// ParseLiterally is Parse for the input of a run of format 1, which must stay the network
// that the run began on. It takes each figure under its own name only, and knows of no outage.
func ParseLiterally(name string, data []byte) (*Network, error) {
	b := newBuilder()
	b.literal = true
	return b.parsePlaced(name, data)
}

// ParseAsGiven is Parse for a problem that keeps the file's own terms, as the Virne benchmark does.
// It takes a link's "bw" for its mbps, unless that says its unit, and an id that is a number stays one.
func ParseAsGiven(name string, data []byte) (*Network, error) {
	b := newBuilder()
	b.asGiven = true
	b.numberIDs = map[string]bool{}
	return b.parsePlaced(name, data)
}

func (b *builder) parsePlaced(name string, data []byte) (*Network, error) {
	network, err := b.parse(name, data)
	if placed, ok := errors.AsType[*placedError](err); ok {
		line, column := textfile.Position(data, placed.offset)
		return nil, fmt.Errorf("%s line %d, column %d: %w", name, line, column, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return network, nil
}

func (b *builder) parse(name string, data []byte) (*Network, error) {
	read := readerFor(name, data)
	if read == nil {
		return nil, errors.New("this is not a network in node-link JSON, GraphML, GML, SNDlib, NetJSON or meshviewer format")
	}
	if err := read(b, data); err != nil {
		return nil, err
	}
	return b.finish()
}

// Detect reports whether a file is meant as a network rather than as a series,
// even if it is too damaged to be read.
func Detect(name string, data []byte) bool {
	if jsonStart.Match(head(data)) {
		return hasNetworkKey(data)
	}
	return readerFor(name, data) != nil
}

// How each kind of file starts.
var (
	jsonStart     = regexp.MustCompile(`^\s*\{`)
	xmlStart      = regexp.MustCompile(`^\s*<(\?xml|!|(\w+:)?(graphml|network)[\s>])`)
	sndlibStart   = regexp.MustCompile(`(?i)^(\s|#[^\r\n]*[\r\n])*(\?SNDlib|(META|NODES)\s*\(\s)`)
	gmlStart      = regexp.MustCompile(`(?i)^(\s|#[^\r\n]*[\r\n]|[a-z]\w*\s+("[^"]*"|[\w.]+\s))*graph\s*\[\s*(#|\]|\w+[\s\["])`)
	jsonInside    = regexp.MustCompile(`"nodes"\s*:\s*\[`) // after a comment, say, which readJSON will point at
	linkListStart = regexp.MustCompile(`^Node_num:`)
)

func head(data []byte) []byte { return data[:min(len(data), 64<<10)] }

func readerFor(name string, data []byte) func(*builder, []byte) error {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	switch start := head(data); {
	case jsonStart.Match(start):
		return readJSON
	case xmlStart.Match(start):
		return readXML
	case sndlibStart.Match(start):
		return readSNDlibNative
	case linkListStart.Match(start):
		return readLinkList
	case gmlStart.Match(start), extension == ".gml":
		return readGML
	case extension == ".graphml":
		return readXML
	case jsonInside.Match(start):
		return readJSON
	}
	return nil
}

// placedError is a fault at a byte offset of the file.
type placedError struct {
	offset  int
	message string
}

func (e *placedError) Error() string { return e.message }

// errorAt makes a placedError. Quote users' text with %.40q, which keeps the
// message to one short and printable line.
func errorAt(offset int, format string, args ...any) error {
	return &placedError{offset: offset, message: fmt.Sprintf(format, args...)}
}

func errTooDeep(offset int) error {
	return errorAt(offset, "the nesting is deeper than the limit of %d levels", maxDepth)
}

func errSecondNetwork(offset int) error {
	return errorAt(offset, "a second network starts here; keep one network in each file")
}

func errCutOff(data []byte) error {
	return errorAt(len(bytes.TrimRight(data, " \t\r\n")), "the file ends before everything in it is closed; it may be cut off")
}
