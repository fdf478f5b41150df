package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sentence sets one entry beside another, whose name may have some words after it.
// It begins with who, and says in so many words if that loses or ties.
func (c *Contest) sentence(e *Entry, who string, other *Entry, apposition string) string {
	name := c.called(other)
	m := c.matchMeasures(e, other)
	switch {
	case e.misses() && !other.misses():
		return fmt.Sprintf("%s loses to %s%s, because it MISSES %s. It %s.", who, name, apposition, c.Limit, m.beside("that method"))
	case other.misses() && !e.misses():
		return fmt.Sprintf("%s %s. It keeps %s, which that method misses.", who, m.beside(name+apposition), c.Limit)
	case e.misses() && c.match(e, other).byLimit:
		return fmt.Sprintf("%s %s. That is no win for either: both MISS %s, and the one that leads misses it by more.", who, m.beside(name+apposition), c.Limit)
	}
	text := fmt.Sprintf("%s %s.", who, m.beside(name+apposition))
	if m.outcome == lost {
		text = fmt.Sprintf("%s loses to %s%s: it %s%s.", who, name, apposition, m.change(), m.figures())
	}
	if e.misses() {
		text += fmt.Sprintf(" Both MISS %s.", c.Limit)
	}
	return text
}

// beside words a match by its measures alone, as in "uses 2.5% ± 0.4 fewer pods than a fixed pool (39 against 40)".
func (m match) beside(other string) string {
	switch m.outcome {
	case unmatched:
		return "has no figure to set beside " + other
	case tied:
		if strings.Contains(other, ", ") {
			other += ","
		}
		return fmt.Sprintf("ties with %s in %s%s", other, strings.Join(append(slices.Clip(m.tiedIn), m.measure.Name), " and in "), m.figures()) + m.doubt()
	}
	return fmt.Sprintf("%s than %s%s", m.change(), other, m.figures())
}

// doubt keeps a tie between figures that are far apart from reading as a likeness.
func (m match) doubt() string {
	const wide = 0.25 // of the other's figure
	if math.Abs(m.difference.Value) <= wide*math.Abs(m.base) {
		return ""
	}
	return ", as the test is too small to tell this gap from chance"
}

// change gives the difference as a share of the other's figure. Of figures that are not above 0, a share would mean nothing.
func (m match) change() string {
	const manyfold = 900 // percent more, from which a ratio is easier to read
	direction := cmp.Or(m.measure.More, "higher "+m.measure.Name)
	if m.difference.Value < 0 {
		direction = cmp.Or(m.measure.Less, "lower "+m.measure.Name)
	}
	verb := cmp.Or(m.measure.Verb, "has")
	percent := 100 * math.Abs(m.difference.Value) / m.base
	switch {
	case m.base <= 0 || m.base+m.difference.Value < 0:
		return verb + " " + direction
	case m.difference.Value < 0 && percent > 99.9 && percent < 100:
		return verb + " over 99.9% " + direction
	case percent >= manyfold && !m.hasShareInterval():
		return fmt.Sprintf("%s %.1f times %s", verb, 1+percent/100, direction)
	case percent >= manyfold:
		return fmt.Sprintf("%s %.1f ± %s times %s", verb, 1+percent/100, marginWords(m.ratioMargin), direction)
	case !m.hasShareInterval():
		return fmt.Sprintf("%s %.1f%% %s", verb, percent, direction)
	}
	return fmt.Sprintf("%s %.1f%% ± %s %s", verb, percent, marginWords(100*m.ratioMargin), direction)
}

// hasShareInterval reports whether the share has an interval worth giving. If the other's figure varies
// much, a clear lead can have one that takes in 0, as a tie does, or a saving of all there is, or more.
func (m match) hasShareInterval() bool {
	share := m.difference.Value / m.base
	return m.ratioMargin < math.Abs(share) && share-m.ratioMargin > -1
}

// marginWords never writes 0.0, which would claim an exact figure.
func marginWords(margin float64) string {
	switch {
	case margin < 0.01:
		return "under 0.01"
	case margin < 0.05:
		return fmt.Sprintf("%.2f", margin)
	}
	return fmt.Sprintf("%.1f", margin)
}

// figures gives both means, and what was held equal. The means have three digits, or as many more as show a lead.
// A lead whose share has no useful interval is given with its own.
func (m match) figures() string {
	const mostDigits = 6
	ours := m.base + m.difference.Value
	digits := 3
	for m.outcome != tied && digits < mostDigits && m.measure.format(ours, digits) == m.measure.format(m.base, digits) {
		digits++
	}
	means := m.measure.format(ours, digits) + " against " + m.measure.format(m.base, digits)
	if m.outcome != tied && m.base > 0 && !math.IsNaN(m.ratioMargin) && !m.hasShareInterval() {
		means += fmt.Sprintf(", a gap of %s ± %s", m.measure.format(math.Abs(m.difference.Value), 2), m.measure.format(m.difference.Margin, 2))
	}
	text := fmt.Sprintf(" (%s)%s", means, m.measure.given())
	if m.outcome != tied && m.tiedIn != nil {
		text += ", and ties in " + strings.Join(m.tiedIn, " and in ")
	}
	return text
}

func (m Measure) format(value float64, digits int) string {
	const mostDecimals = 12
	unit := m.Unit
	if unit == "%" {
		value *= 100
	} else if unit != "" {
		unit = " " + unit
	}
	rounded := math.Abs(value) / (1 - math.Pow10(-digits)/2) // 9.996 is written 10.0, and not 10.00
	magnitude := math.Floor(math.Log10(rounded))
	if magnitude < -mostDecimals {
		return "0" + unit
	}
	return strconv.FormatFloat(value, 'f', max(digits-1-int(magnitude), 0), 64) + unit
}

func (m Measure) given() string {
	if m.Given == "" {
		return ""
	}
	return ", " + m.Given
}

// capital begins a sentence with a name.
func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
