package series

import (
	"bytes"
	"encoding/csv"
	"iter"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// The layout of a file is judged from its start, so that appending rows to it
// changes nothing.
const (
	sampleRows  = 200
	sampleCells = 200_000
)

// A record is one line of delimited text, or more if a quoted cell spans lines.
type record struct {
	cells []string // trimmed
	line  int
}

// records yields the records that are not blank. Each is valid until the next.
func records(data []byte, separator rune) iter.Seq[record] {
	return func(yield func(record) bool) {
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma = separator
		r.FieldsPerRecord = -1
		r.LazyQuotes = true
		r.ReuseRecord = true
		r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
		for {
			cells, err := r.Read()
			if err != nil {
				return // with lazy quotes and any width, only the end is an error
			}
			blank := true
			for i := range cells {
				cells[i] = strings.TrimSpace(cells[i])
				blank = blank && cells[i] == ""
			}
			// Pandas writes a missing sample of a lone column as "".
			if blank && (len(cells) > 1 || !bytes.HasSuffix(bytes.TrimSuffix(data[:r.InputOffset()], []byte("\n")), []byte(`""`))) {
				continue
			}
			if separator == ' ' && !blank {
				cells = trimEmpty(cells)
			}
			if line, _ := r.FieldPos(0); !yield(record{cells: cells, line: line}) {
				return
			}
		}
	}
}

func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// comment reports whether a record is a comment, a code fence or a ruled line.
func (r record) comment() bool {
	first := r.cells[0]
	if first == "" && len(r.cells) > 1 {
		first = strings.TrimPrefix(r.cells[1], ":")
	}
	return strings.HasPrefix(first, "#") && !missing(first) ||
		strings.HasPrefix(first, "//") || strings.HasPrefix(first, "```") || strings.HasPrefix(first, "---")
}

// A kind is what a cell, or most of a column, holds.
type kind int

const (
	kindEmpty kind = iota
	kindText
	kindNumber
	kindDate  // with or without a time of day
	kindClock // a time of day alone
)

func kindOf(cell string) kind {
	if missing(cell) {
		return kindEmpty
	}
	switch s, ok := parseStamp(cell); {
	case ok && s.n > 0:
		return kindDate
	case ok:
		return kindClock
	case isNumber(cell) && !isAddress(cell):
		return kindNumber
	}
	return kindText
}

// isAddress tells 192.168.100.101 from a number with points between its thousands.
func isAddress(cell string) bool {
	_, err := netip.ParseAddr(cell)
	return err == nil
}

// A tally counts cells by kind.
type tally [kindClock + 1]int

func tallyOf(cells []string) (t tally) {
	for _, cell := range cells {
		t[kindOf(cell)]++
	}
	return t
}

func (t tally) values() int { return t[kindNumber] + t[kindDate] + t[kindClock] }

// kind is the commonest kind. Text must outnumber the rest, so that a bad cell
// is reported and does not turn its column into labels.
func (t tally) kind() kind {
	best := kindEmpty
	for k := kindText; k <= kindClock; k++ {
		if t[k] > 0 && (best == kindEmpty || t[k] >= t[best]) {
			best = k
		}
	}
	return best
}

func sample(data []byte, separator rune) (rows []record) {
	cells := 0
	for r := range records(data, separator) {
		rows = append(rows, record{cells: slices.Clone(r.cells), line: r.line})
		cells += len(r.cells)
		if len(rows) == sampleRows || cells > sampleCells && len(rows) >= 10 {
			break
		}
	}
	return rows
}

var separatorLine = pattern(`^"?(?i:sep)=([,;|\t ])"?[,;\t]*\n`)

// findSeparator returns the separator under which the most text reads as numbers and times.
func findSeparator(data []byte) rune {
	if m := separatorLine().FindSubmatch(data); m != nil {
		return rune(m[1][0])
	}
	data = data[:min(len(data), 1<<20)]
	best := ';'
	bestBytes := 0
	bestRows := 0
	for _, separator := range ";\t,| " {
		valueBytes := 0
		valueRows := 0
		for _, r := range sample(data, separator) {
			before := valueBytes
			for _, cell := range r.cells {
				if len(r.cells) > 1 && !r.comment() && (kindOf(cell) >= kindNumber || plainCell(cell) != "") {
					valueBytes += len(cell)
				}
			}
			if valueBytes > before {
				valueRows++
			}
		}
		// Spaces also occur within times and numbers, so they are the last resort.
		if valueBytes > bestBytes && (separator != ' ' || valueRows > 2*bestRows) {
			best = separator
			bestBytes = valueBytes
			bestRows = valueRows
		}
	}
	return best
}

// A layout says where the table is among the first records of a file.
type layout struct {
	header record // without cells if there is none
	above  int    // records before the data, other than the header
	first  int    // the line on which the data starts; 0 if there is none
	width  int    // of most data rows

	preamble  []record // all that stands above the data
	units     []string // the row of units under the header, or nil
	shortRows bool     // a row may end before the header does
}

// dropTitle takes a header for a title if it has too few cells to name the columns.
func (l *layout) dropTitle() {
	cells := len(l.header.cells)
	if cells == 1 && l.width > 1 || cells > 0 && cells <= l.width/2 && !namesTime(l.header) {
		l.header = record{}
		l.above++
	}
}

// findLayout finds the first row of data, and then looks upwards for a header.
func findLayout(rows []record) (l layout) {
	masked := maskValues(rows)
	widths := map[int]int{}
	for _, r := range masked {
		if !r.comment() && tallyOf(r.cells).values() > 0 {
			widths[len(r.cells)]++
			if widths[len(r.cells)] > widths[l.width] {
				l.width = len(r.cells)
			}
		}
	}
	start := dataStart(masked, l.width)
	if start < 0 {
		return layout{}
	}
	l.first = rows[start].line
	l.above = start
	l.preamble = rows[:start]
	for i := start - 1; i >= 0; i-- {
		r := rows[i]
		if len(r.cells) == l.width+1 && r.cells[0] == "#" { // "# time in out", cut at spaces
			r.cells = slices.Concat([]string{"#" + r.cells[1]}, r.cells[2:])
		}
		var upper record // a row of the same header
		if i > 0 && len(rows[i-1].cells) == len(r.cells) && !rows[i-1].comment() {
			upper = rows[i-1]
		}
		switch {
		case r.comment() && (len(r.cells) != l.width || l.width == 1 || upper.cells != nil || slices.ContainsFunc(rows[:i], namesAll(l.width))):
		case strings.HasPrefix(strings.ToLower(r.cells[0]), "sep="):
		case upper.cells != nil && (isUnits(r) || namesTime(upper) && !namesTime(r) && len(slices.Compact(slices.Clone(upper.cells))) == l.width):
			l.units = r.cells
		case upper.cells != nil && len(trimEmpty(r.cells)) == 1 && upper.cells[0] == "": // pandas names its index on a row of its own
			l.header = record{cells: slices.Concat(r.cells[:1], upper.cells[1:]), line: upper.line}
			l.above -= 2
			for j := i - 2; j >= 0 && len(rows[j].cells) == len(r.cells) && rows[j].cells[0] == ""; j-- { // and has a row for each level of names
				for c := 1; c < len(r.cells); c++ {
					l.header.cells[c] = rows[j].cells[c] + " " + l.header.cells[c]
				}
				l.above--
			}
			return l
		case len(trimEmpty(r.cells)) <= l.width/2 && r.line < l.first-1: // a title, set off from the data
		default:
			l.header = r
			l.above--
			return l
		}
	}
	return l
}

// namesTime reports whether a record has the name of a time column.
func namesTime(r record) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return timeName().MatchString(words(cell)) && elapsedName().MatchString(words(cell))
	})
}

// namesAll returns a test for a record that could be the header of a table.
func namesAll(width int) func(record) bool {
	return func(r record) bool { return !r.comment() && tallyOf(r.cells)[kindText] >= width }
}

// dataStart returns the index of the first record that looks like those below it, or -1.
func dataStart(rows []record, width int) int {
	columns := make([]tally, width)
	epochs := make([]int, width)
	for _, r := range rows {
		if len(r.cells) == width && !r.comment() && tallyOf(r.cells).values() > 0 {
			for c, cell := range r.cells {
				columns[c][kindOf(cell)]++
				if _, ok := parseEpoch(cell); ok {
					epochs[c]++
				}
			}
		}
	}
	for i, r := range rows {
		fitting := 0
		misfits := 0
		timed := false
		namedTime := false
		for c, cell := range r.cells[:min(width, len(r.cells))] {
			want := columns[c].kind()
			got := kindOf(cell)
			isTime := want >= kindDate || 2*epochs[c] > columns[c].values()
			switch {
			case want < kindNumber || got == kindEmpty:
			case got == want || isTime && isDigit(cell[0]):
				fitting++
				timed = timed || isTime
			default:
				misfits++
				namedTime = namedTime || isTime
			}
		}
		// Under a header, a row with a bad cell is data, so that it is reported.
		underHeader := i > 0 && namesAll(width)(rows[i-1]) && len(r.cells) >= width && !namesTime(r)
		overHeader := i+1 < len(rows) && width > 1 && namesAll(width)(rows[i+1])
		switch {
		case r.comment() || overHeader && (!underHeader || misfits > 0) || i == 0 && countsColumns(r.cells):
		case underHeader && fitting > 0,
			len(r.cells) >= width && (fitting > 0 && (timed || !namedTime && fitting > misfits) || lacksSamples(r)):
			return i
		}
	}
	return -1
}

// lacksSamples reports whether a record is data whose every sample is missing.
// A row of dashes is not: it underlines the header, or says "no unit".
func lacksSamples(r record) bool {
	return tallyOf(r.cells)[kindEmpty] == len(r.cells) && !slices.Contains(r.cells, "-")
}

// countsColumns reports whether cells are 0, 1, 2 and so on, perhaps after an
// empty one: the header that pandas writes for columns without names.
func countsColumns(cells []string) bool {
	indexed := cells[0] == "" && len(cells) > 1
	if indexed {
		cells = cells[1:]
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return indexed || len(cells) > 3
}

var unitName = pattern(`(?i)^([\[(].*[\])]|units?|utc|°.|.{1,6}/.{1,3}|bytes|percent|yyyy.*)$`)

// isUnits reports whether a record gives the units of the names above it.
func isUnits(r record) bool {
	named := 0
	known := 0
	for _, cell := range r.cells {
		// A bare prefix is more likely a name, as in T,M.
		if !missing(cell) && (units[cell].base != "" || unitName().MatchString(cell)) {
			known++
		} else if !missing(cell) {
			named++
		}
	}
	return known > named || named == 0
}
