package network

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A doubt is an attribute that seems to give a figure or a limit, and could not be used.
type doubt struct {
	attribute string // that it may stand for; empty if it matters to every task
	forRate   bool   // it may stand for the mbps from which a link's packets_per_s would be worked out
	on        kind
	name      string // as the file spells it
	text      string // its first value
	fix       string
	owner     string // the first node or link that has it
}

func (d doubt) String() string {
	if d.attribute == "" {
		return fmt.Sprintf("the %s %s has %.60q of %.40q: %s", d.on, d.owner, d.name, d.text, d.fix)
	}
	return fmt.Sprintf("the %s %s has %.60q and no %q: %s", d.on, d.owner, d.name, d.attribute, d.fix)
}

// maxDoubts bounds a message. One for each attribute is kept beyond it, so that none is made up.
const maxDoubts = 12

func (b *builder) doubt(d doubt, owner []string) {
	for _, earlier := range b.doubts {
		if earlier.attribute == d.attribute && earlier.forRate == d.forRate && (earlier.name == d.name && earlier.on == d.on || len(b.doubts) >= maxDoubts) {
			return
		}
	}
	d.owner = quoted(owner)
	b.doubts = append(b.doubts, d)
}

// Misnamed returns an error if the file seems to give one of the attributes, on a node or
// link that lacks it, under a name or in a unit that is not certain. A task would otherwise
// make up a figure that the user believes they gave. A status that cannot be read is an error too.
func (n *Network) Misnamed(attributes ...string) error {
	if slices.Contains(attributes, DelayMS) {
		attributes = append(slices.Clip(attributes), FibreKM)
	}
	var faults []string
	for _, d := range n.standingDoubts() {
		matters := d.attribute == "" || slices.Contains(attributes, d.attribute) || d.forRate && slices.Contains(attributes, "packets_per_s")
		if matters && !slices.Contains(faults, d.String()) {
			faults = append(faults, d.String())
		}
	}
	if faults == nil {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

// standingDoubts leaves out those about lengths, unless some link has neither a delay nor two places to give it one.
func (n *Network) standingDoubts() []doubt {
	needsLength := func(l Link) bool {
		_, hasDelay := l.Attrs[DelayMS]
		_, hasLength := l.Attrs[FibreKM]
		return !hasDelay && !hasLength && (n.Nodes[l.Source].Location == nil || n.Nodes[l.Target].Location == nil)
	}
	if slices.ContainsFunc(n.Links, needsLength) {
		return n.doubts
	}
	return slices.DeleteFunc(slices.Clone(n.doubts), func(d doubt) bool { return d.attribute == FibreKM })
}

// Doubts describes every attribute that Misnamed may refuse.
func (n *Network) Doubts() (described []string) {
	for _, d := range n.standingDoubts() {
		if !slices.Contains(described, d.String()) {
			described = append(described, d.String())
		}
	}
	return described
}

// A candidate is a field that may give a figure.
type candidate struct {
	field
	meaning
	value   float64 // in the attribute's unit
	certain bool
}

// adopt gives a node or link the figures that it has under other names, where their
// meaning and unit are certain, and keeps a doubt about the rest.
func (b *builder) adopt(r *record, k kind, attrs Attrs, owner ...string) {
	var candidates []candidate
	for f := range r.all() {
		m := b.meaningOf(f.name, k)
		if m.figure == nil && !m.misplaced || f.unknown() {
			continue
		}
		if m.misplaced {
			b.doubtMisplaced(*f, owner)
			continue
		}
		if !m.sure && !startsWithNumber.MatchString(f.text) || isRestated(r, f.name) {
			continue
		}
		_, given := attrs[m.figure.attribute]
		if given {
			b.noteFigure(fmt.Sprintf("%ss whose %s is used, and not their %.60q", k, m.figure.attribute, b.spelling(f.name)), owner)
			continue
		}
		c := candidate{field: *f, meaning: m}
		c.value, c.certain = m.convert(r, *f, b.asGiven && f.name == "bw")
		candidates = append(candidates, c)
	}
	for _, c := range candidates {
		attribute := c.figure.attribute
		rivals := func(other candidate) bool { return other.certain && other.figure.attribute == attribute }
		disagrees := func(other candidate) bool { return rivals(other) && math.Abs(other.value-c.value) > 1e-9*c.value }
		switch {
		case c.certain && slices.ContainsFunc(candidates, disagrees):
			b.doubtFigure(c, attrs, "another of its attributes gives another value, so rename the right one", owner)
		case c.certain:
			attrs[attribute] = c.value
			delete(attrs, c.name)
			b.noteFigure(fmt.Sprintf("%ss whose %s was read from %.60q", k, attribute, b.spelling(c.name)), owner)
		case !slices.ContainsFunc(candidates, rivals):
			b.doubtFigure(c, attrs, "rename it if it is "+c.figure.what+", and otherwise convert or remove it", owner)
		}
	}
}

// maxNotes bounds the notes that quote attributes' names, of which a file may have any number.
const maxNotes = 40

func (b *builder) noteFigure(what string, owner []string) {
	if len(b.tallies) < maxNotes {
		b.note(what, owner...)
	}
}

// isRestated reports whether a field is read in another way: Topology Zoo's LinkSpeed
// beside LinkSpeedRaw, and a link's latitude beside its longitude.
func isRestated(r *record, name string) bool {
	return name == "linkspeed" && r.first("linkspeedraw").text != "" || name == "latitude" && r.first("longitude").text != ""
}

func (b *builder) doubtFigure(c candidate, attrs Attrs, fix string, owner []string) {
	d := doubt{attribute: c.figure.attribute, on: c.figure.on, name: b.spelling(c.name), text: c.text, fix: fix}
	if c.name == "latitude" {
		d.name = "lat"
	}
	_, hasRate := attrs["packets_per_s"]
	d.forRate = d.attribute == Mbps && !hasRate
	b.doubt(d, owner)
}

func (b *builder) doubtMisplaced(f field, owner []string) {
	value, isNumber := f.number()
	if isNumber && value == 0 && strings.Contains(f.name, "delay") || !startsWithNumber.MatchString(f.text) {
		return
	}
	const fix = `only links have "mbps" and "delay_ms", so move it into theirs, or remove it`
	b.doubt(doubt{on: aNode, name: b.spelling(f.name), text: f.text, fix: fix}, owner)
}

var (
	startsWithNumber = regexp.MustCompile(`^[-+<>~]?\s*\.?\d`)
	numberAndUnit    = regexp.MustCompile(`^([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*([\pL/ ]*)$`)
	bitsPerSecond    = regexp.MustCompile(`^([kKmMgGT]?)b/s$`)
)

// convert returns a field's value in the unit of its figure, if that is certain. The unit
// may be in the name, after the number, or in a field of its own, as in LinkSpeedUnits.
// If it is plain, a value without a unit is taken as it is.
func (m meaning) convert(r *record, f field, plain bool) (value float64, certain bool) {
	if m.sure && m.figure.attribute == Mbps {
		if mbps := carrierSpeed(strings.ToLower(f.text)); mbps > 0 && !math.IsInf(mbps, 0) {
			return mbps, true
		}
	}
	parts := numberAndUnit.FindStringSubmatch(f.text)
	if !m.sure || parts == nil {
		return 0, false
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	if err != nil || value < 0 && m.figure.attribute != "snr_db" {
		return 0, false
	}
	written := cmp.Or(parts[2], r.first(f.name+"unit", f.name+"units", f.name+"_unit", f.name+"_units").text)
	if f.name == "linkspeed" && parts[2] == "" && len(written) == 1 { // Topology Zoo's K, M and G
		written += "bps"
	}
	unit := cmp.Or(fold(bitsPerSecond.ReplaceAllString(written, "${1}bps")), m.unit)
	factor, known := m.figure.units[unit]
	switch {
	case value == 0 && written == "": // which is 0 in any unit
		return 0, true
	case plain && written == "":
		return value, true
	case !known, mayBeBytes.MatchString(written), m.unit != "" && m.figure.units[m.unit] != factor:
		return 0, false
	}
	// Fifteen digits drop the rounding error of the product, so that 0.0041 s is 4.1 ms.
	value, err = strconv.ParseFloat(strconv.FormatFloat(value*factor, 'g', 15, 64), 64)
	return value, err == nil && !math.IsInf(value, 0)
}
