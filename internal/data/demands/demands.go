// Package demands reads demand matrices, which say how much traffic goes from each
// node to each other: a network file's own, and the published sets that have a file
// or a line for each step of time. It makes such a set into one ordinary series, with a
// column for each pair of nodes. It knows nothing of what the traffic is used for.
package demands

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/encoding/textfile"
)

// A Demand is the traffic from one node to another.
type Demand struct {
	Source, Target string
	Mbps           float64
}

// Parse returns the demands of an SNDlib file, or of node-link JSON that has TopoHub's
// graph.demands, in the file's order. A file of any other kind has none.
func Parse(name string, text []byte) ([]Demand, error) {
	var all []Demand
	head, err := scan(name, text, func(source, target []byte, value float64) {
		all = append(all, Demand{Source: string(source), Target: string(target), Mbps: value})
	})
	if err != nil || all == nil {
		return nil, err
	}
	unit, err := head.unitMbps()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i := range all {
		all[i].Mbps *= unit
	}
	return all, nil
}

// A header is what an SNDlib file has beside its demands.
type header struct {
	time, granularity, unit string
	hasLinks                bool
}

// A visitor is given each demand, in the file's unit. The names last only for the call.
type visitor func(source, target []byte, value float64)

// How each kind of file starts.
var (
	nativeStart = regexp.MustCompile(`(?i)^(\s|#[^\r\n]*[\r\n])*(\?SNDlib|(META|NODES|DEMANDS)\s*\(\s)`)
	xmlStart    = regexp.MustCompile(`(?s)^(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*<(\w+:)?network[\s>]`)
)

func start(text []byte) []byte { return text[:min(len(text), 16<<10)] }

func isSNDlib(text []byte) bool { return nativeStart.Match(start(text)) || xmlStart.Match(start(text)) }

// scan visits a file's demands. Its errors name the file, and the place at fault.
func scan(name string, text []byte, visit visitor) (head header, err error) {
	switch {
	case nativeStart.Match(start(text)):
		head, err = scanNative(text, visit)
	case xmlStart.Match(start(text)):
		head, err = scanXML(text, visit)
	default:
		err = scanNodeLink(text, visit)
	}
	if placed, ok := errors.AsType[*placedError](err); ok {
		line, _ := textfile.Position(text, placed.offset)
		return head, fmt.Errorf("%s line %d: %w", name, line, err)
	}
	if err != nil {
		return head, fmt.Errorf("%s: %w", name, err)
	}
	return head, nil
}

// A placedError is a fault at a byte offset of a file.
type placedError struct {
	offset int
	error
}

func errorAt(offset int, format string, args ...any) error {
	return &placedError{offset: offset, error: fmt.Errorf(format, args...)}
}

var errCutOff = errors.New("the file ends before everything in it is closed; it may be cut off")

// parseValue reads a demand's value, which stands at an offset.
func parseValue(text []byte, offset int) (float64, error) {
	text = bytes.TrimSpace(text)
	value, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return 0, errorAt(offset, "the demand %.40q is not a number; write it without a unit, and with a decimal point", string(text))
	case value < 0:
		return 0, errorAt(offset, "the demand %g is negative", value)
	}
	return value, nil
}

// units are in Mbit/s, which is also what a file without one is in.
var units = map[string]float64{"": 1, "BITPERSEC": 1e-6, "KBITPERSEC": 1e-3, "MBITPERSEC": 1, "GBITPERSEC": 1e3, "TBITPERSEC": 1e6}

func (h header) unitMbps() (float64, error) {
	unit, known := units[strings.ToUpper(h.unit)]
	if !known {
		return 0, fmt.Errorf("its unit %.40q is none of BITPERSEC, KBITPERSEC, MBITPERSEC, GBITPERSEC and TBITPERSEC", h.unit)
	}
	return unit, nil
}

// set takes an entry of the meta section.
func (h *header) set(key, value []byte) {
	value = bytes.TrimSpace(value)
	switch string(bytes.ToLower(bytes.TrimSpace(key))) {
	case "time":
		h.time = string(value)
	case "granularity":
		h.granularity = string(value)
	case "unit":
		h.unit = string(value)
	}
}
