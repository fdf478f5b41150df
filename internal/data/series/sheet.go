package series

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A sheet is the data rows of delimited text. Its cells share one string, which
// costs four bytes a cell beyond the text and gives the collector nothing to scan.
type sheet struct {
	table     *Table
	options   Options
	separator rune
	names     []string
	headed    bool // the names are the file's own
	text      string
	bounds    []uint32 // cell i, counted along the rows, is text[bounds[i]:bounds[i+1]]
	starts    []int32  // the first cell of each row
	lines     []int32  // of each row
	fileMark  func() byte

	tags       []string // the columns that InfluxDB tells series apart by; nil for other files
	unitRow    []string // under the header, or nil
	bases      []string // the unit in each column's cells, once they have been read as numbers
	quantities []bool   // which columns hold Kubernetes quantities
	doubt      error    // about a column that may hold them, and is left out
	doubtAsked bool     // --columns names that column
}

func (s *sheet) isTag(c int) bool { return slices.Contains(s.tags, s.names[c]) }

func (s *sheet) rows() int { return len(s.lines) }

func (s *sheet) cell(r, c int) string {
	i := int(s.starts[r]) + c
	return s.text[s.bounds[i]:s.bounds[i+1]]
}

func (s *sheet) cellError(r, c int, format string, args ...any) error {
	return fmt.Errorf("%s line %d, column %s: %s %s",
		s.table.Name, s.lines[r], quote(s.names[c]), quote(s.cell(r, c)), fmt.Sprintf(format, args...))
}

// column finds the column that a flag names.
func (s *sheet) column(flag, name string) (int, error) {
	c := slices.IndexFunc(s.names, func(known string) bool { return strings.EqualFold(known, tidy(name)) })
	if c < 0 {
		return 0, s.table.unknown(flag, name, s.names)
	}
	return c, nil
}

// readSheet finds the table in delimited text.
func readSheet(t *Table, data []byte, o Options) (*sheet, error) {
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) && bytes.HasSuffix(bytes.TrimSpace(data), []byte(">")) {
		return nil, t.errorf("this is XML or a web page; a series must be CSV, TSV or a Prometheus query_range reply")
	}
	s := &sheet{table: t, options: o}
	if !t.format1 {
		s.separator = fluxSeparator(data)
	}
	fromInflux := s.separator != 0
	if !fromInflux {
		s.separator = findSeparator(data)
	}
	lines, err := s.checkSize(data)
	if err != nil {
		return nil, err
	}
	var l layout
	if fromInflux {
		data, s.tags, err = joinFlux(t, data, s.separator)
		s.separator = ','
		l = fluxLayout(data)
	} else {
		l, err = s.layOut(data)
		l.dropTitle()
	}
	if err != nil {
		return nil, err
	}
	if l.first == 0 {
		return nil, t.errorf("there are no rows of numbers in the first %d lines; a series must be CSV, TSV or a Prometheus query_range reply", sampleRows)
	}
	if max(l.width, len(l.header.cells)) > maxColumns {
		return nil, t.errorf("there are more columns than the limit of %d", maxColumns)
	}
	if err := s.checkAbove(l); err != nil {
		return nil, err
	}
	s.name(l)
	if l.above > 0 {
		t.notef("Skipped %s above the data, which starts on line %d.", count(l.above, "line"), l.first)
	}
	s.fileMark = sync.OnceValue(func() byte {
		for c := range s.names {
			if mark, _ := s.evidence(c); mark != 0 && s.numeric(c) {
				return mark
			}
		}
		return 0
	})
	if err := s.load(data, l, lines); err != nil {
		return nil, err
	}
	s.findQuantities()
	return s, nil
}

// sheetOfTimes returns a sheet of one column, whose lines count from 1.
func sheetOfTimes(t *Table, times []string, o Options) *sheet {
	s := &sheet{table: t, options: o, names: []string{"time"}, headed: true, text: strings.Join(times, ""), bounds: []uint32{0}}
	s.fileMark = func() byte { return '.' }
	s.bases = make([]string, 1)
	s.quantities = make([]bool, 1)
	for r, cell := range times {
		s.bounds = append(s.bounds, s.bounds[r]+uint32(len(cell)))
		s.starts = append(s.starts, int32(r))
		s.lines = append(s.lines, int32(r+1))
	}
	return s
}

// layOut finds the table, and whether 1,5 and 1 500 in it are one number or two.
func (s *sheet) layOut(data []byte) (layout, error) {
	rows := sample(data, s.separator)
	l := findLayout(rows)
	if l.width < 2 || len(l.header.cells) > 1 || s.separator != ',' && s.separator != ' ' {
		return l, nil
	}
	if l.header.cells != nil && s.startsWithTimes(rows[len(l.preamble):]) { // so the one word above is a title
		return l, nil
	}
	whole := sample(data, ';')
	lone := findLayout(whole)
	if lone.width != 1 || lone.first > l.first {
		return l, nil
	}
	if l.header.cells != nil && lone.first == l.first || s.separator == ',' && s.options.Decimal == "comma" {
		s.separator = ';'
		return lone, nil
	}
	if s.separator != ',' || lone.header.cells != nil || s.options.Decimal != "" || s.options.Interval == 0 {
		return l, nil
	}
	var pair record
	for _, r := range whole {
		before, _, paired := strings.Cut(r.cells[0], ",")
		if r.line < l.first || r.comment() || missing(r.cells[0]) {
			continue
		}
		if _, ok := parseNumber(r.cells[0], ','); !ok || isTime(before) {
			return l, nil
		}
		if paired && pair.cells == nil {
			pair = r
		}
	}
	if pair.cells == nil {
		return l, nil
	}
	return l, fmt.Errorf("%s line %d: %s may be one number or two columns; give --decimal comma for one, or --decimal point for two",
		s.table.Name, pair.line, quote(pair.cells[0]))
}

// startsWithTimes reports whether rows begin with a date, or with Unix times, and then have a number.
func (s *sheet) startsWithTimes(rows []record) bool {
	var firsts []string
	for _, r := range rows {
		firsts = append(firsts, r.cells[0])
	}
	if most(firsts, parsePeriod) {
		return true
	}
	if len(rows[0].cells) < 2 || kindOf(rows[0].cells[1]) == kindClock || !isTime(firsts[0]) {
		return false
	}
	_, even := rhythm(firsts)
	return kindOf(firsts[0]) == kindDate || even || s.options.Interval == 0
}

// checkSize refuses text past the limits before it is parsed, and counts its lines.
func (s *sheet) checkSize(data []byte) (lines int, err error) {
	lines = bytes.Count(data, []byte("\n"))
	if lines > maxRows+sampleRows {
		return 0, s.table.errorf("there are %d lines, more than the limit of %d rows", lines, maxRows)
	}
	line := 0
	cells := 0
	separator := []byte{byte(s.separator)}
	for text := range bytes.Lines(data) {
		line++
		width := bytes.Count(text, separator) + 1
		if s.separator == ' ' {
			width = 0
			for range bytes.FieldsSeq(text) {
				width++
			}
		}
		if width > maxColumns || len(text) > maxLineBytes {
			return 0, fmt.Errorf("%s line %d: the line is past the limit of %d columns or %d MiB", s.table.Name, line, maxColumns, maxLineBytes>>20)
		}
		cells += width
		if cells > maxCells {
			return 0, s.table.errorf("there are more cells than the limit of %d", maxCells)
		}
	}
	return line, nil
}

// name names the columns, by number where the header does not.
func (s *sheet) name(l layout) {
	header := slices.Clone(l.header.cells)
	s.headed = header != nil
	if !s.headed {
		header = make([]string, l.width)
	} else if l.header.comment() && header[0] != "#" { // as NumPy writes it
		header[0] = strings.TrimLeft(header[0], "#/")
	}
	seen := namer{}
	for c, name := range header {
		name = tidy(name)
		if name == "" {
			name = fmt.Sprintf("column%d", c+1)
		}
		s.names = append(s.names, seen.unique(name))
	}
	s.unitRow = l.units
	s.bases = make([]string, len(s.names))
	s.quantities = make([]bool, len(s.names))
}

var summaryWord = pattern(`(?i)^((grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|median|min(imum)?|max(imum)?|count)\b`)

// load stores the data rows. Comments, repeats of the header and whatever
// stands below the table are left out; any other row of the wrong width is an error.
func (s *sheet) load(data []byte, l layout, lines int) error {
	width := len(s.names)
	needed := l.width
	if s.headed {
		needed = len(trimEmpty(l.header.cells))
	}
	if l.shortRows {
		needed = 1
	}
	var text strings.Builder
	text.Grow(len(data))
	s.bounds = make([]uint32, 1, min(lines*width, len(data)+1)+1)
	s.starts = make([]int32, 0, lines)
	s.lines = make([]int32, 0, lines)
	skipped := 0
	quoted := bytes.IndexByte(data, '"') >= 0
	var ragged error // stands only if a data row follows
	for r := range records(data, s.separator) {
		if r.line < l.first {
			continue
		}
		if quoted {
			if c := slices.IndexFunc(r.cells, s.swallowsRows); c >= 0 {
				return fmt.Errorf("%s line %d, column %d: a quotation mark is opened and not closed", s.table.Name, r.line, c+1)
			}
		}
		fits := len(r.cells) >= needed && len(trimEmpty(r.cells)) <= width
		switch {
		case r.comment() && (!fits || width == 1 || strings.HasPrefix(r.cells[0]+" ", "# ")), l.repeats(r):
			skipped++
			continue
		case !s.table.format1 && s.tags == nil && isHeader(r):
			skipped++
			if ragged == nil {
				ragged = s.secondHeader(r, l.header)
			}
			continue
		case !fits:
			skipped++
			if ragged == nil {
				ragged = fmt.Errorf("%s line %d, column %d: the row has %s, but the table has %s",
					s.table.Name, r.line, min(len(r.cells), width)+1, count(len(r.cells), "cell"), count(width, "column"))
			}
			if cutOff := r.line == lines && len(r.cells) < needed; !cutOff && !isRemark(r.cells) {
				return ragged
			}
			continue
		case ragged != nil:
			return ragged
		case len(s.bounds)+width > maxCells+1:
			return s.table.errorf("there are more cells than the limit of %d", maxCells)
		}
		s.starts = append(s.starts, int32(len(s.bounds)-1))
		s.lines = append(s.lines, int32(r.line))
		for c := range width {
			if c < len(r.cells) {
				text.WriteString(r.cells[c])
			}
			s.bounds = append(s.bounds, uint32(text.Len()))
		}
	}
	s.text = text.String()
	if s.rows() == 0 {
		return cmp.Or(ragged, s.table.errorf("there are no rows of numbers"))
	}
	for s.rows() > 1 && s.isSummary(s.rows()-1) {
		s.lines = s.lines[:s.rows()-1]
		skipped++
	}
	if skipped > 0 {
		s.table.notef("Skipped %s among or below the data: comments, repeated headers, totals or a last line that is cut off.", count(skipped, "line"))
	}
	return nil
}

// swallowsRows reports whether a cell spans lines that look like rows of the table.
func (s *sheet) swallowsRows(cell string) bool {
	_, below, spans := strings.Cut(cell, "\n")
	return spans && strings.Count(below, string(s.separator)) >= len(s.names)-1
}

// isRemark reports whether cells are a line such as "(30 rows)" or
// "Total,1200", which is no sample of any series.
func isRemark(cells []string) bool {
	t := tallyOf(cells)
	return kindOf(cells[0]) == kindText && !isDigit(cells[0][0]) && (t[kindNumber] == 0 || summaryWord().MatchString(cells[0]))
}

// isSummary reports whether a row has a word such as Total where the first row
// has a number, a time or nothing, or is a remark without any value.
func (s *sheet) isSummary(r int) bool {
	cells := make([]string, len(s.names))
	for c := range cells {
		cells[c] = s.cell(r, c)
		first := s.cell(0, c)
		if summaryWord().MatchString(cells[c]) && (kindOf(first) != kindText || plainCell(first) != "") {
			return true
		}
	}
	return len(cells) > 1 && len(trimEmpty(cells)) == 1 && isRemark(cells)
}
