package series

import (
	"math"
	"strconv"
	"strings"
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
	case "null", "nan", "-nan", "na", "n/a", "<na>", "<unknown>", "<none>", "nat", "none", "nil", "undefined", "no data", `\n`, "-", "--", "–", "—", "?",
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
	if text == "" || !isDigit(text[len(text)-1]) && text[len(text)-1] != mark || hasGoSyntax(text) {
		return 0, false // ParseFloat would take Go's own syntax too
	}
	if mark == '.' || strings.IndexByte(text, '.') < 0 {
		pointed := text
		if mark == ',' {
			pointed = strings.Replace(text, ",", ".", 1)
		}
		if v, err := strconv.ParseFloat(pointed, 64); err == nil {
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

// hasGoSyntax finds the marks of 0x10 and 1_000. On cells this short, a loop is
// several times as fast as strings.ContainsAny.
func hasGoSyntax(text string) bool {
	for i := range len(text) {
		if text[i] == 'x' || text[i] == 'X' || text[i] == '_' {
			return true
		}
	}
	return false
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
	cut := s.cutter(c)
	for r := range s.rows() {
		text, _ := cut(s.cell(r, c))
		if strings.IndexByte(text, '.') < 0 && strings.IndexByte(text, ',') < 0 {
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
	mark = s.fileMark()
	if mark != 0 {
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
	first := -1
	base := ""
	scaled := -1
	cut := s.cutter(c)
	for r := range values {
		cell := s.cell(r, c)
		if missing(cell) {
			values[r] = math.NaN()
			continue
		}
		text, u := cut(cell)
		v, ok := parseNumber(text, mark)
		switch v *= u.scale; {
		case !ok && isNumber(cell):
			return nil, s.cellError(r, c, "is not a number if the decimal mark is %q, as it is elsewhere; write all alike, or set --decimal", mark)
		case !ok:
			return nil, s.cellError(r, c, "is not a number")
		case math.Abs(v) > maxMagnitude:
			return nil, s.cellError(r, c, "is past the limit of %g in size; if it means that there was no reading, leave the cell empty", maxMagnitude)
		case v == 0: // the same in any unit
		case first < 0:
			first = r
			base = u.base
		case u.base != base:
			return nil, s.cellError(r, c, "is not a number in the unit of %s on line %d", quote(s.cell(first, c)), s.lines[first])
		}
		values[r] = v
		if scaled < 0 && u.scale != 1 && v != 0 {
			scaled = r
		}
	}
	if err := s.checkThousandths(c, values); err != nil {
		return nil, err
	}
	s.bases[c] = base
	if scaled >= 0 {
		s.table.notef("Column %s has units with prefixes, which were multiplied out: %s is read as %s.",
			quote(s.names[c]), quote(s.cell(scaled, c)), strings.TrimSpace(strconv.FormatFloat(values[scaled], 'g', 12, 64)+" "+tidy(base)))
	}
	return values, nil
}

// maxMagnitude keeps every sum of samples finite.
const maxMagnitude = 1e300
