package series

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// missing reports whether a cell is one of the ways to write "no sample".
// Infinities count: they come from a division by zero, not from a measurement.
func missing(cell string) bool {
	if cell == "" || isDigit(cell[0]) {
		return cell == ""
	}
	if cell[0] == '#' {
		return spreadsheetError().MatchString(cell)
	}
	if len(cell) > len("-infinity") {
		return false
	}
	switch strings.ToLower(cell) {
	case "null", "nan", "-nan", "na", "n/a", "<na>", "nat", "none", "nil", "undefined", "no data", `\n`, "-", "--", "–", "—", "?",
		"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞":
		return true
	}
	return false
}

// spreadsheetError matches #DIV/0!, #NAME? and #N/A in any language's Excel.
var spreadsheetError = pattern(`^#([¡¿]?[\p{Lu}/0]+ ?[!?]|(?i:n/[abd]|nv)|Н/Д)$`)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func allDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}

// groupMarks writes every mark that only ever separates thousands as a space.
var groupMarks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ", "−", "-")

// parseNumber reads a finite number whose decimal mark is '.' or ','. The other
// mark, a space or an apostrophe may separate thousands.
func parseNumber(text string, mark byte) (float64, bool) {
	if text == "" || !isDigit(text[len(text)-1]) && text[len(text)-1] != mark || strings.ContainsAny(text, "xX_") {
		return 0, false // ParseFloat would take Go's own syntax too
	}
	if mark == '.' || strings.IndexByte(text, '.') < 0 {
		if v, err := strconv.ParseFloat(strings.Replace(text, string(rune(mark)), ".", 1), 64); err == nil {
			return v, true
		}
	}
	whole, fraction, _ := strings.Cut(groupMarks.Replace(text), string(rune(mark)))
	groups := strings.Split(strings.ReplaceAll(strings.ReplaceAll(whole, ",", " "), ".", " "), " ")
	if lead := strings.TrimLeft(groups[0], "+-"); len(groups) > 1 && (!allDigits(lead) || len(lead) > 3 || lead[0] == '0') {
		return 0, false
	}
	for _, group := range groups[1:] {
		if len(group) != 3 || !allDigits(group) {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(strings.Join(groups, "")+"."+fraction, 64)
	return v, err == nil
}

// A unit is a suffix such as "MiB/s", as a multiple of one without a prefix.
type unit struct {
	base  string
	scale float64
}

// units holds the suffixes between which Grafana switches from cell to cell.
var units = func() map[string]unit {
	all := map[string]unit{
		"%": {"%", 1}, "Mil": {"", 1e6}, "Bil": {"", 1e9}, "Tri": {"", 1e12},
		"ns": {"s", 1e-9}, "µs": {"s", 1e-6}, "us": {"s", 1e-6}, "ms": {"s", 1e-3}, "s": {"s", 1},
		"min": {"s", 60}, "mins": {"s", 60}, "hour": {"s", 3600}, "hours": {"s", 3600},
		"day": {"s", 86400}, "days": {"s", 86400}, "week": {"s", 604800}, "weeks": {"s", 604800},
	}
	for prefix, scale := range map[string]float64{
		"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	} {
		for base := range strings.SplitSeq(",b,B,bit,b/s,B/s,bit/s,bps,Bps,p/s,pps,Hz,W,Wh", ",") {
			all[strings.TrimSpace(prefix+base)] = unit{strings.TrimSpace(base), scale}
		}
	}
	return all
}()

// counts holds the letters with which Grafana shortens a rate of things.
var counts = map[string]float64{"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "B": 1e9, "T": 1e12}

// cutUnit splits "12.5 MB/s" into its number and its unit.
func cutUnit(cell string) (string, unit) {
	end := len(cell)
	for end > 0 && !isDigit(cell[end-1]) {
		end--
	}
	if end == len(cell) {
		return cell, unit{scale: 1}
	}
	suffix := strings.TrimLeftFunc(cell[end:], unicode.IsSpace)
	spaced := len(suffix) < len(cell)-end
	prefix, base, _ := strings.Cut(suffix, " ")
	switch u, known := units[suffix]; {
	case known && (spaced || u.base != "" || suffix == "K" || suffix == "k"): // "5G" is a name
		return cell[:end], u
	case strings.HasSuffix(base, "/s") && counts[prefix] != 0: // "1.2K req/s"
		return cell[:end], unit{base, counts[prefix]}
	case spaced:
		return cell[:end], unit{suffix, 1}
	}
	return cell, unit{scale: 1}
}

// isNumber reports whether a cell is a number under either decimal mark.
func isNumber(cell string) bool {
	text, _ := cutUnit(cell)
	_, ok := parseNumber(text, '.')
	if !ok {
		_, ok = parseNumber(text, ',')
	}
	return ok
}

// evidence returns the decimal mark that the first telling cell of a column
// needs. If no cell tells, it returns 0 and the first row that reads both ways,
// as 1,234 does, or -1.
func (s *sheet) evidence(c int) (mark byte, doubtful int) {
	doubtful = -1
	for r := range s.rows() {
		text, _ := cutUnit(s.cell(r, c))
		if !strings.ContainsAny(text, ".,") {
			continue
		}
		_, point := parseNumber(text, '.')
		_, comma := parseNumber(text, ',')
		switch {
		case point && !comma:
			return '.', -1
		case comma && !point:
			return ',', -1
		case point && doubtful < 0:
			doubtful = r
		}
	}
	return 0, doubtful
}

// decimalMark settles a column's decimal mark: by the flag, by its own cells,
// or by those of the other columns.
func (s *sheet) decimalMark(c int) (byte, error) {
	if mark, ok := map[string]byte{"point": '.', "comma": ','}[s.options.Decimal]; ok {
		return mark, nil
	}
	mark, doubtful := s.evidence(c)
	if mark != 0 {
		return mark, nil
	}
	if doubtful < 0 {
		return '.', nil
	}
	if mark = s.fileMark(); mark != 0 {
		return mark, nil
	}
	// Points separate thousands only where commas are decimal marks, and
	// spreadsheets in those places put semicolons between cells.
	if s.separator != ';' && !strings.Contains(s.cell(doubtful, c), ",") {
		return '.', nil
	}
	return 0, s.cellError(doubtful, c, "may hold a decimal mark or a thousands separator; say which is the decimal mark with --decimal point or --decimal comma")
}

// numbers reads a column, with NaN for missing cells, in units without a prefix.
func (s *sheet) numbers(c int) ([]float64, error) {
	mark, err := s.decimalMark(c)
	if err != nil {
		return nil, err
	}
	values := make([]float64, s.rows())
	first, base, scaled := -1, "", -1
	for r := range values {
		cell := s.cell(r, c)
		if missing(cell) {
			values[r] = math.NaN()
			continue
		}
		text, u := cutUnit(cell)
		v, ok := parseNumber(text, mark)
		switch v *= u.scale; {
		case !ok && isNumber(cell):
			return nil, s.cellError(r, c, "is not a number if the decimal mark is %q, as it is elsewhere; write all alike, or set --decimal", mark)
		case !ok || math.Abs(v) > maxMagnitude:
			return nil, s.cellError(r, c, "is not a number")
		case v == 0: // the same in any unit
		case first < 0:
			first, base = r, u.base
		case u.base != base:
			return nil, s.cellError(r, c, "is not a number in the unit of %s on line %d", quote(s.cell(first, c)), s.lines[first])
		}
		if values[r] = v; scaled < 0 && u.scale != 1 && v != 0 {
			scaled = r
		}
	}
	if scaled >= 0 {
		s.table.notef("Column %s has units with prefixes, which were multiplied out: %s is read as %s.",
			quote(s.names[c]), quote(s.cell(scaled, c)), strings.TrimSpace(strconv.FormatFloat(values[scaled], 'g', 12, 64)+" "+tidy(base)))
	}
	return values, nil
}

// maxMagnitude keeps every sum of samples finite.
const maxMagnitude = 1e300
